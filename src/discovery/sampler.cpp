#include "discovery/sampler.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "graph/indexes.h"
#include "sql/inspector.h"

namespace sexton::discovery {
namespace {

using sql::Sql;

constexpr std::size_t sampled_rows = 1000;
constexpr std::size_t most_values = 100;

// A large Django site has hundreds of content types.
constexpr std::size_t most_numbered_labels = 2000;

// A table up to this size is counted, and searched without an index.
constexpr std::int64_t small_table = 10'000;

// The rows that are read from each end of a table, if no index can skip from one label to the next.
constexpr std::int64_t rows_for_labels = 50'000;

// A transaction keeps a lock on each table that it has read, which would hold a migration up.
constexpr int statements_per_transaction = 20;

sql::Rows different(const sql::Rows& rows, std::size_t width) {
  sql::Rows kept(width);
  std::set<std::string> seen;
  for (std::size_t row = 0; row < rows.size() && seen.size() < most_values; ++row) {
    bool is_whole = true;
    for (std::size_t i = 0; i < width; ++i) is_whole &= !rows.at(row, i).is_null();
    if (is_whole && seen.insert(rows.fingerprint(row, 0, width)).second)
      kept.add(rows, row, 0, width);
  }
  return kept;
}

Sql newest_first(const sql::Table& table) {
  if (table.address.kind == sql::Address::Kind::stable)
    return Sql("ORDER BY {} DESC", sql::column(table.address.column));
  std::vector<Sql> columns;
  for (const sql::Column* each : table.key()) columns.push_back(Sql("{} DESC", sql::column(*each)));
  const bool is_ordered = !columns.empty() && graph::can_walk({{&table}, table.key()});
  return is_ordered ? Sql("ORDER BY {}", sql::join(columns)) : Sql();
}

}  // namespace

std::string RowCount::text() const {
  if (rows < 0) return "rows not counted";
  return fmt::format("{}{} {}", is_exact ? "" : "about ", fmt::group_digits(rows),
                     rows == 1 ? "row" : "rows");
}

void Sampler::attempt(const sql::Table& table, const std::function<void(sql::Transaction&)>& work) {
  if (table.is_remote || table.unsupported) return;
  if (table.hides_rows) {
    read_errors_.emplace(table.label, "row security hides rows from this role");
    return;
  }
  if (!tx_ || ++statements_ % statements_per_transaction == 0) {
    tx_.emplace(db_, sql::TransactionOptions{.read_only = true,
                                             .statement_limit = std::chrono::seconds(5)});
  }
  try {
    work(*tx_);
  } catch (const sql::Failure& failure) {
    if (failure.cause() == sql::Cause::disconnected) throw;
    read_errors_.emplace(table.label, failure.what());
    tx_.reset();
  }
}

// A table that is locked costs one wait, not one for each of its columns.
sql::Rows Sampler::query(const sql::Table& table, const Sql& statement) {
  sql::Rows rows;
  if (read_errors_.contains(table.label)) return rows;
  attempt(table, [&](sql::Transaction& tx) { rows = tx.query(statement); });
  return rows;
}

RowCount Sampler::count(const sql::Table& table) {
  if (const auto known = counts_.find(&table); known != counts_.end()) return known->second;
  RowCount& count = counts_[&table];
  std::int64_t estimate = 0;
  for (const sql::Table* member : table.members())
    estimate += std::max<std::int64_t>(member->estimated_rows, 0);
  if (estimate > 0) count.rows = estimate;
  if (estimate > small_table || table.is_remote) return count;
  const sql::Rows first =
      query(table, Sql("SELECT count(*) FROM (SELECT 1 AS one FROM {} LIMIT {}) AS sexton_sample",
                       dialect().relation({&table}), Sql::number(small_table + 1)));
  if (first.empty()) return count;
  count = {first.at(0, 0).integer(), first.at(0, 0).integer() <= small_table};
  if (count.is_exact) return count;
  attempt(table, [&](sql::Transaction& tx) {
    count.rows = std::max(count.rows, tx.inspector().estimate({&table}, sql::all_of({})));
  });
  return count;
}

const sql::Rows& Sampler::values(const graph::End& end) {
  const std::size_t width = end.columns.size();
  const auto [entry, is_new] = values_.try_emplace(end.columns, width);
  if (!is_new) return entry->second;
  std::vector<Sql> columns;
  std::vector<Sql> present;
  for (const sql::Column* each : end.columns) {
    columns.push_back(dialect().read(*each));
    present.push_back(Sql("{} IS NOT NULL", sql::column(*each)));
  }
  // An index would give its NULLs first. With none, the condition could read the whole table.
  if (width > 1 || !graph::can_look_up(end)) present.clear();
  const sql::Rows rows =
      query(end.table(),
            Sql("SELECT {} FROM {} WHERE {} LIMIT {}", sql::join(columns),
                dialect().relation(end.relation), sql::all_of(present), Sql::number(sampled_rows)));
  entry->second = different(rows, width);
  return entry->second;
}

sql::Rows Sampler::first_rows(const graph::End& end) {
  return query(end.table(),
               Sql("SELECT {} FROM {} LIMIT {}", sql::name_list(sql::names_of(end.columns)),
                   dialect().relation(end.relation), Sql::number(small_table)));
}

sql::Rows Sampler::texts(const graph::End& end) {
  constexpr int rows = 300;
  constexpr int characters = 4000;
  std::vector<Sql> starts;
  for (const sql::Column* each : end.columns)
    starts.emplace_back(
        Sql("substr({}, 1, {})", dialect().plain_text(*each), Sql::number(characters)));
  return query(end.table(), Sql("SELECT {} FROM {} LIMIT {}", sql::join(starts),
                                dialect().relation(end.relation), Sql::number(rows)));
}

Overlap Sampler::overlap(const graph::End& from, const graph::End& to) {
  return to.table().is_remote ? Overlap() : look_up(values(from), from, to);
}

Overlap Sampler::overlap(const graph::End& from, const graph::End& to,
                         const sql::Column& label_column, const std::string& label) {
  if (to.table().is_remote) return {};
  const sql::Column& id = *from.columns.front();
  const sql::Rows rows = query(
      from.table(),
      Sql("SELECT {} FROM (SELECT {}, {} FROM {} LIMIT {}) AS sexton_sample WHERE {} = {}",
          dialect().read(id), sql::column(id), sql::column(label_column),
          dialect().relation(from.relation), Sql::number(sampled_rows), sql::column(label_column),
          dialect().value(label_column, {sql::Storage::text, label})));
  return look_up(different(rows, 1), from, to);
}

Overlap Sampler::look_up(const sql::Rows& keys, const graph::End& from, const graph::End& to) {
  if (keys.empty()) return {};
  const RowCount size = count(to.table());
  if (size.is_exact ? size.rows == 0 : !graph::can_look_up(to)) return {};
  sql::Match match{.relation = to.relation, .keys = &keys};
  for (std::size_t i = 0; i < to.columns.size(); ++i) {
    match.columns.push_back({to.columns[i], from.columns[i], false});
  }
  const sql::Rows found =
      query(to.table(), Sql("SELECT count(DISTINCT sexton_n) FROM {}", dialect().join(match)));
  if (found.empty()) return {};
  return {std::int64_t(keys.size()), found.at(0, 0).integer()};
}

std::map<std::string, bool> Sampler::labels(const graph::End& end, const Sql& condition) {
  const sql::Table& table = end.table();
  const Sql label = sql::column(*end.columns.front());
  const Sql select(
      "SELECT {} AS sexton_label, CASE WHEN {} THEN 1 ELSE 0 END AS sexton_hit FROM {}", label,
      condition, dialect().relation(end.relation));
  const sql::TypeClass type = end.columns.front()->type_class;
  const std::size_t most = type == sql::TypeClass::integer ? most_numbered_labels : most_values;
  std::map<std::string, bool> found;
  const auto add = [&](const Sql& statement) {
    sql::Rows rows = query(table, statement);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      found[std::string(rows.at(row, 0).bytes)] |= rows.at(row, 1).integer() == 1;
    }
    return rows;
  };
  const auto add_part = [&](const Sql& order) {
    add(
        Sql("SELECT sexton_label, max(sexton_hit) FROM ({} {} LIMIT {}) AS sexton_sample"
            " WHERE sexton_label IS NOT NULL GROUP BY sexton_label LIMIT {}",
            select, order, Sql::number(rows_for_labels), Sql::number(most)));
  };
  add_part({});
  if (count(table).is_exact) return found;
  if ((type != sql::TypeClass::text && type != sql::TypeClass::integer) || !graph::can_walk(end)) {
    if (const Sql order = newest_first(table); !order.empty()) add_part(order);
    return found;
  }
  Sql further("{} IS NOT NULL", label);
  for (std::size_t step = 0; step < most; ++step) {
    const sql::Rows next = add(Sql("{} WHERE {} ORDER BY {} LIMIT 1", select, further, label));
    if (next.empty()) break;
    further = Sql("{} > {}", label, dialect().value(*end.columns.front(), next.at(0, 0)));
  }
  return found;
}

}  // namespace sexton::discovery
