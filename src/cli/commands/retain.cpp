#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/spelling.h"
#include "cli/config_if_any.h"
#include "cli/context.h"
#include "cli/render/counts_view.h"
#include "cli/render/retention_view.h"
#include "cli/signals.h"
#include "config/policy.h"
#include "retention/installed_rules.h"
#include "retention/job.h"

namespace sexton::cli {
namespace {

constexpr std::int64_t max_workers = 64;

constexpr const char* retain_footer = R"(Examples:
  One table, with its dependents. What is installed, or in a sexton.yaml here, applies too:
    sexton retain --db postgres://app@db/shop --table events --time created_at --older-than 90d
    sexton retain --db sqlite:ci.db --table builds --time started --keep-newest 100 --per repo
  What the policies in sexton.yaml would delete:
    sexton retain --dry-run
  One of them, from cron, for half an hour at most:
    sexton retain finished --yes --quiet --max-time 30m --max-rate 20000)";

std::vector<Option> policy_options() {
  const std::string group = "One policy, with no config";
  return {
      {"--table", "TABLE", "the table whose rows expire", group},
      {"--time", "COLUMN", "each row's time; of several, as in a,b, the earliest", group},
      {"--older-than", "DURATION", "rows expire at this age: 90s, 15m, 12h, 30d, 2w", group},
      {"--before", "TIME", "or if they are from before this ISO 8601 time", group},
      {"--earliest", "TIME", "earlier times mean \"none\" and stay; default 1980-01-01", group},
      {"--unit", "UNIT", "for an integer column: s, ms, us or ns since 1970", group},
      {"--time-zone", "ZONE", "the zone of times that have none; default UTC", group},
      {"--where", "SQL", "only rows that meet this condition", group},
      {"--keep-newest", "N", "the newest N rows stay", group},
      {"--per", "COLUMNS", "count those N in each group of these columns", group},
  };
}

std::vector<Option> retain_options() {
  const std::string group = "Limits";
  std::vector<Option> options{
      {"--dry-run", "", "show the plan, its SQL, its cost and exact counts; change nothing"},
      {"--estimate", "", "with --dry-run: count from statistics, at once"},
      {"--plan", "NAME", "force a plan: atomic, sweep, partition or rewrite; default auto"},
      {"--max-lock", "DURATION", "the longest that a rewrite may lock tables; default 30s", group},
      {"--workers", "N", "connections that delete at once; default 1 to 3, by the load", group},
  };
  std::ranges::copy(limit_options(), std::back_inserter(options));
  std::ranges::copy(policy_options(), std::back_inserter(options));
  return options;
}

retention::Request read_request(const Arguments& arguments) {
  retention::Request request{.policies = arguments.operands, .dry_run = arguments.has("--dry-run")};
  if (arguments.has("--estimate") && !request.dry_run) {
    throw Error(ErrorKind::usage, "--estimate needs --dry-run");
  }
  if (const auto plan = arguments["--plan"]) request.plan = plan->plan();
  if (const auto lock = arguments["--max-lock"]) request.max_lock = lock->positive_duration();
  request.limits = read_limits(arguments);
  if (const auto workers = arguments["--workers"]) {
    request.limits.workers = static_cast<int>(workers->count(1, max_workers));
  }
  return request;
}

std::optional<config::Policy> read_policy(const Arguments& arguments) {
  config::PolicyText text{.from_options = true};
  for (const Option& option : policy_options()) {
    const auto value = arguments[option.name];
    if (!value) continue;
    // Ignoring `--where` next to a policy's name would delete more than was meant.
    if (!arguments.operands.empty()) {
      throw Error(ErrorKind::usage,
                  fmt::format("{} does not go with the policy name {}", option.name,
                              config::quote_input(arguments.operands.front())),
                  "name policies of the config, or give one whole policy as options; put a value "
                  "with spaces in quotes");
    }
    text.values.emplace(config::key_for(option.name), *value);
  }
  if (text.values.empty()) return std::nullopt;
  if (const auto per = arguments["--per"]) text.per = {*per};
  config::Policy policy = config::make_policy(text);
  policy.name = policy.table.table.text;
  return policy;
}

std::vector<std::string> policy_names(const config::Config& config) {
  std::vector<std::string> names;
  std::ranges::transform(config.retention, std::back_inserter(names), &config::Policy::name);
  return names;
}

// Adds the policy of the command line to the known ones, so that those still protect their rows.
config::Config config_with(config::Policy policy, Context& context, retention::Request& request) {
  config::Config config = config_if_any(context);
  retention::add_installed_rules(config, policy,
                                 *context.connector(context.database(config), true)());
  while (std::ranges::count(policy_names(config), policy.name) > 0) policy.name += " (options)";
  request.policies = {policy.name};
  config.retention.push_back(std::move(policy));
  return config;
}

void check_names(const config::Config& config, const std::vector<std::string>& wanted) {
  const std::vector<std::string> names = policy_names(config);
  if (names.empty()) {
    throw Error(ErrorKind::usage, "the config has no retention policy",
                "add one under `retention:`, or give --table, --time and --older-than");
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(names, name) > 0) continue;
    throw Error(ErrorKind::usage, "the config has no policy " + config::quote_input(name),
                did_you_mean(name, names));
  }
}

