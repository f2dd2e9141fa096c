#include "postgres/open_transactions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

namespace sexton::sql::postgres {
namespace {

constexpr std::int64_t batch_lock_id = 0x736578746f6e;  // "sexton"
constexpr std::string_view prepared_prefix = "prepared ";

// Every transaction locks its virtual id, even one that has only taken a snapshot, and any role can
// see those locks. Autovacuum has no user.
Sql running_transactions() {
  return Sql(
      "SELECT l.virtualxid, format('the transaction of process %s (role %s)', a.pid, a.usename)"
      " FROM pg_locks l JOIN pg_stat_activity a ON a.pid = l.pid"
      " WHERE l.locktype = 'virtualxid' AND l.virtualxid = l.virtualtransaction"
      " AND a.datname = current_database() AND a.usesysid IS NOT NULL"
      " AND a.pid <> pg_backend_pid()");
}

Sql prepared_transactions() {
  return Sql(
      "SELECT 'prepared ' || transaction, format('the prepared transaction %L', gid)"
      " FROM pg_prepared_xacts WHERE database = current_database()");
}

bool is_among(const OpenWriters& open_writers, std::string_view name) {
  return std::ranges::count(open_writers, name) > 0;
}

class PostgresOpenTransactions final : public OpenTransactions {
 public:
  void lock_batches(Transaction& tx, const std::string& /*home*/, LockMode mode) const override {
    tx.query(Sql("SELECT pg_advisory_xact_lock{}({})",
                 mode == LockMode::exclusive ? Sql() : Sql("_shared"), Sql::number(batch_lock_id)));
  }

  // The order of the queries matters, because a running transaction can become a prepared one.
  OpenWriters open_writers(Transaction& tx) const override {
    OpenWriters found;
    for (const Sql& query : {running_transactions(), prepared_transactions()}) {
      const Rows rows = tx.query(query);
      for (std::size_t row = 0; row < rows.size(); ++row) found.emplace_back(rows.at(row, 0).bytes);
    }
    return found;
  }

  // A transaction that was running at the last check may since have been prepared, and has another
  // name then.
  OpenWriters still_open(Transaction& tx, const OpenWriters& awaited) const override {
    const auto is_prepared = [](const std::string& each) {
      return each.starts_with(prepared_prefix);
    };
    const bool any_open = !std::ranges::all_of(awaited, is_prepared);
    OpenWriters left = open_writers(tx);
    std::erase_if(left, [&](const std::string& each) {
      return !is_among(awaited, each) && !(any_open && is_prepared(each));
    });
    return left;
  }

  std::optional<WriterNumbers> writer_numbers(Transaction& tx) const override {
    const Rows rows =
        tx.query(Sql("SELECT txid_snapshot_xmin(txid_current_snapshot()), txid_current()"));
    return WriterNumbers{rows.at(0, 0).integer(), rows.at(0, 1).integer()};
  }

  std::string describe(Transaction& tx, const OpenWriters& awaited) const override {
    const Rows rows =
        tx.query(Sql("{} UNION ALL {}", running_transactions(), prepared_transactions()));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_among(awaited, rows.at(row, 0).bytes)) continue;
      const std::string first(rows.at(row, 1).bytes);
      return awaited.size() == 1 ? first : fmt::format("{} and {} more", first, awaited.size() - 1);
    }
    return "a transaction that has just ended";
  }
};

}  // namespace

const OpenTransactions& open_transactions() {
  static const PostgresOpenTransactions instance;
  return instance;
}

}  // namespace sexton::sql::postgres
