#include "postgres/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "postgres/dialect.h"
#include "postgres/inspector.h"
#include "postgres/members.h"
#include "postgres/rescue.h"
#include "postgres/rewriter.h"

namespace sexton::sql::postgres {
namespace {

// A concurrent detach blocks no other session while it waits for the table's current users.
constexpr Duration longest_detach = std::chrono::seconds(2);

class PostgresLayout final : public Layout {
 public:
  explicit PostgresLayout(Session& session)
      : session_(session), rewriter_(make_rewriter(session)) {}

  Footprint footprint(Transaction& tx, const Table& table) override {
    const Rows row = tx.query(
        Sql("SELECT coalesce(sum(pg_table_size(id)), 0), coalesce(sum(pg_indexes_size(id)), 0),"
            " pg_size_bytes(current_setting('shared_buffers')),"
            " pg_size_bytes(current_setting('effective_cache_size')) FROM unnest({}) id",
            member_ids(table)));
    return {row.at(0, 0).integer(), row.at(0, 1).integer(), row.at(0, 2).integer(),
            row.at(0, 3).integer()};
  }

  std::optional<std::string> obstacle(Transaction& tx, const Table& table) override {
    if (!table.partitioned) return "is not partitioned";
    return obstacle_of(tx, table, partition_obstacles());
  }

  bool can_rescue() const override { return true; }
  Rewriter* rewriter() override { return rewriter_.get(); }

  std::vector<Partition> partitions(Transaction& tx, const Table& table,
                                    const Past& past) override {
    const Rows rows = tx.query(Sql(R"(
      SELECT c.oid::text, coalesce(pg_total_relation_size(c.oid), 0),
        (SELECT string_agg(pg_get_expr(relpartbound, oid), ' in ' ORDER BY depth)
         FROM pg_partition_ancestors(c.oid) WITH ORDINALITY above (relid, depth)
           JOIN pg_class ON oid = relid),
        attname,
        substring(pg_get_expr(c.relpartbound, c.oid) FROM ' TO [(]''?(-?[0-9][^'')]*)''?[)]$')
      FROM unnest({}) id JOIN pg_class c ON c.oid = id AND c.relkind = 'r'
        JOIN pg_inherits i ON inhrelid = c.oid
        LEFT JOIN pg_partitioned_table ON partrelid = inhparent AND partstrat = 'r' AND partnatts = 1
        LEFT JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
      ORDER BY c.oid)",
                                   member_ids(table)));
    const std::vector<const Table*> members = table.members();
    std::vector<Partition> found = detached(tx, table);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Table& member = **std::ranges::find(members, rows.at(row, 0).bytes, &Table::member_id);
      const Column* key = table.column(rows.at(row, 3).bytes);
      found.push_back({.table = &table,
                       .member = &member,
                       .name = member.label,
                       .range = std::string(rows.at(row, 2).bytes),
                       .is_past = key != nullptr && has_ended(tx, *key, rows.at(row, 4), past),
                       .bytes = rows.at(row, 1).integer()});
    }
    return found;
  }

  Sql rows_of(const Partition& partition) const override {
    return member_rows(*partition.member, *partition.table);
  }

  PartitionSample sample(Transaction& tx, const Partition& partition, const Sql& expired) override {
    const PageSample sample = page_sample(partition.bytes);
    const Rows row = tx.query(Sql("SELECT count(*) FILTER (WHERE {}), count(*) FROM {}", expired,
                                  member_rows(*partition.member, *partition.table, sample.clause)));
    return {std::llround(row.at(0, 0).real() / sample.share),
            std::llround((row.at(0, 1).real() - row.at(0, 0).real()) / sample.share)};
  }

  Cleared clear(Transaction& tx, const Partition& partition, const Clearing& clearing,
                const std::function<void(std::int64_t)>& allow) override {
    return clear_partition(session_, tx, partition, clearing, allow);
  }

