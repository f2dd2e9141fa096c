#include "cli/render/orphans_view.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/render/counts_view.h"
#include "cli/render/erasure_view.h"

namespace sexton::cli {
namespace {

using orphans::Result;
using Cells = std::vector<std::string>;

std::string samples_text(const store::OrphanSummary& summary) {
  Cells keys;
  for (const store::OrphanSummary::Sample& each : summary.samples)
    keys.push_back(fmt::format("{} ({})", each.key, counted(each.rows, "row", "rows")));
  return fmt::format("{}", fmt::join(keys, "; "));
}

std::string causes_text(const store::OrphanSummary& summary) {
  Cells parts;
  for (const auto& [rows, cause] :
       {std::pair(summary.rows - summary.soft_deleted - summary.tombstoned, "missing"),
        {summary.soft_deleted, "soft-deleted"},
        {summary.tombstoned, "tombstoned"}}) {
    if (rows > 0) parts.push_back(fmt::format("{} for {}", cause, counted(rows, "row", "rows")));
  }
  return fmt::format("the parent is {}", fmt::join(parts, ", "));
}

// An unfinished or failed scan still holds the figures of an earlier one, which must not be shown.
bool has_figures(const Result& result) {
  return result.unfinished.empty() && result.scan.fault.empty();
}

std::string remark_on(const Result& result) {
  if (!result.unfinished.empty()) return result.unfinished;
  if (!result.scan.fault.empty()) return "could not look: " + result.scan.fault;
  const std::int64_t unanswered = result.scan.counts.unanswered;
  if (unanswered == 0) return result.scan.caution;
  return "the owner gave no answer for " + counted(unanswered, "row", "rows");
}

// The figures of one link, in the order of `headings`.
std::vector<std::optional<std::int64_t>> figures_of(const Result& result, bool dry_run) {
  const store::OrphanScan& scan = result.scan;
  std::vector<std::optional<std::int64_t>> figures{scan.counts.found.rows, scan.counts.observed,
                                                   scan.counts.cleared, scan.cleaned, scan.trend};
  if (!has_figures(result)) std::ranges::fill(figures, std::nullopt);
  if (dry_run) figures.resize(1);
  return figures;
}

Cells headings(bool dry_run) {
  Cells names{"link", "action", "found", "observed", "cleared", "cleaned", "trend"};
  if (dry_run) names.resize(3);
  return names;
}

// A spreadsheet would run a text that starts like a formula.
std::string csv_text(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

void add_details(Page& page, const Result& result) {
  const store::OrphanSummary& found = result.scan.counts.found;
  const bool has_orphans = has_figures(result) && found.rows > 0;
  const std::string remark = remark_on(result);
  if (!has_orphans && remark.empty()) return;
  page.push_back({result.scan.label, Style::heading});
  if (has_orphans) page.push_back({"  " + causes_text(found)});
  if (has_orphans) page.push_back({"  such as " + samples_text(found), Style::faint});
  if (!remark.empty()) append_message(page, "  ", remark, Style::warning);
}

}  // namespace

bool is_whole(const Result& result) {
  return has_figures(result) && result.scan.counts.unanswered == 0;
}

Json results_json(const std::vector<Result>& results, bool dry_run) {
  Json links = Json::array();
  std::int64_t found = 0;
  std::int64_t cleared = 0;
  std::int64_t cleaned = 0;
  for (const Result& each : results) {
    Json link = app::scan_json(each.scan);
    link.update(
        Json{{"action", each.action}, {"complete", is_whole(each)}, {"note", remark_on(each)}});
    if (!has_figures(each)) link["found"] = nullptr;
    links.push_back(std::move(link));
    if (!has_figures(each)) continue;
    found += each.scan.counts.found.rows;
    cleared += each.scan.counts.cleared;
    cleaned += each.scan.cleaned;
  }
  return {{"dry_run", dry_run}, {"complete", std::ranges::all_of(results, is_whole)},
          {"found", found},     {"cleared", cleared},
          {"cleaned", cleaned}, {"links", links}};
}

Page results_page(const std::vector<Result>& results, bool dry_run) {
  if (results.empty()) return {{"There is no link and no foreign key to scan.", Style::warning}};
  std::vector<Cells> rows{headings(dry_run)};
  std::int64_t found = 0;
  for (const Result& each : results) {
    Cells& row = rows.emplace_back(Cells{each.scan.label, each.action});
    for (const auto& figure : figures_of(each, dry_run))
      row.push_back(figure ? with_commas(*figure) : "-");
    if (!dry_run && has_figures(each) && each.scan.trend > 0) row.back().insert(0, "+");
    if (has_figures(each)) found += each.scan.counts.found.rows;
  }
  Page page = tabulate(rows, dry_run ? "llr" : "llrrrrr");
  page.emplace_back();
  for (const Result& each : results) add_details(page, each);
  if (!page.back().text.empty()) page.emplace_back();
  const bool is_complete = std::ranges::all_of(results, is_whole);
  page.push_back(
      {fmt::format("{} {}.{}", is_complete ? "Found" : "Not finished: so far",
                   counted(found, "orphan", "orphans"), dry_run ? " Nothing was recorded." : ""),
       is_complete && found == 0 ? Style::good : Style::warning});
  return page;
}

std::string results_csv(const std::vector<Result>& results, bool dry_run) {
  std::string text = fmt::format("{},note\r\n", fmt::join(headings(dry_run), ","));
  for (const Result& each : results) {
    Cells row{csv_text(each.scan.label), csv_text(each.action)};
    for (const auto& figure : figures_of(each, dry_run))
      row.push_back(figure ? std::to_string(*figure) : "");
    row.push_back(csv_text(remark_on(each)));
    text += fmt::format("{}\r\n", fmt::join(row, ","));
  }
  return text;
}

Page tasks_page(const store::OrphanTasks& tasks) {
  Page page;
  for (const store::OrphanTask& task : tasks) {
    page.push_back({fmt::format("Task {}, {}: {} {} of {}", task.id, store::name_of(task.status),
                                task.action, counted(task.summary.rows, "row", "rows"), task.label),
                    Style::heading});
    if (task.summary.rows > 0) page.push_back({"  " + causes_text(task.summary)});
    if (task.summary.rows > 0)
      page.push_back({"  such as " + samples_text(task.summary), Style::faint});
    if (total(task.counts) > 0)
      page.push_back(
          {fmt::format("  {} changed for it", counted(total(task.counts), "row", "rows"))});
    if (!task.note.empty()) append_message(page, "  ", task.note, Style::warning);
  }
  return page;
}

}  // namespace sexton::cli
