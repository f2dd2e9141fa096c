#include "cascade/scope.h"

#include <algorithm>

namespace sexton::cascade {

Scope::Scope(const Plan& plan, std::int64_t max_rows)
    : plan_(plan), room_(max_rows), by_identity_(plan.families.size()) {
  for (const Node& node : plan.nodes) nodes_.push_back({sql::Rows(node.columns.size())});
}

RowId Scope::add(std::size_t node, const sql::Rows& from, std::size_t row,
                 std::size_t first_column) {
  const std::size_t family = plan_.nodes[node].family;
  const auto [entry, is_new] = by_identity_[family].try_emplace(
      from.fingerprint(row, first_column, plan_.families[family].identity.size()), RowId(size()));
  if (is_new) {
    charge(1);
    nodes_[node].rows.add(from, row, first_column, nodes_[node].rows.width());
    nodes_[node].ids.push_back(entry->second);
    ties.stops.push_back(no_cause);
  }
  return entry->second;
}

RowId Scope::add_anchor() {
  ties.stops.push_back(no_cause);
  return ties.roots.emplace_back(size() - 1);
}

RowId Scope::add_absent(std::size_t node, const sql::Rows& from, std::size_t row,
                        bool is_restricted) {
  const auto id = RowId(size());
  nodes_[node].rows.add(from, row, 0, from.width());
  nodes_[node].ids.push_back(id);
  ties.stops.push_back(no_cause);
  absent_[id] = is_restricted;
  return id;
}

std::optional<RowId> Scope::find(std::size_t family, const std::string& fingerprint) const {
  const auto found = by_identity_[family].find(fingerprint);
  return found == by_identity_[family].end() ? std::nullopt : std::optional(found->second);
}

void Scope::charge(std::int64_t rows) {
  room_ -= rows;
  if (room_ < 0) throw Overflow();
}

CauseId Scope::intern(const Cause& cause) {
  const auto id = CauseId(std::ranges::find(causes_, cause.text, &Cause::text) - causes_.begin());
  if (id == causes_.size()) causes_.push_back(cause);
  return id;
}

void Scope::stop(RowId row, CauseId cause) {
  if (!is_stopped(row)) ties.stops[row] = cause;
}

}  // namespace sexton::cascade
