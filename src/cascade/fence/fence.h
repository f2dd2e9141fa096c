#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cascade/fence/hold_feed.h"
#include "graph/reach.h"
#include "store/store.h"

namespace sexton::cascade {

class Fence;

// How `write_fenced` opens and ends its transaction.
struct FencedWrite {
  sql::TransactionOptions options;

  // Set for work that a person is waiting for and that deletes nothing. Neither a pause nor a hold
  // stops such work.
  bool is_urgent = false;

  // If set, it is called in place of the plain commit.
  std::function<void(sql::Transaction&)> commit;

  // If set, the fence reads Sexton's tables on this other connection, so that the transaction keeps
  // no metadata lock on them.
  sql::Connection* reader = nullptr;
};

// Runs `work` in one transaction that passes the fence, and commits it. Throws Halted if the fence
// refuses. It makes a single attempt, so callers retry with RunControl::insist. `fence` is null
// only in a dry run.
void write_fenced(sql::Connection& db, const Fence* fence, const FencedWrite& how,
                  const std::function<void(sql::Transaction&)>& work);

// The checks that each writing transaction must pass: the lease, a pause, holds, pending deletions
// and an unchanged schema. A pause, a hold or a new agent waits for the transactions that have
// passed, and stops all later ones. See `write_fenced`. Thread-safe.
class Fence {
 public:
  // What the run's plan assumes about one installation.
  struct Terms {
    store::Store store;
    std::string generation;
    bool is_own = false;  // the run keeps its tombstones and its lease there

    // The plan has no keep rule for these, so the run must end when the first one appears.
    bool assumes_no_holds = false;
    bool assumes_no_pending = false;

    // Set if another service may hold the run's rows. It is read before each transaction.
    HoldFeed* hold_feed = nullptr;
  };

  // `touched` are the relations of `catalog` that the run changes or is restricted by.
  Fence(std::vector<Terms> terms, std::optional<std::int64_t> lease, const sql::Catalog& catalog,
        const graph::Relations& touched);

  // Throws Halted if the plan is outdated. Called after a transaction's deletes, whose locks keep
  // a foreign key from coming between this check and the commit.
  void check_plan(sql::Transaction& tx) const;

  // Returns the store of the run's own installation, which must exist.
  const store::Store& store() const;

  // Whether the run's deletes fire the capture triggers of an installation. They do not if the run
  // has an installation of its own.
  bool fires_captures() const;

  // Whether a first hold or pending deletion has outdated the plan.
  bool has_met_protected_rows() const { return has_met_protected_rows_; }

 private:
  using Names = std::set<std::pair<std::string, std::string>>;  // of schemas and tables

  friend void write_fenced(sql::Connection& db, const Fence* fence, const FencedWrite& how,
                           const std::function<void(sql::Transaction&)>& work);

  void follow_holds() const;

  // Throws Halted if the terms no longer hold. Otherwise lets the transaction bypass the guards
  // until `leave`.
  void enter(sql::Transaction& tx, const FencedWrite& how) const;
  void leave(sql::Transaction& tx) const;
  void check(sql::Transaction& tx, const Terms& terms, bool is_urgent) const;
  std::set<std::string> outline_of(const sql::Catalog& catalog) const;
  std::set<std::string> shortcuts_of(const sql::Catalog& catalog) const;

  std::vector<Terms> terms_;
  std::optional<std::int64_t> lease_;
  Names touched_;
  std::set<std::string> outline_;
  std::set<std::string> shortcuts_;
  mutable std::atomic<bool> has_met_protected_rows_ = false;
  mutable std::mutex mutex_;
  mutable std::string stamp_;  // of a catalog that had the same outline
};

}  // namespace sexton::cascade
