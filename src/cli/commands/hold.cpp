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
  sexton hold release user 42)";

std::string joined(const std::set<std::string>& names) {
  return fmt::format("{}", fmt::join(names, ", "));
}

template <auto Change>
void change_hold(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const store::SharedHold hold =
      Change(session.database, words[0], read_id(context.arguments(), words[1]), intent);
  if (const auto warning = app::send_holds(session.database)) context.warn({*warning});
  const app::HoldStatus status = app::status_of(session.database, hold);
  const store::Hold named{.entity_type = hold.entity_type,
                          .entity_id = hold.entity_id,
                          .reason = hold.reason,
                          .origin = hold.origin};
  Page page{{fmt::format("{} {}.", hold.is_released ? "Released" : "Placed", named.describe()),
             Style::good}};
  if (!status.reach.confirmed_by.empty())
    page.push_back({fmt::format("Confirmed by {}.", joined(status.reach.confirmed_by))});
  if (!status.reach.waiting_for.empty()) {
    page.push_back({fmt::format("Not yet confirmed by {}; `sexton hold list` shows when it is.",
                                joined(status.reach.waiting_for)),
                    Style::warning});
  }
  context.report(app::changed_hold_json(status));
  context.report(page);
}

void list_holds(Context& context) {
  Session session(context, Session::Needs::database, true);
  const std::vector<app::HoldStatus> holds = app::list_holds(session.database);
  std::vector<std::vector<std::string>> rows{
      {"entity", "id", "since", "by", "reason", "from", "confirmed by", "waiting for"}};
  bool is_shared = false;
  for (const auto& [hold, reach] : holds) {
    is_shared |= !hold.hold_id.empty() || !reach.waiting_for.empty();
    rows.push_back(
        {hold.entity_type, describe_id(hold.entity_id), time_text(hold.placed_at), hold.operator_id,
         hold.reason,
         hold.root.empty() ? hold.origin : fmt::format("{}, for {}", hold.origin, hold.root),
         joined(reach.confirmed_by), joined(reach.waiting_for)});
  }
  const std::string alignment = is_shared ? "llllllll" : "lllll";
  for (std::vector<std::string>& row : rows) row.resize(alignment.size());
  context.report(app::holds_json(holds));
  context.report(holds.empty() ? Page{{"There are no holds."}} : tabulate(rows, alignment));
}

}  // namespace

Command hold_command() {
  const Operands entity{
      .name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2};
  std::vector<Option> options = intent_options();
  options.insert(options.begin(), tenant_option());
  return {.name = "hold",
          .summary = "Protect an entity, and all that would go with it, from every deletion",
          .footer = hold_footer,
          .subcommands = {{"add", "Place a legal hold", entity, options, hold_footer,
                           change_hold<erasure::add_hold>},
                          {"release", "End a hold", entity, options, hold_footer,
                           change_hold<erasure::release_hold>},
                          {"list", "Show the holds", {}, {}, hold_footer, list_holds}}};
}

}  // namespace sexton::cli
