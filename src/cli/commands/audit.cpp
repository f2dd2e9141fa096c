#include "app/audit.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/entity_id.h"
#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

constexpr std::int64_t most_entries = 100'000;

constexpr const char* audit_footer = R"(Examples:
  sexton audit
  sexton audit user 42
  sexton audit --after 0 --json > audit.json
  sexton audit --verify)";

void verify(Context& context, erasure::Database& database) {
  database.expect_installed();
  const store::Verdict verdict = store::verify_audit(*database.db, database.store);
  context.report(Json{{"verified", !verdict.fault},
                      {"entries", verdict.entries},
                      {"last_hash", verdict.last_hash}});
  if (verdict.fault)
    throw Error(ErrorKind::refused, "the audit log is not as Sexton wrote it: " + *verdict.fault);
  context.report(Page{
      {fmt::format("The audit log is whole: {}.", counted(verdict.entries, "entry", "entries")),
       Style::good},
      {"Its last hash is " + verdict.last_hash}});
}

void list(Context& context, erasure::Database& database, std::optional<std::int64_t> after,
          std::optional<std::int64_t> limit) {
  const std::int64_t most = limit.value_or(most_entries);
  const std::vector<std::string>& words = context.arguments().operands;
  const app::AuditPage page =
      words.empty() ? app::read_audit_page(database, {}, {.after = after, .limit = most})
                    : app::search_audit(database, words[0], read_id(context.arguments(), words[1]));
  const auto& [last, entries] = page;
  std::vector<std::vector<std::string>> rows{
      {"entry", "time", "action", "entity", "by", "reason", "detail"}};
  for (const store::AuditEntry& entry : entries) {
    rows.push_back({std::to_string(entry.id), time_text(entry.at), entry.action,
                    entry.entity_type + ' ' + describe_id(entry.entity_id), entry.operator_id,
                    entry.reason, entry.detail});
  }
  context.report(app::audit_json(page));
  context.report(tabulate(rows, "rllllll"));
  if (!limit && std::ssize(entries) == most) {
    context.warn(
        {fmt::format("these are 100,000 of {} entries; --after shows others", with_commas(last))});
  }
}

void audit(Context& context) {
  const auto after = context.arguments()["--after"];
  const std::optional<std::int64_t> first = after ? std::optional(after->count(0)) : std::nullopt;
  const auto limit = context.arguments()["--limit"];
  const auto most = limit ? std::optional(limit->count(1, most_entries)) : std::nullopt;
  const std::size_t operands = context.arguments().operands.size();
  if (operands == 1 || (operands == 0 && context.arguments().has("--tenant")) ||
      (operands == 2 && (after || limit || context.arguments().has("--verify")))) {
    throw Error(ErrorKind::usage, "a search takes an entity and its ID, and no other option",
                "as in `sexton audit user 42`");
  }
  Session session(context, Session::Needs::database, true);

  context.arguments().has("--verify") ? verify(context, session.database)
                                      : list(context, session.database, first, most);
}

}  // namespace

Command audit_command() {
  return {
      .name = "audit",
      .summary = "Show or verify the log of who deleted what, why and when",
      .operands = Operands{.name = "ENTITY",
                           .help = "an entity and its ID, to show only its entries",
                           .least = 0,
                           .most = 2},
      .options = {tenant_option(),
                  {"--verify", "", "check the whole chain of hashes"},
                  {"--after", "N", "start after this entry; default so as to end with the last"},
                  {"--limit", "N", "show this many entries; default 100,000"}},
      .footer = audit_footer,
      .run = audit};
}

}  // namespace sexton::cli
