#include "erasure/reset.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "store/reset.h"

namespace sexton::erasure {
namespace {

constexpr Duration longest_test_run = std::chrono::hours(1);

bool is_named_for_tests(const std::string& name) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(name), absl::ByAnyChar("_-.0123456789"));
  return std::ranges::any_of(words, [](const std::string& word) {
    return word == "test" || word == "tests" || word == "testing" || word == "testdb";
  });
}

std::optional<std::string> sign_of_real_use(sql::Transaction& tx, const store::Store& store,
                                            Instant now) {
  if (store::read_lease(tx, store).is_held(now)) return "an agent is running on it";
  if (store::has_holds(tx, store)) return "it has a legal hold";
  const std::optional<Instant> first = store::first_deletion_at(tx, store);
  if (first && *first < now - longest_test_run) return "it has a deletion that is over an hour old";
  return std::nullopt;
}

}  // namespace

void reset_state(Database& database, const std::string& name, bool is_forced,
                 const store::Intent& intent) {
  database.expect_installed();
  const store::Store& store = database.store;
  database.write_alone([&](sql::Transaction& tx) {
    const Instant now = database.audit_log(tx).now();
    const auto sign =
        is_forced || is_named_for_tests(name) ? std::nullopt : sign_of_real_use(tx, store, now);
    if (sign) {
      throw Error(ErrorKind::refused,
                  fmt::format("{} does not look like a test database: {}", name, *sign),
                  fmt::format("nothing was changed; if it is one, add `--force {}`", name));
    }
    store.trigger_dialect().bypass_guards(tx);
    store::empty_state(tx, store);
    store.trigger_dialect().end_bypass(tx);
    store::AuditLog log = database.audit_log(tx);
    log.add({.action = "reset", .operator_id = intent.operator_id, .reason = intent.reason});
    log.save();
  });
}

}  // namespace sexton::erasure
