#include <map>

#include "erasure/install/guards/checks.h"

namespace sexton::erasure::guards {

void capture(TriggerSet& set, const ClaimPoint& point) {
  const sql::Table& table = point.end().table();
  const Sql id = value_in(old_row, point.entity->column());
  const Sql session = set.store.trigger_dialect().replacing_session();
  Check check{.statements = {guard_sql::request_capture(
                  set.store, point.entity->name(), set.texts_of(*point.entity, old_row), session)}};
  check.first = Sql("{} IS NOT NULL", id);
  check.needs_search_path = has_foreign_type(point.end().columns);
  // An UPDATE that moves a row to another partition fires delete triggers.
  if (!table.children.empty()) {
    std::vector<Sql> same;
    for (const sql::Column* column : point.end().columns)
      same.push_back(Sql("sexton_r.{} = {}", sql::column(*column), value_in(old_row, *column)));
    check.first +=
        Sql(" AND NOT EXISTS (SELECT 1 FROM {} AS sexton_r WHERE {})",
            set.store.dialect().relation(point.end().relation), sql::join(same, " AND "));
  }
  set.add(point.end().relation, after, Event::remove, check);
  if (session.empty()) return;

  // REPLACE fires delete triggers too, so its insert withdraws the request. Any other insert of
  // that ID by this session was refused before it got here.
  const Sql key = set.own_key(point, new_row);
  set.add(point.end().relation, after, Event::insert,
          {.probe = guard_sql::claims_on_row(point.id, key),
           .then = guard_sql::is_unread_request(),
           .statements = guard_sql::withdraw_capture(set.store, point.id, key, session)});
}

void capture_mark(TriggerSet& set, const ClaimPoint& point) {
  if (!point.mark) return;
  const Mark& mark = *point.mark;
  const sql::Column& id = point.entity->column();
  const bool needs_search_path = has_foreign_type(both(point.end().columns, {&mark.column()}));
  set.add(point.end().relation, after, Event::update,
          {.first = Sql("{} AND NOT {} AND {} IS NOT NULL", mark.is_set(new_row),
                        mark.is_set(old_row), value_in(new_row, id)),
           .statements = {guard_sql::request_soft_delete(set.store, point.entity->name(),
                                                         set.texts_of(*point.entity, new_row),
                                                         mark.is_clear(old_row))},
           .needs_search_path = needs_search_path});
  const Sql key = set.own_key(point, old_row);
  set.add(point.end().relation, after, Event::update,
          {.first = Sql("{} AND NOT {}", mark.is_set(old_row), mark.is_set(new_row)),
           .probe = guard_sql::claims_on_row(point.id, key),
           .then = guard_sql::is_root(),
           .statements = guard_sql::undo_soft_delete(set.store, point.id, key),
           .needs_search_path = needs_search_path});
}

// Makes the guards apply from the commit of a request, before any run has read it.
void claim_requests(TriggerSet& set) {
  std::map<std::string, Sql> inserts;
  for (const ClaimPoint& point : set.model.points) {
    if (point.entity == nullptr || !point.entity->is_owned()) continue;
    inserts[point.entity->name()] = guard_sql::claim_request(
        set.store, point.id, point.entity->name(), point.end().columns, point.entity->tenant);
  }
  Check check;
  for (const auto& [name, insert] : inserts) check.statements.push_back(insert);
  if (!inserts.empty())
    set.add(set.store.home(), guard_sql::request_table, after, Event::insert, check);
}

}  // namespace sexton::erasure::guards
