#include "cli/commands/receipt.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/receipt.h"
#include "base/entity_id.h"
#include "cli/render/counts_view.h"
#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

void add_list(Page& page, const std::string& heading, Style style,
              const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  page.push_back({heading, style});
  for (const std::string& line : lines) page.push_back({"  " + line});
  page.emplace_back();
}

Line verdict(const erasure::Receipt& receipt) {
  const std::string when = time_text(receipt.looked_at);
  if (!receipt.left.empty() || receipt.left_in_archive() != nullptr) {
    return {fmt::format("A look at {} found rows that should not be there.", when), Style::warning};
  }
  if (!receipt.is_verified()) {
    return {fmt::format("A look at {} was incomplete. What it could see is in order.", when),
            Style::warning};
  }
  return {fmt::format("A look at {} found {}.", when,
                      app::kept_lines(receipt).empty() ? "nothing left in those places"
                                                       : "only what is kept in those places"),
          Style::good};
}

Page tables_page(const erasure::Receipt& receipt) {
  std::vector<std::vector<std::string>> rows{
      {"table", "deleted", "nullified", "redacted", "kept", "left"}};
  for (const auto& [label, entry] : app::entries_of(receipt)) {
    rows.push_back({label, with_commas(entry.changed.deleted), with_commas(entry.changed.nullified),
                    with_commas(entry.changed.redacted), with_commas(entry.kept),
                    with_commas(entry.left)});
  }
  Page page = tabulate(rows, "lrrrrr");
  // These are the counts that each service reported after its final purge pass.
  rows = {{"service", "table", "deleted", "nullified", "redacted"}};
  for (const auto& [name, counts] : receipt.services) {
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
  Session session(context, Session::Needs::config, true);
  const app::ReceiptCheck check(session.database, words[0], read_id(context.arguments(), words[1]));
  const erasure::Receipt& receipt = check.receipt();
  context.report(app::receipt_json(receipt));
  context.report(receipt_page(receipt));
  app::expect_nothing_left(receipt);
}

}  // namespace

Page receipt_page(const erasure::Receipt& receipt) {
  const erasure::EntityStatus& entity_status = receipt.entity_status;
  const store::Tombstone& tombstone = *entity_status.deletion;
  Page page{{fmt::format("Receipt for {} {}{}", entity_status.entity_type,
                         describe_id(entity_status.entity_id),
                         entity_status.is_dependent ? ", which went with " + tombstone.name() : ""),
             Style::heading},
            {fmt::format("  requested  {} {}", time_text(tombstone.deleted_at),
                         tombstone.intent.operator_id)},
            {"  purged     " + time_text(tombstone.changed_at)},
            {"  event      " + tombstone.event_id}};
  if (!tombstone.intent.reason.empty()) page.push_back({"  reason     " + tombstone.intent.reason});
  page.emplace_back();
  append(page, tables_page(receipt));
  page.emplace_back();
  if (!receipt.targets.empty()) append(page, targets_page(receipt));
  add_list(page, "Looked at", Style::heading, app::checked_lines(receipt));
  add_list(page, "Kept", Style::heading, app::kept_lines(receipt));
  add_list(page, "Not checked", Style::warning, receipt.unchecked);
  for (const std::string& archive : app::archives_with_rows(receipt))
    page.push_back({"It may still be in " + archive, Style::warning});
  page.push_back(verdict(receipt));
  return page;
}

Command receipt_command() {
  return {
      .name = "receipt",
      .summary = "Show what a purge removed, and look again for what is left",
      .operands =
          Operands{.name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2},
      .options = {tenant_option()},
      .footer = "Examples:\n  sexton receipt user 42 --json",
      .run = receipt};
}

}  // namespace sexton::cli
