#include <fmt/core.h>

#include <algorithm>

#include "erasure/install/guards/checks.h"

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
  if (columns.empty() || link.action == graph::Action::remove) return {};
  columns.insert(columns.end(), link.from.columns.begin(), link.from.columns.end());
  std::vector<Sql> same;
  for (const sql::Column* each : columns) {
    same.push_back(Sql("sexton_r.{} = {}", sql::column(*each), value_in(new_row, *each)));
  }
  const sql::Table& table = link.from.table();
  return Sql("NOT EXISTS (SELECT 1 FROM {} AS sexton_r WHERE {})",
             set.state_dialect.name(set.store.home(), table.schema, table.name), sql::all_of(same));
}

// Returns the condition that a write puts another value than the link's in a redacted column.
Sql undoes_redaction(const TriggerSet& set, const graph::Link& link, Event event) {
  std::vector<Sql> others;
  for (const graph::Assignment& each : link.set) {
    if (each.column->touched_on_update) continue;
    others.push_back(sql::all_of(
        {event == Event::update ? set.changed({each.column}) : Sql(),
         set.state_dialect.differs(*each.column, value_in(new_row, *each.column), each.value)}));
  }
  return Sql("{} AND {}", guard_sql::purge_has_started(), sql::any_of(others));
}

}  // namespace

// A row that stays may be updated in any way that does not make it refer anew.
void guard_link(TriggerSet& set, const graph::Link& link, const ClaimPoint& point) {
  sql::Columns inputs = link.from.columns;
  const bool when_counts = !link.when.empty() && link.action != graph::Action::restrict;
  if (when_counts) std::ranges::copy(graph::read_by_when(link), std::back_inserter(inputs));
  const sql::Columns read = both(link.from.columns, graph::read_by_when(link));
  Check check{.probe = guard_sql::claims_on_row(point.id, set.key_in(new_row, link.from, link.to)),
              .then = when_holds(link, new_row),
              .complaint = fmt::format(
                  " is deleted, so {} cannot refer to {}", graph::describe(link.from),
                  point.entity != nullptr ? "that" : "its row of " + link.to.table().label)};
  Sql is_new = is_new_reference(set, link);
  check.needs_search_path =
      !link.when.empty() ||
      (!is_new.empty() && has_foreign_type(both(read, link.from.table().declared_key())));
  if (!is_new.empty() && link.action == graph::Action::redact)
    is_new = sql::any_of({is_new, undoes_redaction(set, link, Event::insert)});
  set.add_for_values(link.from.relation, Event::insert, read, check, is_new);
  check.first = set.changed(inputs);
  if (when_counts) {
    check.then +=
        Sql(" AND ({} OR NOT {})", set.changed(link.from.columns), when_holds(link, old_row));
  }
  set.add_for_values(link.from.relation, Event::update, read, check);
}

// An application that read a row before the purge may save all of it again afterwards.
void guard_redaction(TriggerSet& set, const graph::Link& link, const ClaimPoint& point) {
  sql::Columns redacted;
  for (const graph::Assignment& each : link.set) redacted.push_back(each.column);
  set.add(
      link.from.relation, after, Event::update,
      {.first = set.changed(redacted),
       .probe = guard_sql::claims_on_row(point.id, set.key_in(new_row, link.from, link.to)),
       .then = sql::all_of({when_holds(link, new_row), undoes_redaction(set, link, Event::update)}),
       .complaint =
           fmt::format(" is deleted, so this row of {} stays redacted", link.from.table().label),
       .needs_search_path = !link.when.empty()});
}

}  // namespace sexton::erasure::guards
