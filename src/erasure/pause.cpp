#include "erasure/pause.h"

#include <fmt/core.h>

namespace sexton::erasure {
namespace {

// The audit log has every reason, so the pause itself need not grow without limit.
constexpr std::size_t longest_pause_reason = 10'000;

// Whoever resumes must see that someone else also wants the pause.
store::Pause with_further_reason(store::Pause pause, const store::Intent& intent) {
  const std::string more = fmt::format("also by {}: {}", intent.operator_id, intent.reason);
  const bool is_known = pause.reason.ends_with(more) ||
                        (pause.by == intent.operator_id && pause.reason == intent.reason);
  if (!is_known && pause.reason.size() < longest_pause_reason)
    pause.reason += (pause.reason.empty() ? "" : "; ") + more;
  return pause;
}

}  // namespace

bool set_paused(Database& database, bool paused, const store::Intent& intent,
                const SeenVersion& seen) {
  database.expect_installed();
  bool changed = false;
  database.write_alone([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    const store::Pause before = store::read_pause(tx, database.store);
    const bool is_repeat = before.at.has_value() == paused;
    // The work runs again if the answer to its commit is lost.
    if (is_repeat && changed) return;
    seen.expect(before.version(), "the pause");
    if (is_repeat && intent.reason.empty()) return;
    store::AuditEntry entry{.action = paused ? "paused" : "resumed",
                            .operator_id = intent.operator_id,
                            .reason = intent.reason};
    if (is_repeat) entry.detail = paused ? "it was paused already" : "it was not paused";
    if (paused) {
      store::write_pause(tx, database.store,
                         is_repeat ? with_further_reason(before, intent)
                                   : store::Pause{log.now(), intent.operator_id, intent.reason});
    } else if (!is_repeat) {
      store::write_pause(tx, database.store, {});
      log.end_hour();
    }
    log.add(std::move(entry));
    log.save();
    changed = !is_repeat;
  });
  return changed;
}

}  // namespace sexton::erasure
