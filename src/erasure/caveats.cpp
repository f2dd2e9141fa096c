#include "erasure/caveats.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "erasure/archives/plan.h"
#include "erasure/remaining_rows.h"
#include "erasure/repeats.h"
#include "graph/embedded_ids.h"
#include "graph/reach.h"
#include "store/deliveries.h"
#include "store/guard_state.h"

namespace sexton::erasure {
namespace {

using CaveatKind = protocol::Caveat::Kind;

class CaveatFinder {
 public:
  explicit CaveatFinder(Run& run) : run_(run), service_(run.database.config.service) {}

  void add_settings(const store::Tombstones& tombstones) {
    std::map<std::string, protocol::Caveats> by_type;
    for (const store::Tombstone& each : tombstones) {
      const auto [entry, is_new] = by_type.try_emplace(each.entity_type);
      if (is_new) entry->second = caveats_of_type(each.entity_type);
      if (!entry->second.empty()) found[each.id] = entry->second;
    }
  }

  // A repeat cannot make up for a delivery whose row has gone.
  void add_deliveries(const store::Tombstones& tombstones) {
    run_.database.read([&](sql::Transaction& tx) {
      std::map<std::int64_t, std::int64_t> latest;
      store::Ids ids = store::ids_of(tombstones);
      for (const std::int64_t id : ids) latest[id] = id;
      for (const auto& [id, earlier] : repeated_deletions(tx, run_.store(), tombstones)) {
        for (const store::Tombstone& each : earlier) latest[ids.emplace_back(each.id)] = id;
      }
      for (const std::int64_t id : store::with_missed_deliveries(tx, run_.store(), ids)) {
        for (const auto& [target, sums] : store::read_delivered(tx, run_.store(), id)) {
          if (sums.given_up > 0)
            add(latest.at(id), CaveatKind::left,
                fmt::format("a delivery to target \"{}\" was discarded", target));
          if (sums.unread > 0)
            add(latest.at(id), CaveatKind::unchecked,
                fmt::format("target \"{}\", for a row that had gone before it was read", target));
          if (sums.files.kept > 0)
            add(latest.at(id), CaveatKind::kept,
                fmt::format("files in target \"{}\" that a row still named", target));
        }
      }
    });
  }

  // Few deletions leave such rows, so they are counted together first, and then by halves.
  void add_kept_rows(std::span<const std::int64_t> ids) {
    std::map<std::string, std::int64_t> kept;
    cascade::PagedReader reader(*run_.database.db, run_.run_control());
    for_each_page(reader, run_.store(), {ids.begin(), ids.end()}, [&](const store::Claims& page) {
      for (const auto& [table, rows] : find_remaining_rows(reader, run_.model(), page, true).kept)
        kept[table] += rows;
    });
    reader.rest();
    if (!kept.empty() && ids.size() > 1) {
      add_kept_rows(ids.first(ids.size() / 2));
      return add_kept_rows(ids.subspan(ids.size() / 2));
    }
    for (const auto& [table, rows] : kept) {
      const bool restricts = has_link(graph::Action::restrict, table);
      add(ids[0], restricts ? CaveatKind::left : CaveatKind::kept,
          fmt::format("rows of {} that still refer to it by a `{}` link", table,
                      restricts ? "restrict" : "keep"));
    }
  }

  bool has_link(graph::Action action, const std::string& from = {}) const {
    return std::ranges::any_of(run_.model().plan.graph->links, [&](const graph::Link& link) {
      return link.action == action && run_.model().point(point_id(link.to)) != nullptr &&
             (from.empty() || link.from.table().family().label == from);
    });
  }

  std::map<std::int64_t, protocol::Caveats> found;

 private:
  void add(std::int64_t deletion, CaveatKind kind, std::string text) {
    found[deletion].insert({service_, kind, std::move(text)});
  }

  protocol::Caveats caveats_of_type(const std::string& entity_type) const {
    protocol::Caveats caveats;
    if (!run_.database.config.guards || store::guards_are_off(run_.database.control)) {
      caveats.insert({service_, CaveatKind::unchecked,
                      "writes that came after its purge, since its guards are off"});
    }
    const ClaimPoint* point = run_.model().point_of(entity_type);
    if (point == nullptr) return caveats;
    for (std::string& text : unreadable_values(run_, *point->entity))
      caveats.insert({service_, CaveatKind::unchecked, std::move(text)});
    for (const ArchivedTable& table : archives_reached(run_.database, run_.model(), *point)) {
      if (table.is_removed()) continue;
      caveats.insert(
          {service_, CaveatKind::kept,
           fmt::format("its archived rows of {} (on_erase: keep)", table.family->label)});
    }
    return caveats;
  }

  Run& run_;
  const std::string& service_;
};

}  // namespace

std::vector<std::string> unreadable_values(Run& run, const graph::Entity& entity) {
  const graph::Graph& graph = *run.model().plan.graph;
  std::vector<std::string> texts;
  if (std::ranges::none_of(graph.links, [](auto& link) { return bool(link.from.embedded_id); }))
    return texts;
  const graph::Relations tree = graph::deleted_with(graph, {entity.key.relation});
  run.database.read(
      [&](sql::Transaction& tx) { texts = graph::unreadable_values(tx, graph, tree); });
  return texts;
}

std::map<std::int64_t, protocol::Caveats> find_caveats(Run& run,
                                                       const store::Tombstones& tombstones) {
  if (tombstones.empty()) return {};
  CaveatFinder finder(run);
  finder.add_settings(tombstones);
  if (run.database.config.targets) finder.add_deliveries(tombstones);
  if (finder.has_link(graph::Action::keep) || finder.has_link(graph::Action::restrict))
    finder.add_kept_rows(store::ids_of(tombstones));
  return std::move(finder.found);
}

}  // namespace sexton::erasure
