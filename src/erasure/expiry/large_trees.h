#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cascade/delete/chunked_purge.h"
#include "erasure/expiry/deletion_publisher.h"

namespace sexton::erasure {

// Purges roots whose trees are too large for one transaction: each is checked, given a tombstone,
// and deleted in chunks. Once it has a tombstone, a root can no longer stay whole, so a guard
// refuses to change it. Throws Halted when the run must end.
class LargeTreePurge {
 public:
  // What the purge needs of an installation.
  struct State {
    const store::Store& store;
    std::string config_hash;
    Duration tombstone_ttl{};
    bool guards = true;  // see the config's key of that name
    const DeletionPublisher* publisher = nullptr;
  };

  // The roots, and the reason to record in their tombstones.
  struct Reason {
    const cascade::Roots& roots;
    std::string reason;
  };

  static bool can_take(const sql::Table& table);

  // `can_take` must hold for the roots' table.
  LargeTreePurge(const cascade::BatchContext& work, sql::Connection& db, Reason reason,
                 const State& purge_state, std::optional<double> max_rate);
  LargeTreePurge(const LargeTreePurge&) = delete;
  LargeTreePurge& operator=(const LargeTreePurge&) = delete;

  // Deletes or, in a dry run, counts the root with this reference. Returns why it stays, if it
  // does.
  std::optional<cascade::Cause> take(const sql::Rows& reference);

  // Goes on with the roots of this table that an earlier run has left half deleted.
  void resume();

  // Closes the tombstones of roots that have gone, and returns a warning for each other one.
  std::vector<std::string> close_tombstones();

 private:
  cascade::Plan plan_for_chunks(const cascade::Plan& base);
  cascade::RootKeys root_keys_of(sql::Rows key) const;
  std::optional<cascade::Cause> remove(std::int64_t tombstone, const sql::Rows& key);
  sql::Rows key_of(const store::Tombstone& tombstone) const;
  std::optional<cascade::Cause> guard(const sql::Rows& key);
  void drop_spent_guards();
  void change_schema(const std::vector<sql::Sql>& statements, const sql::Definer& definer = {});
  std::optional<std::int64_t> confirm(const sql::Rows& reference, const sql::Rows& key);
  const sql::Columns& identity() const;
  sql::Rows find(sql::Transaction& tx, const sql::Rows& key) const;
  store::Tombstones open_tombstones(sql::Transaction& tx) const;
  void write(const std::function<void(sql::Transaction&)>& work);

  sql::Connection& db_;
  Reason reason_;
  const cascade::Roots& roots_;
  const State& purge_state_;
  std::optional<double> max_rate_;
  graph::Link own_key_;
  cascade::Step step_;  // finds a root by `own_key_`
  const cascade::Plan plan_;
  cascade::BatchContext work_;
  std::map<std::int64_t, std::string> stalled_;  // why, by tombstone
};

}  // namespace sexton::erasure
