#include <fmt/core.h>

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

void add(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const store::Hold hold =
      erasure::add_hold(session.database, words[0], read_id(context.arguments(), words[1]), intent);
  context.report(app::changed_hold_json(hold));
  context.report(Page{{fmt::format("Placed {}.", hold.describe()), Style::good}});
}

void release(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const store::Hold hold =
      app::release_hold(session.database, words[0], read_id(context.arguments(), words[1]), intent);
  context.report(app::changed_hold_json(hold));
  context.report(Page{{fmt::format("Released {}.", hold.describe()), Style::good}});
}

void list_holds(Context& context) {
  Session session(context, Session::Needs::database, true);
  const store::Holds holds = app::list_holds(session.database);
  std::vector<std::vector<std::string>> rows{{"entity", "id", "since", "by", "reason"}};
  for (const store::Hold& hold : holds) {
    rows.push_back({hold.entity_type, describe_id(hold.entity_id), time_text(hold.created_at),
                    hold.operator_id, hold.reason});
  }
  context.report(app::holds_json(holds));
  context.report(holds.empty() ? Page{{"There are no holds."}} : tabulate(rows, "lllll"));
}

}  // namespace

Command hold_command() {
  const Operands entity{
      .name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2};
  std::vector<Option> options = intent_options();
  options.insert(options.begin(), tenant_option());
  return {.name = "hold",
          .summary = "Shield an entity, and all that would go with it, from every deletion",
          .footer = hold_footer,
          .subcommands = {{"add", "Place a legal hold", entity, options, hold_footer, add},
                          {"release", "End a hold", entity, options, hold_footer, release},
                          {"list", "Show the holds", {}, {}, hold_footer, list_holds}}};
}

}  // namespace sexton::cli
