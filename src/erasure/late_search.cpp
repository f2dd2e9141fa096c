#include "erasure/late_search.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "erasure/finish_purge.h"
#include "erasure/remaining_rows.h"
#include "store/guard_state.h"

namespace sexton::erasure {
namespace {

// What a search has found out about one page of deletions.
struct LateFindings {
  std::set<std::int64_t> referred;  // rows refer to what they deleted
  std::set<std::int64_t> revived;   // a row has the entity's ID, and may be someone else's
};

// A new row that has taken a purged key retires the claims on it, as a guard would have done.
void note_alive(Run& run, const store::Tombstones& page, const store::Claims& alive,
                LateFindings& findings) {
  store::Claims retired;
  store::Ids reused;
  for (const store::Claim& claim : alive) {
    const ClaimPoint& point = *run.model().point(claim.target);
    const auto deletion = std::ranges::lower_bound(page, claim.deletion, {}, &store::Tombstone::id);
    const bool is_purged = deletion->status == store::Status::purged;
    if (claim.is_redacted()) {
      findings.revived.insert(claim.deletion);
      run.summary.warnings.push_back(fmt::format(
          "{} is purged, but a row that it kept lacks a value of `redact`: erase it again",
          deletion->name()));
    } else if (!claim.is_root) {
      if (is_purged) retired.push_back(claim);
    } else if (point.end().table().reuses_ids && point.entity->column().auto_assigned) {
      retired.push_back(claim);
      reused.push_back(claim.deletion);
    } else if (is_purged) {
      findings.revived.insert(claim.deletion);
      run.summary.warnings.push_back(fmt::format(
          "{} is purged, but a row with its ID was written while a guard was not working; Sexton "
          "leaves it, as it may be someone else's: erase it again if it is not",
          deletion->name()));
    }
  }
  if (retired.empty()) return;
  run.batch([&](sql::Transaction& tx) {
    store::AuditLog log = run.database.audit_log(tx);
    store::Transitions transitions = run.database.transitions(tx, log);
    transitions.apply_to(reused, store::input::IdReused{});
    transitions.save();
    store::delete_claims(tx, run.store(), retired);
    return Counts();
  });
}

// Returns the purged deletions that have late rows.
store::Ids search_page(Run& run, const store::Tombstones& page) {
  LateFindings findings;
  cascade::PagedReader paged_reader(*run.database.db, run.run_control());
  for_each_page(paged_reader, run.store(), store::ids_of(page), [&](const store::Claims& claims) {
    const RemainingRows found = find_remaining_rows(paged_reader, run.model(), claims);
    for (const store::Claim& claim : found.referred) findings.referred.insert(claim.deletion);
    if (found.alive.empty()) return;
    paged_reader.rest();
    note_alive(run, page, found.alive, findings);
  });
  paged_reader.rest();
  // Finishing such a deletion again would take the row that has its ID.
  std::erase_if(findings.referred, [&](std::int64_t id) { return findings.revived.contains(id); });
  return {findings.referred.begin(), findings.referred.end()};
}

}  // namespace

// Creating a trigger waits for its table's writers, so every late row is committed by now.
void search_for_late_rows(Run& run, Duration patience) {
  std::optional<store::LateSearch> due;
  run.database.read([&](sql::Transaction& tx) { due = store::read_late_search(tx, run.store()); });
  if (!due) return;
  // Turning the guards on asks for another search.
  const bool is_useful = !store::guards_are_off(run.database.control);
  for (store::LateSearch search = *due;;) {
    run.run_control().set_activity("looking for late rows");
    store::Tombstones page;
    run.database.read([&](sql::Transaction& tx) {
      if (is_useful) page = store::find_deleted(tx, run.store(), search.after);
    });
    const store::Ids late = page.empty() ? store::Ids() : search_page(run, page);
    if (!page.empty()) search.after = page.back().id;
    run.batch([&](sql::Transaction& tx) {
      store::AuditLog log = run.database.audit_log(tx);
      store::Transitions transitions = run.database.transitions(tx, log);
      transitions.apply_to(late, store::input::LateRowsFound{});
      transitions.save();
      (page.empty() ? store::end_late_search : store::save_late_search)(tx, run.store(), search);
      return Counts();
    });
    if (page.empty()) return;
    finish_purges(run, late, patience);
  }
}

}  // namespace sexton::erasure
