#include "erasure/soft_deletes.h"

#include <algorithm>
#include <limits>

#include "cascade/plan/statements.h"
#include "erasure/restore.h"
#include "sql/inspector.h"

namespace sexton::erasure {
namespace {

// Returns those of `tombstones` that a soft delete has started, each with its entity's mark.
std::vector<std::pair<const store::Tombstone*, MarkState>> mark_states_of(
    sql::Transaction& tx, const Model& model, const store::Tombstones& tombstones, sql::Lock lock) {
  std::map<const ClaimPoint*, std::vector<const store::Tombstone*>> by_entity;
  for (const store::Tombstone& each : tombstones) {
    if (each.source == store::Source::mark)
      by_entity[model.point_of(each.entity_type)].push_back(&each);
  }
  by_entity.erase(nullptr);
  std::vector<std::pair<const store::Tombstone*, MarkState>> found;
  for (const auto& [point, some] : by_entity) {
    sql::Rows keys(point->end().columns.size());
    for (const store::Tombstone* each : some) keys.add_fingerprinted(each->key, keys.width());
    const std::vector<MarkState> states = read_mark_states(tx, model, *point, keys, lock);
    for (std::size_t i = 0; i < some.size(); ++i) found.emplace_back(some[i], states[i]);
  }
  return found;
}

}  // namespace

std::vector<MarkState> read_mark_states(sql::Transaction& tx, const Model& model,
                                        const ClaimPoint& point, const sql::Rows& keys,
                                        sql::Lock lock) {
  std::vector<MarkState> states(keys.size(), MarkState::no_row);
  if (keys.empty()) return states;
  const auto number = [](MarkState state) { return sql::Sql::number(int(state)); };
  const sql::Column state{
      .type_class = sql::TypeClass::integer,
      .expression = !point.mark
                        ? number(MarkState::no_mark)
                        : sql::Sql("CASE WHEN {} THEN {} WHEN {} THEN {} ELSE {} END",
                                   point.mark->is_surely_set(tx.inspector().now()),
                                   number(MarkState::set), point.mark->is_set(),
                                   number(MarkState::in_doubt), number(MarkState::not_set))};
  const cascade::Step& step = *model.root_keys_at(point).step;
  const sql::Rows rows = tx.query(cascade::statements::follow(
      tx.dialect(), step, keys, {&state}, std::numeric_limits<std::int32_t>::max(),
      model.plan.families[step.family].lockable ? lock : sql::Lock::none));
  for (std::size_t row = 0; row < rows.size(); ++row)
    states.at(rows.at(row, 0).integer()) = MarkState(rows.at(row, 1).integer());
  return states;
}

store::Ids find_undone(sql::Transaction& tx, const Model& model,
                       const store::Tombstones& tombstones, sql::Lock lock) {
  store::Ids undone;
  for (const auto& [tombstone, state] : mark_states_of(tx, model, tombstones, lock)) {
    if (tombstone->is_pending() && (state == MarkState::not_set || state == MarkState::in_doubt))
      undone.push_back(tombstone->id);
  }
  return undone;
}

store::Tombstones still_soft_deleted(sql::Transaction& tx, const Model& model,
                                     const store::Tombstones& tombstones) {
  store::Tombstones found;
  for (const auto& [tombstone, state] : mark_states_of(tx, model, tombstones, sql::Lock::none)) {
    if (state == MarkState::set) found.push_back(*tombstone);
  }
  return found;
}

// The entity's claim gives up its mark, so that the restore leaves a later soft delete alone.
void restore_undone(Run& run, store::Tombstones& tombstones) {
  if (std::ranges::count(tombstones, store::Source::mark, &store::Tombstone::source) == 0) return;
  store::Ids undone;
  run.database.read([&](sql::Transaction& tx) {
    undone = find_undone(tx, run.model(), tombstones, sql::Lock::none);
  });
  if (undone.empty()) return;
  const store::Intent intent{.reason = "the application undid its soft delete"};
  run.urgent([&](sql::Transaction& tx) {
    store::AuditLog log = run.database.audit_log(tx);
    store::Transitions transitions = run.database.transitions(tx, log);
    store::Tombstones locked = transitions.lock(undone);
    std::erase_if(locked, [](const store::Tombstone& each) {
      return each.source != store::Source::mark || !each.is_pending();
    });
    store::forget_root_marks(tx, run.store(), store::ids_of(locked));
    for (store::Tombstone& each : locked)
      transitions.apply(each, store::input::RestoreStarted(), {.intent = &intent});
    transitions.save();
    return Counts();
  });
  finish_restores(run);
  std::erase_if(tombstones, [&](const store::Tombstone& each) {
    return std::ranges::count(undone, each.id) > 0;
  });
}

}  // namespace sexton::erasure
