#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cascade/delete/archiver.h"
#include "cascade/fence/protection.h"
#include "erasure/database.h"
#include "erasure/install/drift_report.h"
#include "erasure/model.h"

namespace sexton::erasure {

// The config, resolved against a database's catalog.
struct ResolvedConfig {
  // The model respects holds, and so may be used to delete, only with `is_protected`.
  ResolvedConfig(Database& database, bool is_protected);

  graph::Graph graph;
  std::vector<graph::Entity> entities;
  std::unique_ptr<cascade::Protection> protection;
  Model model;
};

// The finished plan for erasing any entity, with its fence. It does not change once it is made, so
// any number of runs may use it in turn. It points into its Database, which must outlive it.
class ErasurePlan {
 public:
  enum class Purpose {
    dry_run,  // needs no installation
    erasure,
    requests,  // records and restores, by the installed config if that differs, and deletes nothing
  };

  // Writes nothing. Throws a usage error if the config is not what is installed, or a grant is
  // missing. Drift of the schema only stops some entities: see `drift`.
  ErasurePlan(Database& database, Purpose purpose);
  ErasurePlan(Database& database, bool dry_run)
      : ErasurePlan(database, dry_run ? Purpose::dry_run : Purpose::erasure) {}
  ErasurePlan(const ErasurePlan&) = delete;
  ErasurePlan& operator=(const ErasurePlan&) = delete;

  const Model& model() const { return resolved_config_.model; }
  const std::vector<graph::Entity>& entities() const { return resolved_config_.entities; }
  const cascade::Fence& fence() const { return resolved_config_.protection->fence(); }
  bool is_dry_run() const { return purpose_ == Purpose::dry_run; }

  // The schemas whose tables the plan reads or changes.
  std::vector<std::string> schemas() const;

  // For any purpose but `erasure`, this has only the config's stale parts.
  const DriftReport& drift() const { return drift_; }

  // Whether the installation, the holds and the sweeps are still as the plan assumes. The fence
  // makes an outdated plan safe, so this only spares a run that would halt or keep too much.
  bool assumptions_hold(sql::Transaction& tx) const;

  // Returns the archiver for one run, which has a folder of its own. Null if nothing is archived.
  std::unique_ptr<cascade::Archiver> make_archiver() const;

 private:
  std::unique_ptr<cascade::Archiver> plan_archive(cascade::PlanBuilder& builder) const;

  Database& database_;
  Purpose purpose_;
  ResolvedConfig resolved_config_;
  DriftReport drift_;
  bool is_archived_ = false;
};

}  // namespace sexton::erasure
