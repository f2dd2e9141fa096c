#include "retention/planning/costs.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace sexton::retention {
namespace {

// In microseconds.
constexpr double delete_in_heap = 1.5;
constexpr double delete_in_tree = 10;  // where the table is stored by its key
constexpr double find_root = 3;
constexpr double read_row = 0.35;
constexpr double probe_index = 4;
constexpr double check_foreign_key = 35;
constexpr double page_from_memory = 8;  // not in the server's cache, but in the system's
constexpr double page_from_disk = 55;   // at random
constexpr double page_in_order = 25;    // from disk, with read-ahead
constexpr double carry_key = 17;        // stored, read back, and sent with each statement
constexpr double count_row = 0.8;       // in a partition that is emptied
constexpr double rescue_row = 8;
constexpr double empty_partition = 30'000;
constexpr double rescue_byte = 0.01;
constexpr double commit = 2000;

constexpr double page_bytes = 8192;
constexpr double log_bytes_per_row = 60;

double pages_of(const TableLoad& table) {
  return table.footprint ? double(table.footprint->rows) / page_bytes : 0;
}

double bytes_of(const TableLoad& table) {
  return table.footprint ? double(table.footprint->rows + table.footprint->indexes) : 0;
}

// Returns the cost of returning to a page, if `bytes` are read in between.
double page_cost(const TableLoad& table, double bytes, double from_disk) {
  if (!table.footprint || bytes <= double(table.footprint->cache)) return 0;
  const double in_memory = std::min(double(table.footprint->memory) / bytes_of(table), 1.0);
  return in_memory * page_from_memory + (1 - in_memory) * from_disk;
}

// The pages that hold the dependents of this many neighbouring keys.
double pages_under(const StepLoad& step, double keys) {
  const double packed = pages_of(step.far) * step.far.share() * keys / std::max(step.keys, 1.0);
  if (!step.scatter) return packed;
  const double range = std::min(packed + step.scatter->spread, pages_of(step.far));
  return std::max(packed, std::min(range, keys * step.scatter->pages_per_key));
}

double rows_of(const Load& load) {
  double rows = load.roots.gone;
  for (const StepLoad& step : load.steps) rows += step.far.gone;
  return rows;
}

double share_at_once(const Load& load, const Method& method) {
  return std::min(method.at_once.roots / std::max(load.roots.gone, 1.0), 1.0);
}

}  // namespace

RewriteCost rewrite_cost(const Load& load, const sql::Table& roots) {
  // The first step to a table has all the rows that it loses.
  std::map<const sql::Table*, const TableLoad*> tables{{&roots, &load.roots}};
  for (const StepLoad& step : load.steps) tables.try_emplace(&step.step->far().table(), &step.far);
  double reading = 0;
  double writing = 0;
  double freed = 0;
  double kept = 0;
  double copied = 0;
  for (const auto& [name, table] : tables) {
    const double stays = 1 - table->share();
    reading += table->all * read_row +
               pages_of(*table) * page_cost(*table, bytes_of(*table), page_in_order) / 2;
    writing +=
        stays * (table->all * rescue_row + bytes_of(*table) * rescue_byte) / 2 + empty_partition;
    freed += table->share() * bytes_of(*table);
    kept += stays * bytes_of(*table);
    copied += stays * pages_of(*table) * page_bytes;
  }
  return {.writing = Duration(std::llround(writing)),
          .space = {std::llround(kept), std::llround(freed), std::llround(freed)},
          .needs = {Duration(std::llround(reading + writing)), std::llround(2 * kept),
                    std::llround(copied)}};
}

double Costs::row_cost() const {
  return traits_.clustered_by_key ? delete_in_tree : delete_in_heap;
}

double Costs::batches(const Load& load) const {
  if (batch_.size) return std::ceil(load.roots.gone / double(*batch_.size));
  constexpr double usual_overhead = 3;  // of a whole batch over its deletes
  const double rows = std::min(double(batch_.max_tree) / 2,
                               double(batch_.time->count()) / (row_cost() * usual_overhead));
  return std::ceil(rows_of(load) / std::max(rows, 1.0));
}

