#include "mysql/open_transactions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "base/ids.h"
#include "sql/dialect.h"

// Without the PROCESS privilege, the server does not list open transactions. So each guard takes a
// shared lock on the newest row of sexton_epoch that its transaction can see, and Sexton waits
// until the older rows are unlocked. A writer whose row has been deleted has an old snapshot, so
// its guard reads the claims with a locking read instead. Both sides lock through the
// secondary index.
namespace sexton::sql::mysql {
namespace {

constexpr std::string_view prepared_prefix = "prepared ";

// MariaDB's XA PREPARE gives up shared locks, so the epoch does not show such a writer. Oracle's
// MySQL keeps them until it restarts, and lists these only for a role with XA_RECOVER_ADMIN.
OpenWriters prepared_transactions(Transaction& tx) {
  Rows rows;
  try {
    rows = tx.query(Sql("XA RECOVER"));
  } catch (const Failure& failure) {
    if (failure.kind() == ErrorKind::transient || tx.dialect().traits().name == "MariaDB") throw;
  }
  OpenWriters found;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    found.push_back(std::string(prepared_prefix) +
                    sexton::sha256(rows.fingerprint(row, 0, rows.width())).substr(0, 16));
  }
  return found;
}

class MySqlOpenTransactions final : public OpenTransactions {
 public:
  void lock_batches(Transaction& tx, const std::string& home, LockMode mode) const override {
    tx.query(Sql("SELECT id FROM {}.sexton_control WHERE id = 1 {}", Identifier{home},
                 mode == LockMode::exclusive ? Sql("FOR UPDATE") : Sql("LOCK IN SHARE MODE")));
  }

  OpenWriters open_writers(Transaction& tx) const override {
    const std::int64_t next =
        tx.query(Sql("SELECT coalesce(max(id), 0) + 1 FROM sexton_epoch")).at(0, 0).integer();
    // If another run has just begun this epoch, its writers may not see what this run committed.
    if (tx.execute(Sql("INSERT IGNORE INTO sexton_epoch VALUES ({})", Sql::number(next))) == 0) {
      throw Failure(Cause::contended, "another run began an epoch");
    }
    return {std::to_string(next)};
  }

  // Sexton never queues for a row lock, because new writers would queue behind it. Once the older
  // epochs are unlocked, any of their writers that remain are prepared transactions.
  OpenWriters still_open(Transaction& tx, const OpenWriters& awaited) const override {
    if (awaited.at(0).starts_with(prepared_prefix)) {
      OpenWriters left = prepared_transactions(tx);
      std::erase_if(left, [&](const auto& each) { return std::ranges::count(awaited, each) == 0; });
      return left;
    }
    const Sql epoch = Sql::number(Cell{Storage::integer, awaited.at(0)}.integer());
    const Rows older = tx.query(Sql("SELECT id FROM sexton_epoch WHERE id < {}", epoch));
    bool any_held = false;
    for (std::size_t row = 0; row < older.size(); ++row) {
      const Sql which("WHERE id = {}", Value(older.at(row, 0)));
      const Sql lock("SELECT id FROM sexton_epoch FORCE INDEX (id) {} FOR UPDATE SKIP LOCKED",
                     which);
      if (tx.query(lock).empty()) {
        any_held = true;
      } else {
        tx.execute(Sql("DELETE FROM sexton_epoch {}", which));
      }
    }
    return any_held ? awaited : prepared_transactions(tx);
  }

  std::string describe(Transaction& tx, const OpenWriters& awaited) const override {
    if (!awaited.empty() && awaited[0].starts_with(prepared_prefix))
      return "a prepared XA transaction, which `XA RECOVER` lists";
    const std::string what = "a transaction that wrote to a guarded table before the purge";
    try {
      const Rows oldest = tx.query(
          Sql("SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_rows_locked"
              " > 0 AND trx_mysql_thread_id <> CONNECTION_ID() ORDER BY trx_started LIMIT 1"));
      return oldest.empty() ? what
                            : fmt::format("{}; the oldest with locks is on connection {}", what,
                                          oldest.at(0, 0).bytes);
    } catch (const Failure& failure) {
      if (failure.cause() != Cause::denied) throw;
      return what + "; with PROCESS, Sexton could name its connection";
    }
  }
};

}  // namespace

const OpenTransactions& open_transactions() {
  static const MySqlOpenTransactions instance;
  return instance;
}

}  // namespace sexton::sql::mysql
