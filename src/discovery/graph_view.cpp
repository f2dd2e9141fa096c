#include "discovery/graph_view.h"

#include <fmt/core.h>

#include <set>

#include "discovery/schema.h"
#include "discovery/yaml_writer.h"
#include "graph/names.h"
#include "graph/remote.h"

namespace sexton::discovery {
namespace {

class GraphViewBuilder {
 public:
  GraphViewBuilder(erasure::Database& database, const Schema& schema, GraphView& view)
      : database_(database), schema_(schema), view_(view), sampler_(*database.db) {}

  void run() {
    for (const sql::Table* table : schema_.tables()) box_of(*table);
    for (const graph::Entity& entity : schema_.entities()) {
      const std::size_t box = box_of(entity.key.table());
      view_.boxes[box].entity = entity.name();
    }
    for (const config::Policy& policy : database_.config.retention) {
      const std::size_t box =
          box_of(graph::find_table(database_.catalog, policy.table, policy.place));
      view_.boxes[box].policies.push_back(policy.name);
    }
    for (const config::Link& link : database_.config.links) declared_.insert(link.place.text);
    for (const graph::Link& link : schema_.links()) add_arrow(link);
    for (const auto& [table, why] : sampler_.read_errors())
      view_.warnings.push_back(fmt::format("{} was not counted: {}", table, why));
  }

 private:
  std::size_t box_of(const sql::Table& member) {
    const sql::Table& table = member.family().partitioned ? member.family() : member;
    const auto [entry, is_new] = boxes_.try_emplace(&table, view_.boxes.size());
    if (is_new) view_.boxes.push_back({table.label, table.is_remote, sampler_.count(table)});
    return entry->second;
  }

  // The foreign keys of sibling partitions are one arrow.
  void add_arrow(const graph::Link& link) {
    if (!boxes_.contains(&link.from.table().family()) &&
        !boxes_.contains(&link.to.table().family()))
      return;
    const bool sets_default = link.action == graph::Action::nullify && !link.sets_only_nulls;
    GraphView::Arrow arrow{
        .from = box_of(link.from.table()),
        .to = box_of(link.to.table()),
        .columns = sql::names_of(link.from.columns),
        .action = sets_default ? "set default" : action_text(link.action, link.from),
        .when = link.when.show('"'),
        .collects = link.collect,
        .is_foreign_key = !declared_.contains(link.place.text)};
    if (drawn_.emplace(arrow.from, arrow.to, arrow.columns, arrow.effect()).second)
      view_.arrows.push_back(std::move(arrow));
  }

  erasure::Database& database_;
  const Schema& schema_;
  GraphView& view_;
  Sampler sampler_;
  std::map<const sql::Table*, std::size_t> boxes_;
  std::set<std::string> declared_;
  std::set<std::tuple<std::size_t, std::size_t, std::vector<std::string>, std::string>> drawn_;
};

}  // namespace

std::vector<std::string> GraphView::Box::details() const {
  if (is_remote) return {"of another service"};
  std::vector<std::string> lines{count.text()};
  if (!entity.empty()) lines.push_back("entity " + entity);
  for (const std::string& policy : policies) lines.push_back("policy " + policy);
  return lines;
}

std::string GraphView::Arrow::effect() const {
  return action + (collects ? " and collect" : "") + (when.empty() ? "" : " when " + when);
}

GraphView graph_view_of(erasure::Database& database) {
  graph::add_remote_tables(database.config, database.catalog);
  const graph::Graph graph =
      graph::build(database.config, database.catalog, database.db->dialect());
  const Schema schema(*database.db, database.catalog, database.config, graph);
  GraphView view{.service = database.config.service, .lineage = read_lineage(database)};
  view.warnings = view.lineage.warnings;
  GraphViewBuilder(database, schema, view).run();
  return view;
}

}  // namespace sexton::discovery
