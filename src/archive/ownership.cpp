#include "archive/ownership.h"

#include <algorithm>
#include <limits>

#include "archive/references.h"
#include "cascade/delete/batch.h"
#include "cascade/walk/tenant_check.h"

namespace sexton::archive {
namespace {

using graph::Action;
using sql::Sql;

constexpr std::int64_t keys_at_once = 2000;

// Later than any archived row. A row that is still to be purged comes before a live one.
constexpr std::int64_t live_at = std::numeric_limits<std::int64_t>::max() / 2;
constexpr std::int64_t unfinished_at = live_at - 1;

// In place of a link: from an archived copy of a row to that row's own erasure.
constexpr std::int64_t same_row = -1;

// In place of a deletion.
constexpr std::int64_t superseded = 0;

Sql source_list(const std::set<std::size_t>& sources) {
  std::vector<Sql> numbers;
  for (const std::size_t each : sources) numbers.push_back(Sql::number(each));
  return Sql("({})", sql::join(numbers));
}

// Whether the link's assignments end the reference.
bool lets_go(const graph::Link& link) {
  return std::ranges::any_of(link.set, [&](const graph::Assignment& each) {
    return std::ranges::count(link.from.columns, each.column->name, &sql::Column::name) > 0;
  });
}

// Whether a row can have been archived while its parent by `link` stayed.
bool can_go_alone(const graph::Graph& graph, const graph::Link& link,
                  const std::set<const sql::Table*>& policy_tables) {
  const sql::Table* family = &link.from.table().family();
  const auto takes_it_too = [&](const graph::Link& other) {
    return &other != &link && other.action == Action::remove &&
           &other.from.table().family() == family;
  };
  return link.action != Action::remove || policy_tables.contains(family) ||
         std::ranges::any_of(graph.links, takes_it_too);
}

std::int64_t microseconds_of(Instant time) {
  return time.time_since_epoch().count();
}

}  // namespace

Ownership::Ownership(cascade::PagedReader& paged_reader, ArchiveIndex& index,
                     const graph::Graph& graph, const std::set<const sql::Table*>& policy_tables,
                     Purpose purpose)
    : paged_reader_(paged_reader),
      index_(index),
      scratch_(index.scratch()),
      graph_(graph),
      purpose_(purpose) {
  create_tables(policy_tables);
}

// `queue` has the keys to follow, each with the link whose columns it was read from, if any. `edge`
// leads from a row to each row that can be its parent. `fate` has the rows that go, and `change`
// those that a link changes. `redacted` has the erased rows that are still in their table.
void Ownership::create_tables(const std::set<const sql::Table*>& policy_tables) {
  for (const Sql& statement :
       {Sql("CREATE TABLE link (id INTEGER PRIMARY KEY, takes INT, sets INT, redacts INT, collects "
            "INT, alone INT)"),
        Sql("CREATE TABLE point (id INTEGER PRIMARY KEY, is_entity INT, is_shared INT)"),
        Sql("CREATE TABLE queue (id INTEGER PRIMARY KEY, point INT, key BLOB, raw BLOB, via INT, "
            "UNIQUE (point, key))"),
        Sql("CREATE TABLE edge (child INT, link INT, parent INT, key BLOB, PRIMARY KEY (child, "
            "link, parent)) WITHOUT ROWID"),
        Sql("CREATE INDEX edge_parent ON edge (parent)"),
        Sql("CREATE TABLE redacted (item INTEGER PRIMARY KEY)"),
        Sql("CREATE TABLE fate (item INT, deletion INT, is_pending INT, PRIMARY KEY (item, "
            "deletion)) WITHOUT ROWID"),
        Sql("CREATE TABLE change (item INT, link INT, deletion INT, PRIMARY KEY (item, link, "
            "deletion)) WITHOUT ROWID")}) {
    scratch_.execute(statement);
  }
  const auto flag = [](bool value) { return std::int64_t(value); };
  store::Values links(6);
  links << same_row << flag(true) << flag(false) << flag(false) << flag(false) << flag(false);
  for (const graph::Link& link : graph_.links) {
    const bool would_refer = link.action != Action::keep && !lets_go(link);
    const bool takes =
        link.action == Action::remove || (purpose_ == Purpose::restore && would_refer);
    links << std::int64_t(&link - graph_.links.data()) << flag(takes)
          << flag(!takes && !link.set.empty()) << flag(link.action == Action::redact)
          << flag(link.collect) << flag(can_go_alone(graph_, link, policy_tables));
  }
  index_.insert("link", links.rows());
  store::Values points(3);
  for (const auto& [id, key] : index_.referred) {
    points << id << flag(key.entity != nullptr) << flag(key.is_shared);
  }
  index_.insert("point", points.rows());
}

void Ownership::add_erased(const store::ErasedKeys& erased) {
  std::map<std::pair<std::int64_t, bool>, std::vector<const store::ErasedKey*>> groups;
  for (const store::ErasedKey& each : erased) {
    if (index_.referred.contains(each.target))
      groups[{each.target, each.was_archived}].push_back(&each);
  }
  for (const auto& [group, some] : groups) {
    const auto& [point, was_archived] = group;
    const ReferredKey& key = index_.referred.at(point);
    sql::Rows keys(key.end.columns.size());
    store::Values times(2);
    for (const store::ErasedKey* each : some) {
      keys.add_fingerprinted(each->key, keys.width());
      const std::int64_t purged =
          each->purged_at ? microseconds_of(*each->purged_at) : unfinished_at;
      if (was_archived && !each->archived_at) {
        times << sql::Cell() << purged;
      } else {
        times << (was_archived ? microseconds_of(*each->archived_at) : purged) << sql::Cell();
      }
    }
    const std::int64_t first = index_.add_keys(
        was_archived ? ArchiveIndex::removed : ArchiveIndex::purged, key, keys, times.rows());
    store::Values resolution(3);
    store::Values redacted(1);
    for (std::int64_t item = first; const store::ErasedKey* each : some) {
      if (each->is_redacted) redacted << item;
      resolution << item++ << each->deletion << std::int64_t(each->is_pending);
    }
    index_.insert("fate", resolution.rows());
    index_.insert("redacted", redacted.rows());
  }
}

void Ownership::add_superseded(const BatchFile& batch, std::int64_t line) {
  scratch_.execute(Sql("INSERT OR IGNORE INTO fate VALUES ({}, {}, 0)",
                       Sql::number(index_.first_item(batch).value() + line),
                       Sql::number(superseded)));
}

std::int64_t Ownership::last_queued() {
  return scratch_.query(Sql("SELECT coalesce(max(id), 0) FROM queue")).at(0, 0).integer();
}

// Also takes the keys that `then` queues. `page` is a condition on the queue as `q`.
void Ownership::for_each_queued(std::int64_t after, const KeyPage& take,
                                const std::function<void(const Sql& page)>& then) {
  for (std::int64_t last = last_queued(); after < last; last = last_queued()) {
    const std::int64_t end = std::min(last, after + keys_at_once);
    const Sql page("q.id > {} AND q.id <= {}", Sql::number(after), Sql::number(end));
    const sql::Rows rows =
        scratch_.query(Sql("SELECT point, via, raw FROM queue q WHERE {}", page));
    std::map<std::pair<std::int64_t, std::int64_t>, sql::Rows> groups;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::pair group(rows.at(row, 0).integer(), rows.at(row, 1).integer());
      const std::size_t width = index_.referred.at(group.first).end.columns.size();
      groups.try_emplace(group, width)
          .first->second.add_fingerprinted(rows.at(row, 2).bytes, width);
    }
    for (const auto& [group, keys] : groups) {
      const ReferredKey& key = index_.referred.at(group.first);
      take(key, group.second == same_row ? key.end : graph_.links[group.second].from, keys);
    }
    then(page);
    after = end;
  }
}

