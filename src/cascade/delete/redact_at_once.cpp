#include "cascade/delete/redact_at_once.h"

#include "cascade/delete/changing.h"
#include "cascade/plan/statements.h"

namespace sexton::cascade {

Outcome redact_at_once(const Batch& batch, const Roots& roots, const sql::Rows& candidates) {
  const Family& family = batch.plan.family_of(batch.plan.nodes[roots.node]);
  Outcome outcome{.witnesses = candidates.columns(0, family.identity.size())};
  batch.before_update({.rows = sql::match_own(roots.relation, family.identity, outcome.witnesses),
                       .links = {roots.redaction},
                       .condition = roots.condition,
                       .lock = family.lockable ? sql::Lock::wait : sql::Lock::none});
  const auto update = [&](const sql::Columns& by, const sql::Rows& keys) {
    return batch.tx.execute(
        sql::Sql("{} AND {}", statements::update(batch.dialect(), {roots.redaction}, by, keys),
                 roots.condition));
  };
  outcome.roots =
      update(family.handle, candidates.columns(family.handle_at(), family.handle.size()));
  // An update since the scan has moved a row from its address.
  if (outcome.roots < std::ssize(candidates) && family.handle != family.identity)
    outcome.roots += update(family.identity, outcome.witnesses);
  outcome.counts[family.table->label].redacted = outcome.roots;
  return outcome;
}

}  // namespace sexton::cascade
