#include <algorithm>
#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "app/audit.h"
#include "app/dead_letters.h"
#include "app/deletions.h"
#include "app/graph.h"
#include "app/holds.h"
#include "app/orphans.h"
#include "app/receipt.h"
#include "app/status.h"
#include "erasure/archives/removal.h"
#include "erasure/named_entities.h"
#include "erasure/pause.h"
#include "erasure/refusals.h"
#include "http/route.h"

namespace sexton::http {
namespace {

constexpr std::int64_t usual_audit_entries = 100;
constexpr std::int64_t most_audit_entries = 1000;

erasure::EraseCommand order_of(const Call& call) {
  return {.entity = call.input.text("entity"),
          .ids = call.input.list("ids"),
          .intent = intent_of(call),
          .purge = call.input.flag("purge"),
          .missing_ok = call.input.flag("missing_ok") && !call.input.has("by"),
          .seen = call.input.seen()};
}

std::pair<std::string, std::string> entity_and_id(const Call& call) {
  return {call.input.text("entity"), call.input.qualified_id()};
}

Input::Texts values_not_found(const Input& input) {
  return input.has("not_found") ? input.list("not_found") : Input::Texts();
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
  if (call.input.has("by"))
    call.result.update(Json{{"ids", order.ids}, {"not_found", values_not_found(call.input)}});
  call.log.warn(report.warnings);
}

// The agent never returns to a finished purge, so the request itself searches the archives again.
// Returns why rows may still be in them.
std::vector<std::string> revisit_archives(erasure::Run& run, const erasure::Erasure& erasure) {
  const auto has_gone = [](const erasure::NamedEntity& named) { return !named.exists; };
  if (std::ranges::none_of(erasure.named_entities(), has_gone)) return {};
  const erasure::Report report =
      run.finish([&] { erasure::revisit_archives(run, erasure.named_entities()); });
  std::vector<std::string> causes;
  if (report.halt)
    causes.push_back("the archives were not searched again: " + app::ending_name(report.halt));
  for (const erasure::UnfinishedDeletion& each : report.blocked)
    causes.push_back(fmt::format("{} stays in an archive: {}", each.name, each.cause));
  for (const erasure::UnfinishedDeletion& each : report.waiting)
    causes.push_back(fmt::format("{} stays in an archive, because of {}", each.name, each.cause));
  return causes;
}

// Records the deletion. The agent marks its rows, publishes its events and purges it.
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
                 {"requested", run.summary.requested},
                 {"not_found", values_not_found(call.input)},
                 {"warnings", Json::array()}};
  if (order.purge) call.result["warnings"] = revisit_archives(run, erasure);
}