void Ownership::trace() {
  const Sql enqueue("INSERT OR IGNORE INTO queue (point, key, raw, via)");
  const auto enqueue_keys_of = [&](const Sql& items) {
    scratch_.execute(Sql("{} SELECT point, key, raw, {} FROM own WHERE item IN ({})", enqueue,
                         Sql::number(same_row), items));
    scratch_.execute(
        Sql("{} SELECT point, key, raw, link FROM ref WHERE item IN ({}) AND +link IN "
            "(SELECT id FROM link WHERE collects)",
            enqueue, items));
  };
  enqueue_keys_of(Sql("SELECT item FROM fate"));
  for_each_queued(
      traced_,
      [&](const ReferredKey& key, const graph::End& from, const sql::Rows& keys) {
        index_.load_history(key, from, keys, true);
      },
      [&](const Sql& page) {
        enqueue_keys_of(
            Sql("SELECT item FROM queue q CROSS JOIN ref USING (point, key) CROSS JOIN link l ON "
                "l.id = link "
                "WHERE {} AND (l.takes OR {}) UNION SELECT item FROM queue q CROSS JOIN own USING "
                "(point, key) WHERE {}",
                page, Sql::number(int(purpose_ == Purpose::restore)), page));
      });
  find_live(traced_);
  traced_ = last_queued();
  choose_parents(0);
  propagate();
}

