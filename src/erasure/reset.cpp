#include "erasure/reset.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "store/reset.h"

namespace sexton::erasure {
namespace {

constexpr Duration longest_test_run = std::chrono::hours(1);

// A file's extension and the number of a parallel test's database do not count as words.
bool is_named_for_tests(const std::string& name) {
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(name.substr(0, name.rfind('.'))),
                     absl::ByAnyChar("_-.0123456789"), absl::SkipEmpty());
  return !words.empty() && (words.front() == "test" || words.back() == "test");
}

std::optional<std::string> sign_of_real_use(sql::Transaction& tx, const store::Store& store,
                                            const std::string& name, Instant now) {
  if (store::has_holds(tx, store)) return "it has a legal hold";
  if (is_named_for_tests(name)) return std::nullopt;
  if (store::read_lease(tx, store).is_held(now)) return "an agent is running on it";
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
    const auto sign = is_forced ? std::nullopt : sign_of_real_use(tx, store, name, now);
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
