#include "app/agent/agent.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"
#include "cli/serving.h"
#include "cli/signals.h"

namespace sexton::cli {
namespace {

constexpr const char* agent_footer =
    R"(It reads requests, marks, purges, expires tombstones, runs each policy that has `every`, and
exchanges events. With `http` in the config, it serves the API, metrics and the console.
SIGHUP reloads the config. A second agent on the same database stands by.

Examples:
  sexton agent -c sexton.yaml
  sexton agent --once --json)";

std::unique_ptr<agent::Agent> make_agent(Context& context, const config::Config& config) {
  return std::make_unique<agent::Agent>(config, context.env(context.database(config), false),
                                        transport::open(config), context.arguments().has("--once"));
}

void run_once(Context& context) {
  const std::unique_ptr<agent::Agent> agent = make_agent(context, context.load_config());
  const bool was_active = agent->run_once();
  context.report(Json{{"active", was_active}});
  if (was_active) report_erasure(context, agent->report());
  if (agent->failure()) throw Error(*agent->failure());
  if (was_active) return;
  context.report(Json{{"complete", false}});
  context.report(Page{{"Another agent is active, and does this work.", Style::warning}});
}

// Waits for a database that is busy or unreachable. `on_wait` is called with the first failure.
std::unique_ptr<agent::Agent> await_agent(Context& context, const config::Config& config,
                                          const std::function<void(const Error&)>& on_wait) {
  for (bool is_first = true;; is_first = false) {
    try {
      return make_agent(context, config);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::transient || stop_flag()) throw;
      if (is_first) on_wait(error);
    }
    sleep_unless_stopped(system_clock(), std::chrono::seconds(1), stop_flag());
  }
}

// The server takes the new config even while the database is down, so that a revoked token stops
// working.
std::unique_ptr<agent::Agent> reloaded(Context& context, Serving& serving) {
  const config::Config config = context.load_config();
  std::unique_ptr<agent::Agent> agent = await_agent(context, config, [&](const Error& error) {
    serving.configure(config);
    context.log(fmt::format("the reload waits for the database: {}", error.what()));
  });
  serving.configure(config);
  return agent;
}

void run_agent(Context& context, const MakeServing& make_serving) {
  std::atomic<bool>& reload = reload_on_hangup();
  stop_cleanly_on_signals();
  if (context.arguments().has("--once")) return run_once(context);
  const std::unique_ptr<Serving> serving = make_serving(context);
  const config::Config first = context.load_config();
  std::unique_ptr<agent::Agent> current = await_agent(context, first, [&](const Error& error) {
    context.log(fmt::format("waiting for the database: {}", error.what()));
  });
  serving->configure(first);
  for (current->run(reload); !stop_flag(); current->run(reload)) {
    reload = false;
    try {
      current = reloaded(context, *serving);
      context.log("reloaded the config");
    } catch (const Error& error) {
      context.log(fmt::format("the config stays as it was: {}; {}", error.what(), error.hint()));
    }
  }
  context.log("stopped");
  context.report(Json{{"complete", true}});
}

}  // namespace

Command agent_command(const MakeServing& make_serving) {
  return {.name = "agent",
          .summary = "Keep running, and do each deletion and policy when it is due",
          .options = {{"--once", "", "do all work that is ready, then exit"}},
          .footer = agent_footer,
          .run = [make_serving](Context& context) { run_agent(context, make_serving); }};
}

}  // namespace sexton::cli
