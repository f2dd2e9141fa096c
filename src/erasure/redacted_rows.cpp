#include "erasure/redacted_rows.h"

#include "cascade/plan/statements.h"
#include "erasure/release.h"
#include "graph/assignments.h"
#include "sql/inspector.h"

namespace sexton::erasure {

void claim_redacted(sql::Transaction& tx, const store::Store& store, const Model& model,
                    std::span<const store::Tombstone> tombstones,
                    const cascade::BatchRows& batch_rows,
                    const std::vector<std::uint32_t>& owners) {
  for (const ClaimPointAtNode& each : model.points_at_nodes) {
    const ClaimPoint& point = *each.point;
    const cascade::Node& node = model.plan.nodes[each.node];
    if (node.redaction == nullptr || point.redaction == nullptr) continue;
    store::Claims claims;
    const auto ids = batch_rows.ids(each.node);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t owner = owners[ids[row]];
      if (owner == cascade::no_owner || batch_rows.is_absent(ids[row])) continue;
      if (auto claim = each.claim(node, batch_rows.rows(each.node), row,
                                  tombstones[tombstones.size() == 1 ? 0 : owner]))
        claims.emplace_back(std::move(*claim)).mark = store::Claim::row_was_redacted;
    }
    if (claims.empty()) continue;
    store::save_claims(tx, store, claims, {"mark"});
    const std::optional<Mark>& mark = point.mark;
    if (mark && !graph::sets_any(*node.redaction, {&mark->column()})) {
      write_marks(tx, point, keys_of(point, claims),
                  mark->set(mark->undo(tx.inspector().now(), false)), mark->is_clear());
    }
  }
}

cascade::Step past_redacted_rows(cascade::Step step, const cascade::Plan& plan,
                                 const sql::Dialect& dialect) {
  const graph::Link* redaction = step.node ? plan.nodes[*step.node].redaction : nullptr;
  if (redaction != nullptr) step.unfinished = cascade::statements::unredacted(dialect, *redaction);
  return step;
}

}  // namespace sexton::erasure
