#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <string>
#include <vector>

#include "cascade/delete/worker.h"
#include "erasure/expiry/deletion_publisher.h"
#include "orphans/links.h"
#include "orphans/near_parents.h"

namespace sexton::orphans {

// Checks each row again before it is cleaned. It keeps the row unless it refers to one of
// `parents`, and that parent is still gone.
class Recheck final : public cascade::KeepRule {
 public:
  Recheck(const store::Store& store, const ScannedLink& scanned_link, bool locks)
      : store_(store), scanned_link_(scanned_link), locks_(locks), near_(scanned_link) {}

  sql::Relation relation() const override { return scanned_link_.from().relation; }
  std::string cause() const override { return "its parent is there"; }
  std::vector<bool> keeps(sql::Transaction& tx, const sql::Columns& identity,
                          const sql::Rows& keys) const override;

  // The keys of the findings to clean. A parent in another service is taken to be gone, unless a
  // tombstone here says otherwise.
  absl::flat_hash_set<std::string> parents;

  // The parents whose rows were kept because they may not be orphans, each with the reason.
  mutable std::map<std::string, std::string> doubted;

  // The references that the last call of `keeps` found to have no parent.
  mutable sql::Rows gone;

 private:
  std::optional<std::string> doubt_of(const store::Finding& finding) const;

  const store::Store& store_;
  const ScannedLink& scanned_link_;
  bool locks_;
  mutable NearParents near_;
};

// Applies the link's action to a batch of its rows, and adds that to the task's counts.
class CleanUpTask final : public cascade::BatchTask {
 public:
  CleanUpTask(const cascade::BatchContext& work, const store::Store& store,
              const ScannedLink& scanned_link, const Recheck& recheck, std::int64_t task)
      : work_(work), store_(store), scanned_link_(scanned_link), recheck_(recheck), task_(task) {}

  cascade::Outcome run(const cascade::Batch& given, const sql::Rows& candidates) override;
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override;
  void stay(const cascade::KeptRoots& staying) override;

  std::string reason() const;

  // Throws Halted unless the task is approved.
  void count(sql::Transaction& tx, const Counts& counts, std::int64_t orphans);

  const erasure::DeletionPublisher* publisher = nullptr;
  bool sets_aside = false;  // rows whose trees are too large, in `oversized`
  std::vector<cascade::KeptRoots> oversized;

 private:
  cascade::Outcome update(const cascade::Batch& batch, const sql::Rows& candidates) const;

  const cascade::BatchContext& work_;
  const store::Store& store_;
  const ScannedLink& scanned_link_;
  const Recheck& recheck_;
  std::int64_t task_;
  std::int64_t counted_ = 0;  // the task's total, as last written
};

}  // namespace sexton::orphans
