#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"
#include "cli/signals.h"
#include "erasure/install/guards_off.h"
#include "erasure/install/install.h"
#include "erasure/late_search.h"
#include "erasure/marking.h"
#include "store/guard_state.h"

namespace sexton::cli {
namespace {

constexpr const char* guards_footer = R"(Examples:
  sexton guards off --reason "gh-ost on orders"
  sexton guards on)";

// A deploy waits for this command, so it leaves a long search to the agent.
constexpr Duration longest_search = std::chrono::seconds(30);
constexpr Duration patience_for_writers = std::chrono::seconds(2);

void guards_off(Context& context) {
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const std::vector<std::string> warnings = erasure::turn_guards_off(session.database, intent);
  context.warn(warnings);
  context.report(Json{{"complete", true}, {"guards", "off"}, {"warnings", warnings}});
  context.report(
      Page{{"The guards are off: no late write is refused, and no DELETE or mark is "
            "captured, until `sexton guards on`.",
            Style::warning}});
}

bool are_off_for_another_reason(Context& context, erasure::Database& database) {
  const auto given = context.arguments()["--if-reason"];
  if (!given || !store::guards_are_off(database.control)) return false;
  std::string reason;
  database.read(
      [&](sql::Transaction& tx) { reason = store::reason_for_guards_off(tx, database.store); });
  return reason != given->text();
}

// Installs the config in any case, and returns whether the guards are on.
bool install_guards(Context& context) {
  Session session(context, Session::Needs::config, false);
  session.database.expect_installed();
  const bool turns_on = !are_off_for_another_reason(context, session.database);
  erasure::Installer installer(session.database, {.turns_guards_on = turns_on});
  if (!session.database.has_installed_config()) {
    context.confirm(plan_page(session.url, "Install the changed config", installer.changes()),
                    "Install?");
  }
  installer.run(read_intent(context.arguments()).operator_id);
  return turns_on;
}

void guards_on(Context& context) {
  if (!install_guards(context)) {
    context.report(Json{{"complete", true}, {"guards", "off"}});
    context.report(Page{
        {"The guards stay off, since they were turned off for another reason.", Style::warning}});
    return;
  }
  context.report(Json{{"guards", "on"}});
  context.report(Page{{"The guards are on.", Style::good}});
  Session session(context, Session::Needs::config, false);
  erasure::Run run(session.database, {.max_time = longest_search}, false);
  stop_cleanly_on_signals();
  report_erasure(context, run.finish([&] {
    run.attempt([&] { erasure::mark_unmarked(run, true); });
    run.attempt([&] { erasure::search_for_late_rows(run, patience_for_writers); });
  }));
}

}  // namespace

Command guards_command() {
  const std::vector<Option> on_options{
      {"--if-reason", "TEXT", "leave the guards off unless that was the --reason of `guards off`"},
      intent_options().front()};
  return {.name = "guards",
          .summary = "Lift the guards and live views for a migration, and put them back",
          .footer = guards_footer,
          .subcommands = {{"off",
                           "Drop the guards, and keep every deletion and hold",
                           {},
                           intent_options(),
                           guards_footer,
                           guards_off},
                          {"on",
                           "Install the guards again, and delete the late rows",
                           {},
                           on_options,
                           guards_footer,
                           guards_on}}};
}

}  // namespace sexton::cli
