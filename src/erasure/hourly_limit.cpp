#include "erasure/hourly_limit.h"

#include <fmt/core.h>

namespace sexton::erasure {

bool pause_if_over_limit(const Database& database, sql::Transaction& tx, store::AuditLog& log,
                         std::int64_t deletions) {
  const std::optional<std::int64_t> cap = database.config.max_per_hour;
  if (!cap || deletions == 0) return false;
  const std::int64_t count = log.count_in_hour(deletions);
  if (count <= *cap || store::read_control(tx, database.store).paused_at) return false;
  const store::Pause pause{
      log.now(), std::string(hourly_limit_operator),
      fmt::format("{} deletions within an hour, and the cap is {}", count, *cap)};
  store::write_pause(tx, database.store, pause);
  log.add({.action = "paused", .operator_id = pause.by, .reason = pause.reason});
  return true;
}

}  // namespace sexton::erasure
