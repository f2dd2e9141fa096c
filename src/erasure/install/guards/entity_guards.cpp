#include <fmt/core.h>

#include <algorithm>

#include "erasure/install/guards/checks.h"
#include "graph/indexes.h"

namespace sexton::erasure::guards {

void guard_entity(TriggerSet& set, const ClaimPoint& point) {
  const sql::Relation relation = point.end().relation;
  const sql::Column& id = point.entity->column();
  const sql::Columns& key = point.end().columns;
  const bool is_key_late = std::ranges::any_of(key, is_computed_late);
  const Sql given = value_in(new_row, id);
  const Sql coming =
      id.auto_assigned ? set.store.trigger_dialect().coming_id(point.end().table(), id) : given;
  Check revival{.probe = guard_sql::claims_on_row(point.id, set.own_key(point, new_row)),
                .complaint = " is deleted"};
  Check update = revival;
  update.first = set.changed(key);
  set.add_for_values(relation, Event::update, key, update);

  Check early = revival;
  if (coming.show('"') != given.show('"')) {
    // The engine may hand out an ID again, but not while rows still refer to its last owner.
    const Sql is_free = guard_sql::key_is_free();
    std::vector<sql::KeyPart> parts;
    for (const sql::Column* column : key)
      parts.push_back({column == &id ? coming : value_in(new_row, *column), column, column});
    early.probe = guard_sql::claims_on_row(point.id, set.state_dialect.key_text(parts));
    early.then = Sql("NOT ({} AND {})", set.state_dialect.differs(id, coming, given), is_free);
    revival.then = Sql("NOT {}", is_free);
    retire_claims(set, point);
  }
  // Until the purge starts an upsert passes, as its update is checked. A REPLACE is refused below.
  if (graph::is_unique(point.end())) {
    early = narrowed(early, Sql("({} OR NOT {})", guard_sql::purge_has_started(),
                                set.has_row(point.end().table(), point.end().columns)));
    early.needs_search_path = has_foreign_type(point.end().columns);
  }
  if (!is_key_late) set.add(relation, before, Event::insert, early);
  // A request may be this very statement's: see `capture` and `add_for_values`.
  if (!is_key_late || point.entity->config->capture)
    revival = narrowed(revival, guard_sql::has_tombstone());
  set.add(relation, after, Event::insert, revival);
}

// A held row's new key is held too. So is the old one still, since rows may go on referring to
// it.
void follow_holds(TriggerSet& set, const ClaimPoint& point) {
  const sql::Columns& key = point.end().columns;
  const std::string& type = point.entity->name();
  const Sql old_key = set.own_key(point, old_row);
  const Sql new_key = set.own_key(point, new_row);
  const Check copy{.first = Sql("{} AND {} IS NOT NULL", set.has_new_key(point), new_key),
                   .statements = {guard_sql::copy_hold(set.store, type, old_key, new_key,
                                                       set.texts_of(*point.entity, new_row))}};
  set.add(point.end().relation, after, Event::update, copy);
  // An update that moves a row to another partition fires no AFTER UPDATE trigger.
  if (point.end().table().family().partitioned && std::ranges::none_of(key, is_computed_late))
    set.add(point.end().relation, before, Event::update, copy);
  if (std::ranges::none_of(key, &sql::Column::nullable)) return;
  set.add(point.end().relation, after, Event::update,
          {.first = Sql("{} IS NULL AND {}", new_key, guard_sql::is_held(set.store, type, old_key)),
           .complaint = fmt::format("this {} is under a legal hold, so it cannot lose its key",
                                    point.entity->name())});
}

}  // namespace sexton::erasure::guards
