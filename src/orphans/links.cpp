#include "orphans/links.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/entity_id.h"
#include "base/ids.h"
#include "cascade/plan/rehearsal.h"
#include "cascade/plan/statements.h"
#include "graph/assignments.h"
#include "graph/embedded_ids.h"
#include "graph/remote.h"
#include "orphans/spellings.h"
#include "protocol/events.h"
#include "sql/canonical.h"
#include "sql/inspector.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using store::ParentState;

constexpr std::size_t samples_kept = 5;
constexpr std::size_t longest_sample = 100;

// Without a stream, the config leaves such entities out.
config::Config with_all_entities(config::Config config) {
  for (const config::Link& link : config.links) {
    if (link.entity &&
        std::ranges::count(config.entities, *link.entity, &config::Entity::name) == 0)
      config.entities.push_back({.place = link.place, .name = *link.entity});
  }
  return config;
}

// A MySQL account may see many databases. Only the URL's, and those that the config names, count.
std::set<const sql::Table*> unrelated_tables(erasure::Database& database,
                                             const config::Config& config) {
  const std::set<std::string> schemas = graph::schemas_in_use(config, database.catalog);
  std::set<const sql::Table*> tables;
  sql::Transaction tx(*database.db, {.read_only = true});
  for (const sql::Table& table : database.catalog.tables) {
    if (!tx.inspector().is_local(table) && !schemas.contains(table.schema)) tables.insert(&table);
  }
  return tables;
}

Sql condition_of(const graph::Graph& graph, const graph::Link& link, const sql::Dialect& dialect) {
  std::vector<Sql> conditions{link.when};
  for (const sql::Column* column :
       graph::is_list(link.from) ? graph::holders_of(link.from) : link.from.columns) {
    const Sql is_set("{} IS NOT NULL", sql::column(*column));
    conditions.push_back(is_set);
  }
  if (link.action == graph::Action::redact)
    conditions.push_back(cascade::statements::unredacted(dialect, link));
  // An erasure that keeps both rows leaves one referring to the other.
  const graph::Link* kept = graph::find_redaction(graph, link.from.relation);
  if (link.action == graph::Action::remove && kept != nullptr &&
      graph::find_redaction(graph, link.to.relation) != nullptr)
    conditions.push_back(cascade::statements::unredacted(dialect, *kept));
  return sql::all_of(conditions);
}

std::string obstacle_to(const ScannedLink& scanned_link, bool has_stream) {
  for (const graph::End* end : {&scanned_link.link->from, &scanned_link.link->to}) {
    if (end->table().hides_rows)
      return fmt::format("row security may hide rows of {} from this role", end->table().label);
  }
  for (std::size_t i = 0; i < scanned_link.from().columns.size(); ++i) {
    const sql::Column* from = scanned_link.from().columns[i];
    const sql::Column* to = scanned_link.link->to.columns[i];
    const bool is_spelt =
        has_known_spellings(*from) && (scanned_link.entity != nullptr || has_known_spellings(*to));
    if (is_spelt || from->embedding || sql::compares_natively({from, to})) continue;
    return fmt::format(
        "{} is {} and its parent's key is not, so Sexton cannot tell which rows have a parent",
        from->name, from->type);
  }
  if (!scanned_link.asks_stream() || has_stream) return {};
  return "there is nobody to ask which IDs exist: add `stream`, or name the entity under "
         "`orphans.owners`";
}

ScannedLink scanned_link_of(const graph::Link& link, const Links& links,
                            erasure::Database& database) {
  const sql::Dialect& dialect = database.db->dialect();
  const char quote = dialect.traits().quote;
  ScannedLink scanned_link{.link = &link,
                           .label = graph::describe(link.from) +
                                    graph::describe_embedding(link.from) + " -> " +
                                    link.to.table().label,
                           .parent = parent_at(database, link.to),
                           .condition = condition_of(links.graph, link, dialect)};
  scanned_link.parent.link = &link;
  if (!link.when.empty()) scanned_link.label += " when " + link.when.show(quote);
  std::string meaning = scanned_link.label + graph::describe(link.to) + scanned_link.action();
  for (const graph::Assignment& each : link.set)
    meaning += each.column->name + each.value.show(quote);
  scanned_link.id = sha256(meaning);
  if (link.to.table().is_remote) {
    const std::string& name = link.to.table().name;
    scanned_link.entity = &*std::ranges::find(links.entities, name, &graph::Entity::name);
    const auto owner = std::ranges::find(links.settings.owners, name, &config::IdSource::entity);
    if (owner != links.settings.owners.end()) scanned_link.owner = &*owner;
  }
  scanned_link.fault = obstacle_to(scanned_link, database.config.stream.has_value());
  return scanned_link;
}

}  // namespace

std::string ScannedLink::action() const {
  return cascade::action_name(*link);
}

Sql ScannedLink::reads(const sql::Dialect& dialect) const {
  if (entity != nullptr) {
    std::vector<Sql> texts;
    for (const sql::Column* column : from().columns)
      texts.push_back(dialect.state_dialect().text_of(*column, sql::column(*column)));
    return sql::join(texts);
  }
  return sql::join({cascade::statements::read_list(dialect, from().columns),
                    sql::join(graph::key_texts(dialect, from(), link->to))});
}

std::string ScannedLink::show(const std::string& key) const {
  if (entity != nullptr) return describe_id(key).substr(0, longest_sample);
  sql::Rows values(from().columns.size());
  values.add_fingerprinted(key, values.width());
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < values.width(); ++i) {
    const sql::Cell cell = values.at(0, i);
    parts.push_back(cell.storage == sql::Storage::blob ? sql::show(cell) : std::string(cell.bytes));
  }
  return fmt::format("{}", fmt::join(parts, ", ")).substr(0, longest_sample);
}

