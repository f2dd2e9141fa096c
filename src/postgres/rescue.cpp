#include "postgres/rescue.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "postgres/dialect.h"
#include "postgres/members.h"
#include "postgres/survivors.h"
#include "sql/dialect.h"

namespace sexton::sql::postgres {
namespace {

// Copying more than this would keep a partition locked for too long.
constexpr std::size_t most_megabytes = 256;

// Empties one partition and those of its dependents, and copies the surviving rows back.
class Clearer {
 public:
  Clearer(Session& session, Transaction& tx, const Partition& partition, const Clearing& clearing)
      : session_(session), tx_(tx), partition_(partition), clearing_(clearing) {}

  Cleared run(const std::function<void(std::int64_t)>& allow) {
    wait_briefly(tx_);
    if (!copy_out(lock(*partition_.member, *partition_.table),
                  Sql("({}) IS NOT TRUE", clearing_.expired))) {
      throw Failure(Cause::rejected,
                    fmt::format("more than {} of its rows have not expired", clearing_.rescue));
    }
    Cleared cleared{.roots = own().expired()};
    if (cleared.roots == 0) return cleared;
    for (const Dependents& each : clearing_.duplicates) refuse_any(each);
    std::int64_t rows = cleared.roots;
    for (const Dependents& each : clearing_.dependents) {
      rows += cleared.dependents.emplace_back(take(each));
    }
    allow(rows);
    std::vector<Sql> names;
    for (const Survivors& each : rescues_)
      names.push_back(Sql("ONLY {}", qualified_name(each.member())));
    tx_.execute(Sql("LOCK TABLE {} IN ACCESS EXCLUSIVE MODE", join(names)));
    for (Survivors& each : rescues_) cleared.emptied.push_back(each.put_back());
    return cleared;
  }

 private:
  const Survivors& own() const { return rescues_.front(); }

  // If the link includes the dependents' partition key, this condition lets the planner skip their
  // other partitions.
  Sql within_range(const Dependents& dependents) {
    std::vector<Sql> bounds;
    for (std::size_t i = 0; i < dependents.columns.size(); ++i) {
      const Column& key = *dependents.columns[i];
      const bool has_order =
          key.type_class == TypeClass::integer || key.type_class == TypeClass::date ||
          key.type_class == TypeClass::civil_time || key.type_class == TypeClass::instant;
      if (!has_order) continue;
      const Sql referred = column(*dependents.referred[i]);
      const Rows ends = tx_.query(Sql("SELECT min({}), max({}) FROM {}", referred, referred,
                                      own().rows(own().kept.lacks())));
      bounds.push_back(
          Sql("{} BETWEEN {} AND {}", column(key), Value(ends.at(0, 0)), Value(ends.at(0, 1))));
    }
    return all_of(bounds);
  }

  // A row that stays would lose its dependents to an expired row with the same key.
  void refuse_any(const Dependents& duplicates) {
    const Sql stays("(tableoid <> {} OR ctid IN ({}))", oid_of(own().member()),
                    own().kept.select());
    const Rows found = tx_.query(
        Sql("SELECT count(*) FROM {} WHERE {}", tx_.dialect().relation(duplicates.relation),
            all_of({within_range(duplicates), stays, own().refers_to_expired(duplicates)})));
    if (found.at(0, 0).integer() == 0) return;
    throw Failure(Cause::rejected, "a row that stays has the key of one that has expired");
  }

  // Returns the members that, going by a sample, hold little besides these dependents.
  std::vector<const Table*> promising(const Dependents& dependents, const Sql& range) {
    const Table& table = *dependents.relation.table;
    const PageSample sample = page_sample(dependents.bytes);
    const Rows rows = tx_.query(
        Sql("SELECT tableoid::text, count(*) FROM {}{} WHERE {} AND {} GROUP BY 1 ORDER BY 1",
            qualified_name(table), sample.clause, range, own().refers_to_expired(dependents)));
    const std::vector<const Table*> members = table.members();
    std::vector<const Table*> found;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto member = std::ranges::find(members, rows.at(row, 0).bytes, &Table::member_id);
      if (member == members.end()) continue;
      const double to_delete = rows.at(row, 1).real();
      const Rows all =
          tx_.query(Sql("SELECT count(*) FROM {}", member_rows(**member, table, sample.clause)));
      const PartitionSample prospect{
          std::llround(to_delete / sample.share),
          std::llround((all.at(0, 0).real() - to_delete) / sample.share)};
      if (prospect.is_promising(clearing_.rescue)) found.push_back(*member);
    }
    return found;
  }

  // Prepares the members that can be emptied, and deletes the other dependents row by row.
  std::int64_t take(const Dependents& dependents) {
    const Table& table = *dependents.relation.table;
    const Sql range = table.partitioned ? within_range(dependents) : Sql();
    std::vector<Sql> filter{range};
    std::int64_t rows = 0;
    for (const Table* member :
         dependents.may_empty ? promising(dependents, range) : std::vector<const Table*>()) {
      if (!prepare_dependents(*member, dependents)) continue;
      rows += rescues_.back().expired();
      filter.push_back(outside(*member));
    }
    filter.push_back(own().refers_to_expired(dependents));
    return rows + delete_by_row(dependents.relation, all_of(filter));
  }

