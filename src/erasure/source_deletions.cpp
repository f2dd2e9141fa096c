#include "erasure/source_deletions.h"

#include <fmt/core.h>

#include "config/sources.h"
#include "erasure/soft_deletes.h"
#include "store/sources.h"

namespace sexton::erasure {
namespace {

constexpr std::string_view source_prefix = "source:";

using SourceObstacles = std::map<std::int64_t, std::string>;

void add_living_rows(sql::Transaction& tx, const Model& model, const ClaimPoint& point,
                     const std::vector<const store::Tombstone*>& tombstones, sql::Lock lock,
                     SourceObstacles& obstacles) {
  sql::Rows keys(point.end().columns.size());
  for (const store::Tombstone* each : tombstones) keys.add_fingerprinted(each->key, keys.width());
  const std::vector<MarkState> states = read_mark_states(tx, model, point, keys, lock);
  for (std::size_t i = 0; i < states.size(); ++i) {
    const store::Tombstone& tombstone = *tombstones[i];
    // The entity's row had gone, so even a marked row belongs to a newcomer.
    if (tombstone.source != store::Source::capture || states[i] == MarkState::no_row) continue;
    obstacles[tombstone.id] = fmt::format(
        "a source reported it as deleted, but {} has a living row with its ID again; restore it, "
        "and then erase it if that row must go too",
        point.end().table().label);
  }
}

void add_unread_sources(sql::Transaction& tx, const Run& run,
                        const std::vector<const store::Tombstone*>& tombstones,
                        SourceObstacles& obstacles) {
  std::map<std::string, store::SourceState> states = store::read_sources(tx, run.store());
  for (const std::string& topic : config::source_topics(run.database.config)) {
    const store::SourceState& state = states[topic];
    if (state.alert.empty() && state.unread == 0 && !state.positions.empty()) continue;
    for (const store::Tombstone* tombstone : tombstones) {
      if (!tombstone->is_pending() || tombstone->intent.operator_id != source_operator(topic))
        continue;
      obstacles[tombstone->id] = fmt::format(
          "source {} has not been read to its end, where the deletion may be undone", topic);
    }
  }
}

}  // namespace

std::string source_operator(const std::string& topic) {
  return std::string(source_prefix) + topic;
}

bool is_from_source(const store::Tombstone& tombstone) {
  return tombstone.intent.operator_id.starts_with(source_prefix) && !tombstone.is_managed() &&
         tombstone.source != store::Source::command && tombstone.root_event_id.empty() &&
         tombstone.protocol_state.received != store::OwnerCommand::ordered;
}

SourceObstacles find_source_obstacles(sql::Transaction& tx, const Run& run,
                                      const store::Tombstones& tombstones, sql::Lock lock) {
  std::map<const ClaimPoint*, std::vector<const store::Tombstone*>> by_entity;
  for (const store::Tombstone& tombstone : tombstones) {
    if (!is_from_source(tombstone) || tombstone.stage == store::Stage::deleted) continue;
    if (const ClaimPoint* point = run.model().point_of(tombstone.entity_type))
      by_entity[point].push_back(&tombstone);
  }
  SourceObstacles obstacles;
  for (const auto& [point, some] : by_entity) {
    if (point->entity->is_owned()) {
      add_living_rows(tx, run.model(), *point, some, lock, obstacles);
    } else {
      add_unread_sources(tx, run, some, obstacles);
    }
  }
  return obstacles;
}

}  // namespace sexton::erasure
