#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cascade/walk/paged_reader.h"
#include "cascade/walk/root_keys.h"
#include "cascade/walk/spilled_rows.h"
#include "cascade/walk/traversal.h"

namespace sexton::cascade {

// Finds all that some deletions would change, breadth first, at any size and depth. It is the
// RowStore that only reads, takes no lock, and keeps little in memory. The constructor runs the
// traversal, and throws Halted when the run must end.
class TreeWalk final : private RowStore {
 public:
  // For `wants`, see TraversalOptions. If it is set, there are no counts or obstacles.
  TreeWalk(const Plan& plan, sql::Connection& db, RunControl& run_control,
           const std::vector<RootKeys>& root_keys,
           std::function<bool(std::size_t family)> wants = {});

  // Counts the rows that would change if all the deletions went ahead together.
  Counts counts();

  // Returns why some of the deletions cannot go ahead, by owner.
  const std::map<std::uint32_t, std::string>& obstacles() const { return obstacles_; }

  // Returns every cause that stops any of the deletions. `obstacles` has one for each deletion.
  const std::set<std::string>& causes() const { return causes_; }

  SpilledRowSet& spilled_rows() { return spilled_rows_; }

  // Returns the step that a row's `via` stands for.
  const Step& step(std::int64_t via) const { return *steps_.at(via); }

  // Returns the columns of some rows, which all belong to one node.
  sql::Rows rows_of(const SpilledRowSet::RowList& spilled) const;

 private:
  using Kind = SpilledRowSet::Kind;
  using RowList = SpilledRowSet::RowList;

  bool visit_new_rows(const VisitPage& visit) override;
  void revisit_rows(std::size_t node, std::size_t skip, const VisitPage& visit) override;
  void visit_redacted(const Step& step, const std::function<void(const Keys&)>& visit) override;
  RowState state_of(RowId row) override;
  void follow(const Step& step, Keys keys) override;
  sql::Rows count_by_key(const Step& step, const sql::Rows& keys) override;
  std::vector<bool> ask(const KeepRule& keep_rule, const sql::Columns& identity,
                        const sql::Rows& keys) override;
  void stop(std::span<const RowId> rows, const Cause& cause) override;
  bool collect() override;
  void settle_restrictions() override;

  void add_root_keys(const RootKeys& root_keys);
  void for_each_page(const sql::Sql& wanted, const std::function<void(RowList)>& take);
  void visit_page(RowList spilled, const VisitPage& visit);
  bool collect_offered(const RowList& offers);
  void drop_other_tenants(RowList& spilled, const sql::Rows& rows, std::size_t column);
  std::int64_t number_of(const Step& step) const;
  RowList to_spill(std::size_t family, const sql::Rows& found, std::size_t width) const;

  const Plan& plan_;
  Tenants tenants_;
  PagedReader paged_reader_;
  SpilledRowSet spilled_rows_;
  std::vector<const Step*> steps_;
  RowList page_;              // the rows that are being visited; a RowId is a position here
  std::int64_t visited_ = 0;  // the number of the last row whose links were followed
  std::int64_t absent_ = 0;
  std::map<std::uint32_t, std::string> obstacles_;
  std::set<std::string> causes_;
};

// Groups rows by one of their members, keeping their order.
std::vector<SpilledRowSet::RowList> split(SpilledRowSet::RowList spilled,
                                          std::int64_t SpilledRowSet::Row::* by);

}  // namespace sexton::cascade
