#include <nlohmann/json.hpp>

#include "app/holds.h"
#include "cli/render/erasure_view.h"
#include "erasure/pause.h"

namespace sexton::cli {
namespace {

constexpr const char* pause_footer = R"(Examples:
  sexton pause --reason "incident 77"
  sexton resume)";

void set_paused(Context& context, bool paused) {
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const bool changed = erasure::set_paused(session.database, paused, intent);
  context.report(app::pause_json(paused, changed));
  context.report(
      Page{{paused ? "Paused: nothing is being deleted, and nothing will be until `sexton resume`."
            : changed ? "Resumed."
                      : "Sexton was not paused.",
            Style::good}});
}

}  // namespace

Command pause_command() {
  return {.name = "pause",
          .summary = "Stop every run and agent on this database, between batches",
          .options = intent_options(),
          .footer = pause_footer,
          .run = [](Context& context) { set_paused(context, true); }};
}

Command resume_command() {
  return {.name = "resume",
          .summary = "End a pause",
          .options = intent_options(),
          .footer = pause_footer,
          .run = [](Context& context) { set_paused(context, false); }};
}

}  // namespace sexton::cli
