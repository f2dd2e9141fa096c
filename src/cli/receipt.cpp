#include "erasure/receipt.h"

#include <fmt/format.h>

#include "cli/erasure_view.h"

namespace sexton::cli {
namespace {

void report_tables(Context& context, const erasure::Receipt& receipt) {
  Counts counts = receipt.standing.deletion->counts;
  std::map<std::string, std::int64_t> kept = receipt.kept;
  std::map<std::string, std::int64_t> left = receipt.left;
  for (const auto* some : {&receipt.kept, &receipt.left}) {
    for (const auto& [label, rows] : *some) counts[label];
  }
  Json::Object tables;
  std::vector<std::vector<std::string>> rows{
      {"table", "deleted", "nullified", "redacted", "kept", "left"}};
  for (const auto& [label, table] : counts) {
    tables.emplace_back(label, Json::Object{{"deleted", table.deleted},
                                            {"nullified", table.nullified},
                                            {"redacted", table.redacted},
                                            {"kept", kept[label]},
                                            {"left", left[label]}});
    rows.push_back({label, with_commas(table.deleted), with_commas(table.nullified),
                    with_commas(table.redacted), with_commas(kept[label]),
                    with_commas(left[label])});
  }
  context.report(Json::Object{{"tables", tables}});
  context.report(tabulate(rows, "lrrrrr"));
}

void receipt(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  Visit visit(context, Visit::Needs::config, true);
  visit.site.expect_installed();
  erasure::Service service(visit.site, {}, true);
  service.check_drift();
  const erasure::Receipt receipt = erasure::make_receipt(service, words[0], words[1]);
  const erasure::Standing& standing = receipt.standing;
  const state::Tombstone& stone = *standing.deletion;
  context.report(Json::Object{{"entity_type", standing.entity_type},
                              {"entity_id", standing.entity_id},
                              {"state", standing.state},
                              {"verified", receipt.left.empty()},
                              {"verified_at", time_json(receipt.looked_at)},
                              {"deletion", deletion_json(stone)},
                              {"archives", receipt.archives}});
  Page page{
      {fmt::format("Receipt for {} {}{}", standing.entity_type, standing.entity_id,
                   standing.is_dependent ? ", which went with " + stone.name() : ""),
       Style::heading},
      {fmt::format("  requested  {} {}", time_text(stone.deleted_at), stone.intent.operator_id)},
      {"  purged     " + time_text(stone.changed_at)},
      {"  event      " + stone.event_id}};
  if (!stone.intent.reason.empty()) page.push_back({"  reason     " + stone.intent.reason});
  page.emplace_back();
  context.report(page);
  report_tables(context, receipt);
  page = {{}};
  for (const std::string& archive : receipt.archives)
    page.push_back({"It may still be in " + archive, Style::warning});
  if (receipt.left.empty()) {
    page.push_back({fmt::format("A look at {} found nothing left{}.", time_text(receipt.looked_at),
                                receipt.has_claims ? "" : " that refers to it directly"),
                    Style::good});
  }
  context.report(page);
  if (receipt.left.empty()) return;
  throw Error(ErrorKind::refused,
              fmt::format("rows of {} still belong to it", receipt.left.begin()->first),
              "they were written past the guards; erase it, or their own parent, again");
}

}  // namespace

Command receipt_command() {
  return {
      .name = "receipt",
      .summary = "Show what a purge removed, after looking that nothing is left",
      .operands =
          Operands{.name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2},
      .footer = "Examples:\n  sexton receipt user 42 --json",
      .run = receipt};
}

}  // namespace sexton::cli
