#include "app/dead_letters.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

constexpr const char* dead_letters_footer = R"(Examples:
  sexton dead-letters list
  sexton dead-letters replay --all
  sexton dead-letters discard 7 8 --reason "a test by the billing team")";

void list_dead_letters(Context& context) {
  const auto option = context.arguments()["--after"];
  const std::int64_t after = option ? option->count(0) : 0;
  Session session(context, Session::Needs::database, true);
  const app::DeadLetterPage found = app::list_dead_letters(session.database, after);
  Page page;
  for (const store::DeadLetter& each : found.dead_letters) {
    page.push_back({fmt::format("{}  {}  {}: {}", each.id, time_text(each.created_at), each.place,
                                each.cause)});
    page.push_back({"  " + fit(printable(each.payload), 200), Style::faint});
  }
  if (found.has_more) {
    page.push_back({fmt::format("There are more: add --after {}", found.dead_letters.back().id),
                    Style::warning});
  }
  context.report(app::dead_letters_json(found));
  context.report(page.empty() ? Page{{"There are no dead letters."}} : page);
}

void replay(Context& context) {
  const Arguments& arguments = context.arguments();
  const store::Ids ids = app::parse_ids("ID", arguments.operands);
  if (ids.empty() != arguments.has("--all")) throw Error(ErrorKind::usage, "give IDs, or --all");
  const store::Intent intent = read_intent(arguments);
  Session session(context, Session::Needs::config, false);
  erasure::Run run(session.database, {}, false);
  const std::string which =
      ids.empty() ? "every dead letter" : counted(std::ssize(ids), "dead letter", "dead letters");
  context.confirm(plan_page(session.url, "Replay " + which,
                            {"each that can be used now is acted on, deletions too"}),
                  "Replay?");
  const sync::Replayed replayed = sync::replay(run, ids, intent);
  Page page;
  for (const store::DeadLetter& each : replayed.still_dead) {
    page.push_back({fmt::format("{}: {}", each.id, each.cause), Style::warning});
  }
  page.push_back(
      {fmt::format("Replayed {}.", counted(replayed.taken, "event", "events")), Style::good});
  context.report(app::replayed_json(replayed));
  context.report(page);
  app::expect_all_replayed(replayed);
}

void discard_dead_letters(Context& context) {
  const store::Ids ids = app::parse_ids("ID", context.arguments().operands);
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::database, false);
  session.database.expect_installed();
  const std::string which = counted(std::ssize(ids), "dead letter", "dead letters");
  context.confirm(
      plan_page(session.url, "Discard " + which, {"what they ask for will never be done"}),
      "Discard?");
  sync::discard(session.database, ids, intent);
  context.report(app::discarded_json(ids));
  context.report(Page{{fmt::format("Discarded {}.", which), Style::good}});
}

}  // namespace

Command dead_letters_command() {
  const Operands any{.name = "ID", .help = "as `list` shows it"};
  const Operands some{.name = "ID", .help = any.help, .least = 1};
  std::vector<Option> with_all = intent_options();
  with_all.insert(with_all.begin(), {"--all", "", "every dead letter"});
  return {.name = "dead-letters",
          .summary = "Handle events from the stream that could not be used",
          .footer = dead_letters_footer,
          .subcommands = {{"list",
                           "Show them, with their causes",
                           {},
                           {{"--after", "ID", "start after this one"}},
                           dead_letters_footer,
                           list_dead_letters},
                          {"replay", "Try them again, under today's config", any, with_all,
                           dead_letters_footer, replay},
                          {"discard", "Drop them for good", some, intent_options(),
                           dead_letters_footer, discard_dead_letters}}};
}

}  // namespace sexton::cli
