#include "archive/index.h"

#include <fmt/core.h>

#include <algorithm>

#include "archive/references.h"
#include "base/ids.h"
#include "cascade/plan/statements.h"
#include "graph/embedded_ids.h"
#include "sql/connect.h"
#include "sql/embedded_ids.h"
#include "store/store.h"

namespace sexton::archive {
namespace {

using sql::Sql;

constexpr std::size_t page_rows = 2000;
constexpr std::size_t page_bytes = 4 << 20;
constexpr std::size_t rows_per_insert = 500;

bool has_name(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// The same columns, in a history table.
graph::End in_history(const graph::End& end, const sql::Table& history) {
  graph::End same{{&history}, history.columns_named(sql::names_of(end.columns)), end.embedded_id};
  for (std::size_t i = 0; i < end.columns.size(); ++i) {
    if (end.columns[i]->embedding) same.columns[i] = end.columns[i];
  }
  return same;
}

}  // namespace

sql::Rows ArchiveIndex::Page::pick(const sql::Columns& wanted) const {
  std::vector<std::size_t> places;
  for (const sql::Column* column : wanted) {
    places.push_back(std::ranges::find(columns, column->name) - columns.begin());
  }
  // Rows with no column could not be counted.
  if (places.empty()) places.push_back(columns.size());
  sql::Rows picked(places.size());
  for (std::size_t row = 0; row < items.size(); ++row) {
    for (const std::size_t place : places) {
      picked.add(place < columns.size() ? rows.at(row, place) : sql::Cell());
    }
  }
  return picked;
}

ArchiveIndex::ArchiveIndex(cascade::PagedReader& paged_reader, const sql::Catalog& catalog,
                           const graph::Graph& graph, const std::vector<graph::Entity>& entities,
                           std::set<const sql::Table*> families, bool skips_redacted)
    : paged_reader_(paged_reader),
      catalog_(catalog),
      graph_(graph),
      families_(std::move(families)),
      skips_redacted_(skips_redacted),
      db_(sql::open_scratch()),
      scratch_(*db_) {
  const auto key_at = [&](const graph::End& end) -> ReferredKey& {
    const std::int64_t id = graph::point_id(end);
    return referred.try_emplace(id, ReferredKey{id, end}).first->second;
  };
  for (const graph::Entity& entity : entities) {
    if (families_.contains(&entity.key.table().family())) key_at(entity.key).entity = &entity;
  }
  for (const graph::Link& link : graph.links) {
    const bool is_read = families_.contains(&link.from.table().family()) ||
                         families_.contains(&link.to.table().family());
    if (is_read) key_at(link.to).is_shared |= link.collect;
  }
  for (const Sql& statement :
       {Sql("CREATE TABLE item (id INTEGER PRIMARY KEY, source INT, at INT, until INT, identity "
            "BLOB, content BLOB)"),
        Sql("CREATE UNIQUE INDEX item_identity ON item (source, identity) WHERE identity NOT NULL"),
        Sql("CREATE TABLE own (item INT, point INT, key BLOB, raw BLOB, PRIMARY KEY (item, point)) "
            "WITHOUT ROWID"),
        Sql("CREATE TABLE ref (item INT, link INT, point INT, key BLOB, raw BLOB, PRIMARY KEY "
            "(item, link, key)) WITHOUT ROWID"),
        Sql("CREATE TABLE holder (item INT, link INT, raw BLOB, PRIMARY KEY (item, link))"),
        Sql("CREATE TABLE tenant (item INTEGER PRIMARY KEY, name TEXT)"),
        Sql("CREATE INDEX own_key ON own (point, key)"),
        Sql("CREATE INDEX ref_key ON ref (point, key)")}) {
    scratch_.execute(statement);
  }
}

void ArchiveIndex::insert(sql::Pattern table, const sql::Rows& rows) {
  for (std::size_t first = 0; first < rows.size(); first += rows_per_insert) {
    std::vector<Sql> lists;
    for (std::size_t row = first; row < std::min(rows.size(), first + rows_per_insert); ++row) {
      std::vector<Sql> values;
      for (std::size_t i = 0; i < rows.width(); ++i)
        values.emplace_back(sql::Value(rows.at(row, i)));
      lists.push_back(Sql("({})", sql::join(values)));
    }
    scratch_.execute(Sql("INSERT OR IGNORE INTO {} VALUES {}", Sql(table), sql::join(lists)));
  }
}

sql::Columns ArchiveIndex::condition_columns(const graph::Link& link) const {
  sql::Columns columns = link.when.empty() ? sql::Columns() : graph::read_by_when(link);
  if (!skips_redacted_ || link.action != graph::Action::redact) return columns;
  for (const graph::Assignment& each : link.set) {
    if (std::ranges::count(columns, each.column) == 0) columns.push_back(each.column);
    for (const sql::Column* key : each.reads) {
      if (std::ranges::count(columns, key) == 0) columns.push_back(key);
    }
  }
  return columns;
}

std::vector<std::string> ArchiveIndex::names_read(const sql::Table& table) const {
  std::set<std::string> names;
  const auto add = [&](const sql::Columns& columns) {
    for (const sql::Column* column : columns) names.insert(column->name);
  };
  for (const auto& [id, key] : referred) {
    if (applies_to(key.end, table)) add(key.end.columns);
  }
  for (const graph::Link& link : graph_.links) {
    if (!applies_to(link.from, table)) continue;
    add(link.from.columns);
    add(condition_columns(link));
  }
  if (const auto tenant = tenant_columns.find(&table.family()); tenant != tenant_columns.end())
    names.insert(tenant->second);
  return {names.begin(), names.end()};
}

// A column that the section lacks was added later, unless another has gone: it may be renamed.
std::optional<std::size_t> ArchiveIndex::source_of(const Destination& folder,
                                                   const Section& section) {
  const sql::Table* table = table_of(catalog_, section);
  if (table == nullptr) {
    unseen.insert(fmt::format("rows of {} in {}, since the database has no such table",
                              section.table, folder.describe()));
  }
  if (table == nullptr || !families_.contains(&table->family())) return std::nullopt;
  const bool has_lost_column = std::ranges::any_of(
      section.columns, [&](const std::string& name) { return table->column(name) == nullptr; });
  for (const std::string& name : has_lost_column ? names_read(*table) : store::Names()) {
    if (has_name(section.columns, name)) continue;
    unseen.insert(fmt::format("rows of {} in {} that were archived with no column {}",
                              section.table, folder.describe(), name));
  }
  const auto found = std::ranges::find_if(sources, [&](const RowSource& each) {
    return each.family == &table->family() && each.destination.history == nullptr &&
           each.destination.dir == folder.dir;
  });
  if (found != sources.end()) return found - sources.begin();
  sources.push_back({folder, &table->family()});
  return sources.size() - 1;
}

void ArchiveIndex::add_run(const Destination& folder, const Manifest& run) {
  for (const BatchFile& batch : run.batches) {
    if (!first_item(batch)) add_batch(folder, batch);
  }
}

void ArchiveIndex::add_batch(const Destination& folder, const BatchFile& batch) {
  std::vector<std::optional<std::size_t>> section_sources;
  for (const Section& section : batch.sections)
    section_sources.push_back(source_of(folder, section));
  if (std::ranges::none_of(section_sources, [](const auto& each) { return each.has_value(); }))
    return;
  verify(batch);
  first_items_[std::filesystem::weakly_canonical(batch.path)] = items_;
  Page page;
  std::size_t open_section = 0;
  std::size_t bytes = 0;
  const auto flush = [&] {
    if (page.items.empty()) return;
    store::Values items(6);
    for (const std::int64_t item : page.items) {
      items << item << std::int64_t(*section_sources[open_section])
            << std::int64_t(batch.time.time_since_epoch().count()) << sql::Cell() << sql::Cell()
            << sql::Cell();
    }
    insert("item", items.rows());
    add_own_keys(page);
    add_tenants(page);
    add_references(page);
    page.items.clear();
    bytes = 0;
    // Lets a signal, the time limit and the agent's heartbeat through.
    paged_reader_.look([](sql::Transaction&) {});
  };
  for_each_line(batch, [&](std::size_t index, const std::string& line) {
    const std::int64_t item = items_++;
    if (!section_sources[index]) return;
    if (index != open_section || page.items.size() >= page_rows || bytes >= page_bytes) flush();
    const Section& section = batch.sections[open_section = index];
    if (page.items.empty()) {
      page = {table_of(catalog_, section), section.columns, sql::Rows(section.columns.size())};
    }
    read_row(batch.path, section, line, page.rows);
    page.items.push_back(item);
    bytes += line.size();
  });
  flush();
}

std::optional<std::int64_t> ArchiveIndex::first_item(const BatchFile& batch) const {
  const auto found = first_items_.find(std::filesystem::weakly_canonical(batch.path));
  return found == first_items_.end() ? std::nullopt : std::optional(found->second);
}

void ArchiveIndex::add_history(const Destination& history, const sql::Table& family) {
  if (!families_.contains(&family)) return;
  const sql::Table& table = *history.history;
  if (table.hides_rows) {
    throw Error(ErrorKind::failed,
                fmt::format("row security may hide rows of {} from this role", table.label),
                "use a role with BYPASSRLS");
  }
  RowSource source{history, &family, cascade::identify(table).identity};
  source.columns = source.identity;
  for (const std::string& name : names_read(family)) {
    source.columns.push_back(table.column(name));
    if (source.columns.back() != nullptr) continue;
    throw Error(ErrorKind::failed, fmt::format("{} has no column {}", table.label, name),
                "a history table has every column of its table");
  }
  sources.push_back(std::move(source));
  for (const graph::Link& link : graph_.links) {
    if (!link.from.embedded_id || !applies_to(link.from, family)) continue;
    // The link's `when` may name its own table.
    const graph::Link whole{.from = in_history(link.from, table)};
    paged_reader_.look([&](sql::Transaction& tx) {
      if (const auto unreadable = graph::unreadable_values(tx, whole)) unseen.insert(*unreadable);
    });
  }
}

void ArchiveIndex::follow(const ReferredKey& key, const graph::End& from, const graph::End& to,
                          const sql::Rows& keys, const sql::Columns& columns,
                          const std::function<void(const sql::Rows&)>& take) {
  const bool upward = from.columns != key.end.columns;
  const graph::Link link{.from = upward ? from : to, .to = upward ? to : from};
  paged_reader_.follow({.link = &link, .upward = upward}, keys,
                       cascade::identify(to.table()).identity, columns,
                       [&](const sql::Rows& found) {
                         take(found);
                         return true;
                       });
}

void ArchiveIndex::load_history(const ReferredKey& key, const graph::End& from,
                                const sql::Rows& keys, bool referrers_too) {
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const RowSource& source = sources[index];
    if (source.destination.history == nullptr) continue;
    const auto load = [&](const graph::End& end) {
      if (!applies_to(end, *source.family)) return;
      follow(key, from, in_history(end, *source.destination.history), keys, source.columns,
             [&](const sql::Rows& found) { add_history_rows(index, found); });
    };
    load(key.end);
    for (const graph::Link& link : graph_.links) {
      if (referrers_too && graph::point_id(link.to) == key.id) load(link.from);
    }
  }
}

void ArchiveIndex::add_history_rows(std::size_t index, const sql::Rows& found) {
  const RowSource& source = sources[index];
  const std::size_t identified = source.identity.size();
  const std::size_t width = source.columns.size() - identified;
  Page page{source.family, names_read(*source.family), sql::Rows(width)};
  for (std::size_t row = 0; row < found.size(); ++row) {
    const Sql add("INSERT OR IGNORE INTO item VALUES ({}, {}, NULL, NULL, {}, {})",
                  Sql::number(items_), Sql::number(index),
                  sql::Value::blob(found.fingerprint(row, 1, identified)),
                  sql::Value::blob(sha256(found.fingerprint(row, 1, source.columns.size()))));
    if (scratch_.execute(add) == 0) continue;
    page.items.push_back(items_++);
    page.rows.add(found, row, 1 + identified, width);
  }
  add_own_keys(page);
  add_tenants(page);
  add_references(page);
}

std::int64_t ArchiveIndex::add_keys(Origin origin, const ReferredKey& key, const sql::Rows& keys,
                                    const sql::Rows& times) {
  const std::int64_t first = items_;
  const std::vector<std::string> texts =
      comparable_keys(paged_reader_, key.end.columns, key.end.columns, keys);
  store::Values items(6);
  store::Values own(4);
  for (std::size_t row = 0; row < keys.size(); ++row, ++items_) {
    items << items_ << origin << times.at(row, 0) << times.at(row, 1) << sql::Cell() << sql::Cell();
    own << items_ << key.id << store::bytes(texts[row])
        << store::bytes(keys.fingerprint(row, 0, keys.width()));
  }
  insert("item", items.rows());
  insert("own", own.rows());
  return first;
}

void ArchiveIndex::add_own_keys(const Page& page) {
  store::Values own(4);
  for (const auto& [id, key] : referred) {
    if (!applies_to(key.end, *page.table)) continue;
    const sql::Rows values = page.pick(key.end.columns);
    const std::vector<std::string> texts =
        comparable_keys(paged_reader_, key.end.columns, key.end.columns, values);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      if (texts[row].empty()) continue;
      own << page.items[row] << id << store::bytes(texts[row])
          << store::bytes(values.fingerprint(row, 0, values.width()));
    }
  }
  insert("own", own.rows());
}

