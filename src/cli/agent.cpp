#include "agent/agent.h"

#include <fmt/core.h>

#include "cli/erasure_view.h"
#include "cli/signals.h"

namespace sexton::cli {
namespace {

constexpr const char* footer =
    R"(It reads requests, marks, purges, expires tombstones, runs each policy that has `every`, and
sends and hears events. SIGHUP reloads the config. A second agent on the same database stands by.

Examples:
  sexton agent -c sexton.yaml
  sexton agent --once --json)";

std::unique_ptr<agent::Agent> make_agent(Context& context) {
  config::Config config = context.load_config();
  const sql::Url url = context.database(config);
  std::unique_ptr<stream::Stream> stream = stream::open(config);
  return std::make_unique<agent::Agent>(std::move(config), context.surroundings(url, false),
                                        std::move(stream), context.arguments().has("--once"));
}

void run_agent(Context& context) {
  std::atomic<bool>& reload = reload_on_hangup();
  stop_cleanly_on_signals();
  std::unique_ptr<agent::Agent> current = make_agent(context);
  if (context.arguments().has("--once")) {
    const bool was_active = current->run_once();
    context.report(Json::Object{{"active", was_active}});
    if (was_active) report_erasure(context, current->report());
    if (current->trouble()) throw Error(*current->trouble());
    if (was_active) return;
    context.report(Json::Object{{"complete", false}});
    return context.report(Page{{"Another agent is active, and does this work.", Style::warning}});
  }
  for (current->run(reload); !stop_flag(); current->run(reload)) {
    reload = false;
    try {
      current = make_agent(context);
      context.log("reloaded the config");
    } catch (const Error& error) {
      context.log(fmt::format("the config stays as it was: {}; {}", error.what(), error.hint()));
    }
  }
  context.log("stopped");
  context.report(Json::Object{{"complete", true}});
}

}  // namespace

Command agent_command() {
  return {.name = "agent",
          .summary = "Keep running, and do each deletion and policy when it is due",
          .options = {{"--once", "", "do all work that is ready, then exit"}},
          .footer = footer,
          .run = run_agent};
}

}  // namespace sexton::cli
