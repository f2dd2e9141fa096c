#include <fmt/core.h>

#include "cli/render/erasure_view.h"
#include "cli/signals.h"

namespace sexton::cli {
namespace {

constexpr const char* restore_footer = R"(Examples:
  sexton restore user 42 --reason "closed by mistake"
  sexton restore --request 0b6f1c1e-6a51-4c7e-9d57-0d1f4f0a7c11)";

void restore(Context& context) {
  const Arguments& arguments = context.arguments();
  const std::vector<std::string>& words = arguments.operands;
  const auto request = arguments["--request"];
  if (request ? !words.empty() || arguments.has("--tenant") : words.size() < 2) {
    throw Error(ErrorKind::usage, "give an entity and its IDs, or --request ID");
  }
  const store::Intent intent = read_intent(arguments);
  Session session(context, Session::Needs::config, false);
  app::RestoreSelection selection{.request_id = request};
  if (!request) selection.entity = words[0];
  for (std::size_t i = 1; i < words.size(); ++i)
    selection.ids.push_back(read_id(arguments, words[i]));
  app::Restoration restoration(session.database, selection);
  const store::Tombstones& tombstones = restoration.tombstones();
  if (!tombstones.empty()) {
    const std::string others =
        tombstones.size() > 1 ? fmt::format(" and {} more", with_commas(std::ssize(tombstones) - 1))
                              : "";
    context.confirm(plan_page(session.url, "Restore " + tombstones[0].name() + others,
                              {"deleted at " + time_text(tombstones[0].deleted_at)}),
                    "Restore?");
  }
  stop_cleanly_on_signals();
  report_outcome(context, restoration.run(intent));
}

}  // namespace

Command restore_command() {
  std::vector<Option> options = intent_options();
  options.insert(options.begin(), {"--request", "ID", "all that one erase command started"});
  options.insert(options.begin(), tenant_option());
  return {
      .name = "restore",
      .summary = "Undo an erase whose purge has not started",
      .operands = Operands{.name = "ENTITY", .help = "an entity of the config, and then its IDs"},
      .options = options,
      .footer = restore_footer,
      .run = restore};
}

}  // namespace sexton::cli
