#include "postgres/rewriter.h"

#include <fmt/core.h>

#include <algorithm>

#include "postgres/dialect.h"
#include "postgres/expired_trees.h"
#include "postgres/members.h"

namespace sexton::sql::postgres {
namespace {

using namespace std::chrono_literals;

// The server ends the session of a client that is silent for this long past `max_lock`.
constexpr Duration stall_margin = 1s;

// Parallel workers get a copy of the addresses through shared memory, which may be small.
constexpr std::int64_t most_addresses_to_share = 1'000'000;

// What keeps a plain table from being rewritten, besides what keeps a partition from being emptied.
// TRUNCATE would make an invalid index valid. The foreign keys to the table are dropped and added
// again, which must leave them as they were.
Sql rewrite_obstacles(const Table& table) {
  return Sql(R"(
    SELECT 0, CASE WHEN oid IS DISTINCT FROM to_regclass({}) THEN 'has been renamed or replaced'
      WHEN relkind = 'p' OR relispartition THEN 'is partitioned, which needs `plan: partition`'
      WHEN relkind <> 'r' OR relam <> (SELECT oid FROM pg_am WHERE amname = 'heap')
        THEN 'is not an ordinary table'
      WHEN EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent))
        THEN 'inherits from a table, or is inherited from' END
    FROM (SELECT {} AS oid) wanted LEFT JOIN pg_class c USING (oid)
    UNION ALL
    SELECT 6, format('is referred to by the foreign key %I of %s, ', conname, conrelid::regclass)
      || CASE WHEN relkind <> 'r' THEN 'which is partitioned'
        WHEN NOT pg_has_role(relowner, 'USAGE') THEN 'which belongs to ' || relowner::regrole
        WHEN EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgenabled <> 'O')
          THEN 'whose triggers are disabled or changed' END
    FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid
    WHERE contype = 'f' AND conparentid = 0 AND confrelid IN (TABLE below)
    UNION ALL
    SELECT 4, format('is read by the logical slot %I, whose consumer would see a TRUNCATE', slot_name)
    FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput'
    UNION ALL
    SELECT 7, format('has the invalid index %s', indexrelid::regclass)
    FROM pg_index WHERE indrelid IN (TABLE below) AND NOT indisvalid)",
             Value::text(qualified_name(table).show('"')), oid_of(table));
}

std::optional<std::string> first_obstacle(Transaction& tx, const Rewriting& rewriting) {
  for (const Rewriting::Member& member : rewriting.members) {
    if (const auto found = obstacle_of(tx, *member.table, rewrite_obstacles(*member.table)))
      return fmt::format("{} {}", member.table->label, *found);
  }
  return std::nullopt;
}

// For each foreign key to these tables: the statements that lock its table, drop it, add it, and
// restore its comment.
Rows keys_to(Transaction& tx, const std::vector<Sql>& oids) {
  return tx.query(Sql(R"(
    SELECT format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', conrelid::regclass),
      format('ALTER TABLE ONLY %s DROP CONSTRAINT %I', conrelid::regclass, conname),
      format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', conrelid::regclass, conname,
             pg_get_constraintdef(oid)),
      format('COMMENT ON CONSTRAINT %I ON %s IS ', conname, conrelid::regclass)
        || quote_literal(obj_description(oid, 'pg_constraint'))
    FROM pg_constraint WHERE contype = 'f' AND confrelid IN ({}) ORDER BY oid)",
                      join(oids)));
}

enum class KeyStep : std::uint8_t { lock, drop, add, comment };

// One rewrite, from its first lock to just before its commit.
class LockedRewrite {
 public:
  LockedRewrite(Session& session, Transaction& tx, const Rewriting& rewriting,
                const std::function<void()>& between)
      : tx_(tx),
        rewriting_(rewriting),
        between_(between),
        deadline_(system_clock().elapsed() + rewriting.max_lock),
        trees_(session, tx, rewriting, [this] { limit_next_statement(); }) {}

  Cleared run() {
    // Listed before the locks are asked for, since each statement that waits for them has one too.
    const std::string snapshots = list_snapshots(tx_);
    lock_tables();
    try {
      Cleared cleared = copy_out(snapshots) ? put_back() : Cleared();
      limit_next_statement();
      tx_.execute(Sql("SET LOCAL statement_timeout TO DEFAULT"));
      return cleared;
    } catch (const Failure& failure) {
      // The caller tries again after contention, which is harmless only before the work has begun.
      if (failure.cause() != Cause::contended) throw;
      throw Failure(Cause::rejected, failure.what());
    }
  }

 private:
  // Readers are locked out from the start. A transaction that had read a table and then waited to
  // write to it would keep a weaker lock from ever being raised.
  void lock_tables() {
    std::vector<Sql> oids;
    for (const Rewriting::Member& member : rewriting_.members) {
      limit_next_wait();
      tx_.execute(
          Sql("LOCK TABLE ONLY {} IN ACCESS EXCLUSIVE MODE", qualified_name(*member.table)));
      oids.push_back(oid_of(*member.table));
    }
    if (const auto obstacle = first_obstacle(tx_, rewriting_))
      throw Failure(Cause::rejected, *obstacle);
    for_each_key(keys_to(tx_, oids), KeyStep::lock);
  }

  // The tables that are locked already stay so during the wait, and for a client that stalls.
  void limit_next_wait() {
    const Duration left =
        std::clamp<Duration>(deadline_ - system_clock().elapsed(), 1ms, std::chrono::days(1));
    wait_briefly(tx_, left);
    limit("idle_in_transaction_session_timeout", left + stall_margin);
  }