void Ownership::include_live_rows() {
  scratch_.execute(
      Sql("INSERT OR IGNORE INTO fate SELECT b.item, f.deletion, f.is_pending FROM fate f"
          " CROSS JOIN item i ON i.id = f.item CROSS JOIN own a ON a.item = f.item"
          " CROSS JOIN own b ON b.point = a.point AND b.key = a.key"
          " CROSS JOIN item p ON p.id = b.item WHERE i.source = {} AND p.source = {}",
          store::value_of(ArchiveIndex::purged), store::value_of(ArchiveIndex::live)));
}

bool Ownership::has_earlier_entity() {
  return !scratch_
              .query(Sql("SELECT 1 FROM fate f CROSS JOIN own a ON a.item = f.item"
                         " CROSS JOIN point k ON k.id = a.point AND k.is_entity"
                         " CROSS JOIN own b ON b.point = a.point AND b.key = a.key"
                         " CROSS JOIN item c ON c.id = b.item"
                         " WHERE c.source >= 0 AND c.id NOT IN (SELECT item FROM fate) LIMIT 1"))
              .empty();
}

void Ownership::find_live(std::int64_t after) {
  for_each_queued(
      after,
      [&](const ReferredKey& key, const graph::End& from, const sql::Rows& keys) {
        if (key.end.table().is_remote) return;
        index_.follow(key, from, key.end, keys, key.end.columns, [&](const sql::Rows& found) {
          store::Values times(2);
          for (std::size_t row = 0; row < found.size(); ++row) times << live_at << sql::Cell();
          index_.add_keys(ArchiveIndex::live, key, found.columns(1, keys.width()), times.rows());
        });
      },
      [](const Sql& /*page*/) {});
  // Such a row is the erased one itself, and no newcomer with its key.
  scratch_.execute(
      Sql("DELETE FROM own WHERE (point, key) IN (SELECT point, key FROM redacted CROSS JOIN own"
          " USING (item)) AND (SELECT source FROM item WHERE id = own.item) = {}",
          store::value_of(ArchiveIndex::live)));
}