// The parents with the most rows are shown, since a 0 that stands for "nobody" is then among them.
void ScannedLink::count(const store::Finding& finding, store::OrphanSummary& summary) const {
  summary.rows += finding.rows;
  ++summary.parents;
  if (finding.parent_state == ParentState::soft_deleted) summary.soft_deleted += finding.rows;
  if (finding.parent_state == ParentState::tombstoned) summary.tombstoned += finding.rows;
  auto& samples = summary.samples;
  if (samples.size() == samples_kept && samples.back().rows >= finding.rows) return;
  const std::string key = show(finding.key);
  const auto same = std::ranges::find(samples, key, &store::OrphanSummary::Sample::key);
  (same == samples.end() ? samples.emplace_back(store::OrphanSummary::Sample{key}) : *same).rows +=
      finding.rows;
  std::ranges::stable_sort(samples, std::greater(), &store::OrphanSummary::Sample::rows);
  samples.resize(std::min(samples.size(), samples_kept));
}

Links::Links(erasure::Database& database)
    : config(with_all_entities(database.config)),
      settings(config.orphans ? *config.orphans : config::Orphans()) {
  if (!database.stale.empty()) throw database.stale.front().error;
  graph::add_remote_tables(config, database.catalog);
  graph = graph::build(config, database.catalog, database.db->dialect());
  entities = graph::entities_of(config, database.catalog);
  const std::set<const sql::Table*> unrelated = unrelated_tables(database, config);
  for (const graph::Link& link : graph.links) {
    if (link.action == graph::Action::keep || unrelated.contains(&link.from.table())) continue;
    ScannedLink scanned_link = scanned_link_of(link, *this, database);
    if (find(scanned_link.id) == nullptr) all.push_back(std::move(scanned_link));
  }
  std::ranges::stable_sort(all, {}, &ScannedLink::label);
}

const ScannedLink* Links::find(const std::string& id) const {
  const auto found = std::ranges::find(all, id, &ScannedLink::id);
  return found == all.end() ? nullptr : &*found;
}

store::Findings examine(sql::Transaction& tx, const store::Store* store,
                        const ScannedLink& scanned_link, const sql::Rows& rows, std::size_t first,
                        sql::Lock lock) {
  store::Findings findings(rows.size());
  const std::size_t width = scanned_link.from().columns.size();
  if (scanned_link.entity != nullptr) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      EntityId id{.id = std::string(rows.at(row, first + width - 1).bytes)};
      if (width > 1) id.tenant = rows.at(row, first).bytes;
      findings[row].key = id.qualified();
      if (!protocol::fits_event(id.tenant.value_or("") + id.id) || id.id.empty() || id.tenant == "")
        findings[row].parent_state = ParentState::alive;
    }
    return findings;
  }
  const std::vector<ParentState> parent_states =
      look_for_parents(tx, store, scanned_link.parent, scanned_link.from().columns,
                       rows.columns(first, width), lock);
  ClaimCheck claimed(tx, store, graph::point_id(scanned_link.parent.end));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    store::Finding& finding = findings[row];
    finding.key = rows.fingerprint(row, first, width);
    finding.parent_state = parent_states[row];
    if (finding.parent_state != ParentState::missing) continue;
    for (std::size_t text = first + width; text < rows.width(); ++text)
      claimed.ask(rows.at(row, text).bytes, finding.parent_state);
  }
  claimed.by_row_keys();
  return findings;
}

void consult_tombstones(sql::Transaction& tx, const store::Store* store,
                        const ScannedLink& scanned_link, store::Findings& findings) {
  ClaimCheck claimed(tx, store, graph::point_id(scanned_link.parent.end));
  for (store::Finding& finding : findings) {
    if (finding.parent_state != ParentState::alive) claimed.ask(finding.key, finding.parent_state);
  }
  claimed.by_ids(scanned_link.entity->name());
}

// It counts no more of the table than it takes to know.
std::optional<std::string> excess(sql::Transaction& tx, const ScannedLink& scanned_link,
                                  std::int64_t orphans, double max_share, ShareCheck check) {
  if (orphans <= 0 || max_share >= 1) return std::nullopt;
  constexpr double most_counted = 1e15;
  constexpr std::int64_t telling_number = 100;  // fewer say nothing of the parent's database
  const sql::Relation relation = scanned_link.from().relation;
  if (check == ShareCheck::caution && orphans >= telling_number &&
      double(orphans) * 2 <
          max_share * double(tx.inspector().estimate(relation, sql::all_of({})))) {
    return std::nullopt;
  }
  const bool of_referring = check == ShareCheck::approval && orphans >= telling_number;
  const double enough = max_share > 0 ? double(orphans) / max_share + 1 : double(orphans);
  const std::int64_t rows =
      tx.query(cascade::statements::count(tx.dialect(), relation,
                                          of_referring ? scanned_link.condition : sql::all_of({}),
                                          std::int64_t(std::min(enough, most_counted))))
          .at(0, 0)
          .integer();
  if (double(orphans) <= max_share * double(rows)) return std::nullopt;
  return fmt::format("{} {}{}rows of {} look orphaned, which is above max_share {}", orphans,
                     max_share > 0 ? fmt::format("of the {} ", rows) : "",
                     of_referring ? "referring " : "", scanned_link.from().table().label,
                     max_share);
}

}  // namespace sexton::orphans
