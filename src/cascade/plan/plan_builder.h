#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cascade/plan/plan.h"
#include "sql/connection.h"

namespace sexton::cascade {

// Makes a Plan, and is the only code that changes one. The constructor follows the links from the
// roots. Archives, targets and claims then say what they need to have read, and `finish` ends the
// planning: any later change fails. Only `rehearse` does I/O.
class PlanBuilder {
 public:
  // Throws a usage error if a table within reach cannot be deleted from safely.
  PlanBuilder(const graph::Graph& graph, std::vector<Roots> roots,
              const std::vector<const KeepRule*>& keep_rules, const sql::Traits& traits);

  // Starts a variant of another plan.
  explicit PlanBuilder(Plan base) : plan_(std::move(base)) {}

  // The plan so far. Its nodes, families and steps keep their positions from the constructor on.
  const Plan& draft() const { return plan_; }

  // Has a node's rows read with this column too, and returns its position among their columns.
  std::size_t read_column(std::size_t node, const sql::Column& column);

  // Has a node's rows read with the columns of `own`, a link from those columns to themselves.
  // Returns the step that finds the rows by them.
  Step read_key(std::size_t node, const graph::Link& own);

  // Has a family's rows read when a link leads to them, even if nothing depends on them.
  void read_leaves(std::size_t family);

  // Has every row of these families read before it is deleted, roots included.
  void read_families(const std::vector<std::size_t>& families);

  // Sets Family::tenant, and has the family's rows read with it. It must outlive the plan.
  void read_tenants(std::size_t family, const sql::Column& text);

  // As `read_families`, and has the rows given to the Archiver.
  void archive_families(const std::vector<std::size_t>& families);

  // Has each step for which `filter` returns a condition pass over the rows that fail it.
  void filter_steps(const std::function<std::optional<sql::Sql>(const Step&)>& filter);

  // Has `redact` pass over rows that hold its values already, so that it can be repeated.
  void skip_redacted_rows(const sql::Dialect& dialect);

  // Each of these turns off one kind of shortcut: Roots::at_once, Plan::recruits, and all that
  // key_checks.h decides.
  void lock_roots_first();
  void take_only_given_roots();
  void keep_foreign_key_checks();

  // Has the database check the plan's statements (see `rehearse_statements`), and plans around the
  // tables that the role may not lock. Call it after all the calls above.
  void rehearse(sql::Connection& db, bool dry_run);

  // Call it once. The result lives as long as the builder, and may be copied.
  const Plan& finish();

 private:
  Plan& edit();

  Plan plan_;
  bool is_finished_ = false;
};

}  // namespace sexton::cascade
