#include "app/status.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/entity_id.h"
#include "cli/render/erasure_view.h"
#include "cli/render/stream_view.h"

namespace sexton::cli {
namespace {

void show_entity(Context& context, const erasure::EntityStatus& entity_status) {
  const std::optional<store::Tombstone>& tombstone = entity_status.deletion;
  context.report(app::entity_json(entity_status));
  const bool is_unknown = entity_status.state == "active" && !entity_status.has_row;
  Page page{
      {fmt::format("{} {} {}", entity_status.entity_type, describe_id(entity_status.entity_id),
                   is_unknown ? "has no row, and is not deleted" : "is " + entity_status.state),
       Style::heading}};
  std::vector<std::vector<std::string>> rows;
  if (entity_status.is_dependent) rows.push_back({"goes with", tombstone->name()});
  if (tombstone) {
    const store::Intent& intent = tombstone->intent;
    rows.push_back(
        {"deleted", fmt::format("{}, by {}", time_text(tombstone->deleted_at),
                                intent.operator_id.empty() ? store::name_of(tombstone->source)
                                                           : intent.operator_id)});
    if (tombstone->is_received()) rows.push_back({"from", tombstone->protocol_state.origin});
    if (!intent.reason.empty()) rows.push_back({"reason", intent.reason});
    rows.push_back({"request", tombstone->request_id});
    if (!entity_status.wait)
      rows.push_back({entity_status.state, time_text(tombstone->changed_at)});
  }
  if (entity_status.wait) {
    rows.push_back({entity_status.state == "blocked" ? "blocked by" : "waiting for",
                    entity_status.wait->what});
    rows.push_back({"since", time_text(entity_status.wait->since)});
  }
  if (entity_status.is_hidden == false && !entity_status.hiding.empty())
    rows.push_back({"visible", entity_status.hiding});
  for (const store::SharedHold& hold : entity_status.holds)
    rows.push_back({"under", hold.describe()});
  for (const auto& row : rows) page.push_back({fmt::format("  {:<13}{}", row[0], row[1])});
  context.report(page);
}

Page overview_page(const erasure::Overview& view) {
  Page page;
  if (view.control.paused_at) {
    page.push_back({fmt::format("Paused by {} since {}", view.control.paused_by,
                                time_text(*view.control.paused_at)),
                    Style::warning});
  }
  for (const std::string& alert : view.alerts) page.push_back({"Alert: " + alert, Style::error});
  std::vector<std::string> counts;
  for (const auto& [status, count] : view.deletions)
    counts.push_back(with_commas(count) + ' ' + status);
  append(page, {{"Agent      " + view.agent.value_or("none is active")},
                {fmt::format("Deletions  {}",
                             counts.empty() ? "none" : fmt::format("{}", fmt::join(counts, ", ")))},
                {fmt::format("Requests   {} new, {} set aside", with_commas(view.new_requests),
                             with_commas(view.rejected_requests))},
                {"Holds      " + with_commas(view.holds)}});
  std::vector<std::vector<std::string>> rows{{"entity", "status", "since", "waiting for"}};
  for (const auto& [tombstone, wait] : view.unfinished) {
    rows.push_back(
        {tombstone.name(), store::name_of(tombstone.status), time_text(wait.since), wait.what});
  }
  if (rows.size() > 1) append(page, {{}, {"Unfinished, the earliest due first", Style::heading}});
  if (rows.size() > 1) append(page, tabulate(rows, "llll"));
  rows = {{"request", "entity", "why"}};
  for (const store::RejectedRequest& bad : view.bad_requests) {
    rows.push_back({std::to_string(bad.id), bad.entity_type + ' ' + bad.entity_id, bad.error});
  }
  if (rows.size() > 1) append(page, {{}, {"Set aside, the latest first", Style::heading}});
  if (rows.size() > 1) append(page, tabulate(rows, "rll"));
  return page;
}

void report_signals(Context& context, const metrics::Signals& all) {
  std::vector<std::vector<std::string>> rows{{"signal", "now", "limit", "note"}};
  for (const metrics::Signal& signal : all) {
    rows.push_back({signal.title(),
                    signal.value ? app::amount_text(signal, *signal.value) : "unknown",
                    signal.limit ? app::amount_text(signal, *signal.limit) : "", signal.note});
  }

  context.report(Page{{}, {"Signals", Style::heading}});
  context.report(tabulate(rows, "lrrl"));
}

void status(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  if (words.size() == 1 ||
      (words.empty() && (context.arguments().has("--tenant") || context.arguments().has("--by"))))
    throw Error(ErrorKind::usage, "no ID is given", "give an entity and its ID, or neither");
  Session session(context, Session::Needs::database, true);
  if (!words.empty())
    return show_entity(context, erasure::status_of(session.database, words[0],
                                                   find_id(session, context.arguments(),
                                                           app::EntitiesOf::installation)));
  const metrics::Snapshot reading = app::read_status(session.database);
  const auto& [now, view, stream, deliveries, all_signals] = reading;
  context.report(app::status_json(reading));
  context.report(overview_page(view));
  report_status(context, stream);
  report_signals(context, all_signals);
}

}  // namespace

Command status_command() {
  return {
      .name = "status",
      .summary = "Show what deletions are waiting for, and since when",
      .operands =
          Operands{.name = "ENTITY", .help = "an entity, and then its ID; default all", .most = 2},
      .options = {tenant_option(), by_option()},
      .footer =
          "Examples:\n  sexton status\n  sexton status user 42 --json\n  sexton status user --by "
          "email ada@example.com",
      .run = status};
}

}  // namespace sexton::cli
