#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"
#include "store/listings.h"
#include "targets/failed_deliveries.h"

namespace sexton::cli {
namespace {

constexpr const char* deliveries_footer = R"(Examples:
  sexton deliveries list
  sexton deliveries discard 7 8 --reason "removed from the CRM by hand"
  sexton deliveries discard --target old-cache --reason "that Redis is gone")";

constexpr std::int64_t deliveries_listed = 200;

void report_backlogs(Context& context, const config::Config& config,
                     const store::Backlogs& backlogs) {
  Json by_name = Json::object();
  std::vector<std::vector<std::string>> rows{{"target", "queued", "since", "retries", "cause"}};
  for (const auto& [name, backlog] : backlogs) {
    const std::string cause = targets::cause_of(config, name, backlog);
    by_name[name] = Json{{"pending", backlog.pending},
                         {"oldest", app::time_json(backlog.oldest)},
                         {"retries", backlog.retries},
                         {"cause", cause}};
    rows.push_back({name, with_commas(backlog.pending), time_text(backlog.oldest),
                    with_commas(backlog.retries), cause});
  }
  context.report(Json{{"targets", by_name}});
  context.report(backlogs.empty() ? Page{{"No delivery is queued."}} : tabulate(rows, "lrlrl"));
}

void report_deliveries(Context& context, store::Deliveries deliveries) {
  const bool has_more = std::ssize(deliveries) > deliveries_listed;
  if (has_more) deliveries.pop_back();
  Json array = Json::array();
  std::vector<std::vector<std::string>> rows{{"id", "target", "step", "row", "tries", "cause"}};
  for (const store::Delivery& each : deliveries) {
    array.push_back(Json{{"id", each.id},
                         {"target", each.target},
                         {"step", store::name_of(each.step)},
                         {"row", each.row_name()},
                         {"delete_event_id", each.delete_event_id},
                         {"created_at", app::time_json(each.created_at)},
                         {"attempts", each.attempts},
                         {"cause", each.error}});
    rows.push_back({std::to_string(each.id), each.target, store::name_of(each.step),
                    fit(printable(each.row_name()), 60), with_commas(each.attempts), each.error});
  }
  context.report(Json{{"deliveries", array}, {"complete", !has_more}});
  if (deliveries.empty()) return;
  Page page{{}};
  append(page, tabulate(rows, "rlllrl"));
  if (has_more)
    page.push_back(
        {fmt::format("There are more: add --after {}", deliveries.back().id), Style::warning});
  context.report(page);
}

std::optional<std::string> read_target(const Arguments& arguments) {
  const auto target = arguments["--target"];
  return target ? std::optional(target->text()) : std::nullopt;
}

void list_deliveries(Context& context) {
  const Arguments& arguments = context.arguments();
  const auto after = arguments["--after"];
  const store::DeliveryFilter filter{.after = after ? after->count(0) : 0,
                                     .target = read_target(arguments),
                                     .only_failed = arguments.has("--failed")};
  Session session(context, Session::Needs::database, true);
  session.database.expect_installed();
  store::Backlogs backlogs;
  store::Deliveries deliveries;
  session.database.read([&](sql::Transaction& tx) {
    backlogs = store::read_backlog(tx, session.database.store);
    deliveries = store::list_deliveries(tx, session.database.store, filter, deliveries_listed + 1);
  });
  report_backlogs(context, session.config, backlogs);
  report_deliveries(context, std::move(deliveries));
}

store::DeliverySelection select(erasure::Database& database, const Arguments& arguments) {
  const store::Ids ids = app::parse_ids("ID", arguments.operands);
  const std::optional<std::string> target = read_target(arguments);
  store::DeliverySelection selection;
  database.read([&](sql::Transaction& tx) {
    const store::Ids known =
        target ? store::Ids() : store::queued_delivery_ids(tx, database.store, ids);
    for (const std::int64_t id : ids) {
      if (std::ranges::count(known, id) > 0) continue;
      throw Error(ErrorKind::refused, fmt::format("delivery {} is not queued", id),
                  "nothing was discarded; it may have been sent since");
    }
    selection = store::select_deliveries(tx, database.store, target, ids);
  });
  if (selection.counts.empty()) {
    throw Error(ErrorKind::refused, "nothing is queued for that target",
                "`sexton deliveries list` shows what is");
  }
  return selection;
}

void discard_deliveries(Context& context) {
  const Arguments& arguments = context.arguments();
  if (arguments.operands.empty() != arguments.has("--target"))
    throw Error(ErrorKind::usage, "give IDs, or --target NAME");
  const store::Intent intent = read_intent(arguments);
  Session session(context, Session::Needs::database, false);
  erasure::Database& database = session.database;
  database.expect_installed();
  const store::DeliverySelection selection = select(database, arguments);
  std::vector<std::string> lines;
  for (const auto& [target, count] : selection.counts)
    lines.push_back(
        fmt::format("{} to target \"{}\"", counted(count, "delivery", "deliveries"), target));
  lines.emplace_back("what they would remove stays there, and the receipts will say so");
  context.confirm(plan_page(session.url, "Discard", lines), "Discard?");
  std::int64_t discarded = 0;
  for (const auto& entry : selection.counts) {
    for (std::int64_t more = 1; more > 0; discarded += more) {
      database.write([&](sql::Transaction& tx) {
        store::AuditLog log = database.audit_log(tx);
        more = targets::give_up(tx, database.store, log, entry.first, selection.condition, intent);
        log.save();
      });
    }
  }
  context.report(Json{{"complete", true}, {"discarded", discarded}});
  context.report(Page{
      {fmt::format("Discarded {}.", counted(discarded, "delivery", "deliveries")), Style::good}});
}

}  // namespace

Command deliveries_command() {
  std::vector<Option> options = intent_options();
  options.insert(options.begin(), {"--target", "NAME", "all that is queued for this target"});
  return {.name = "deliveries",
          .summary = "See what is queued for caches, search indexes and webhooks",
          .footer = deliveries_footer,
          .subcommands = {{"list",
                           "Show what is queued, and why",
                           {},
                           {{"--target", "NAME", "only this target's"},
                            {"--failed", "", "only those that have been tried"},
                            {"--after", "ID", "start after this one"}},
                           deliveries_footer,
                           list_deliveries},
                          {"discard", "Give up deliveries that can never succeed",
                           Operands{.name = "ID", .help = "as `list` shows it"}, options,
                           deliveries_footer, discard_deliveries}}};
}

}  // namespace sexton::cli
