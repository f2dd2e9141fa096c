#include "erasure/reset.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

constexpr const char* reset_footer =
    R"(The command is refused while a hold stands. Unless the database's name starts or ends with the word
"test", it is also refused while an agent runs or any deletion is over an hour old.

Examples:
  sexton reset --db postgres://app@localhost/shop_test --yes
  sexton reset --force shop_dev)";

std::string database_name(const sql::Url& url) {
  std::string address = sql::describe(url);
  address.resize(std::min(address.size(), address.find('?')));
  return address.substr(address.find_last_of("/:") + 1);
}

void reset(Context& context) {
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  const std::string name = database_name(session.url);
  const auto forced = context.arguments()["--force"];
  if (forced && forced->text() != name) {
    throw Error(ErrorKind::refused,
                fmt::format("this database is {}, and not {}", name, forced->text()),
                "nothing was changed");
  }
  context.confirm(plan_page(session.url, "Reset",
                            {"forget every deletion, request and hold", "empty the audit log"}),
                  "Reset?");
  erasure::reset_state(session.database, name, forced.has_value(), intent);
  context.report(Json{{"complete", true}});
  context.report(Page{{"Sexton's state is empty.", Style::good}});
}

}  // namespace

Command reset_command() {
  std::vector<Option> options = intent_options();
  options.insert(options.begin(),
                 {"--force", "NAME", "reset though it looks in use; NAME is the database's"});
  return {.name = "reset",
          .summary = "Forget every deletion and hold in a test database",
          .options = options,
          .footer = reset_footer,
          .run = reset};
}

}  // namespace sexton::cli
