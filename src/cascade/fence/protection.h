#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cascade/fence/fence.h"
#include "cascade/fence/hold_checker.h"
#include "graph/stale.h"
#include "store/control.h"
#include "store/sweeps.h"

namespace sexton::cascade {

// Finds the installations that govern a run's tables, whichever role and config it has, and
// provides the keep rules for its plan and the fence for its transactions. There may be no
// installation, or several.
class Protection {
 public:
  enum class Purpose {
    erasure,   // takes rows whether or not another deletion has claimed them
    clean_up,  // retention and orphans, which leave what a restore would bring back
  };

  struct Request {
    Purpose purpose = Purpose::clean_up;
    graph::Relations roots;
    std::optional<store::Store> own;  // see store::find_store
    std::optional<std::int64_t> lease;
    bool dry_run = false;
    HoldFeedOpener open_hold_feed;  // for a run that does not consume the stream itself
  };

  // Throws a usage error if this role cannot tell what is held, and another Error if the stream
  // cannot tell what other services hold. `catalog` must outlive the object.
  Protection(sql::Connection& db, const config::Config& config, sql::Catalog& catalog,
             const graph::Graph& graph, const Request& request);
  ~Protection();
  Protection(const Protection&) = delete;
  Protection& operator=(const Protection&) = delete;

  const Fence& fence() const { return *fence_; }
  const std::vector<const KeepRule*>& keep_rules() const { return keep_rules_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Whether rows of this relation can go with an entity, by the run's config or an installed one.
  bool is_in_entity_tree(sql::Relation relation) const;

  // Whether there was a hold that could protect a row of this run.
  bool has_holds() const { return has_holds_; }

  // Whether a keep rule stands for a sweep that was unfinished when the plan was made.
  bool waits_for_sweep() const { return !sweep_rules_.empty(); }

 private:
  class KeepAllRule;
  struct Run;

  HoldFeed* follow_holds(const Run& run, const store::Store& store);
  static HoldChecker::Options checker_options(const Run& run, const config::Config& installed);
  Fence::Terms add_installation(const Run& run, const store::Store& store);
  void keep_hidden_rows(const graph::StaleParts& stale, const graph::Graph& graph);
  void wait_for_sweeps(const Run& run);

  std::deque<config::Config> installed_;
  std::vector<std::unique_ptr<HoldFeed>> hold_feeds_;
  std::deque<HoldChecker> hold_checkers_;
  std::vector<std::unique_ptr<KeepAllRule>> sweep_rules_;
  std::vector<std::unique_ptr<KeepAllRule>> stale_rules_;
  std::vector<const KeepRule*> keep_rules_;
  std::vector<std::string> warnings_;
  graph::Relations entity_trees_;
  bool has_holds_ = false;
  std::optional<Fence> fence_;
};

// How sexton_sweep names a link: the same in any run whose config has it.
store::SweptLinkName swept_name_of(const graph::Link& link, const sql::Dialect& dialect);

}  // namespace sexton::cascade