double Costs::by_key(const StepLoad& step, double batches) const {
  if (batches == 0) return 0;
  const TableLoad& far = step.far;
  double cost = far.gone * row_cost();
  // With no index, the server's check of the key reads the table for each parent.
  if (step.has_foreign_key) {
    cost += step.keys * (step.is_indexed ? check_foreign_key : far.all * read_row / 4);
  }
  if (!step.is_indexed) {
    const double reading = pages_of(far) * page_cost(far, bytes_of(far), page_in_order);
    return cost + batches * (far.all * read_row + reading / 4);
  }
  const double keys = step.keys / batches;
  const double index_pages = far.footprint ? double(far.footprint->indexes) / page_bytes / 2 : 0;
  const double pages = pages_under(step, keys) + std::min(keys, index_pages);
  const double bytes = (pages_under(step, keys) + index_pages) * page_bytes;
  return cost + step.keys * probe_index + batches * pages * page_cost(far, bytes, page_from_disk);
}

double Costs::swept(const StepLoad& step) const {
  const TableLoad& far = step.far;
  const double waves = std::max(std::ceil(step.keys / double(sweep_wave)), 1.0);
  const double cost = far.gone * row_cost() + step.keys * carry_key;
  if (!traits_.address_ranges) return by_key(step, waves) + cost;
  const double page = page_cost(far, bytes_of(far), page_in_order);
  const double whole = far.all * read_row + pages_of(far) * page / 4;
  const double pages =
      step.scatter
          ? std::min(pages_under(step, step.keys / waves) + step.scatter->spread / 2, pages_of(far))
          : pages_under(step, step.keys / waves);
  const double walk = pages * (page + read_row * far.all / std::max(pages_of(far), 1.0));
  const double look_ups =
      step.is_indexed ? std::min(step.keys / waves * probe_index, whole) : 2 * whole;
  return cost + waves * (walk + look_ups);
}

double Costs::in_batches(const Load& load, const Method& method) const {
  const double count = batches(load);
  double cost = count * commit + load.roots.gone * (row_cost() + find_root);
  if (!load.is_time_indexed) cost += load.roots.all * read_row;
  for (const StepLoad& step : load.steps) {
    cost += std::ranges::count(method.swept, step.step) > 0 ? swept(step) : by_key(step, count);
  }
  return cost;
}

Duration Costs::time(const Load& load, const Method& method) const {
  const double share = share_at_once(load, method);
  const double rows = rows_of(load);
  const double rescued = method.at_once.survivors * rows / std::max(load.roots.gone, 1.0);
  const double cost = (1 - share) * in_batches(load, method) + share * rows * count_row +
                      rescued * rescue_row + double(method.at_once.names.size()) * empty_partition;
  constexpr double longest = 1e17;
  return Duration(
      std::llround(std::min(std::max(cost, max_rate_ ? rows / *max_rate_ * 1e6 : 0), longest)));
}

// The first change to a page after a checkpoint logs all of it, and a row's binary log all of it.
Forecast Costs::forecast(const Load& load, const Method& method) const {
  Forecast forecast{.time = time(load, method),
                    .partitions = method.at_once.names,
                    .drops = method.at_once.dropped};
  if (!load.roots.footprint) return forecast;
  double freed = bytes_of(load.roots) * load.roots.share();
  for (const StepLoad& step : load.steps) freed += bytes_of(step.far) * step.far.share();
  const double share = share_at_once(load, method);
  const double rescued = freed * method.at_once.survivors / std::max(load.roots.gone, 1.0);
  forecast.space = {
      .logged = std::llround((1 - share) * (freed + rows_of(load) * log_bytes_per_row) + rescued),
      .freed = std::llround(freed),
      .returned = std::llround(share * freed)};
  return forecast;
}

}  // namespace sexton::retention