void Ownership::choose_parents(std::int64_t after) {
  if (after == 0) scratch_.execute(Sql("DELETE FROM edge"));
  const Sql is_archived("p.source NOT IN ({}, {})", store::value_of(ArchiveIndex::purged),
                        store::value_of(ArchiveIndex::live));
  const Sql candidates(
      "SELECT r.item AS child, r.link, r.key, p.id AS parent, c.at AS child_at, p.at, l.alone, {} "
      "AS "
      "archived,"
      " rank() OVER (w ORDER BY p.at IS NULL, p.at < c.at, abs(p.at - c.at)) AS nearness,"
      " max(p.at IS NULL) OVER w AS any_untimed, max({}) OVER w AS any_archived"
      " FROM queue q CROSS JOIN ref r USING (point, key) CROSS JOIN own o USING (point, key)"
      " CROSS JOIN item c ON c.id = r.item CROSS JOIN item p ON p.id = o.item"
      " CROSS JOIN link l ON l.id = r.link WHERE q.id > {} AND (c.at > p.until) IS NOT TRUE"
      " WINDOW w AS (PARTITION BY r.item, r.link, r.key)",
      is_archived, is_archived, Sql::number(after));
  scratch_.execute(
      Sql("INSERT OR IGNORE INTO edge SELECT child, link, parent, key FROM ({}) WHERE at IS NULL "
          "OR CASE"
          " WHEN child_at IS NULL THEN archived OR alone OR NOT any_archived"
          " ELSE nearness = 1 AND (archived OR alone OR NOT any_untimed) END",
          candidates));
  const Sql is_not_taken(
      " AND NOT EXISTS (SELECT 1 FROM own o CROSS JOIN item i ON i.id = o.item"
      " WHERE o.point = q.point AND o.key = q.key AND i.source = {})",
      store::value_of(ArchiveIndex::live));
  // An entity's row can have been archived and restored before its erasure. A shared row's
  // referrers can have been removed by a run that was stopped.
  scratch_.execute(Sql(
      "INSERT OR IGNORE INTO edge SELECT c.id, {}, p.id, NULL FROM queue q CROSS JOIN point k ON "
      "k.id = "
      "q.point"
      " CROSS JOIN own a ON a.point = q.point AND a.key = q.key CROSS JOIN item c ON c.id = a.item"
      " CROSS JOIN own b ON b.point = q.point AND b.key = q.key CROSS JOIN item p ON p.id = b.item"
      " WHERE q.id > {} AND c.source >= 0 AND (k.is_entity AND p.source = {} AND (c.at > p.at) IS "
      "NOT TRUE{}"
      " OR k.is_shared AND p.source = {} AND c.at IS p.at)",
      Sql::number(same_row), Sql::number(after), store::value_of(ArchiveIndex::purged),
      purpose_ == Purpose::copy ? is_not_taken : Sql(), store::value_of(ArchiveIndex::removed)));
}

void Ownership::propagate() {
  // A restore changes no row for a deletion that can be undone, and gives none to a newcomer.
  const Sql stays_out(
      "l.takes OR CASE WHEN l.sets THEN f.is_pending ELSE NOT f.is_pending AND EXISTS (SELECT 1 "
      "FROM ref r"
      " CROSS JOIN own o USING (point, key) CROSS JOIN item p ON p.id = o.item"
      " WHERE r.item = e.child AND r.link = e.link AND r.key = e.key AND p.source = {}) END",
      store::value_of(ArchiveIndex::live));
  const Sql dependents(
      "WITH RECURSIVE f (item, deletion, is_pending) AS (SELECT * FROM fate UNION"
      " SELECT e.child, f.deletion, f.is_pending FROM f CROSS JOIN edge e ON e.parent = f.item"
      " CROSS JOIN link l ON l.id = e.link WHERE {}) INSERT OR IGNORE INTO fate SELECT * FROM f",
      purpose_ == Purpose::restore ? stays_out : Sql("l.takes"));
  const Sql unused(
      "SELECT parent FROM edge CROSS JOIN link l ON l.id = link WHERE parent IN (SELECT parent"
      " FROM fate CROSS JOIN edge ON child = item CROSS JOIN link k ON k.id = link"
      " WHERE k.collects) AND (l.collects OR NOT l.takes)"
      " GROUP BY parent HAVING min(child IN (SELECT item FROM fate))");
  const Sql unshared(
      "INSERT OR IGNORE INTO fate SELECT e.parent, f.deletion, f.is_pending FROM ({}) u"
      " CROSS JOIN item p ON p.id = u.parent CROSS JOIN edge e ON e.parent = u.parent"
      " CROSS JOIN link l ON l.id = e.link CROSS JOIN fate f ON f.item = e.child"
      " WHERE l.collects AND p.source >= 0",
      unused);
  scratch_.execute(dependents);
  while (scratch_.execute(unshared) > 0) scratch_.execute(dependents);
  scratch_.execute(
      Sql("INSERT OR IGNORE INTO change SELECT e.child, e.link, f.deletion FROM fate f CROSS JOIN "
          "edge e"
          " ON e.parent = f.item CROSS JOIN link l ON l.id = e.link WHERE l.sets"));
}

