#include "retention/atomic/delete_roots.h"

#include <algorithm>

#include "cascade/walk/locking.h"

namespace sexton::retention {
namespace {

// Whether a root can take other rows of its own table along. Identical rows have one identity.
bool has_chains(const cascade::Plan& plan, const cascade::Roots& roots) {
  const std::size_t family = plan.nodes[roots.node].family;
  if (plan.families[family].address == sql::Address::Kind::content) return false;
  return std::ranges::any_of(cascade::reach(plan, roots.node), [&](std::size_t node) {
    return std::ranges::any_of(plan.nodes[node].steps, [&](const cascade::Step& step) {
      return step.node && step.family == family;
    });
  });
}

// A trigger often updates a counter, and rows that are collected have referrers in many trees.
bool trees_share_rows(const cascade::Plan& plan, const cascade::Roots& roots) {
  return std::ranges::any_of(cascade::reach(plan, roots.node), [&](std::size_t index) {
    const cascade::Node& node = plan.nodes[index];
    return plan.family_of(node).has_triggers || !node.collects.empty() ||
           std::ranges::any_of(node.steps, [&](const cascade::Step& step) {
             return plan.families[step.family].has_triggers;
           });
  });
}

}  // namespace

DeleteRootsTask::DeleteRootsTask(const cascade::BatchContext& work, const Task& task,
                                 bool sets_aside, const erasure::DeletionPublisher* publisher)
    : work_(work),
      roots_(*task.roots),
      swept_(task.swept),
      reason_(task.policy->title()),
      sets_aside_(sets_aside),
      has_chains_(has_chains(work.plan, roots_)),
      can_overlap_(!has_chains_ && !trees_share_rows(work.plan, roots_)),
      publisher_(publisher) {}

cascade::Outcome DeleteRootsTask::run(const cascade::Batch& given, const sql::Rows& candidates) {
  cascade::Batch batch = given;
  if (publisher_ != nullptr) {
    batch.on_deleted = [&](const cascade::BatchRows& batch_rows,
                           const std::vector<std::uint32_t>& owners) {
      publisher_->announce(batch.tx, batch_rows, owners, reason_);
    };
  }
  if (has_chains_) batch.blocked = &blocked_;
  batch.blocked_family = work_.plan.nodes[roots_.node].family;
  Counts deferred;
  batch.defers = [&](const cascade::Step& step, const sql::Rows& keys) {
    if (std::ranges::count(swept_, &step) == 0) return false;
    deferred[work_.plan.families[step.family].table->label].deleted +=
        sweeper->defer(batch, step, keys);
    return true;
  };
  cascade::Outcome outcome = cascade::delete_roots(batch, roots_, candidates);
  add(outcome.counts, deferred);
  return outcome;
}

bool DeleteRootsTask::took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) {
  const cascade::Family& family = work_.plan.family_of(work_.plan.nodes[roots_.node]);
  const sql::Lock lock = family.lockable ? sql::Lock::wait : sql::Lock::none;
  return tx
      .query(cascade::select_roots(tx.dialect(), work_.plan, roots_, family.identity,
                                   outcome.witnesses, lock))
      .empty();
}

void DeleteRootsTask::stay(const cascade::KeptRoots& staying) {
  if (!sets_aside_ || !staying.cause.too_large) return work_.totals.add(staying);
  const std::scoped_lock lock(mutex_);
  oversized.push_back(staying);
}

}  // namespace sexton::retention
