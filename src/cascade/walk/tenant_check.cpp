#include "cascade/walk/tenant_check.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <map>
#include <utility>
#include <vector>

#include "base/spelling.h"
#include "sql/canonical.h"

namespace sexton::cascade {
namespace {

// For each tenant and family, the batch's rows that are such a row or would update one.
using RowsByTenant = std::map<std::pair<std::string, std::size_t>, std::vector<RowId>>;

void add_deleted_rows(const BatchRows& batch_rows, RowsByTenant& by_tenant) {
  const Plan& plan = batch_rows.plan();
  for (std::size_t index = 0; index < plan.nodes.size(); ++index) {
    const Node& node = plan.nodes[index];
    const sql::Rows& rows = batch_rows.rows(index);
    for (std::size_t row = 0; node.tenant_at && row < rows.size(); ++row) {
      by_tenant[{std::string(rows.at(row, *node.tenant_at).bytes), node.family}].push_back(
          batch_rows.ids(index)[row]);
    }
  }
}

void add_updated_rows(const Batch& batch, const Found& found, RowsByTenant& by_tenant) {
  const Family& family = batch.plan.families[found.step->family];
  if (family.tenant == nullptr || found.rows.empty()) return;
  const sql::Rows keys = found.rows.columns(1, family.identity.size());
  const sql::Match match = sql::match_own(found.step->far().relation, family.identity, keys);
  const sql::Rows rows =
      batch.tx.query(sql::Sql("SELECT sexton_n, {} FROM {}", batch.dialect().read(*family.tenant),
                              batch.dialect().join(match)));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    by_tenant[{std::string(rows.at(row, 1).bytes), found.step->family}].push_back(
        found.owner(rows.at(row, 0).integer()));
  }
}

std::vector<std::vector<RowId>> parents_by_row(const RowGraph& row_graph) {
  std::vector<std::vector<RowId>> parents(row_graph.stops.size());
  for (const auto* edges : {&row_graph.takes, &row_graph.shares}) {
    for (const Edge& edge : *edges) parents[edge.to].push_back(edge.from);
  }
  return parents;
}

}  // namespace

bool is_other_tenant(sql::Cell value, const std::string& tenant) {
  if (value.bytes.empty() || value.bytes == tenant) return false;
  return !sql::is_canonical_uuid(value.bytes) || !equal_ignoring_case(value.bytes, tenant);
}

Cause other_tenant_in(const Family& family) {
  return {
      fmt::format("it would take a row of {} whose {} names another tenant: check the tenant, "
                  "and if tenants share IDs, give the entity and its links a `tenant`",
                  family.table->label, family.tenant->name)};
}

// Two deletions can reach the same row, so the check goes up from the row to each of them.
void stop_at_other_tenants(const Batch& batch, BatchRows& batch_rows, const Tenants& tenants) {
  if (tenants.empty()) return;
  RowsByTenant by_tenant;
  add_deleted_rows(batch_rows, by_tenant);
  for (const Found& found : batch_rows.updates) add_updated_rows(batch, found, by_tenant);
  if (by_tenant.empty()) return;
  const std::vector<std::vector<RowId>> parents = parents_by_row(batch_rows.row_graph);
  for (auto& [key, todo] : by_tenant) {
    for (absl::flat_hash_set<RowId> seen; !todo.empty();) {
      const RowId row = todo.back();
      todo.pop_back();
      if (!seen.insert(row).second) continue;
      todo.insert(todo.end(), parents[row].begin(), parents[row].end());
      const auto own = tenants.find(row);
      if (own != tenants.end() && is_other_tenant({sql::Storage::text, key.first}, own->second))
        batch_rows.stop(row, batch_rows.intern(other_tenant_in(batch.plan.families[key.second])));
    }
  }
}

}  // namespace sexton::cascade
