#include "retention/vacuum.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace sexton::retention {
namespace {

// VACUUM reads every index whole however little there is to clear, so it pays only for a fair share
// of the table. This is also the share at which autovacuum starts, by default.
constexpr double share_worth_clearing = 0.2;
constexpr std::int64_t rows_worth_clearing = 1000;

bool pays(std::int64_t dead, std::int64_t all) {
  return dead >= rows_worth_clearing && double(dead) >= share_worth_clearing * double(all);
}

bool has_accumulated(const sql::DeadRows& rows) {
  return pays(rows.dead, rows.dead + rows.live);
}

// Autovacuum analyses once a tenth has changed, so this is a table that it has not kept up with. A
// small one is quick to read by any plan.
bool has_outgrown_statistics(const sql::DeadRows& rows) {
  constexpr std::int64_t small_table = 100'000;
  return rows.live >= small_table && rows.unanalysed >= rows.live / 2;
}

}  // namespace

void VacuumRunner::before() {
  holders_at_start_ = vacuum_.holders();
  for (const cascade::Family& family : plan_.families) {
    if (!family.deleted && !family.updated) continue;
    std::vector<sql::DeadRows> members = vacuum_.dead_rows(*family.table);
    std::vector<sql::DeadRows> accumulated;
    for (sql::DeadRows& member : members) {
      if (has_outgrown_statistics(member)) analyse(member);
      if (!has_accumulated(member)) continue;
      accumulated.push_back(member);
      if (member.may_vacuum && holders_at_start_.empty()) member.dead = 0;
    }
    clean(accumulated, holders_at_start_);
    at_start_[family.table] = std::move(members);
  }
}

void VacuumRunner::after(const Counts& counts) {
  std::vector<sql::DeadRows> due;
  for (const auto& [table, members] : at_start_) {
    const auto changed = counts.find(table->label);
    if (changed == counts.end() || changed->second.total() == 0) continue;
    // The server's statistics lag behind the last batches, so the run's own count comes first.
    std::int64_t dead = changed->second.total();
    std::int64_t all = 0;
    for (const sql::DeadRows& member : members) {
      dead += member.dead;
      all += member.dead + member.live;
    }
    std::vector<sql::DeadRows> now = members;
    if (members.size() > 1) now = vacuum_.dead_rows(*table);
    std::ranges::copy_if(now, std::back_inserter(due), [&](const sql::DeadRows& member) {
      return pays(dead, all) || has_accumulated(member);
    });
  }
  if (due.empty()) return;
  // What began during the run holds back only its end.
  std::vector<std::string> lasting;
  for (const std::string& holder : vacuum_.holders()) {
    if (std::ranges::count(holders_at_start_, holder) > 0) {
      lasting.push_back(holder);
    } else {
      add_line(fmt::format("VACUUM cannot yet clear the rows that are still needed by {}", holder));
    }
  }
  clean(due, lasting);
}

void VacuumRunner::clean(const std::vector<sql::DeadRows>& members,
                         const std::vector<std::string>& holders) {
  // The largest table goes first, so that the others fit beside it.
  std::vector<std::size_t> order(members.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return members[i].live + members[i].dead; });
  std::vector<std::string> lines(members.size());
  std::vector<cascade::WorkerPool::PoolTask> pool_tasks;
  for (const std::size_t i : order) {
    const std::string& label = members[i].member->label;
    if (!holders.empty()) {
      lines[i] = fmt::format("{} was not vacuumed: its dead rows are still needed by {}", label,
                             fmt::join(holders, "; "));
    } else if (!members[i].may_vacuum) {
      lines[i] = fmt::format(
          "{} was not vacuumed: this role does not own it, so it is left to autovacuum", label);
    } else {
      pool_tasks.emplace_back([&, i](cascade::WorkerPool& share) {
        if (run_control_.admit()) lines[i] = run_on(share.db(), *members[i].member);
      });
    }
  }
  const Duration started = run_control_.now();
  worker_pool_.divide(pool_tasks);
  if (!pool_tasks.empty()) time_ += run_control_.now() - started;
  for (const std::string& line : lines) {
    if (!line.empty()) add_line(line);
  }
}

std::string VacuumRunner::run_on(sql::Connection& db, const sql::Table& member) {
  run_control_.set_activity("VACUUM " + member.label);
  const std::optional<std::string> obstacle = db.vacuum()->run(member, stop_);
  return obstacle ? fmt::format("{} was not vacuumed: {}", member.label, *obstacle)
                  : "vacuumed " + member.label;
}

void VacuumRunner::analyse(const sql::DeadRows& rows) {
  const std::string& label = rows.member->label;
  if (!run_control_.admit()) return;
  run_control_.set_activity("ANALYZE " + label);
  const Duration started = run_control_.now();
  const std::optional<std::string> obstacle =
      rows.may_vacuum ? vacuum_.analyse(*rows.member, stop_) : "this role does not own it";
  time_ += run_control_.now() - started;
  add_line(obstacle
               ? fmt::format("{} needs ANALYZE, or its batches may be slow: {}", label, *obstacle)
               : "analysed " + label);
}

void VacuumRunner::add_line(const std::string& line) {
  if (std::ranges::count(lines_, line) == 0) lines_.push_back(line);
}

}  // namespace sexton::retention
