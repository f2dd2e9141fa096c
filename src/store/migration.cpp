#include "store/migration.h"

#include <algorithm>
#include <iterator>

#include "store/schema.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

namespace {

const sql::Table* own_table(const Store& store, const sql::Catalog& catalog,
                            const std::string& name) {
  const auto found = std::ranges::find_if(catalog.tables, [&](const sql::Table& each) {
    return each.schema == store.home() && each.name == name && !each.is_view;
  });
  return found == catalog.tables.end() ? nullptr : &*found;
}

}  // namespace

std::vector<Sql> add_missing_objects(const Store& store, const sql::Catalog& catalog) {
  const sql::StateDialect& state_dialect = store.state_dialect();
  std::vector<Sql> statements;
  for (const sql::StateTable& table : all_tables(store)) {
    const sql::Table* stored = own_table(store, catalog, table.name);
    if (stored == nullptr) {
      std::ranges::copy(state_dialect.create_table(store.home(), table),
                        std::back_inserter(statements));
      continue;
    }
    // Of the tables that format 2 had, only this one has gained an index.
    if (table.name == "sexton_epoch" && stored->indexes.size() < 2)
      statements.push_back(Sql("ALTER TABLE {} ADD UNIQUE KEY (id)", store.table("epoch")));
    for (const sql::StateColumn& column : table.columns) {
      if (stored->column(column.name) != nullptr) continue;
      statements.push_back(Sql("ALTER TABLE {} ADD COLUMN {}",
                               state_dialect.name(store.home(), store.home(), table.name),
                               sql::column_definition(column, state_dialect.type_of(column))));
    }
  }
  return statements;
}

std::vector<Sql> copy_tombstones(const Store& store) {
  const Sql is_unfinished("EXISTS (SELECT 1 FROM {} WHERE version < {})", store.table("control"),
                          Sql::number(format_version));
  std::vector<Sql> statements{
      Sql("DELETE FROM {} WHERE {}", store.table("deletion"), is_unfinished),
      Sql("DELETE FROM {} WHERE {}", store.table("batch"), is_unfinished),
      Sql("DELETE FROM {} WHERE status = 'sent'", store.table("outbox"))};
  for (const bool is_history : {false, true}) {
    const Sql old("{} WHERE {}", store.table(is_history ? "history" : "tombstone"), is_unfinished);
    statements.push_back(
        Sql("INSERT INTO {} (id, batch, entity_type, entity_id, delete_event_id, request_id,"
            " root_event_id, operator_id, causation_id, tenant_id, reason, key_value, deleted_at)"
            " SELECT id, id, entity_type, entity_id, delete_event_id,"
            " NULLIF(request_id, delete_event_id), root_event_id, operator_id, causation_id,"
            " tenant_id, reason, key_value, deleted_at FROM {}",
            store.table("deletion"), old));
    statements.push_back(
        Sql("INSERT INTO {} (batch, first_id, last_id, source, status, stage, revision, purge_at,"
            " changed_at, expire_at, expired, note, awaited, phase, review_at, origin, received,"
            " published, stamp, reply, reply_number, waiting_for, counts, services)"
            " SELECT id, id, id, source, status, stage, revision, purge_at, changed_at, expire_at,"
            " {}, note, awaited, phase, review_at, origin, heard, told, stamp, reply, reply_number,"
            " waiting_for, counts, services FROM {}",
            store.table("batch"), Sql::number(is_history ? 1 : 0), old));
  }
  statements.push_back(Sql("UPDATE {} SET announced_at = NULL", store.table("stream")));
  statements.push_back(Sql("UPDATE {} SET version = {}, generation = NULL", store.table("control"),
                           Sql::number(format_version)));
  return statements;
}

// An engine that cannot replace a table in one transaction may have stopped with neither.
Names old_tables(const Store& store, const sql::Catalog& catalog) {
  Names names = tombstone_views;
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::any_of(catalog.tables, [&](const sql::Table& each) {
      return each.schema == store.home() && each.name == name && each.is_view;
    });
  });
  return names;
}

std::vector<Sql> replace_old_table(const Store& store, const std::string& name,
                                   const std::vector<Sql>& then) {
  std::vector<Sql> creation = create_tombstone_view(store, name);
  std::ranges::copy(then, std::back_inserter(creation));
  const Names tables =
      name == tombstone_views[0] ? Names{"sexton_deletion", "sexton_batch"} : Names();
  return store.state_dialect().replace_table(store.home(), name, std::move(creation), tables);
}

}  // namespace sexton::store
