#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cascade/plan/keep_rule.h"
#include "graph/graph.h"

// All that deleting some roots can touch, and how each table is read and changed.
namespace sexton::cascade {

// A table, with its partitions or the tables that inherit from it.
struct Family {
  const sql::Table* table = nullptr;
  sql::Columns identity;  // tells a row from the family's others
  sql::Columns handle;    // the quickest way to find a row again while it is locked
  sql::Address::Kind address = sql::Address::Kind::none;  // what `identity` is, if not a key

  // Selects the text of the column that names a row's tenant, if deletions must check that.
  const sql::Column* tenant = nullptr;

  bool deleted = false;
  bool updated = false;
  bool archived = false;
  bool observed = false;      // each deleted row is archived, sent to a target or announced
  bool has_triggers = false;  // on what the plan does to it

  // Nothing depends on its rows, so they can be deleted by their links without being read.
  bool leaf = false;

  // A run can come to one of its rows more than once.
  bool revisited = false;

  // The engine and the role's grants allow its rows to be locked.
  bool lockable = true;

  // Whether the foreign keys to its rows are checked when they are deleted: see key_checks.h.
  sql::KeyChecks key_checks = sql::KeyChecks::required;

  // A reference to a row is its identity, followed by its handle if that is something else.
  sql::Columns reference() const;
  std::size_t handle_at() const { return handle == identity ? 0 : identity.size(); }
};

// One link, as seen from a node at one of its ends.
struct Step {
  const graph::Link* link = nullptr;
  bool upward = false;               // from referring rows to the rows that they share
  bool finds_duplicates = false;     // its link is one of the graph's `shared_values`
  std::size_t family = 0;            // at the far end
  std::optional<std::size_t> node;   // there too, if the step can delete rows
  std::vector<std::size_t> key;      // where the near end's columns are among the node's
  std::vector<std::string> members;  // if not empty, only rows of these members have this link
  sql::Sql unfinished;               // if set, the step skips rows that fail this condition
  std::vector<const KeepRule*> keep_rules;  // that also keep the far rows from being redacted

  const graph::End& near() const { return upward ? link->from : link->to; }
  const graph::End& far() const { return upward ? link->to : link->from; }
};

// Rows that can be deleted, as they are read from one relation.
struct Node {
  sql::Relation relation;
  std::size_t family = 0;
  sql::Columns columns;  // a reference, then what the steps need
  std::optional<std::size_t> member_at;
  std::optional<std::size_t> tenant_at;  // where Family::tenant is among the columns
  std::vector<Step> steps;     // to rows that are deleted or changed with these, or restrict them
  std::vector<Step> collects;  // to rows that these share
  std::vector<Step> holders;   // if these are shared: to the referrers that keep them

  // If set, these rows are given its values in place of being deleted.
  const graph::Link* redaction = nullptr;

  // The rows are not erased, so the node has no steps, and no service hears of a deletion.
  bool only_redacts = false;

  std::vector<const KeepRule*> keep_rules;
};

// Which rows of a relation are roots.
struct Roots {
  Place place;
  sql::Relation relation;
  sql::Sql condition;                       // checked again under each row's lock
  std::vector<const KeepRule*> keep_rules;  // rules that SQL cannot express; also checked again
  std::size_t node = 0;                     // set by PlanBuilder

  // If set, the roots are only redacted, and their dependents are left alone.
  const graph::Link* redaction = nullptr;

  // The roots are erased entities, so the graph's `redactions` keep some rows of their trees.
  bool are_erased = false;

  // Set by PlanBuilder: nothing can block these roots or needs them in place, so their DELETE is
  // also the statement that locks them.
  bool at_once = false;

  // The same, if a step that finds duplicates is left aside, and only if no foreign key refers to
  // the roots.
  bool at_once_if_unique = false;

  // Set by PlanBuilder: a quick batch deletes these roots at once too, and leaves the rows that
  // refer to them by foreign keys to the engine's cascade.
  bool engine_cascades = false;
};

// Nodes whose rows are deleted together.
struct Group {
  std::vector<std::size_t> nodes;
  bool cyclic = false;  // foreign keys lead from these tables back to them
};

// All that a run may read, change and delete, and in which order. PlanBuilder makes it, and it does
// not change afterwards. It points into the graph, the catalog and the keep rules.
struct Plan {
  const graph::Graph* graph = nullptr;
  std::vector<Roots> roots;
  std::vector<Family> families;
  std::vector<Node> nodes;
  std::vector<Group> order;   // referring rows first
  bool keys_handled = false;  // see sql::TransactionOptions
  bool recruits = true;  // a row that meets a condition of `roots` may join a batch that it blocks
  bool blocks_can_lift = false;  // deleting some roots may free others that were blocked

  const Family& family_of(const Node& node) const { return families[node.family]; }
};

// Works out how the rows of a table, with its partitions or inheriting tables, are told apart.
Family identify(const sql::Table& table);

// The nodes that deleting a row of `first` can delete from, itself included, nearest first.
std::vector<std::size_t> reach(const Plan& plan, std::size_t first);

}  // namespace sexton::cascade
