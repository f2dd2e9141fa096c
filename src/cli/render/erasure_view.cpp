#include "cli/render/erasure_view.h"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/entity_id.h"
#include "cli/render/counts_view.h"
#include "cli/signals.h"

namespace sexton::cli {
namespace {

constexpr std::size_t entries_shown = 20;

std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : fmt::format("uid {}", geteuid());
}

std::string read_text(const Arguments& arguments, const std::string& option) {
  const auto value = arguments[option];
  return value ? app::audit_text(*value) : "";
}

void add_outstanding(Page& page, const std::string& heading,
                     const std::vector<erasure::UnfinishedDeletion>& list) {
  if (list.empty()) return;
  page.push_back({heading, Style::warning});
  for (std::size_t i = 0; i < std::min(list.size(), entries_shown); ++i) {
    page.push_back({fmt::format("  {}: {}", list[i].name, list[i].cause)});
  }
  if (list.size() > entries_shown)
    page.push_back({fmt::format("  and {} more", list.size() - entries_shown)});
  page.emplace_back();
}

Line last_line(const erasure::Report& report) {
  if (report.dry_run && !report.halt)
    return {fmt::format("Dry run: {} in all. Nothing was changed.",
                        counted(total(report.tables), "change", "changes")),
            Style::heading};
  std::vector<std::string> parts;
  for (const auto& [count, what] : {std::pair(report.requested, "requested"),
                                    {report.purged, "purged"},
                                    {report.restored, "restored"},
                                    {report.set_aside, "set aside"}}) {
    if (count > 0) parts.push_back(fmt::format("{} {}", with_commas(count), what));
  }
  parts.push_back(counted(total(report.tables), "row", "rows") + " changed by this run");
  if (report.is_complete()) return {fmt::format("Done: {}.", fmt::join(parts, ", ")), Style::good};
  return {fmt::format("{}: {}. The agent or `sexton purge` goes on from here.",
                      report.halt ? app::why_incomplete(*report.halt) : "Not finished",
                      fmt::join(parts, ", ")),
          Style::warning};
}

}  // namespace

Session::Session(Context& context, Needs needs, bool read_only)
    : config(needs == Needs::config ? context.load_config() : context.load_any_config()),
      url(context.database(config)),
      database(config, context.env(url, read_only)) {}

std::vector<Option> intent_options() {
  const std::string group = "For the audit log";
  return {{"--operator", "NAME", "who asks; default the user of this machine", group},
          {"--reason", "TEXT", "why", group}};
}

store::Intent read_intent(const Arguments& arguments, std::optional<erasure::Lookup> lookup) {
  store::Intent intent{
      .operator_id = arguments.has("--operator") ? read_text(arguments, "--operator") : user_name(),
      .tenant_id = read_text(arguments, "--tenant"),
      .reason = read_text(arguments, "--reason")};
  if (!lookup) lookup = read_lookup(arguments);
  if (!lookup) return intent;
  intent.reason = erasure::without_values(intent.reason, *lookup);
  if (arguments.has("--operator"))
    intent.operator_id = erasure::without_values(intent.operator_id, *lookup);
  return intent;
}

Option tenant_option() {
  return {"--tenant", "ID", "the tenant of the entity; required if the config gives it a `tenant`"};
}

std::string read_id(const Arguments& arguments, const std::string& id) {
  return qualify(read_text(arguments, "--tenant"), id);
}

Option by_option() {
  return {"--by", "COLUMN",
          "take values of this column, such as e-mail addresses, in place of IDs"};
}

std::optional<erasure::Lookup> read_lookup(const Arguments& arguments) {
  const auto column = arguments["--by"];
  if (!column) return std::nullopt;
  if (arguments.options.at("--by").find('@') != std::string::npos)
    throw Error(ErrorKind::usage, "--by takes a column first", "write --by COLUMN VALUE");
  return erasure::Lookup{
      .column = column->column(),
      .values = app::numbered_values({arguments.operands.begin() + 1, arguments.operands.end()}),
      .tenant = read_text(arguments, "--tenant"),
      .missing_ok = arguments.has("--missing-ok")};
}

std::string find_id(Session& session, const Arguments& arguments, app::EntitiesOf source) {
  const std::optional<erasure::Lookup> lookup = read_lookup(arguments);
  if (!lookup) return read_id(arguments, arguments.operands[1]);
  return read_id(
      arguments,
      app::find_by(session.database, source, arguments.operands[0], *lookup).ids.front());
}

Page plan_page(const sql::Url& url, const std::string& heading,
               const std::vector<std::string>& lines) {
  Page page{{"Database: " + sql::describe(url)}, {}, {heading, Style::heading}};
  for (const std::string& line : lines) page.push_back({"  " + line});
  page.emplace_back();
  return page;
}

Duration read_patience(const Arguments& arguments) {
  return arguments.has("--wait") ? std::chrono::years(100) : app::usual_patience;
}

void report_erasure(Context& context, const erasure::Report& report) {
  context.report(app::report_json(report));
  context.warn(report.warnings);
  Counts changed = report.tables;
  std::erase_if(changed, [](const auto& entry) { return entry.second.total() == 0; });
  Page page;
  if (!changed.empty()) {
    page = counts_table(changed, report.dry_run ? Tense::foreseen : Tense::done);
    page.emplace_back();
  }
  add_outstanding(page, "Blocked", report.blocked);
  add_outstanding(page, "Waiting for", report.waiting);
  page.push_back(last_line(report));
  context.report(page);
}

void report_outcome(Context& context, const app::Outcome& outcome) {
  report_erasure(context, outcome.report);
  if (outcome.error) throw Error(*outcome.error);
}

void run_and_report(Context& context, erasure::Run& run, const std::function<void()>& passes) {
  stop_cleanly_on_signals();
  report_outcome(context, app::run_passes(run, passes));
}

std::string time_text(Instant time) {
  return format_instant(std::chrono::floor<std::chrono::seconds>(time));
}

}  // namespace sexton::cli