  // The table is locked before its partition, which is the order of every statement on it.
  void drop(Transaction& tx, const Partition& partition) override {
    const Table& member = *partition.member;
    const Sql name = qualified_name(member);
    const Rows state = tx.query(Sql(
        "SELECT NOT relispartition AND {} FROM pg_class c WHERE oid = {} AND oid = to_regclass({})",
        is_sealed(Sql("c.oid")), oid_of(member), Value::text(name.show('"'))));
    if (state.empty()) return;
    wait_briefly(tx);
    if (state.at(0, 0).bytes != "t") {
      ensure(member.parent != nullptr, "a partition that is not sealed has a parent");
      tx.execute(
          Sql("LOCK TABLE ONLY {} IN ACCESS EXCLUSIVE MODE", qualified_name(*member.parent)));
      lock_empty(tx, member);
    }
    tx.execute(Sql("DROP TABLE {}", name));
  }

  // The server detaches nothing concurrently from a table with a default partition.
  bool seal(Transaction& tx, const Partition& partition) override {
    const Table& member = *partition.member;
    if (session_.version() < 140000 || member.parent == nullptr) return false;
    const Rows state =
        tx.query(Sql("SELECT {} FROM pg_partitioned_table WHERE partrelid = {} AND partdefid = 0",
                     is_sealed(oid_of(member)), oid_of(*member.parent)));
    if (state.empty()) return false;
    if (state.at(0, 0).bytes == "t") return true;
    wait_briefly(tx);
    lock_empty(tx, member);
    const Identifier seal{
        fmt::format("{}{}_{}", seal_prefix, partition.table->member_id, member.member_id)};
    tx.execute(Sql("ALTER TABLE {} ADD CONSTRAINT {} CHECK (false)", qualified_name(member), seal));
    return true;
  }

  // A cancelled detach stays pending until FINALIZE or a DROP ends it.
  void detach(const Partition& partition, const StopFlag& stop) override {
    const Table& member = *partition.member;
    try {
      const Rows state = session_.query(
          Sql("SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = {}", oid_of(member)));
      if (state.empty()) return;
      session_.run_unless_stopped(
          Sql("ALTER TABLE {} DETACH PARTITION {} {}", qualified_name(*member.parent),
              qualified_name(member),
              state.at(0, 0).bytes == "t" ? Sql("FINALIZE") : Sql("CONCURRENTLY")),
          stop, longest_detach);
    } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
      // The drop that follows reports the obstacle.
    }
  }

 private:
  static void lock_empty(Transaction& tx, const Table& member) {
    lock_member(tx, member, "ACCESS EXCLUSIVE");
    if (tx.query(Sql("SELECT 1 FROM ONLY {} LIMIT 1", qualified_name(member))).empty()) return;
    throw Failure(Cause::rejected, "a row has just been added to it");
  }

  static bool has_ended(Transaction& tx, const Column& key, Cell end, const Past& past) {
    const auto span = past(key);
    if (!span || end.is_null()) return false;
    const Sql test("SELECT {}::{} BETWEEN {} AND {}", Value(end), Sql::trusted(key.type),
                   span->first, span->second);
    return tx.query(test).at(0, 0).bytes == "t";
  }

  // Finds the partitions that an earlier run sealed and detached, but ended before it could drop.
  std::vector<Partition> detached(Transaction& tx, const Table& table) {
    const Rows rows =
        tx.query(Sql("SELECT c.oid::text, nspname, relname FROM pg_constraint k"
                     " JOIN pg_class c ON c.oid = conrelid AND NOT relispartition"
                     " JOIN pg_namespace n ON n.oid = relnamespace WHERE conname = {} || c.oid",
                     Value::text(fmt::format("{}{}_", seal_prefix, table.member_id))));
    std::vector<Partition> found;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string name(rows.at(row, 2).bytes);
      const Table& stray =
          strays_.emplace_back(Table{.schema = std::string(rows.at(row, 1).bytes),
                                     .name = name,
                                     .label = name,
                                     .member_id = std::string(rows.at(row, 0).bytes)});
      found.push_back({.table = &table, .member = &stray, .name = name, .is_past = true});
    }
    return found;
  }

  Session& session_;
  std::unique_ptr<Rewriter> rewriter_;
  std::deque<Table> strays_;
};

}  // namespace

std::unique_ptr<Layout> make_layout(Session& session) {
  return std::make_unique<PostgresLayout>(session);
}

}  // namespace sexton::sql::postgres
