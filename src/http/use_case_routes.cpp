#include <nlohmann/json.hpp>

#include "app/audit.h"
#include "app/dead_letters.h"
#include "app/deletions.h"
#include "app/graph.h"
#include "app/holds.h"
#include "app/orphans.h"
#include "app/receipt.h"
#include "app/status.h"
#include "erasure/named_entities.h"
#include "http/route.h"

namespace sexton::http {
namespace {

constexpr std::int64_t usual_audit_entries = 100;
constexpr std::int64_t most_audit_entries = 1000;

// The token's name is the operator. Errors name each field as the command's option does.
store::Intent intent_of(const Call& call) {
  const auto field = [&](const std::string& name) -> std::string {
    if (!call.input.has(name) || call.input.text(name).empty()) return {};
    return app::audit_text({"--" + name, call.input.text(name)});
  };
  return {.operator_id = app::audit_text({"--operator", call.token.name}),
          .tenant_id = field("tenant"),
          .reason = field("reason")};
}

erasure::EraseCommand order_of(const Call& call) {
  return {.entity = call.input.text("entity"),
          .ids = call.input.list("ids"),
          .intent = intent_of(call),
          .purge = call.input.flag("purge"),
          .missing_ok = call.input.flag("missing_ok")};
}

std::pair<std::string, std::string> entity_and_id(const Call& call) {
  return {call.input.text("entity"), call.input.qualified_id()};
}

void get_status(Call& call) {
  erasure::Database database = call.open_for_reading();
  call.result = app::status_json(app::read_status(database));
}

void get_entity(Call& call) {
  const auto [entity, id] = entity_and_id(call);
  erasure::Database database = call.open_for_reading();
  call.result = app::entity_json(erasure::status_of(database, entity, id));
}

void get_receipt(Call& call) {
  const auto [entity, id] = entity_and_id(call);
  erasure::Database database = call.open_for_reading();
  const app::ReceiptCheck check(database, entity, id);
  call.result = app::receipt_json(check.receipt());
  app::expect_nothing_left(check.receipt());
}

void preview_deletion(Call& call) {
  erasure::EraseCommand order = order_of(call);
  order.patience = app::usual_patience;
  erasure::Database database = call.open_for_reading();
  erasure::Run run(database, {}, true);
  // An unknown entity is reported without the counts that plan_erasure adds to an error.
  erasure::entity_named(run.entities(), order.entity);
  call.result = app::plan_json(run, *app::plan_erasure(run, order));
  const erasure::Report report = run.report();
  call.result.update(app::report_json(report));
  call.log.warn(report.warnings);
}

// Only records the deletion. The agent marks its rows, publishes its events and purges it.
void request_deletion(Call& call) {
  erasure::EraseCommand order = order_of(call);
  order.source = store::Source::request;
  order.request_id = call.request_id;
  erasure::Database database = call.open_for_writing();
  erasure::Run run(database);
  erasure::Erasure erasure(run, order);
  erasure.record();
  call.result = {{"request_id", erasure.request_id()},
                 {"entities", erasure.named_entities().size()},
                 {"requested", run.summary.requested}};
}

app::RestoreSelection selection_of(const Input& input) {
  if (!input.has("request_id"))
    return {.entity = input.text("entity"), .ids = input.qualified_ids()};
  if (input.has("entity") || input.has("ids") || input.has("tenant"))
    throw Error(ErrorKind::usage, "give either entity and ids, or request_id");
  return {.request_id = config::Value("--request", input.text("request_id"))};
}

void restore_deletions(Call& call) {
  const app::RestoreSelection selection = selection_of(call.input);
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  const app::Outcome outcome = app::Restoration(database, selection).run(intent);
  call.result = app::report_json(outcome.report);
  call.log.warn(outcome.report.warnings);
  if (outcome.error) throw Error(*outcome.error);
}

void get_holds(Call& call) {
  erasure::Database database = call.open_for_reading();
  call.result = app::holds_json(app::list_holds(database));
}

template <auto Change>
void change_hold(Call& call) {
  const auto [entity, id] = entity_and_id(call);
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  call.result =
      app::changed_hold_json(app::status_of(database, Change(database, entity, id, intent)));
}

template <bool Paused>
void change_pause(Call& call) {
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  call.result = app::pause_json(Paused, erasure::set_paused(database, Paused, intent));
}

void get_dead_letters(Call& call) {
  const std::int64_t after = call.input.number("after", 0).value_or(0);
  erasure::Database database = call.open_for_reading();
  call.result = app::dead_letters_json(app::list_dead_letters(database, after));
}

void replay_dead_letters(Call& call) {
  const store::Ids ids = app::parse_ids("ID", call.input.list("ids"));
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  erasure::Run run(database, {}, false);
  const sync::Replayed replayed = sync::replay(run, ids, intent);
  call.result = app::replayed_json(replayed);
  app::expect_all_replayed(replayed);
}

void discard_dead_letters(Call& call) {
  const store::Ids ids = app::parse_ids("ID", call.input.list("ids"));
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  database.expect_installed();
  sync::discard(database, ids, intent);
  call.result = app::discarded_json(ids);
}

void get_audit(Call& call) {
  const auto after = call.input.number("after", 0);
  const auto limit = call.input.number("limit", 1, most_audit_entries);
  erasure::Database database = call.open_for_reading();
  call.result =
      app::audit_json(app::read_audit_page(database, after, limit.value_or(usual_audit_entries)));
}

void get_graph(Call& call) {
  erasure::Database database = call.open_for_reading();
  const discovery::GraphView view = discovery::graph_view_of(database);
  call.log.warn(view.warnings);
  call.result = app::graph_json(view);
}

void get_orphans(Call& call) {
  erasure::Database database = call.open_for_reading();
  call.result = app::orphans_json(app::list_orphans(database, false));
}

// Only records the approval. The agent cleans up the rows.
void approve_orphans(Call& call) {
  orphans::Decision decision{.intent = intent_of(call), .force = call.input.flag("force")};
  decision.tasks = app::parse_ids("the ID", call.input.list("ids"));
  erasure::Database database = call.open_for_writing();
  database.expect_installed();
  const orphans::Links links(database);
  call.result = {{"tasks", app::tasks_json(orphans::approve(database, links, decision))}};
}

void reject_orphans(Call& call) {
  const std::vector<std::string>& ids = call.input.list("ids");
  orphans::Decision decision{.intent = intent_of(call)};
  decision.tasks = app::parse_ids("TASK", ids);
  erasure::Database database = call.open_for_writing();
  call.result = app::rejected_json(app::reject_tasks(database, decision));
}

}  // namespace

Routes use_case_routes() {
  using enum Access;
  return {{"GET", "/v1/status", read, {}, get_status},
          {"GET", "/v1/entity", read, {"entity", "tenant", "id"}, get_entity},
          {"GET", "/v1/entity/receipt", read, {"entity", "tenant", "id"}, get_receipt},
          {"POST",
           "/v1/deletions",
           write,
           {"entity", "ids", "purge", "missing_ok", "reason", "tenant"},
           request_deletion,
           202},
          {"POST",
           "/v1/deletions/preview",
           read,
           {"entity", "ids", "purge", "missing_ok", "tenant"},
           preview_deletion},
          {"POST",
           "/v1/deletions/restore",
           write,
           {"entity", "tenant", "ids", "request_id", "reason"},
           restore_deletions},
          {"GET", "/v1/holds", read, {}, get_holds},
          {"POST",
           "/v1/holds",
           write,
           {"entity", "tenant", "id", "reason"},
           change_hold<erasure::add_hold>},
          {"POST",
           "/v1/holds/release",
           write,
           {"entity", "tenant", "id", "reason"},
           change_hold<erasure::release_hold>},
          {"POST", "/v1/pause", write, {"reason"}, change_pause<true>},
          {"POST", "/v1/resume", write, {"reason"}, change_pause<false>},
          {"GET", "/v1/dead-letters", read, {"after"}, get_dead_letters},
          {"POST", "/v1/dead-letters/replay", write, {"ids", "reason"}, replay_dead_letters},
          {"POST", "/v1/dead-letters/discard", write, {"ids", "reason"}, discard_dead_letters},
          {"GET", "/v1/audit", read, {"after", "limit"}, get_audit},
          {"GET", "/v1/graph", read, {}, get_graph},
          {"GET", "/v1/orphans", read, {}, get_orphans},
          {"POST", "/v1/orphans/approve", write, {"ids", "force", "reason"}, approve_orphans, 202},
          {"POST", "/v1/orphans/reject", write, {"ids", "reason"}, reject_orphans}};
}

}  // namespace sexton::http