  // Usually every row has a parent among the roots, which two indexes can show with no table being
  // read. The survivors are then the dependents of the few roots that stay.
  bool prepare_dependents(const Table& member, const Dependents& dependents) {
    Survivors& rescue = lock(member, *dependents.relation.table);
    if (dependents.is_unique && dependents.when.empty() && !has_strays(rescue, dependents)) {
      return copy_out(rescue, matches_any(dependents.columns, dependents.referred,
                                          own().rows(own().kept.has())));
    }
    // The planner expects to stop early, and would probe an index for each of a partition's rows.
    tx_.execute(Sql("SET LOCAL enable_nestloop = off"));
    const bool fits = copy_out(rescue, Sql("NOT {}", own().refers_to_expired(dependents)));
    tx_.execute(Sql("SET LOCAL enable_nestloop TO DEFAULT"));
    return fits;
  }

  bool has_strays(const Survivors& rescue, const Dependents& dependents) {
    const Rows counts = tx_.query(
        Sql("SELECT count(*), count(sexton_k0) FROM {} LEFT JOIN {} ON {}", rescue.rows(),
            select_keys(dependents.referred, own().rows()), equals_keys(dependents.columns)));
    return counts.at(0, 0).integer() != counts.at(0, 1).integer();
  }

  // Counts first, so that too many are not deleted only to be rolled back.
  std::int64_t delete_by_row(Relation relation, const Sql& filter) {
    const std::int64_t room = clearing_.max_rows - by_row_;
    std::int64_t rows =
        tx_.query(Sql("SELECT count(*) FROM (SELECT FROM {} WHERE {} LIMIT {}) found",
                      tx_.dialect().relation(relation), filter, Sql::number(room + 1)))
            .at(0, 0)
            .integer();
    if (rows > 0 && rows <= room) rows = tx_.execute(tx_.dialect().remove(relation, filter, 0));
    by_row_ += rows;
    if (rows <= room) return rows;
    throw Failure(
        Cause::rejected,
        fmt::format("more than {} of its dependents lie among rows that stay", clearing_.max_rows));
  }

  // The first part is exact. The second lets the planner skip the member, and is used only where
  // it holds nothing but a range of one column.
  Sql outside(const Table& member) {
    const Rows range = tx_.query(
        Sql("SELECT pg_get_partition_constraintdef({}) FROM pg_partitioned_table"
            " WHERE partrelid = {} AND partstrat = 'r' AND partnatts = 1 AND partattrs[0] <> 0",
            oid_of(member), oid_of(*member.parent)));
    Sql other("tableoid <> {}", oid_of(member));
    if (range.empty() || range.at(0, 0).is_null() || member.parent->parent != nullptr) return other;
    return Sql("{} AND NOT {}", other, Sql(Fragment{std::string(range.at(0, 0).bytes)}));
  }

  Survivors& lock(const Table& member, const Table& table) {
    lock_member(tx_, member, "EXCLUSIVE");
    return rescues_.emplace_back(session_, tx_, member, table, rescues_.size());
  }

  // Copies out the survivors of the member that was locked last, or gives it up and returns false
  // if they are too many.
  bool copy_out(Survivors& rescue, const Sql& survives) {
    const std::string snapshots = list_snapshots(tx_);
    rescue.kept.assign(Sql("SELECT ctid FROM {} LIMIT {}", rescue.rows(survives),
                           Sql::number(clearing_.rescue + 1)));
    if (rescue.kept.size() > clearing_.rescue) {
      rescues_.pop_back();
      return false;
    }
    rescue.count_all();
    rescue.copy_out(rescue.kept.fetches());
    if (rescue.older_snapshot(snapshots, rescue.kept.fetches())) {
      throw Failure(Cause::contended,
                    fmt::format("a survivor in {} has changed since the oldest snapshot",
                                rescue.member().label));
    }
    copied_bytes_ += rescue.copied_bytes();
    if (copied_bytes_ <= most_megabytes << 20) return true;
    throw Failure(Cause::rejected,
                  fmt::format("its survivors take more than {} MB", most_megabytes));
  }

  Session& session_;
  Transaction& tx_;
  const Partition& partition_;
  const Clearing& clearing_;
  std::deque<Survivors> rescues_;  // the roots' own first
  std::size_t copied_bytes_ = 0;
  std::int64_t by_row_ = 0;
};

}  // namespace

Cleared clear_partition(Session& session, Transaction& tx, const Partition& partition,
                        const Clearing& clearing, const std::function<void(std::int64_t)>& allow) {
  return Clearer(session, tx, partition, clearing).run(allow);
}

}  // namespace sexton::sql::postgres
