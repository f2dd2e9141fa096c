#include "cascade/walk/paged_reader.h"

#include "cascade/plan/statements.h"

namespace sexton::cascade {
namespace {

using sql::Sql;

constexpr Duration longest_transaction = std::chrono::milliseconds(200);
constexpr std::int64_t rows_at_once = 50'000;

// Returns `rows` with a first column of numbers added, which `number` gives for each row.
sql::Rows numbered(const sql::Rows& rows, std::size_t first, std::size_t count, auto number) {
  sql::Rows result(1 + count);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    result.add({sql::Storage::integer, std::to_string(number(row))});
    result.add(rows, row, first, count);
  }
  return result;
}

}  // namespace

void PagedReader::look(const std::function<void(sql::Transaction&)>& read) {
  if (snapshot_ != nullptr) {
    run_control_.throw_if_ended();
    return read(*snapshot_);
  }
  const auto attempt = [&] {
    try {
      read(*tx_);
    } catch (...) {
      tx_.reset();
      throw;
    }
  };
  try {
    if (tx_ && run_control_.now() - opened_ < longest_transaction) return attempt();
  } catch (const sql::Failure& failure) {
    if (failure.kind() != ErrorKind::transient) throw;
  }
  tx_.reset();
  run_control_.insist([&] {
    tx_.emplace(db_, sql::TransactionOptions{.read_only = true});
    opened_ = run_control_.now();
    attempt();
  });
}

sql::Rows PagedReader::query(const Sql& statement) {
  sql::Rows rows;
  look([&](sql::Transaction& tx) { rows = tx.query(statement); });
  return rows;
}

void PagedReader::stream(const Sql& statement, const sql::TakeRows& take) {
  ensure(snapshot_ != nullptr, "a streamed query cannot be tried again");
  snapshot_->stream(statement, [&](const sql::Rows& rows) {
    run_control_.throw_if_ended();
    take(rows);
  });
}

void PagedReader::follow(const Step& step, const sql::Rows& keys, const sql::Columns& identity,
                         const sql::Columns& columns,
                         const std::function<bool(const sql::Rows&)>& take) {
  std::size_t count = keys.size();
  for (std::size_t first = 0; first < keys.size();) {
    count = std::min(count, keys.size() - first);
    const sql::Rows some = keys.slice(first, count);
    const sql::Rows rows = query(
        statements::follow(dialect(), step, some, columns, rows_at_once + 1, sql::Lock::none));
    const bool fits = std::ssize(rows) <= rows_at_once;
    if (!fits && count > 1) {
      count = (count + 3) / 4;
      continue;
    }
    if (!fits) {
      follow_one(step, some, first, identity, columns, take);
    } else if (first == 0) {
      take(rows);
    } else {
      take(numbered(rows, 1, columns.size(),
                    [&](std::size_t row) { return first + rows.at(row, 0).integer(); }));
    }
    first += count;
    if (std::ssize(rows) < rows_at_once / 3) count *= 2;
  }
}

void PagedReader::follow_one(const Step& step, const sql::Rows& key, std::size_t number,
                             const sql::Columns& identity, const sql::Columns& columns,
                             const std::function<bool(const sql::Rows&)>& take) {
  std::vector<Sql> order;
  std::vector<Sql> places;
  for (const sql::Column* column : identity) {
    order.push_back(sql::column(*column));
    places.push_back(
        Sql("{} AS sexton_at{}", dialect().position(*column), Sql::number(places.size())));
  }
  // A name that is selected twice, or is a function's in the list, would be ambiguous in ORDER BY.
  std::vector<Sql> reads;
  for (const sql::Column* column : columns) {
    reads.push_back(Sql("{} AS sexton_is{}", dialect().read(*column), Sql::number(reads.size())));
  }
  for (Sql past;;) {
    const sql::Rows rows =
        query(Sql("SELECT {}, {} FROM {} WHERE {} ORDER BY {} LIMIT {}", sql::join(reads),
                  sql::join(places), dialect().relation(step.far().relation),
                  sql::all_of({statements::linked(dialect(), step, key), past}), sql::join(order),
                  Sql::number(rows_at_once)));
    const bool go_on = take(numbered(rows, 0, columns.size(), [&](std::size_t) { return number; }));
    if (!go_on || std::ssize(rows) < rows_at_once) return;
    past = dialect().after(
        identity, rows.slice(rows.size() - 1, 1).columns(columns.size(), identity.size()), false);
  }
}

}  // namespace sexton::cascade
