#include "erasure/install/guards.h"

#include <algorithm>

#include "erasure/install/guards/checks.h"

namespace sexton::erasure {

std::vector<sql::Trigger> make_triggers(const Model& model, const store::Store& store,
                                        const graph::Relations& viewed) {
  using Event = sql::Trigger::Event;
  guards::TriggerSet set(model, store);
  for (const ClaimPoint& point : model.points) {
    if (point.end().table().is_remote) continue;
    if (point.entity != nullptr) guard_entity(set, point);
    if (point.entity != nullptr) follow_holds(set, point);
    if (point.is_claimed()) guard_rows(set, point);
    if (point.entity != nullptr && point.redaction != nullptr)
      guard_redaction(set, *point.redaction, point);
    if (point.entity != nullptr && point.entity->config->capture) capture(set, point);
    if (point.entity != nullptr && point.entity->config->captures_mark) capture_mark(set, point);
  }
  for (const graph::Link& link : model.plan.graph->links) {
    const ClaimPoint* point = model.point(point_id(link.to));
    if (point == nullptr || link.action == graph::Action::keep) continue;
    guard_link(set, link, *point, viewed);
    if (link.action == graph::Action::redact) guard_redaction(set, link, *point);
  }
  claim_requests(set);
  for (const Event event : {Event::update, Event::remove}) {
    set.add(store.home(), store::guard_sql::audit_table, guards::before, event,
            {.complaint = "the audit log only grows"});
  }

  // The order of a config's entries must not show in the triggers' text. Checks that write come
  // first, so that a new row has retired the claims on its key before a refusal reads them.
  std::vector<sql::Trigger> triggers = set.take();
  for (sql::Trigger& trigger : triggers) {
    std::ranges::sort(trigger.checks, {}, [](const sql::Check& check) {
      return std::pair(
          check.statements.empty(),
          sql::join({check.probe, check.then, check.first, sql::join(check.statements)}).show('"'));
    });
  }
  return triggers;
}

}  // namespace sexton::erasure
