#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "cascade/plan/rehearsal.h"
#include "cli/commands/erase_across_services.h"
#include "cli/render/counts_view.h"
#include "cli/render/erasure_view.h"
#include "cli/render/stream_view.h"
#include "config/id_list.h"
#include "erasure/archives/plan.h"
#include "erasure/hiding.h"
#include "erasure/operations.h"

namespace sexton::cli {
namespace {

constexpr const char* erase_footer = R"(Examples:
  What would go with user 42. This only reads, and needs no install:
    sexton erase user 42 --dry-run
  Mark them now, and purge them after the grace period:
    sexton erase user 42 --reason "ticket 1234"
  The user who has this address:
    sexton erase user --by email ada@example.com
  A spreadsheet's column, with no grace period:
    sexton erase user --ids-from closed.csv --id-column "User ID" --purge)";

std::vector<Option> erase_options() {
  std::vector<Option> options{
      tenant_option(),
      by_option(),
      {"--ids-from", "FILE", "a list with an ID on each line, or a CSV; - is stdin"},
      {"--id-column", "NAME", "the CSV's column that has the IDs"},
      {"--dry-run", "", "count all that would change, through to the purge; change nothing"},
      {"--purge", "", "waive the grace period; this cannot be undone"},
      {"--wait", "",
       "wait until every service and target has marked it or, with --purge, purged it"},
      {"--missing-ok", "",
       "tombstone an ID that has no row, and remove what refers to it; with --by, pass over a "
       "value that no row has"},
  };
  std::ranges::copy(intent_options(), std::back_inserter(options));
  std::ranges::copy(limit_options(), std::back_inserter(options));
  return options;
}

void check_sources(const Arguments& arguments) {
  if (arguments.has("--id-column") && !arguments.has("--ids-from")) {
    throw Error(ErrorKind::usage, "--id-column needs --ids-from");
  }
  if (arguments.operands.size() == 1 && !arguments.has("--ids-from")) {
    throw Error(ErrorKind::usage, "no ID is given",
                "name some after the entity, or give --ids-from FILE");
  }
}

// Returns each different entry of --ids-from, if that is given.
std::vector<erasure::Lookup::Value> read_list(const Arguments& arguments,
                                              const config::IdCheck& check) {
  std::vector<erasure::Lookup::Value> entries;
  const auto file = arguments["--ids-from"];
  if (!file) return entries;
  const auto column = arguments["--id-column"];
  std::set<std::string> seen;
  const auto take = [&](const std::string& text, std::size_t line) {
    if (seen.insert(text).second) entries.push_back({text, fmt::format("line {}", line)});
    if (std::ssize(seen) <= config::most_entities) return;
    throw Error(ErrorKind::refused,
                fmt::format("the list has over {} IDs, which is more than one command may erase",
                            config::most_entities),
                "check the list; then split it into parts of erase.max_entities");
  };
  config::read_ids(file->text(), column ? std::optional(column->text()) : std::nullopt, check,
                   "--id-column NAME", take);
  return entries;
}

std::vector<std::string> read_erased_ids(Context& context, erasure::Database& database,
                                         const graph::Entity& entity,
                                         const std::optional<erasure::Lookup>& lookup) {
  const Arguments& arguments = context.arguments();
  if (lookup) {
    erasure::LookupResult found = erasure::find_by(database, entity, *lookup);
    context.warn(found.warnings);
    context.report(Json{{"not_found", found.not_found}});
    return std::move(found.ids);
  }
  std::vector<std::string> ids(arguments.operands.begin() + 1, arguments.operands.end());
  const auto check = [&](const std::string& id) { return erasure::fault_in(entity, id); };
  for (auto& entry : read_list(arguments, check)) ids.push_back(std::move(entry.text));
  return ids;
}

erasure::EraseCommand read_erase_command(Context& context, erasure::Run& run) {
  const Arguments& arguments = context.arguments();
  const graph::Entity& entity = erasure::entity_named(run.entities(), arguments.operands[0]);
  std::optional<erasure::Lookup> lookup = read_lookup(arguments);
  if (lookup) {
    // The list's own errors would repeat a value, so the look-up checks them.
    const auto any = [](const std::string& /*value*/) { return std::nullopt; };
    std::ranges::move(read_list(arguments, any), std::back_inserter(lookup->values));
  }
  return {.entity = entity.name(),
          .ids = read_erased_ids(context, run.database, entity, lookup),
          .intent = read_intent(arguments, lookup),
          .purge = arguments.has("--purge"),
          .missing_ok = arguments.has("--missing-ok") && !arguments.has("--by"),
          .patience = read_patience(arguments)};
}

Page plan_of(const Session& session, const erasure::Run& run, const erasure::Erasure& erasure,
             bool purge) {
  const std::vector<erasure::NamedEntity>& named_entities = erasure.named_entities();
  const graph::Entity& entity = *named_entities.front().entity;
  const std::string others =
      named_entities.size() > 1
          ? fmt::format(" and {} more", with_commas(std::ssize(named_entities) - 1))
          : "";
  const erasure::Hiding hiding =
      erasure::hiding_of(session.database.config, session.database.catalog, entity);
  const std::string when =
      purge ? "now and for good"
            : fmt::format("{}, and purged after {}",
                          hiding.by.empty() ? "not hidden" : "hidden now by " + hiding.by,
                          format_duration(entity.config->grace));
  const cascade::Plan& plan = run.model().plan;
  std::vector<std::string> effects = cascade::show_effects(
      session.database.db->dialect(), plan, plan.roots.at(&entity - run.entities().data()));
  std::ranges::move(erasure::describe_on_erase(session.database, run.model(), entity.name()),
                    std::back_inserter(effects));
  if (!purge && !hiding.advice.empty()) effects.push_back(hiding.advice);
  return plan_page(session.url,
                   fmt::format("Erase {}{}: {}", named_entities.front().name(), others, when),
                   effects);
}

void erase(Context& context) {
  const Arguments& arguments = context.arguments();
  check_sources(arguments);
  const bool dry_run = arguments.has("--dry-run");
  const cascade::Limits limits = read_limits(arguments);
  Session session(context, Session::Needs::config, dry_run);
  erasure::Run run(session.database, limits, dry_run);
  const erasure::EraseCommand order = read_erase_command(context, run);
  const std::unique_ptr<erasure::Erasure> erasure = app::plan_erasure(run, order);
  context.report(app::plan_json(run, *erasure));
  const Page plan = plan_of(session, run, *erasure, order.purge);
  if (dry_run) {
    context.report(plan);
    return report_erasure(context, run.report());
  }
  sync::SyncLoop sync_loop = app::open_sync_loop(session.database);
  context.confirm(plan, order.purge ? "Purge? This cannot be undone." : "Erase?");
  context.report(Json{{"request_id", erasure->request_id()}});
  if (arguments.has("--wait")) run.dispatcher().mode = targets::Dispatcher::Mode::persistent;
  run_and_report(context, run, [&] {
    erasure->run();
    sync_erasure(context, run, sync_loop, *erasure, order.purge, arguments.has("--wait"));
    erasure->await_targets();
  });
  if (order.purge || run.summary.requested == 0) return;
  context.report(Page{{"To undo it: sexton restore --request " + erasure->request_id()}});
}

}  // namespace

Command erase_command() {
  return {.name = "erase",
          .summary = "Delete an entity and all that depends on it, after a grace period",
          .operands = Operands{.name = "ENTITY",
                               .help = "an entity of the config, and then its IDs",
                               .least = 1},
          .options = erase_options(),
          .footer = erase_footer,
          .run = erase};
}

}  // namespace sexton::cli
