#include "sql/trigger_dialect.h"

namespace sexton::sql {

Sql timing_of(const Trigger& trigger) {
  using Event = Trigger::Event;
  return Sql("{} {}", trigger.before ? Sql("BEFORE") : Sql("AFTER"),
             trigger.event == Event::insert   ? Sql("INSERT")
             : trigger.event == Event::update ? Sql("UPDATE")
                                              : Sql("DELETE"));
}

Sql claims_of(const StateDialect& state_dialect, const std::string& home, const Check& check) {
  return Sql(
      "FROM {} AS sexton_c LEFT JOIN {} AS sexton_d ON sexton_d.id = sexton_c.deletion"
      "\n      LEFT JOIN {} AS sexton_t ON sexton_t.batch = sexton_d.batch"
      " AND sexton_d.id BETWEEN sexton_t.first_id AND sexton_t.last_id"
      "\n      WHERE {}",
      state_dialect.name(home, home, "sexton_claim"),
      state_dialect.name(home, home, "sexton_deletion"),
      state_dialect.name(home, home, "sexton_batch"), all_of({check.probe, check.then}));
}

// A request that no run has read yet has a claim, but no tombstone.
Sql claimed_type() {
  return Sql("coalesce(sexton_d.entity_type, sexton_c.entity_type)");
}

Sql claimed_id() {
  return Sql("coalesce(sexton_d.entity_id, sexton_c.entity_id)");
}

}  // namespace sexton::sql
