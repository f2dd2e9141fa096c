#include <fmt/core.h>

#include <algorithm>

#include "erasure/install/guards/checks.h"
#include "graph/assignments.h"

namespace sexton::erasure::guards {
namespace {

// `when` is written for the table, so the row is made into a table of that name.
Sql when_holds(const graph::Link& link, const Sql& row) {
  if (link.when.empty()) return {};
  std::vector<Sql> values{Sql("1 AS sexton_one")};
  for (const sql::Column* column : graph::read_by_when(link)) {
    values.push_back(Sql("{} AS {}", value_in(row, *column), sql::column(*column)));
  }
  return Sql("EXISTS (SELECT 1 FROM (SELECT {}) AS {} WHERE {})", sql::join(values),
             sql::Identifier{link.from.table().name}, link.when);
}

// Returns the condition that an insert is not the upsert of a row with the same reference.
Sql is_new_reference(const TriggerSet& set, const graph::Link& link) {
  sql::Columns columns = link.from.table().declared_key();
  if (columns.empty()) return {};
  const sql::Table& table = link.from.table();
  Sql is_new("NOT {}",
             link.from.embedded_id
                 ? set.has_row(table, columns, set.refers_to_claimed(link, Sql("sexton_r.")))
                 : set.has_row(table, both(columns, link.from.columns)));
  if (link.action != graph::Action::remove) return is_new;
  return sql::any_of({guard_sql::purge_has_started(), is_new});
}

// Returns the condition under which a claimed row takes no new reference. It is empty if that is so
// from the request on, because a mark or a live view hides the row, or it may be the entity's own.
Sql refuses_references(const TriggerSet& set, const ClaimPoint& point,
                       const graph::Relations& viewed) {
  const sql::Relation relation = point.end().relation;
  const auto hides = [&](const ClaimPoint& other) {
    return graph::overlaps(other.end().relation, relation) &&
           (other.mark || (other.entity != nullptr && &other != &point));
  };
  const auto is_viewed = [&](sql::Relation each) { return graph::overlaps(each, relation); };
  if (std::ranges::any_of(set.model.points, hides) || std::ranges::any_of(viewed, is_viewed))
    return {};
  return sql::any_of({guard_sql::is_root(), guard_sql::purge_has_started()});
}

// Whether a new referrer changes what a pending deletion must claim, mark or tell other services.
bool needs_marking(const TriggerSet& set, const graph::Link& link) {
  if (link.action != graph::Action::remove) return link.action == graph::Action::restrict;
  return std::ranges::any_of(set.model.points, [&](const ClaimPoint& point) {
    return point.is_claimed() && graph::overlaps(point.end().relation, link.from.relation);
  });
}

// Whether a foreign key would refuse a reference to a purged row before an AFTER trigger could.
bool has_immediate_key(const graph::Link& link) {
  const std::vector<std::string> names = sql::names_of(link.from.columns);
  const auto covers_link = [&](const sql::ForeignKey& key) {
    return !key.is_deferred && std::ranges::find_first_of(key.columns, names) != key.columns.end();
  };
  return std::ranges::any_of(link.from.table().family().members(), [&](const sql::Table* table) {
    return std::ranges::any_of(table->foreign_keys, covers_link);
  });
}

// Returns the condition that a write puts another value than the link's in a redacted column.
Sql undoes_redaction(const TriggerSet& set, const graph::Link& link, Event event) {
  std::vector<Sql> others;
  for (const graph::Assignment& each : link.set) {
    if (each.column->touched_on_update) continue;
    others.push_back(sql::all_of(
        {event == Event::update ? set.changed({each.column}) : Sql(),
         set.state_dialect.differs(*each.column, value_in(new_row, *each.column),
                                   graph::value_for(each, set.store.dialect(), new_row))}));
  }
  return Sql("{} AND {}", guard_sql::purge_has_started(), sql::any_of(others));
}

void refuse_inserts(TriggerSet& set, const graph::Link& link, const sql::Columns& read,
                    Check check) {
  Sql is_new = is_new_reference(set, link);
  check.needs_search_path |=
      !is_new.empty() && has_foreign_type(both(read, link.from.table().declared_key()));
  if (!is_new.empty() && link.action == graph::Action::redact)
    is_new = sql::any_of({is_new, undoes_redaction(set, link, Event::insert)});
  if (has_immediate_key(link)) {
    set.add_for_values(link.from.relation, Event::insert, read, check, is_new);
  } else {
    set.add_for_inserts(link.from.relation, read, check, is_new);
  }
  // What passed as an upsert may have been a REPLACE, which could clear a mark.
  if (link.action == graph::Action::remove && !set.store.trigger_dialect().triggers_change_rows())
    set.add(link.from.relation, after, Event::insert, narrowed(check, guard_sql::has_tombstone()));
}

}  // namespace

// A row that stays may be updated in any way that does not make it refer anew.
void guard_link(TriggerSet& set, const graph::Link& link, const ClaimPoint& point,
                const graph::Relations& viewed) {
  sql::Columns inputs = link.from.columns;
  const bool when_counts = !link.when.empty() && link.action != graph::Action::restrict;
  if (when_counts) std::ranges::copy(graph::read_by_when(link), std::back_inserter(inputs));
  const sql::Columns read = both(link.from.columns, graph::read_by_when(link));
  Check check{.probe = set.claims_on_parents(point, link),
              .then = when_holds(link, new_row),
              .complaint = fmt::format(
                  " is deleted, so {} cannot refer to {}", graph::describe(link.from),
                  point.entity != nullptr ? "that" : "its row of " + link.to.table().label)};
  check.needs_search_path = !link.when.empty();
  // The transaction that undoes a soft delete may go on to use the entity.
  if (set.model.captures_marks)
    check = narrowed(check, Sql("NOT {}", guard_sql::may_be_undone(set.store)));
  Check update = check;
  update.first = set.changed(inputs);
  // A value can change and still hold the same ID.
  const Sql is_new = link.from.embedded_id
                         ? Sql("({}) IS NOT TRUE", set.refers_to_claimed(link, old_row))
                         : set.changed(link.from.columns);
  if (when_counts) {
    update.then += Sql(" AND ({} OR NOT {})", is_new, when_holds(link, old_row));
  } else if (link.from.embedded_id) {
    update = narrowed(update, is_new);
  }
  const Sql refuses = link.at_request ? Sql() : refuses_references(set, point, viewed);
  refuse_inserts(set, link, read, narrowed(check, refuses));
  set.add_for_values(link.from.relation, Event::update, read, narrowed(update, refuses));
  if (refuses.empty() || !needs_marking(set, link)) return;

  // A reference that passes has the agent mark the deletion again.
  for (const Event event : {Event::insert, Event::update}) {
    Check passed = narrowed(event == Event::insert ? check : update, Sql("NOT {}", refuses));
    passed.statements = {guard_sql::record_move(set.store, check.probe)};
    set.add(link.from.relation, after, event, passed);
  }
}

// An application that read a row before the purge may save all of it again afterwards.
void guard_redaction(TriggerSet& set, const graph::Link& link, const ClaimPoint& point) {
  sql::Columns redacted;
  for (const graph::Assignment& each : link.set) redacted.push_back(each.column);
  set.add(
      link.from.relation, after, Event::update,
      {.first = set.changed(redacted),
       .probe = set.claims_on_parents(point, link),
       .then = sql::all_of({when_holds(link, new_row), undoes_redaction(set, link, Event::update)}),
       .complaint =
           fmt::format(" is deleted, so this row of {} stays redacted", link.from.table().label),
       .needs_search_path = !link.when.empty()});
}

}  // namespace sexton::erasure::guards