std::map<std::int64_t, const RowSource*> Ownership::sources_by_deletion(const Sql& query) {
  const sql::Rows rows = scratch_.query(query);
  std::map<std::int64_t, const RowSource*> found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    found[rows.at(row, 0).integer()] = &index_.sources.at(rows.at(row, 1).integer());
  }
  return found;
}

// One of a link's possible parents goes and another stays, and no other link settles it.
std::map<std::int64_t, const RowSource*> Ownership::in_doubt() {
  return sources_by_deletion(Sql(
      "SELECT f.deletion, min(c.source) FROM fate f CROSS JOIN edge e ON e.parent = f.item"
      " CROSS JOIN link l ON l.id = e.link CROSS JOIN item c ON c.id = e.child WHERE (l.takes OR "
      "l.sets)"
      " AND EXISTS (SELECT 1 FROM edge o WHERE o.child = e.child AND o.link = e.link AND o.key IS "
      "e.key"
      " AND o.parent NOT IN (SELECT item FROM fate))"
      " AND NOT EXISTS (SELECT 1 FROM edge s CROSS JOIN link k ON k.id = s.link WHERE s.child = "
      "e.child"
      " AND k.takes GROUP BY s.link, s.key HAVING min(s.parent IN (SELECT item FROM fate))) GROUP "
      "BY 1"));
}

std::map<std::int64_t, const RowSource*> Ownership::held(
    const std::set<std::size_t>& sources, const std::map<std::int64_t, sql::Rows>& held_keys,
    const std::vector<const cascade::KeepRule*>& keep_rules) {
  const Sql affected(
      "SELECT item, deletion FROM fate UNION SELECT item, deletion FROM change"
      " WHERE link IN (SELECT id FROM link WHERE redacts)");
  const auto enqueue_parents_of = [&](const Sql& items) {
    scratch_.execute(
        Sql("INSERT OR IGNORE INTO queue (point, key, raw, via) SELECT point, key, raw, link"
            " FROM ref WHERE item IN ({}) AND +link IN (SELECT id FROM link WHERE takes)",
            items));
  };
  enqueue_parents_of(Sql("SELECT item FROM ({})", affected));
  for_each_queued(
      traced_,
      [&](const ReferredKey& key, const graph::End& from, const sql::Rows& keys) {
        index_.load_history(key, from, keys, false);
      },
      [&](const Sql& page) {
        enqueue_parents_of(
            Sql("SELECT item FROM queue q CROSS JOIN own USING (point, key) WHERE {}", page));
      });
  find_live(traced_);
  choose_parents(traced_);

  scratch_.execute(
      Sql("CREATE TABLE held (point INT, key BLOB, PRIMARY KEY (point, key)) WITHOUT ROWID"));
  for (const auto& [point, keys] : held_keys) {
    const sql::Columns& columns = index_.referred.at(point).end.columns;
    store::Values rows(2);
    for (const std::string& key : comparable_keys(paged_reader_, columns, columns, keys)) {
      rows << point << store::bytes(key);
    }
    index_.insert("held", rows.rows());
  }
  // Each affected row, all that would take it along, and the rows that its deletion has purged.
  scratch_.execute(
      Sql("CREATE TABLE above AS WITH RECURSIVE start AS (SELECT item, deletion, source FROM ({})"
          " CROSS JOIN item i ON i.id = item WHERE source IN {}), up AS (SELECT * FROM start"
          " UNION SELECT item, deletion, source FROM fate JOIN (SELECT DISTINCT deletion, source "
          "FROM start)"
          " USING (deletion) WHERE (SELECT i.source FROM item i WHERE i.id = item) < 0"
          " UNION SELECT e.parent, deletion, source FROM up CROSS JOIN edge e ON e.child = up.item"
          " CROSS JOIN link l ON l.id = e.link WHERE l.takes) SELECT * FROM up",
          affected, source_list(sources)));
  find_held_live_rows(keep_rules);
  return sources_by_deletion(Sql(
      "SELECT deletion, min(source) FROM above a WHERE EXISTS (SELECT 1 FROM own o CROSS JOIN held"
      " USING (point, key) WHERE o.item = a.item) OR EXISTS (SELECT 1 FROM ref r CROSS JOIN held"
      " USING (point, key) CROSS JOIN link l ON l.id = r.link WHERE r.item = a.item AND l.takes) "
      "GROUP BY 1"));
}

