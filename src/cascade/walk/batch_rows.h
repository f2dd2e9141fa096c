#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cascade/delete/batch.h"
#include "cascade/plan/plan.h"
#include "cascade/walk/resolution.h"

namespace sexton::cascade {

// Values of a step's near end, each with the row that it came from.
struct Keys {
  sql::Rows values;
  std::vector<RowId> owners;
};

// Returns the keys by which a step is followed from `rows`, which have the node's columns. `ids`
// names the rows from position `first` on. A row is left out if it is not `wanted`, or if the link
// cannot apply to it.
template <typename Wanted>
Keys keys_of(const Node& node, const Step& step, const sql::Rows& rows, std::span<const RowId> ids,
             std::size_t first, Wanted wanted) {
  Keys keys{sql::Rows(step.key.size())};
  for (std::size_t row = first; row < first + ids.size(); ++row) {
    const auto is_null = [&](std::size_t column) { return rows.at(row, column).is_null(); };
    if (!wanted(ids[row - first]) || std::ranges::any_of(step.key, is_null)) continue;
    if (!step.members.empty() &&
        std::ranges::count(step.members, rows.at(row, *node.member_at).bytes) == 0) {
      continue;
    }
    for (const std::size_t column : step.key) keys.values.add(rows.at(row, column));
    keys.owners.push_back(ids[row - first]);
  }
  return keys;
}

// Rows that a step led to. Column 0 is the number of a key; the row's own columns follow.
struct Found {
  const Step* step = nullptr;
  sql::Rows rows;
  std::vector<RowId> owners;     // by the number of the key
  sql::Rows keys = sql::Rows();  // only for a link that edits a value

  RowId owner(std::size_t row) const { return owners.at(rows.at(row, 0).integer()); }
};

// The rows that one batch might delete or change, each once, and the graph of their links.
class BatchRows {
 public:
  BatchRows(const Plan& plan, std::int64_t max_rows);

  const Plan& plan() const { return plan_; }
  std::size_t size() const { return row_graph.stops.size(); }

  // Adds a row that has the node's columns from `first_column` on, unless it is here already.
  RowId add(std::size_t node, const sql::Rows& from, std::size_t row, std::size_t first_column);

  // Adds a placeholder root, which stands for one deletion and owns the rows that it starts from.
  RowId add_anchor();

  // Adds a row that has gone, so that what still refers to it can follow. Only its key is known.
  RowId add_absent(std::size_t node, const sql::Rows& from, std::size_t row, bool is_restricted);

  bool is_absent(RowId row) const { return absent_.contains(row); }

  // Whether `restrict` links apply to the row.
  bool is_restricted(RowId row) const { return !is_absent(row) || absent_.at(row); }

  std::optional<RowId> find(std::size_t family, const std::string& fingerprint) const;

  const sql::Rows& rows(std::size_t node) const { return nodes_[node].rows; }
  std::span<const RowId> ids(std::size_t node) const { return nodes_[node].ids; }

  // Counts rows that are changed without being added. This and `add` throw Overflow past the limit.
  void charge(std::int64_t rows);
  std::int64_t room() const { return room_; }
  void add_room(std::int64_t rows) { room_ += rows; }

  CauseId intern(const Cause& cause);
  const Cause& cause(CauseId id) const { return causes_.at(id); }

  // Records that a row cannot be deleted. The first cause stands.
  void stop(RowId row, CauseId cause);
  bool is_stopped(RowId row) const { return row_graph.stops[row] != no_cause; }

  RowGraph row_graph;
  std::vector<Found> updates;  // references to rows that are nullified or redacted

 private:
  struct NodeRows {
    sql::Rows rows;
    std::vector<RowId> ids;
  };

  const Plan& plan_;
  std::int64_t room_;
  std::vector<NodeRows> nodes_;
  std::vector<absl::flat_hash_map<std::string, RowId>> by_identity_;  // for each family
  absl::flat_hash_map<RowId, bool> absent_;
  std::vector<Cause> causes_;
};

}  // namespace sexton::cascade
