#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "app/retention_runs.h"
#include "cli/render/counts_view.h"
#include "cli/render/retention_view.h"

namespace sexton::cli {
namespace {

using retention::Report;

void add_item(Page& page, std::string_view label, const std::vector<std::string>& lines,
              Style style = Style::plain) {
  for (std::string line : lines) {
    // A user's SQL may have been written on several lines.
    std::ranges::replace(line, '\n', ' ');
    page.push_back({fmt::format("  {:<9}{}", label, line), style});
    label = "";
  }
}

std::string in_bytes(std::int64_t bytes) {
  constexpr std::int64_t most_shown = 10'000;
  for (const char* unit : {"bytes", "kB", "MB", "GB"}) {
    if (bytes < most_shown) return fmt::format("{} {}", with_commas(bytes), unit);
    bytes /= 1024;
  }
  return with_commas(bytes) + " TB";
}

void add_forecast(Page& page, const retention::Forecast& forecast) {
  std::string cost = fmt::format("roughly {} of deletes", rounded(forecast.time));
  if (const auto& space = forecast.space) {
    cost += fmt::format(" and {} of WAL; frees {} of disk, and returns {} of it to the system",
                        in_bytes(space->logged), in_bytes(space->freed),
                        space->returned == 0 ? "none" : in_bytes(space->returned));
  }
  add_item(page, "empties", forecast.partitions);
  add_item(page, "drops", forecast.drops);
  add_item(page, "cost", {cost});
  std::vector<std::string> gains;
  for (const retention::Gain& gain : forecast.gains) {
    gains.push_back(fmt::format("roughly {} with {}", rounded(gain.time), gain.change));
  }
  add_item(page, "quicker", gains);
  if (const auto& rewrite = forecast.rewrite) {
    add_item(page, "rewrite",
             {fmt::format("locks the tables for roughly {}, and needs {} of free disk on the "
                          "server and {} in TMPDIR",
                          rounded(rewrite->lock), in_bytes(rewrite->disk),
                          in_bytes(rewrite->temporary))});
  }
}

void add_policy(Page& page, const retention::PolicyOutline& policy, Statements statements) {
  page.push_back({fmt::format("Policy \"{}\" on {}", policy.name, policy.table), Style::heading});
  if (policy.cutoff) add_item(page, "cutoff", {format_instant(*policy.cutoff)});
  add_item(page, "expired", {policy.rule});
  add_item(page, "roots", {fmt::format("about {}", with_commas(policy.estimated_roots))});
  add_item(page, "plan", {fmt::format("{}: {}", policy.plan, policy.reason)});
  if (policy.forecast) add_forecast(page, *policy.forecast);
  add_item(page, "effects", policy.effects);
  if (statements == Statements::shown) add_item(page, "SQL", policy.statements, Style::faint);
  page.emplace_back();
}

void add_missing_indexes(Page& page, const std::vector<retention::MissingIndex>& indexes) {
  if (indexes.empty()) return;
  page.push_back({"Missing indexes", Style::warning});
  for (const auto& [reason, statement] : indexes) {
    page.push_back({"  -- " + reason, Style::faint});
    page.push_back({fmt::format("  {}{}", statement, statement.ends_with(';') ? "" : ";")});
  }
  page.emplace_back();
}

void add_blocked(Page& page, const Report& report) {
  if (report.blocked.empty()) return;
  const std::string roots =
      counted(report.blocked_roots(), "expired root stays", "expired roots stay");
  page.push_back({fmt::format("Blocked: {}, with every dependent", roots), Style::warning});
  for (const retention::Blocked& each : report.blocked) {
    page.push_back(
        {fmt::format("  {} in {}: {}", with_commas(each.roots), each.table, each.cause)});
    if (each.examples.empty()) continue;
    page.push_back({fmt::format("    such as {}", fmt::join(each.examples, "; ")), Style::faint});
  }
  page.emplace_back();
}

void add_kept(Page& page, const std::vector<retention::Kept>& kept) {
  if (kept.empty()) return;
  page.push_back({"Kept by another policy", Style::warning});
  for (const retention::Kept& each : kept) page.push_back({"  " + app::kept_text(each)});
  page.emplace_back();
}

void add_notes(Page& page, std::string heading, const std::vector<std::string>& notes) {
  if (notes.empty()) return;
  page.push_back({std::move(heading), Style::heading});
  for (const std::string& note : notes) append_message(page, "  ", note, Style::plain);
  page.emplace_back();
}

}  // namespace

Page outline_page(const retention::Outline& outline, Statements statements) {
  Page page;
  for (const auto& policy : outline.policies) add_policy(page, policy, statements);
  add_missing_indexes(page, outline.missing_indexes);
  return page;
}

Page counts_page(const Report& report) {
  Page page = counts_table(report.tables, report.estimated ? Tense::estimated
                                          : report.dry_run ? Tense::foreseen
                                                           : Tense::done);
  page.emplace_back();
  add_blocked(page, report);
  add_kept(page, report.kept);
  add_notes(page,
            fmt::format("Partitions: {} returned", in_bytes(report.partitions.returned_bytes)),
            report.partitions.lines);
  add_notes(page, fmt::format("Rewrite: {} returned", in_bytes(report.rewrites.returned_bytes)),
            report.rewrites.lines);
  add_notes(page, "Vacuum", report.vacuum);
  return page;
}

Line ending_line(const Report& report) {
  const bool complete = !report.halt;
  const std::string rows = counted(total(report.tables), "row", "rows");
  if (report.estimated) {
    return {fmt::format("Estimate from statistics: about {}, blocked or not. Nothing was changed.",
                        rows),
            Style::heading};
  }
  if (report.dry_run && complete) {
    return {fmt::format("Dry run: {} in all. Nothing was changed.", rows), Style::heading};
  }
  if (report.dry_run) {
    return {fmt::format("{}: the dry run has counted only {}. Nothing was changed.",
                        app::why_incomplete(*report.halt), rows),
            Style::warning};
  }
  const std::string work =
      fmt::format("{} in {}, {}", rows, counted(report.batches, "batch", "batches"),
                  rounded(report.delete_time + report.vacuum_time));
  if (complete) return {fmt::format("Done: {}.", work), Style::good};
  return {fmt::format("{}: {}. Run it again to go on.", app::why_incomplete(*report.halt), work),
          Style::warning};
}

}  // namespace sexton::cli
