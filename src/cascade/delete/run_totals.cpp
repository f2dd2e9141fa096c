#include "cascade/delete/run_totals.h"

namespace sexton::cascade {
namespace {

constexpr std::size_t times_kept = 100;
constexpr std::size_t examples_kept = 3;

// A trigger's error may quote its row, which would give every root a cause of its own.
constexpr std::size_t causes_kept = 50;

}  // namespace

void RunTotals::add(const Outcome& outcome, Duration took) {
  const std::scoped_lock lock(mutex_);
  sexton::add(counts, outcome.counts);
  roots += outcome.roots;
  ++batches;
  if (first_times.size() < times_kept) {
    first_times.push_back(took);
    return;
  }
  last_times.push_back(took);
  if (last_times.size() > times_kept) last_times.pop_front();
}

void RunTotals::add(const KeptRoots& staying) {
  const std::scoped_lock lock(mutex_);
  const sql::Rows& rows = staying.roots;
  if (staying.cause.locked) {
    if (!locked) locked.emplace(rows.width());
    locked->append(rows);
    return;
  }
  const bool has_room = blocked.size() < causes_kept || blocked.contains(staying.cause.text);
  BlockedRoots& held = blocked
                           .try_emplace(has_room ? staying.cause.text : "other causes",
                                        BlockedRoots{.examples = sql::Rows(rows.width())})
                           .first->second;
  held.roots += std::ssize(rows);
  held.may_lift |= staying.cause.may_lift;
  held.examples.append(rows.slice(0, std::min(rows.size(), examples_kept - held.examples.size())));
}

bool RunTotals::has_locked_roots() {
  const std::scoped_lock lock(mutex_);
  return locked.has_value();
}

}  // namespace sexton::cascade