void ArchiveIndex::add_tenants(const Page& page) {
  const auto name = tenant_columns.find(&page.table->family());
  if (name == tenant_columns.end()) return;
  const sql::Column& column = *page.table->column(name->second);
  const sql::Rows values = page.pick({&column});
  store::Values tenants(2);
  for (std::size_t row = 0; row < values.size(); ++row)
    tenants << page.items[row] << canonical_text(column, values.at(row, 0));
  insert("tenant", tenants.rows());
}

ArchiveIndex::References ArchiveIndex::references_of(const graph::Link& link, const Page& page,
                                                     const std::vector<bool>& applies) {
  const sql::Rows values = page.pick(link.from.columns);
  const std::size_t width = values.width();
  References found{{}, sql::Rows(width), sql::Rows(width)};
  const auto id_at = std::size_t(std::ranges::find(link.from.columns, link.from.embedded_id.get()) -
                                 link.from.columns.begin());
  const auto add = [&](std::size_t row, sql::Cell id, sql::Cell key) {
    found.items.push_back(page.items[row]);
    for (std::size_t i = 0; i < width; ++i) {
      found.values.add(i == id_at ? id : values.at(row, i));
      found.keys.add(i == id_at ? key : values.at(row, i));
    }
  };
  if (!link.from.embedded_id) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (applies[row]) add(row, {}, {});
    }
    return found;
  }
  const sql::Embedding& embedding = *link.from.embedded_id->embedding;
  const auto ids = embedded_ids(paged_reader_, link.from, values.columns(id_at, 1));
  store::Values holders(3);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!applies[row]) continue;
    for (const std::string& text : ids[row]) {
      const sql::Cell id{sql::Storage::text, text};
      for (const sql::Value& key : sql::spellings_of(embedding, *link.to.columns[id_at], id))
        add(row, id, key.cell());
    }
    if (!link.edits_value || ids[row].empty()) continue;
    holders << page.items[row] << std::int64_t(&link - graph_.links.data())
            << store::bytes(values.fingerprint(row, 0, width));
  }
  insert("holder", holders.rows());
  note_unreadable(link, values.columns(id_at, 1), applies);
  return found;
}