  // The server enforces the limit, so it holds even if Sexton stalls between two statements.
  void limit_next_statement() {
    between_();
    const Duration left =
        std::min<Duration>(deadline_ - system_clock().elapsed(), std::chrono::days(1));
    if (left <= Duration::zero()) throw Failure(Cause::timed_out, "max_lock has passed");
    limit("statement_timeout", left);
    limit("idle_in_transaction_session_timeout", left + stall_margin);
  }

  void limit(Pattern setting, Duration time) {
    tx_.execute(Sql("SET LOCAL {} = {}", Sql(setting),
                    Sql::number(std::chrono::ceil<std::chrono::milliseconds>(time).count())));
  }

  // Returns false if most roots stay.
  bool copy_out(const std::string& snapshots) {
    if (!trees_.find()) {
      throw Failure(Cause::rejected, "a link's `when` does not always give the same answer");
    }
    allow_parallel_workers();
    for (std::size_t member = 0; member < rewriting_.members.size(); ++member) {
      Survivors& table = trees_.survivors(member);
      limit_next_statement();
      table.count_all();
      if (member == 0 && !PartitionSample{table.expired() - table.kept.size(), table.kept.size()}
                              .has_mostly_expired())
        return false;
      limit_next_statement();
      table.copy_out(trees_.survives(member));
      if (table.expired() == 0) continue;
      limit_next_statement();
      if (const auto holder = table.older_snapshot(snapshots, trees_.survives(member))) {
        throw Failure(Cause::rejected,
                      fmt::format("{} has a snapshot from before the last change to a row of {} "
                                  "that stays, and would see that change",
                                  *holder, table.member().label),
                      "run it again when that snapshot has ended, or use `--plan atomic`");
      }
    }
    return true;
  }

  // The application is waiting for these tables, so the quickest way is also the gentlest. A hash
  // table that the workers shared could exhaust a container's shared memory.
  void allow_parallel_workers() {
    std::int64_t addresses = 0;
    for (std::size_t member = 0; member < rewriting_.members.size(); ++member)
      addresses += trees_.survivors(member).kept.size();
    if (addresses > most_addresses_to_share) return;
    tx_.execute(Sql("SET LOCAL max_parallel_workers_per_gather TO DEFAULT"));
    tx_.execute(Sql("SET LOCAL enable_parallel_hash = off"));
  }

  // TRUNCATE refuses a table that a foreign key refers to. Adding the key again checks all its rows
  // with one join, which also proves that no row has lost its parent.
  Cleared put_back() {
    std::vector<Survivors*> tables;
    std::vector<Sql> oids;
    for (std::size_t member = 0; member < rewriting_.members.size(); ++member) {
      Survivors& table = trees_.survivors(member);
      if (table.expired() == 0) continue;
      tables.push_back(&table);
      oids.push_back(oid_of(table.member()));
    }
    const Rows keys = keys_to(tx_, oids);
    tx_.execute(Sql("SET CONSTRAINTS ALL IMMEDIATE"));
    prefer_hash_joins(tx_, false);
    tx_.execute(Sql("SET LOCAL max_parallel_workers_per_gather = 0"));
    for_each_key(keys, KeyStep::drop);
    Cleared cleared{.roots = tables.front()->expired()};
    for (Survivors* table : tables) {
      limit_next_statement();
      cleared.emptied.push_back(table->put_back());
    }
    for_each_key(keys, KeyStep::add);
    for_each_key(keys, KeyStep::comment);
    return cleared;
  }

  void for_each_key(const Rows& keys, KeyStep step) {
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const Cell statement = keys.at(key, std::size_t(step));
      if (statement.is_null()) continue;
      if (step == KeyStep::lock) limit_next_wait();
      if (step == KeyStep::add) limit_next_statement();
      tx_.execute(Sql::trusted(std::string(statement.bytes)));
    }
  }

  Transaction& tx_;
  const Rewriting& rewriting_;
  const std::function<void()>& between_;
  Duration deadline_;
  ExpiredTrees trees_;
};

class PostgresRewriter final : public Rewriter {
 public:
  explicit PostgresRewriter(Session& session) : session_(session) {}

  std::optional<std::string> obstacle(Transaction& tx, const Rewriting& rewriting) override {
    return first_obstacle(tx, rewriting);
  }

  PartitionSample rehearse(Transaction& tx, const Rewriting& rewriting,
                           const std::function<void()>& between) override {
    ExpiredTrees trees(session_, tx, rewriting, between);
    trees.find();
    for (std::size_t member = 0; member < rewriting.members.size(); ++member) {
      Survivors& table = trees.survivors(member);
      between();
      table.count_all();
      tx.query(Sql("SELECT count(ctid) FROM {}", table.rows(trees.survives(member))));
    }
    const Survivors& roots = trees.survivors(0);
    return {roots.expired() - roots.kept.size(), roots.kept.size()};
  }

  Cleared rewrite(Transaction& tx, const Rewriting& rewriting,
                  const std::function<void()>& between) override {
    return LockedRewrite(session_, tx, rewriting, between).run();
  }

 private:
  Session& session_;
};

}  // namespace

std::unique_ptr<Rewriter> make_rewriter(Session& session) {
  return std::make_unique<PostgresRewriter>(session);
}

}  // namespace sexton::sql::postgres