void Ownership::find_held_live_rows(const std::vector<const cascade::KeepRule*>& keep_rules) {
  scratch_.execute(
      Sql("CREATE TABLE asked AS SELECT point, key, raw FROM own WHERE item IN (SELECT item"
          " FROM above CROSS JOIN item i ON i.id = item WHERE i.source = {})",
          store::value_of(ArchiveIndex::live)));
  for (const auto& [id, key] : index_.referred) {
    for (std::int64_t last = 0;;) {
      const sql::Rows rows = scratch_.query(Sql(
          "SELECT rowid, key, raw FROM asked WHERE rowid > {} AND point = {} ORDER BY 1 LIMIT {}",
          Sql::number(last), Sql::number(id), Sql::number(keys_at_once)));
      if (rows.empty()) break;
      last = rows.at(rows.size() - 1, 0).integer();
      const graph::End& end = key.end;
      sql::Rows keys(end.columns.size());
      for (std::size_t row = 0; row < rows.size(); ++row)
        keys.add_fingerprinted(rows.at(row, 2).bytes, keys.width());
      store::Values held(2);
      for (const cascade::KeepRule* keep_rule : keep_rules) {
        if (!graph::overlaps(keep_rule->relation(), end.relation)) continue;
        std::vector<bool> is_held(keys.size(), true);
        try {
          paged_reader_.look(
              [&](sql::Transaction& tx) { is_held = keep_rule->keeps(tx, end.columns, keys); });
        } catch (const cascade::Overflow&) {
          // Rows that have too many ancestors to check are treated as held.
          is_held.assign(keys.size(), true);
        }
        for (std::size_t row = 0; row < rows.size(); ++row) {
          if (is_held[row]) held << id << rows.at(row, 1);
        }
      }
      index_.insert("held", held.rows());
    }
  }
}

std::map<std::int64_t, const RowSource*> Ownership::of_other_tenants(
    const std::set<std::size_t>& sources, const std::map<std::int64_t, std::string>& tenants) {
  const sql::Rows rows = scratch_.query(
      Sql("SELECT DISTINCT deletion, source, name FROM (SELECT item, deletion FROM fate UNION"
          " SELECT item, deletion FROM change) CROSS JOIN tenant USING (item)"
          " CROSS JOIN item i ON i.id = item WHERE source IN {}",
          source_list(sources)));
  std::map<std::int64_t, const RowSource*> found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const auto own = tenants.find(rows.at(row, 0).integer());
    if (own != tenants.end() && cascade::is_other_tenant(rows.at(row, 2), own->second))
      found[own->first] = &index_.sources.at(rows.at(row, 1).integer());
  }
  return found;
}