void ArchiveIndex::note_unreadable(const graph::Link& link, const sql::Rows& values,
                                   const std::vector<bool>& applies) {
  const sql::Embedding& embedding = *link.from.embedded_id->embedding;
  const Sql filter = sql::unreadable_filter(paged_reader_.dialect(), {}, embedding);
  if (filter.empty()) return;
  const std::vector<bool> is_unreadable =
      meets(paged_reader_, link.from.table(), {embedding.holder}, values, filter);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!applies[row] || !is_unreadable[row]) continue;
    unseen.insert(
        fmt::format("archived values of {} that are not valid JSON", graph::describe(link.from)));
  }
}

void ArchiveIndex::add_references(const Page& page) {
  store::Values refs(5);
  for (const graph::Link& link : graph_.links) {
    if (!applies_to(link.from, *page.table)) continue;
    const bool skips = skips_redacted_ && link.action == graph::Action::redact;
    const Sql condition = sql::join(
        {link.when, skips ? cascade::statements::unredacted(paged_reader_.dialect(), link) : Sql()},
        " AND ");
    const sql::Columns read = condition_columns(link);
    const std::vector<bool> applies = condition.empty() ? std::vector(page.items.size(), true)
                                                        : meets(paged_reader_, link.from.table(),
                                                                read, page.pick(read), condition);
    const References found = references_of(link, page, applies);
    const std::vector<std::string> texts =
        comparable_keys(paged_reader_, link.from.columns, link.to.columns, found.keys);
    const std::int64_t point = graph::point_id(link.to);
    for (std::size_t row = 0; row < texts.size(); ++row) {
      if (texts[row].empty()) continue;
      refs << found.items[row] << std::int64_t(&link - graph_.links.data()) << point
           << store::bytes(texts[row])
           << store::bytes(found.values.fingerprint(row, 0, found.values.width()));
    }
  }
  insert("ref", refs.rows());
}

}  // namespace sexton::archive
