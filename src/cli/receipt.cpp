#include "cli/receipt.h"

#include <fmt/format.h>

#include "cli/counts_view.h"
#include "cli/erasure_view.h"

namespace sexton::cli {
namespace {

struct Entry {
  TableCounts changed;
  std::int64_t kept = 0;
  std::int64_t left = 0;
};

std::map<std::string, Entry> entries_of(const erasure::Receipt& receipt) {
  std::map<std::string, Entry> entries;
  for (const auto& [label, counts] : receipt.standing.deletion->counts)
    entries[label].changed = counts;
  for (const auto& [label, rows] : receipt.kept) entries[label].kept = rows;
  for (const auto& [label, rows] : receipt.left) entries[label].left = rows;
  return entries;
}

Json::Object receipt_json(const erasure::Receipt& receipt) {
  const erasure::Standing& standing = receipt.standing;
  Json::Object tables;
  for (const auto& [label, entry] : entries_of(receipt)) {
    tables.emplace_back(label, Json::Object{{"deleted", entry.changed.deleted},
                                            {"nullified", entry.changed.nullified},
                                            {"redacted", entry.changed.redacted},
                                            {"kept", entry.kept},
                                            {"left", entry.left}});
  }
  Json::Object services;
  for (const auto& [name, counts] : state::read_services(standing.deletion->talk.services)) {
    services.emplace_back(name, Json::Object{{"tables", counts_json(counts)}});
  }
  Json::Object targets;
  for (const auto& [name, each] : receipt.targets) {
    targets.emplace_back(name, Json::Object{{"marked", each.marks},
                                            {"purged", each.purges},
                                            {"unread", each.unread},
                                            {"discarded", each.given_up}});
  }
  return {{"entity_type", standing.entity_type},
          {"entity_id", standing.entity_id},
          {"state", standing.state},
          {"verified", receipt.is_verified()},
          {"verified_at", time_json(receipt.looked_at)},
          {"deletion", deletion_json(*standing.deletion)},
          {"archives", receipt.archives},
          {"tables", tables},
          {"services", services},
          {"targets", targets}};
}

Page tables_page(const erasure::Receipt& receipt) {
  std::vector<std::vector<std::string>> rows{
      {"table", "deleted", "nullified", "redacted", "kept", "left"}};
  for (const auto& [label, entry] : entries_of(receipt)) {
    rows.push_back({label, with_commas(entry.changed.deleted), with_commas(entry.changed.nullified),
                    with_commas(entry.changed.redacted), with_commas(entry.kept),
                    with_commas(entry.left)});
  }
  Page page = tabulate(rows, "lrrrrr");
  // As each has reported, after its own last sweep.
  rows = {{"service", "table", "deleted", "nullified", "redacted"}};
  for (const auto& [name, counts] :
       state::read_services(receipt.standing.deletion->talk.services)) {
    if (counts.empty()) rows.push_back({name, "", "0", "0", "0"});
    for (const auto& [label, table] : counts) {
      rows.push_back({name, label, with_commas(table.deleted), with_commas(table.nullified),
                      with_commas(table.redacted)});
    }
  }
  if (rows.size() > 1) page.emplace_back();
  if (rows.size() > 1) append(page, tabulate(rows, "llrrr"));
  return page;
}

Page targets_page(const erasure::Receipt& receipt) {
  std::vector<std::vector<std::string>> rows{{"target", "marked", "purged", "unread", "discarded"}};
  Page warnings;
  for (const auto& [name, each] : receipt.targets) {
    rows.push_back({name, with_commas(each.marks), with_commas(each.purges),
                    with_commas(each.unread), with_commas(each.given_up)});
    if (each.unread + each.given_up == 0) continue;
    warnings.push_back(
        {fmt::format("It may still be in target \"{}\": {}", name,
                     each.given_up > 0 ? "a delivery was discarded"
                                       : "its row had gone before the target's columns were read"),
         Style::warning});
  }
  Page page = tabulate(rows, "lrrrr");
  page.emplace_back();
  append(page, warnings);
  return page;
}

void receipt(Context& context) {
  const std::vector<std::string>& words = context.arguments().operands;
  Visit visit(context, Visit::Needs::config, true);
  visit.site.expect_installed();
  erasure::Service service(visit.site, {}, true);
  service.check_drift();
  const erasure::Receipt receipt = erasure::make_receipt(service, words[0], words[1]);
  context.report(receipt_json(receipt));
  context.report(receipt_page(receipt));
  if (receipt.is_verified()) return;
  if (receipt.left.empty()) {
    throw Error(ErrorKind::refused,
                fmt::format("target \"{}\" has not heard of all of it", *receipt.unreached()),
                "`sexton audit` shows who discarded the deliveries, and why");
  }
  throw Error(ErrorKind::refused,
              fmt::format("rows of {} still belong to it", receipt.left.begin()->first),
              "they were written past the guards; erase it, or their own parent, again");
}

}  // namespace

Page receipt_page(const erasure::Receipt& receipt) {
  const erasure::Standing& standing = receipt.standing;
  const state::Tombstone& stone = *standing.deletion;
  Page page{
      {fmt::format("Receipt for {} {}{}", standing.entity_type, standing.entity_id,
                   standing.is_dependent ? ", which went with " + stone.name() : ""),
       Style::heading},
      {fmt::format("  requested  {} {}", time_text(stone.deleted_at), stone.intent.operator_id)},
      {"  purged     " + time_text(stone.changed_at)},
      {"  event      " + stone.event_id}};
  if (!stone.intent.reason.empty()) page.push_back({"  reason     " + stone.intent.reason});
  page.emplace_back();
  append(page, tables_page(receipt));
  page.emplace_back();
  if (!receipt.targets.empty()) append(page, targets_page(receipt));
  for (const std::string& archive : receipt.archives)
    page.push_back({"It may still be in " + archive, Style::warning});
  if (receipt.left.empty()) {
    page.push_back({fmt::format("A look at {} found nothing left{}.", time_text(receipt.looked_at),
                                receipt.has_claims ? "" : " that refers to it directly"),
                    Style::good});
  }
  return page;
}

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