void Ownership::drop(std::int64_t deletion) {
  scratch_.execute(Sql("DELETE FROM fate WHERE deletion = {}", Sql::number(deletion)));
  scratch_.execute(Sql("DELETE FROM change WHERE deletion = {}", Sql::number(deletion)));
}

// The erased keys that these items refer to, if the link removes their elements.
sql::Rows Ownership::gone_keys(const graph::Link* link, std::int64_t first_item,
                               std::int64_t last_item) {
  if (link == nullptr || !link->edits_value) return sql::Rows();
  const sql::Rows rows = scratch_.query(Sql(
      "SELECT DISTINCT raw FROM edge e CROSS JOIN ref r ON r.item = e.child AND r.link = e.link"
      " AND r.key = e.key WHERE e.child BETWEEN {} AND {} AND e.link = {}"
      " AND EXISTS (SELECT 1 FROM fate f WHERE f.item = e.parent)",
      Sql::number(first_item), Sql::number(last_item), Sql::number(link - graph_.links.data())));
  sql::Rows keys(link->from.columns.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    keys.add_fingerprinted(rows.at(row, 0).bytes, keys.width());
  return keys;
}

// Another link may have edited the value already, or replaced it.
void Ownership::edit_value(std::int64_t item, const graph::Link& link, Edit& edit) {
  const sql::Rows stored =
      scratch_.query(Sql("SELECT raw FROM holder WHERE item = {} AND link = {}", Sql::number(item),
                         Sql::number(&link - graph_.links.data())));
  sql::Rows archived(link.from.columns.size());
  archived.add_fingerprinted(stored.at(0, 0).bytes, archived.width());
  std::vector<sql::Value> row;
  for (std::size_t i = 0; i < archived.width(); ++i) {
    const auto edited = edit.values.find(link.from.columns[i]->name);
    const bool is_edited = link.from.columns[i]->embedding && edited != edit.values.end();
    if (is_edited && edited->second.cell().is_null()) return;
    row.push_back(is_edited ? edited->second : sql::Value(archived.at(0, i)));
  }
  edit.values[link.from.embedded_id->name] =
      edited_by(paged_reader_, link, row, gone_keys(&link, item, item));
}

Edits Ownership::edits_of(const BatchFile& batch, const std::set<std::size_t>& sources) {
  const std::optional<std::int64_t> first = index_.first_item(batch);
  if (!first) return {};
  std::int64_t end = *first;
  for (const Section& section : batch.sections) end += section.rows;
  const Sql these(
      "CROSS JOIN item i ON i.id = item WHERE item >= {} AND item < {} AND source IN {}",
      Sql::number(*first), Sql::number(end), source_list(sources));
  Edits edits;
  const auto edit_at = [&](const sql::Rows& rows, std::size_t row) -> Edit& {
    Edit& edit = edits[rows.at(row, 0).integer() - *first];
    edit.family = index_.sources[rows.at(row, 1).integer()].family;
    return edit;
  };
  const sql::Rows changed = scratch_.query(Sql("SELECT item, source, link FROM change {}", these));
  for (std::size_t row = 0; row < changed.size(); ++row) {
    const std::int64_t link = changed.at(row, 2).integer();
    if (graph_.links[link].edits_value) continue;
    if (!values_.contains(link)) values_[link] = values_set_by(paged_reader_, graph_.links[link]);
    Edit& edit = edit_at(changed, row);
    edit.kind = Edit::Kind::changed;
    edit.values.insert(values_[link].begin(), values_[link].end());
    for (const graph::Assignment& each : graph_.links[link].set) {
      if (!each.reads.empty()) edit.templates.push_back(&each);
    }
  }
  for (std::size_t row = 0; row < changed.size(); ++row) {
    const graph::Link& link = graph_.links[changed.at(row, 2).integer()];
    if (!link.edits_value) continue;
    Edit& edit = edit_at(changed, row);
    edit.kind = Edit::Kind::changed;
    edit_value(changed.at(row, 0).integer(), link, edit);
  }
  const sql::Rows gone =
      scratch_.query(Sql("SELECT item, source, max(deletion <> {}) FROM fate {} GROUP BY item",
                         Sql::number(superseded), these));
  for (std::size_t row = 0; row < gone.size(); ++row) {
    edit_at(gone, row).kind =
        gone.at(row, 2).integer() != 0 ? Edit::Kind::erased : Edit::Kind::superseded;
  }
  return edits;
}

void Ownership::for_each_in_history(std::size_t source, const HistoryPage& take) {
  const auto pages = [&](const graph::Link* link, const Sql& condition) {
    // Rows were read parents first.
    for (std::int64_t last = live_at;;) {
      const sql::Rows rows = scratch_.query(
          Sql("SELECT id, identity, content FROM item WHERE id < {} AND +source = {} AND {} ORDER "
              "BY id DESC LIMIT {}",
              Sql::number(last), Sql::number(source), condition, Sql::number(keys_at_once)));
      if (rows.empty()) return;
      last = rows.at(rows.size() - 1, 0).integer();
      sql::Rows identities(index_.sources[source].identity.size());
      std::set<std::string> digests;
      for (std::size_t row = 0; row < rows.size(); ++row) {
        identities.add_fingerprinted(rows.at(row, 1).bytes, identities.width());
        digests.emplace(rows.at(row, 2).bytes);
      }
      take(link, identities, digests, gone_keys(link, last, rows.at(0, 0).integer()));
    }
  };
  const Sql goes("EXISTS (SELECT 1 FROM fate WHERE item = id)");
  pages(nullptr, goes);
  for (const std::int64_t link :
       store::numbers_in(scratch_.query(Sql("SELECT DISTINCT link FROM change")))) {
    pages(&graph_.links[link],
          Sql("NOT {} AND EXISTS (SELECT 1 FROM change WHERE item = id AND link = {})", goes,
              Sql::number(link)));
  }
}

void Ownership::for_each_key(const std::set<std::size_t>& sources,
                             const std::function<void(const store::ErasedKeys&)>& take) {
  for (std::int64_t last = -1;;) {
    const std::vector<std::int64_t> items = store::numbers_in(
        scratch_.query(Sql("SELECT item FROM fate WHERE item > {} ORDER BY item LIMIT {}",
                           Sql::number(last), Sql::number(keys_at_once))));
    if (items.empty()) return;
    const sql::Rows rows = scratch_.query(
        Sql("SELECT deletion, point, raw, at FROM fate f CROSS JOIN item i ON i.id = f.item CROSS "
            "JOIN own o"
            " ON o.item = f.item WHERE f.item > {} AND f.item <= {} AND source IN {}",
            Sql::number(last), Sql::number(items.back()), source_list(sources)));
    last = items.back();
    store::ErasedKeys keys(rows.size(), {.was_archived = true});
    for (std::size_t row = 0; row < rows.size(); ++row) {
      std::optional<std::int64_t> at;
      store::Fields(rows, row) >> keys[row].deletion >> keys[row].target >> keys[row].key >> at;
      if (at) keys[row].archived_at = Instant(Duration(*at));
    }
    if (!keys.empty()) take(keys);
  }
}

Ownership::RowCounts Ownership::counts_in(std::size_t source) {
  const auto count = [&](const Sql& items) {
    const Sql query("SELECT count(*) FROM item WHERE id IN ({}) AND +source = {}", items,
                    Sql::number(source));
    return scratch_.query(query).at(0, 0).integer();
  };
  return {.affected = count(Sql("SELECT item FROM fate UNION SELECT item FROM change")),
          .kept = count(Sql(
              "SELECT child FROM fate CROSS JOIN edge ON parent = item CROSS JOIN link l"
              " ON l.id = link WHERE NOT l.takes AND NOT l.sets EXCEPT SELECT item FROM fate"))};
}

}  // namespace sexton::archive
