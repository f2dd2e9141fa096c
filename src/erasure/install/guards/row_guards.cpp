#include <fmt/core.h>

#include <algorithm>

#include "erasure/install/guards/checks.h"
#include "graph/assignments.h"

namespace sexton::erasure::guards {
namespace {

// Returns the columns whose update can move a row away from the parents that it is deleted with.
sql::Columns parent_columns_of(const TriggerSet& set, const sql::Relation& relation) {
  sql::Columns columns;
  for (const graph::Link& link : set.model.plan.graph->links) {
    if (link.action != graph::Action::remove || !graph::overlaps(link.from.relation, relation))
      continue;
    if (set.model.point(point_id(link.to)) == nullptr) continue;
    for (const sql::Columns& some : {link.from.columns, graph::read_by_when(link)}) {
      for (const sql::Column* column : some) {
        const sql::Column* own = relation.table->column(column->name);
        columns.push_back(own != nullptr && column->embedding ? column : own);
      }
    }
  }
  std::erase(columns, nullptr);
  std::ranges::sort(columns, {}, &sql::Column::name);
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

// Returns the condition that an update is a foreign key's ON DELETE SET NULL.
Sql is_set_null(const sql::Table& table) {
  std::vector<Sql> keys;
  for (const sql::ForeignKey& key : table.foreign_keys) {
    if (key.on_delete != sql::KeyAction::set_null) continue;
    const sql::Identifier name{key.set_columns.empty() ? key.columns[0] : key.set_columns[0]};
    keys.push_back(Sql("NEW.{} IS NULL AND OLD.{} IS NOT NULL", name, name));
  }
  return keys.empty() ? Sql() : sql::any_of(keys);
}

// A redacted row takes the updates that it can come by, such as a counter's or a migration's.
// `guard_redaction` watches the redacted columns.
Sql awaits_redaction(const TriggerSet& set, const graph::Link& redaction) {
  std::vector<Sql> others;
  for (const graph::Assignment& each : redaction.set) {
    others.push_back(
        set.state_dialect.differs(*each.column, value_in(old_row, *each.column),
                                  graph::value_for(each, set.store.dialect(), old_row)));
  }
  return Sql("{} AND {}", guard_sql::is_confirmed(), sql::any_of(others));
}

// With `late_too`, the check reads columns that are computed late, and must come after the write.
Check refusal_of_changes(const TriggerSet& set, const ClaimPoint& point, bool late_too) {
  const auto changed_now = [&](sql::Columns columns) {
    if (!late_too) std::erase_if(columns, is_computed_late);
    return set.changed(columns);
  };
  const sql::Columns parent_columns = parent_columns_of(set, point.end().relation);
  const Sql stays("NOT {}", changed_now(parent_columns));
  const Sql is_root_or_stays = sql::any_of({guard_sql::is_root(), stays});
  Sql revives;
  if (point.mark) {
    const bool sees_moves = late_too || std::ranges::none_of(parent_columns, is_computed_late);
    revives =
        Sql("{} AND NOT ({}) AND {}", point.mark->is_clear(new_row), point.mark->is_clear(old_row),
            sees_moves ? is_root_or_stays : guard_sql::is_root());
    if (set.model.captures_marks)
      revives += Sql(" AND NOT {}", guard_sql::is_soft_delete(set.store));
  }
  const Sql is_purged_entity("{} AND {}", guard_sql::purge_has_started(), is_root_or_stays);
  Sql is_frozen = point.redaction != nullptr
                      ? sql::any_of({awaits_redaction(set, *point.redaction), revives})
                      : sql::any_of({guard_sql::is_confirmed(),
                                     point.entity != nullptr ? is_purged_entity : Sql(), revives});
  if (const Sql lets_go = is_set_null(point.end().table()); !lets_go.empty()) {
    is_frozen += Sql(" AND NOT ({}{})", lets_go,
                     point.mark ? Sql(" AND NOT {}", set.changed({&point.mark->column()})) : Sql());
  }
  return {.probe = guard_sql::claims_on_row(point.id, set.own_key(point, old_row)),
          .then = sql::any_of({is_frozen, changed_now(point.end().columns)}),
          .complaint = fmt::format(" is deleted, so this row of {} cannot change",
                                   point.end().table().label)};
}

}  // namespace

// Until the purge starts, a row can change in anything but its key and its mark. A dependent can
// also move to another parent, which a trigger records for the agent.
void guard_rows(TriggerSet& set, const ClaimPoint& point) {
  const sql::Relation relation = point.end().relation;
  const Sql moved = set.changed(parent_columns_of(set, relation));
  const Sql probe = guard_sql::claims_on_row(point.id, set.own_key(point, old_row));
  set.add(relation, before, Event::update, refusal_of_changes(set, point, false));
  sql::Columns watched = point.end().columns;
  if (point.mark) watched.push_back(&point.mark->column());
  if (set.store.trigger_dialect().triggers_change_rows() ||
      std::ranges::any_of(both(watched, parent_columns_of(set, relation)), is_computed_late)) {
    Check late = narrowed(refusal_of_changes(set, point, true), guard_sql::has_tombstone());
    late.first = set.changed(watched);
    set.add(relation, after, Event::update, late);
  }
  if (!parent_columns_of(set, relation).empty()) {
    set.add(relation, after, Event::update,
            {moved, probe, guard_sql::is_dependent(), {guard_sql::record_move(set.store, probe)}});
  }
  if (point.entity == nullptr) retire_claims(set, point);
}

// A new row that has passed the guards does not inherit the claims on its key. But REPLACE and a
// move between partitions carry a mark over, which only the agent can clear.
void retire_claims(TriggerSet& set, const ClaimPoint& point) {
  const Sql key = set.own_key(point, new_row);
  Check check{
      .probe = guard_sql::claims_on_row(point.id, key),
      .then = guard_sql::may_retire(),
      .statements = guard_sql::retire_claims(set.store, point.id, key, point.entity != nullptr)};
  set.add(point.end().relation, after, Event::insert, check);
  // An update can take over a key that is not the primary one, such as an e-mail address. This
  // check comes before the cascades that the update starts.
  if (point.entity != nullptr ||
      sql::names_of(point.end().columns) == point.end().table().primary_key)
    return;
  check.first = set.has_new_key(point);
  set.add_for_values(point.end().relation, Event::update, point.end().columns, check);
}

}  // namespace sexton::erasure::guards
