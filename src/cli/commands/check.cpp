#include "discovery/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/context.h"

namespace sexton::cli {
namespace {

constexpr const char* check_footer =
    R"(It changes nothing, and exits 3 if it finds an error. Run it in CI after each migration.

Examples:
  sexton check
  sexton check --strict --json)";

// SQLite gives the same advice for every table.
std::vector<std::string> without_repeats(std::vector<std::string> grants) {
  grants.erase(std::ranges::unique(grants).begin(), grants.end());
  return grants;
}

std::string speed_note(const discovery::Findings& findings) {
  return fmt::format(
      "the server checks the foreign keys to {} for each deleted row; with one more right, Sexton "
      "can safely skip that, which is quicker",
      fmt::join(findings.checked_tables, ", "));
}

Json notes_json(const discovery::Findings& findings) {
  Json notes = Json::array();
  if (!findings.checked_tables.empty())
    notes.push_back(Json{{"message", speed_note(findings)}, {"fix", findings.speed_grant}});
  return notes;
}

// A missing grant is the fix of a finding. Only the JSON lists the grants that the role has.
Page findings_page(const discovery::Findings& findings) {
  Page page;
  for (const discovery::Finding& each : findings.all) {
    append_message(page, each.is_error ? "error: " : "warning: ", each.message,
                   each.is_error ? Style::error : Style::warning);
    append_message(page, "  fix: ", each.fix, Style::plain);
  }
  if (!findings.checked_tables.empty()) {
    append_message(page, "note: ", speed_note(findings), Style::plain);
    page.push_back({"  " + findings.speed_grant});
  }
  if (!findings.is_complete) page.push_back({"Some checks wait until those errors are mended."});
  return page;
}

Json findings_json(const discovery::Findings& findings) {
  Json all = Json::array();
  for (const discovery::Finding& each : findings.all) {
    all.push_back(Json{{"severity", each.is_error ? "error" : "warning"},
                       {"kind", each.kind},
                       {"message", each.message},
                       {"fix", each.fix}});
  }
  return all;
}

void check(Context& context) {
  const config::Config config = context.load_config();
  // The database judges a write only in a transaction that could make it.
  const discovery::Findings findings =
      discovery::check(config, context.env(context.database(config), false));
  const std::int64_t errors = std::ranges::count_if(findings.all, &discovery::Finding::is_error);
  const std::int64_t warnings = std::ssize(findings.all) - errors;
  context.report(findings_page(findings));
  context.report(Json{{"complete", findings.is_complete},
                      {"errors", errors},
                      {"warnings", warnings},
                      {"ignored", findings.ignored},
                      {"findings", findings_json(findings)},
                      {"notes", notes_json(findings)},
                      {"grants", without_repeats(findings.grants)}});
  const std::string summary_text = fmt::format(
      "{}, {}{}", counted(errors, "error", "errors"), counted(warnings, "warning", "warnings"),
      findings.ignored == 0 ? "" : fmt::format(", {} ignored", findings.ignored));
  if (errors > 0 || (warnings > 0 && context.arguments().has("--strict")))
    throw Error(ErrorKind::refused, "the check failed: " + summary_text);
  context.report(Page{{fmt::format("The check passed: {}.", summary_text), Style::good}});
}

}  // namespace

Command check_command() {
  return {.name = "check",
          .summary = "Compare the config with the schema: gaps, indexes, privileges",
          .options = {{"--strict", "", "exit 3 for a warning too"}},
          .footer = check_footer,
          .run = check};
}

}  // namespace sexton::cli
