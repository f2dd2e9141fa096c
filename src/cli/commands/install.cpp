#include "erasure/install/install.h"

#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"
#include "store/guard_state.h"

namespace sexton::cli {
namespace {

constexpr const char* install_footer =
    R"(Run it again after any change to the entities, links or marks.

Examples:
  sexton install
  sexton install --print > 042_sexton.sql)";

void install(Context& context) {
  const bool only_tables = context.arguments().has("--print-tables");
  const bool print = only_tables || context.arguments().has("--print");
  Session session(context, Session::Needs::config, print);
  erasure::Installer installer(
      session.database,
      {.may_publish = only_tables || context.arguments().has("--subscribers-ready"),
       .turns_guards_on = print && store::guards_are_off(session.database.control)});
  const std::vector<std::string> changes = installer.changes();
  context.warn(installer.warnings());
  context.report(
      Json{{"complete", true}, {"changes", changes}, {"warnings", installer.warnings()}});
  if (print) {
    const std::string script = only_tables ? installer.tables_script() : installer.script();
    context.report(Json{{"sql", script}});
    return context.print_verbatim(script);
  }
  if (!changes.empty()) context.confirm(plan_page(session.url, "Install", changes), "Install?");
  installer.run(read_intent(context.arguments()).operator_id);
  context.report(
      Page{{changes.empty() ? "Sexton is installed already, as the config asks." : "Installed.",
            Style::good}});
}

void uninstall(Context& context) {
  Session session(context, Session::Needs::database, false);
  erasure::Uninstaller uninstaller(session.database);
  context.confirm(plan_page(session.url, "Uninstall", uninstaller.changes()),
                  "Uninstall? `sexton audit --json` can save the log first.");
  uninstaller.run();
  context.report(Json{{"complete", true}, {"changes", uninstaller.changes()}});
  context.report(Page{{"Uninstalled.", Style::good}});
}

}  // namespace

Command install_command() {
  return {
      .name = "install",
      .summary = "Create or update Sexton's tables, guards and views",
      .options = {{"--print", "", "print the SQL, for your own migration tool; change nothing"},
                  {"--print-tables", "", "print only the empty tables, for a logical replica"},
                  {"--subscribers-ready", "", "install though a publication takes in new tables"},
                  intent_options().front()},
      .footer = install_footer,
      .run = install};
}

Command uninstall_command() {
  return {.name = "uninstall",
          .summary = "Drop Sexton's tables, guards and views, and its audit log",
          .footer = "Examples:\n  sexton uninstall",
          .run = uninstall};
}

}  // namespace sexton::cli
