#include "erasure/cap.h"

#include <fmt/core.h>

namespace sexton::erasure {

bool passes_cap(const Site& site, sql::Transaction& tx, state::AuditLog& log,
                std::int64_t deletions) {
  const std::optional<std::int64_t> cap = site.config.max_per_hour;
  if (!cap || deletions == 0) return false;
  const std::int64_t count = log.count_in_hour(deletions);
  if (count <= *cap || state::read_control(tx, site.store).paused_at) return false;
  state::write_pause(tx, site.store, log.now(), std::string(the_cap));
  log.add({.action = "paused",
           .operator_id = std::string(the_cap),
           .reason = fmt::format("{} deletions within an hour, and the cap is {}", count, *cap)});
  return true;
}

}  // namespace sexton::erasure