Page retention_plan_page(const sql::Url& url, const retention::Outline& outline,
                         Statements statements) {
  Page page{{"Database: " + sql::describe(url)}, {}};
  append(page, outline_page(outline, statements));
  return page;
}

void confirm(Context& context, const sql::Url& url, const retention::Outline& outline) {
  std::int64_t roots = 0;
  for (const auto& policy : outline.policies) roots += policy.estimated_roots;
  context.confirm(retention_plan_page(url, outline, Statements::hidden),
                  fmt::format("Delete the expired rows (about {}) and what goes with them?",
                              with_commas(roots)));
}

// Reports what was committed before the error, and then rethrows it.
[[noreturn]] void fail(Context& context, const retention::Job& job, const Error& error) {
  const retention::Report report = job.so_far();
  context.report(to_json(job.outline(), report));
  context.report(Json{{"ending", "error"}});
  const std::int64_t rows = total(report.tables);
  if (report.dry_run || rows == 0) throw error;
  context.report(counts_page(report));
  context.report(Page{{fmt::format("Failed after {}. Those stay deleted; the next run goes on.",
                                   counted(rows, "row", "rows")),
                       Style::warning}});
  // The other kinds of error promise that nothing was changed.
  throw Error(ErrorKind::failed, error.what(), error.hint());
}

retention::Report run_and_report(Context& context, retention::Job& job) {
  stop_cleanly_on_signals();
  try {
    return context.arguments().has("--estimate") ? job.estimate() : job.run();
  } catch (const Error& error) {
    fail(context, job, error);
  } catch (const std::exception& error) {
    fail(context, job, Error(ErrorKind::failed, error.what()));
  }
}

void retain(Context& context) {
  retention::Request request = read_request(context.arguments());
  const std::optional<config::Policy> own = read_policy(context.arguments());
  const config::Config config = own ? config_with(*own, context, request) : context.load_config();
  check_names(config, request.policies);

  const sql::Url url = context.database(config);
  retention::Job job(config, request, context.env(url, request.dry_run));
  context.warn(job.outline().warnings);
  if (request.dry_run) {
    context.report(retention_plan_page(url, job.outline(), Statements::shown));
  } else {
    confirm(context, url, job.outline());
  }

  const retention::Report report = run_and_report(context, job);
  context.report(to_json(job.outline(), report));
  context.warn(report.warnings);
  context.report(counts_page(report));
  context.report(Page{ending_line(report)});
  if (job.stopped_policies().empty()) return;
  const auto& [policy, error] = *job.stopped_policies().begin();
  context.report(Json{{"complete", false}, {"ending", "error"}});
  throw Error(ErrorKind::failed, fmt::format("policy \"{}\" did not run: {}", policy, error.what()),
              error.hint());
}

}  // namespace

Command retain_command() {
  return {.name = "retain",
          .summary = "Delete expired rows, with everything that depends on them",
          .operands = Operands{.name = "POLICY", .help = "policies of the config; default all"},
          .options = retain_options(),
          .footer = retain_footer,
          .run = retain};
}

}  // namespace sexton::cli
