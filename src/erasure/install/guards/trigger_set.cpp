#include "erasure/install/guards/trigger_set.h"

#include <algorithm>
#include "graph/embedded_ids.h"
#include "sql/embedding_dialect.h"

namespace sexton::erasure::guards {

Sql value_in(const Sql& row, const sql::Column& column) {
  if (column.embedding) return value_in(row, *column.embedding->holder);
  if (!column.virtual_value) return Sql("{}{}", row, sql::column(column));
  return Sql("(SELECT CAST({} AS {}) FROM (SELECT {}*) AS sexton_v)", *column.virtual_value,
             Sql::trusted(column.type), row);
}

bool is_computed_late(const sql::Column* column) {
  return column->generated && !column->virtual_value;
}

bool has_foreign_type(const sql::Columns& columns) {
  return std::ranges::count(columns, sql::TypeClass::other, &sql::Column::type_class) > 0;
}

sql::Columns both(sql::Columns columns, const sql::Columns& more) {
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

sql::Trigger& TriggerSet::add(const std::string& schema, const std::string& table, bool timing,
                              Event event, Check check) {
  std::size_t place = triggers_.size();
  if (check.statements.empty() || store.trigger_dialect().has_branches()) {
    place = shared_.try_emplace({schema, table, timing, event}, place).first->second;
  }
  if (place == triggers_.size()) {
    triggers_.push_back({"", schema, table, timing, event});
    for (const ClaimPoint& point : model.points) {
      if (point.entity != nullptr) triggers_.back().entity_types.push_back(point.entity->name());
    }
    std::ranges::sort(triggers_.back().entity_types);
  }
  triggers_[place].checks.push_back(std::move(check));
  return triggers_[place];
}

void TriggerSet::add(sql::Relation relation, bool timing, Event event, const Check& check) {
  const bool is_one = relation.only || relation.table->partitioned;
  for (const sql::Table* table : is_one ? std::vector{relation.table} : relation.table->members()) {
    // A statement's trigger fires only on the table that the statement names. On an entity's table
    // a newcomer must retire old claims before the application's triggers give it dependents.
    const bool is_entity = std::ranges::any_of(model.points, [&](const ClaimPoint& point) {
      return point.entity != nullptr && graph::overlaps(point.end().relation, {table});
    });
    add(table->schema, table->name, timing, event, check).may_wait_for_statement =
        timing == after && event == Event::insert && !table->family().partitioned && !is_entity;
  }
}

void TriggerSet::add_for_values(sql::Relation relation, Event event, const sql::Columns& columns,
                                const Check& check, const Sql& only_before) {
  if (std::ranges::any_of(columns, is_computed_late)) return add(relation, after, event, check);
  add(relation, before, event, narrowed(check, only_before));
  if (store.trigger_dialect().triggers_change_rows())
    add(relation, after, event, narrowed(check, guard_sql::has_tombstone()));
}

void TriggerSet::add_for_inserts(sql::Relation relation, const sql::Columns& columns,
                                 const Check& check, const Sql& only_before) {
  const Sql is_own = store.trigger_dialect().is_own_request(store.home());
  if (is_own.empty()) return add_for_values(relation, Event::insert, columns, check, only_before);
  add(relation, after, Event::insert,
      narrowed(check, Sql("({} OR NOT {})", guard_sql::has_tombstone(), is_own)));
}

Sql TriggerSet::has_row(const sql::Table& table, const sql::Columns& columns,
                        const Sql& condition) const {
  std::vector<Sql> same{condition};
  for (const sql::Column* each : columns)
    same.push_back(Sql("sexton_r.{} = {}", sql::column(*each), value_in(new_row, *each)));
  return Sql("EXISTS (SELECT 1 FROM {} AS sexton_r WHERE {})",
             state_dialect.name(store.home(), table.schema, table.name), sql::all_of(same));
}

Sql TriggerSet::claims_on_parents(const ClaimPoint& point, const graph::Link& link) const {
  const auto in_new = [](const sql::Column& column) { return value_in(new_row, column); };
  return guard_sql::claims_where(
      point.id, graph::refers_to(store.dialect(), link, in_new, guard_sql::claimed_key(),
                                 graph::KeyTest::probe));
}

Sql TriggerSet::refers_to_claimed(const graph::Link& link, const Sql& row) const {
  const auto in_row = [&](const sql::Column& column) { return value_in(row, column); };
  return graph::refers_to(store.dialect(), link, in_row, guard_sql::claimed_key(),
                          graph::KeyTest::trigger);
}

Check narrowed(Check check, const Sql& condition) {
  check.then = sql::join({check.then, condition}, " AND ");
  return check;
}

Sql TriggerSet::key_in(const Sql& row, const graph::End& end, const graph::End& referred) const {
  std::vector<sql::KeyPart> parts;
  parts.reserve(end.columns.size());
  for (std::size_t i = 0; i < end.columns.size(); ++i)
    parts.push_back({value_in(row, *end.columns[i]), end.columns[i], referred.columns[i]});
  return state_dialect.key_text(parts);
}

guard_sql::EntityTexts TriggerSet::texts_of(const graph::Entity& entity, const Sql& row) const {
  const auto text_of = [&](const sql::Column& column) {
    return state_dialect.text_of(column, value_in(row, column));
  };
  return {text_of(entity.column()), entity.tenant != nullptr ? text_of(*entity.tenant) : Sql()};
}

Sql TriggerSet::own_key(const ClaimPoint& point, const Sql& row) const {
  return key_in(row, point.end(), point.end());
}

Sql TriggerSet::has_new_key(const ClaimPoint& point) const {
  return Sql(
      "{} AND {}", changed(point.end().columns),
      state_dialect.differs(point.row_key, own_key(point, new_row), own_key(point, old_row)));
}

Sql TriggerSet::changed(const sql::Columns& columns) const {
  std::vector<Sql> each;
  for (const sql::Column* column : columns) {
    // A collation may take two texts with different IDs inside them for the same.
    const auto in_row = [&](const Sql& row) {
      Sql value = value_in(row, *column);
      if (!column->embedding) return value;
      return store.dialect().embedding_dialect().text(*column->embedding, value);
    };
    each.push_back(state_dialect.differs(*column, in_row(new_row), in_row(old_row)));
  }
  return sql::any_of(each);
}

}  // namespace sexton::erasure::guards
