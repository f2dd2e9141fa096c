#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/holds.h"
#include "base/entity_id.h"
#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

constexpr const char* hold_footer = R"(Examples:
  sexton hold add user 42 --reason "case 2025-117"
  sexton hold list
  sexton hold release user 42 --hold "case 2025-117")";

std::string joined(const std::set<std::string>& names) {
  return fmt::format("{}", fmt::join(names, ", "));
}

void report_hold(Context& context, erasure::Database& database, const store::SharedHold& hold) {
  if (const auto warning = app::send_holds(database)) context.warn({*warning});
  const app::ChangedHold changed = app::status_of(database, hold);
  const app::HoldStatus& status = changed.status;
  Page page{{fmt::format("{} {}.", hold.is_released ? "Released" : "Placed", hold.describe()),
             Style::good}};
  if (changed.others > 0) {
    page.push_back({counted(changed.others, "other hold stands", "other holds stand") + " on it."});
  }
  if (!status.reach.confirmed_by.empty())
    page.push_back({fmt::format("Confirmed by {}.", joined(status.reach.confirmed_by))});
  if (!status.reach.waiting_for.empty()) {
    page.push_back({fmt::format("Not yet confirmed by {}; `sexton hold list` shows when it is.",
                                joined(status.reach.waiting_for)),
                    Style::warning});
  }
  context.report(app::changed_hold_json(changed));
  context.report(page);
}

void change_hold(Context& context, bool releases) {
  const Arguments& arguments = context.arguments();
  const std::string& entity = arguments.operands[0];
  const store::Intent intent = read_intent(arguments);
  const auto choice = arguments["--hold"];
  Session session(context, Session::Needs::database, false);
  erasure::Database& database = session.database;
  const std::string id = find_id(session, arguments, app::EntitiesOf::installation);
  report_hold(context, database,
              releases ? erasure::release_hold(database, entity, id, intent,
                                               {.id_or_case = choice ? choice->text() : ""})
                       : erasure::add_hold(database, entity, id, intent));
}

void list_holds(Context& context) {
  Session session(context, Session::Needs::database, true);
  const std::vector<app::HoldStatus> holds = app::list_holds(session.database);
  std::vector<std::vector<std::string>> rows{
      {"entity", "id", "hold", "since", "by", "reason", "from", "confirmed by", "waiting for"}};
  bool is_shared = false;
  for (const auto& [hold, reach] : holds) {
    is_shared |= !hold.origin.empty() || !reach.confirmed_by.empty() || !reach.waiting_for.empty();
    rows.push_back(
        {hold.entity_type, describe_id(hold.entity_id), erasure::short_id(hold),
         time_text(hold.placed_at), hold.operator_id, hold.reason,
         hold.root.empty() ? hold.origin : fmt::format("{}, for {}", hold.origin, hold.root),
         joined(reach.confirmed_by), joined(reach.waiting_for)});
  }
  const std::string alignment = is_shared ? "lllllllll" : "llllll";
  for (std::vector<std::string>& row : rows) row.resize(alignment.size());
  context.report(app::holds_json(holds));
  context.report(holds.empty() ? Page{{"There are no holds."}} : tabulate(rows, alignment));
}

}  // namespace

Command hold_command() {
  const Operands entity{
      .name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2};
  std::vector<Option> options = intent_options();
  options.insert(options.begin(), {tenant_option(), by_option()});
  std::vector<Option> releasing = options;
  releasing.insert(
      releasing.begin(),
      {"--hold", "HOLD", "which of several: its ID, or the reason that it was placed with"});
  return {.name = "hold",
          .summary = "Protect an entity, and all that would go with it, from every deletion",
          .footer = hold_footer,
          .subcommands = {{"add", "Place a legal hold, beside any others", entity, options,
                           hold_footer, [](Context& context) { change_hold(context, false); }},
                          {"release", "End a hold", entity, releasing, hold_footer,
                           [](Context& context) { change_hold(context, true); }},
                          {"list", "Show the holds", {}, {}, hold_footer, list_holds}}};
}

}  // namespace sexton::cli