app::RestoreSelection selection_of(const Input& input) {
  if (!input.has("request_id"))
    return {.entity = input.text("entity"), .ids = input.qualified_ids(), .seen = input.seen()};
  if (input.has("entity") || input.has("ids") || input.has("tenant") || input.has("version"))
    throw Error(ErrorKind::usage, "give either entity and ids, or request_id alone");
  return {.request_id = config::Value("request_id", input.text("request_id"))};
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

void add_hold(Call& call) {
  const auto [entity, id] = entity_and_id(call);
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  const store::SharedHold hold = erasure::add_hold(database, entity, id, intent, call.input.seen());
  call.result = app::changed_hold_json(app::status_of(database, hold));
}

void release_hold(Call& call) {
  const auto [entity, id] = entity_and_id(call);
  const store::Intent intent = intent_of(call);
  const erasure::HoldChoice choice{call.input.text_if_given("hold"), call.input.seen()};
  erasure::Database database = call.open_for_writing();
  const store::SharedHold hold = erasure::release_hold(database, entity, id, intent, choice);
  call.result = app::changed_hold_json(app::status_of(database, hold));
}

template <bool Paused>
void change_pause(Call& call) {
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  call.result =
      app::pause_json(Paused, erasure::set_paused(database, Paused, intent, call.input.seen()));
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
  const sync::Replayed replayed = sync::replay(run, ids, intent, call.input.seen());
  call.result = app::replayed_json(replayed);
  app::expect_all_replayed(replayed);
}

void discard_dead_letters(Call& call) {
  const store::Ids ids = app::parse_ids("ID", call.input.list("ids"));
  const store::Intent intent = intent_of(call);
  erasure::Database database = call.open_for_writing();
  database.expect_installed();
  sync::discard(database, ids, intent, call.input.seen());
  call.result = app::discarded_json(ids);
}

void get_audit(Call& call) {
  const store::PageRange range = call.input.range(
      call.input.number("limit", 1, most_audit_entries).value_or(usual_audit_entries));
  erasure::Database database = call.open_for_reading();
  call.result = app::audit_json(app::read_audit_page(database, call.input.filter("action"), range));
}

void get_graph(Call& call) {
  erasure::Database database = call.open_for_reading();
  const discovery::GraphView view = discovery::graph_view_of(database);
  call.log.warn(view.warnings);
  call.result = app::graph_json(view);
}

void get_orphans(Call& call) {
  erasure::Database database = call.open_for_reading();
  call.result =
      app::orphans_json(app::list_orphans(database, call.input.is("tasks", "all", "open")));
}

void scan_orphans(Call& call) {
  erasure::Database database = call.open_for_writing();
  app::order_scan(database);
  call.result = {{"scanning", true}};
}

// Only records the approval. The agent cleans up the rows.
void approve_orphans(Call& call) {
  orphans::Decision decision{
      .intent = intent_of(call), .force = call.input.flag("force"), .seen = call.input.seen()};
  decision.tasks = app::parse_ids("the ID", call.input.list("ids"));
  erasure::Database database = call.open_for_writing();
  database.expect_installed();
  const orphans::Links links(database);
  call.result = {{"tasks", app::tasks_json(orphans::approve(database, links, decision))}};
}

void reject_orphans(Call& call) {
  const std::vector<std::string>& ids = call.input.list("ids");
  orphans::Decision decision{.intent = intent_of(call), .seen = call.input.seen()};
  decision.tasks = app::parse_ids("TASK", ids);
  erasure::Database database = call.open_for_writing();
  call.result = app::rejected_json(app::reject_tasks(database, decision));
}

// `/v1/deletions: user 42 and 2 more`
std::string describe_request(const std::string& path, const Input& input) {
  const Input::Texts ids =
      input.has("ids") ? input.list("ids") : Input::Texts{input.text_if_given("id")};
  if (ids.front().empty()) return path;
  return fmt::format("{}: {}{}{}", path, input.has("entity") ? input.text("entity") + ' ' : "",
                     describe_id(qualify(input.text_if_given("tenant"), ids.front())),
                     ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "");
}

// Makes a route that writes. It also takes a `reason` and a `version`, and the reason for a refused
// request reaches the audit log too. Work that has a result has written its own entries.
Route action(const std::string& path, std::vector<std::string> fields, void (*run)(Call&),
             int status = 200) {
  fields.insert(fields.end(), {"reason", "version"});
  const auto run_audited = [path, run](Call& call) {
    try {
      run(call);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::refused && call.result.empty() &&
          !call.input.text_if_given("reason").empty()) {
        erasure::Database database = call.open_for_writing();
        erasure::audit_refusal(database, intent_of(call), describe_request(path, call.input));
      }
      throw;
    }
  };
  return {"POST", path, Access::write, std::move(fields), run_audited, status};
}

}  // namespace

store::Intent intent_of(const Call& call) {
  const auto field = [&](const std::string& name) -> std::string {
    if (!call.input.has(name) || call.input.text(name).empty()) return {};
    return app::audit_text({name, call.input.text(name)});
  };
  return {.operator_id = app::audit_text({"the token's name", call.token.name}),
          .tenant_id = field("tenant"),
          .reason = field("reason")};
}

Routes use_case_routes() {
  using enum Access;
  return {
      {"GET", "/v1/status", read, {}, get_status},
      {"GET", "/v1/entity", read, {"entity", "tenant", "id"}, get_entity},
      {"GET", "/v1/entity/receipt", read, {"entity", "tenant", "id"}, get_receipt},
      action("/v1/deletions", {"entity", "by", "values", "tenant", "ids", "purge", "missing_ok"},
             request_deletion, 202),
      {"POST",
       "/v1/deletions/preview",
       read,
       {"entity", "by", "values", "ids", "purge", "missing_ok", "tenant"},
       preview_deletion},
      action("/v1/deletions/restore", {"entity", "tenant", "ids", "request_id"}, restore_deletions),
      {"GET", "/v1/holds", read, {}, get_holds},
      action("/v1/holds", {"entity", "by", "value", "tenant", "id"}, add_hold),
      action("/v1/holds/release", {"entity", "by", "value", "tenant", "id", "hold"}, release_hold),
      action("/v1/pause", {}, change_pause<true>),
      action("/v1/resume", {}, change_pause<false>),
      {"GET", "/v1/dead-letters", read, {"after"}, get_dead_letters},
      action("/v1/dead-letters/replay", {"ids"}, replay_dead_letters),
      action("/v1/dead-letters/discard", {"ids"}, discard_dead_letters),
      {"GET",
       "/v1/audit",
       read,
       {"after", "before", "limit", "action", "entity", "tenant", "id", "search"},
       get_audit},
      {"GET", "/v1/graph", read, {}, get_graph},
      {"GET", "/v1/orphans", read, {"tasks"}, get_orphans},
      {"POST", "/v1/orphans/scan", write, {}, scan_orphans, 202},
      action("/v1/orphans/approve", {"ids", "force"}, approve_orphans, 202),
      action("/v1/orphans/reject", {"ids"}, reject_orphans)};
}

}  // namespace sexton::http
