#include <nlohmann/json.hpp>

#include "cli/render/erasure_view.h"
#include "sync/membership.h"
#include "sync/name_check.h"

namespace sexton::cli {
namespace {

constexpr const char* stream_footer =
    R"(Each is audited, and takes effect in the agent's next round.

Examples:
  A service is gone for good, and deletions must stop waiting for it:
    sexton stream retire marketing --reason "switched off"
  This database has replaced the one that had the service's name:
    sexton stream adopt --reason "moved to the new cluster"
  The topic was made anew, or has dropped events that this database had not read:
    sexton stream rewind
  Another service has missed events that the topic no longer has:
    sexton stream resend)";

void run_repair(Context& context, const std::string& heading, const std::string& effect,
                const std::function<void(erasure::Run&, const store::Intent&)>& work) {
  const store::Intent intent = read_intent(context.arguments());
  Session session(context, Session::Needs::config, false);
  if (!session.config.stream) throw Error(ErrorKind::usage, "the config has no `stream`");
  erasure::Run run(session.database, {}, false);
  context.confirm(plan_page(session.url, heading, {effect}), "Go on?");
  work(run, intent);
  context.report(Json{{"complete", true}});
  context.report(Page{{"Done. The agent or `sexton purge` goes on from here.", Style::good}});
}

void retire(Context& context) {
  const std::string& name = context.arguments().operands[0];
  run_repair(
      context, "Retire service " + name,
      "deletions are purged without its answer, until it announces itself again",
      [&](erasure::Run& run, const store::Intent& intent) { sync::retire(run, name, intent); });
}

void adopt(Context& context) {
  run_repair(
      context, "Take this service's name from the database that has it",
      "that database falls silent, and other services act on this one's deletions, including "
      "any that were made while it was silent",
      [](erasure::Run& run, const store::Intent& intent) {
        const auto stream = transport::open(run.database.config);
        sync::NameCheck(*stream).adopt(run.database, intent);
      });
}

void rewind(Context& context) {
  run_repair(context, "Read the stream again from its earliest event",
             "a deletion that the stream no longer has is missed, unless its owner resends it",
             sync::rewind);
}

void resend(Context& context) {
  run_repair(context, "Send every unfinished deletion again", "repeats are harmless",
             sync::ask_to_restate);
}

}  // namespace

Command stream_command() {
  const Operands run{.name = "SERVICE", .help = "as `status` shows it", .least = 1, .most = 1};
  return {.name = "stream",
          .summary = "Repair the exchange with other services",
          .footer = stream_footer,
          .subcommands = {{"retire", "Stop waiting for a service", run, intent_options(),
                           stream_footer, retire},
                          {"adopt",
                           "Make this the database that has the service's name",
                           {},
                           intent_options(),
                           stream_footer,
                           adopt},
                          {"rewind",
                           "Read the stream again from its earliest event",
                           {},
                           intent_options(),
                           stream_footer,
                           rewind},
                          {"resend",
                           "Send every unfinished deletion again",
                           {},
                           intent_options(),
                           stream_footer,
                           resend}}};
}

}  // namespace sexton::cli
