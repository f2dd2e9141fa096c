#include "retention/errand.h"

#include "cascade/locking.h"

namespace sexton::retention {

RootsErrand::RootsErrand(const cascade::Work& work, const cascade::Roots& roots, bool sets_aside)
    : work_(work), roots_(roots), sets_aside_(sets_aside) {}

cascade::Outcome RootsErrand::run(const cascade::Batch& batch, const sql::Rows& candidates) {
  return cascade::delete_roots(batch, roots_, candidates);
}

bool RootsErrand::took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) {
  const cascade::Family& family = work_.plan.family_of(work_.plan.nodes[roots_.node]);
  const sql::Lock lock = family.lockable ? sql::Lock::wait : sql::Lock::none;
  return tx
      .query(cascade::select_roots(tx.dialect(), work_.plan, roots_, family.identity,
                                   outcome.witnesses, lock))
      .empty();
}

void RootsErrand::stay(const cascade::Staying& staying) {
  if (!sets_aside_ || !staying.cause.too_large) return work_.tally.add(staying);
  const std::scoped_lock lock(mutex_);
  oversized.push_back(staying);
}

}  // namespace sexton::retention
