#include "store/schema.h"

#include <algorithm>
#include <ranges>

#include "base/ids.h"
#include "store/batch_rows.h"
#include "store/name_claims.h"
#include "store/resends.h"
#include "store/shared_holds.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;
using sql::StateTable;
using Type = sql::StateColumn::Type;

std::vector<StateTable> deletion_tables() {
  return {{"sexton_request",
           {{"id", Type::serial, required},
            {"entity_type", Type::name, required},
            {"entity_id", Type::id, required},
            {"operator_id", Type::text},
            {"causation_id", Type::text},
            {"reason", Type::text},
            {"tenant_id", Type::text},
            {"source", Type::name, required, Sql("'request'")},
            {"status", Type::name, required, Sql("'new'")},
            {"error", Type::text},
            {"session_id", Type::integer},
            {"created_at", Type::now, required}},
           {"id"},
           {{{"entity_type", "entity_id"}}, {{"status", "id"}}}},
          {"sexton_claim",
           {{"deletion", Type::integer, required},
            {"target", Type::integer, required},
            {"row_key", Type::key, required},
            {"key_value", Type::bytes},
            {"is_root", Type::integer, required},
            {"entity_type", Type::name},
            {"entity_id", Type::id},
            {"tenant_id", Type::text},
            {"revision", Type::integer, required},
            {"mark", Type::integer}},
           {"deletion", "target", "row_key"},
           {{{"target", "row_key"}}, {.columns = {"entity_type", "entity_id"}, .sparse = true}}},
          {"sexton_move",
           {{"id", Type::serial, required},
            {"deletion", Type::integer, required},
            {"is_undo", Type::integer}},
           {"id"}}};
}

std::vector<StateTable> evidence_tables() {
  return {{"sexton_hold",
           {{"entity_type", Type::name, required},
            {"row_key", Type::key, required},
            {"entity_id", Type::id, required},
            {"tenant_id", Type::text},
            {"operator_id", Type::text},
            {"reason", Type::text},
            {"created_at", Type::time, required},
            {"origin", Type::name}},
           {"entity_type", "row_key"}},
          {"sexton_audit",
           {{"id", Type::integer, required},
            {"created_at", Type::time, required},
            {"action", Type::name, required},
            {"entity_type", Type::name},
            {"entity_id", Type::id},
            {"delete_event_id", Type::name},
            {"operator_id", Type::text},
            {"reason", Type::text},
            {"config_hash", Type::name},
            {"detail", Type::text},
            {"hash", Type::name, required},
            {"entities", Type::text}},
           {"id"}},
          {"sexton_counter",
           {{"id", Type::integer, required},
            {"last_deletion", Type::integer, required},
            {"last_audit", Type::integer, required},
            {"audit_hash", Type::name},
            {"hour_began", Type::time},
            {"in_hour", Type::integer, required, Sql("0")}},
           {"id"}}};
}

std::vector<StateTable> sending_tables() {
  return {{"sexton_outbox",
           {{"id", Type::serial, required},
            {"event_id", Type::name, required},
            {"aggregate_type", Type::name, required},
            {"aggregate_id", Type::id, required},
            {"event_type", Type::name, required},
            {"payload", Type::text, required},
            {"status", Type::name, required, Sql("'pending'")},
            {"send_count", Type::integer, required, Sql("0")},
            {"next_retry_time", Type::time},
            {"last_error", Type::text},
            {"created_at", Type::now, required}},
           {"id"},
           {{{"event_id"}, true}, {{"status", "id"}}}},
          {"sexton_notice",
           {{"event_id", Type::name, required},
            {"cause", Type::name, required},
            {"root_event_id", Type::name, required},
            {"entity_type", Type::name, required},
            {"entity_id", Type::id, required},
            {"word", Type::integer, required},
            {"stamp", Type::integer, required},
            {"changed_at", Type::time, required}},
           {"event_id"},
           {{{"cause", "event_id"}}}},
          resend_table()};
}

std::vector<StateTable> receiving_tables() {
  return {{"sexton_answer",
           {{"event_id", Type::name, required},
            {"service", Type::name, required},
            {"reply", Type::integer, required},
            {"reply_number", Type::integer, required},
            {"detail", Type::text},
            {"changed_at", Type::time, required},
            {"caveats", Type::text}},
           {"event_id", "service"},
           {{{"changed_at"}}}},
          {"sexton_service",
           {{"name", Type::name, required},
            {"entity_types", Type::text},
            {"announced_at", Type::time, required},
            {"installation", Type::name}},
           {"name"}},
          {"sexton_position",
           {{"topic", Type::id, required},
            {"part", Type::integer, required},
            {"next_offset", Type::integer, required},
            {"last_offset", Type::integer},
            {"digest", Type::name}},
           {"topic", "part"}},
          {"sexton_dead_letter",
           {{"id", Type::serial, required},
            {"digest", Type::name, required},
            {"place", Type::text, required},
            {"sender", Type::text},
            {"payload", Type::bytes},
            {"cause", Type::text, required},
            {"created_at", Type::now, required},
            {"topic", Type::id},
            {"headers", Type::bytes}},
           {"id"},
           {{{"digest"}, true}}},
          {"sexton_stream",
           {{"id", Type::integer, required},
            {"interests", Type::text},
            {"announced_at", Type::time},
            {"changes", Type::integer, required, Sql("0")},
            {"alert", Type::text}},
           {"id"}}};
}

// The control table follows the other core tables, since it shows that Sexton is installed.
std::vector<StateTable> running_tables() {
  return {{"sexton_object", {{"name", Type::id, required}, {"digest", Type::text}}, {"name"}},
          {"sexton_schedule",
           {{"policy", Type::id, required}, {"last_run", Type::time, required}},
           {"policy"}},
          {"sexton_lease",
           {{"id", Type::integer, required},
            {"token", Type::integer, required},
            {"holder", Type::text},
            {"expire_at", Type::time}},
           {"id"}},
          {"sexton_control",
           {{"id", Type::integer, required},
            {"version", Type::integer, required},
            {"paused_at", Type::time},
            {"paused_by", Type::text},
            {"installation", Type::name, required},
            {"generation", Type::name},
            {"graph", Type::text},
            {"pause_reason", Type::text}},
           {"id"}}};
}

std::vector<StateTable> core_tables(const Store& store) {
  std::vector<StateTable> tables = store.state_dialect().own_tables();
  for (const auto& some : {deletion_tables(), batch_tables(), evidence_tables(), sending_tables(),
                           receiving_tables(), running_tables()}) {
    tables.insert(tables.end(), some.begin(), some.end());
  }
  return tables;
}

std::vector<StateTable> feature_tables() {
  std::vector<StateTable> tables;
  for (const auto& some :
       {orphan_tables(), retention_tables(), delivery_tables(), signal_tables(), source_tables(),
        guard_tables(), shared_hold_tables(), std::vector{name_claim_table()}}) {
    tables.insert(tables.end(), some.begin(), some.end());
  }
  return tables;
}

std::vector<Sql> create_tables(const Store& store, const std::vector<StateTable>& tables) {
  std::vector<Sql> statements;
  for (const StateTable& table : tables) {
    std::ranges::copy(store.state_dialect().create_table(store.home(), table),
                      std::back_inserter(statements));
  }
  return statements;
}

}  // namespace

std::vector<StateTable> all_tables(const Store& store) {
  std::vector<StateTable> tables = core_tables(store);
  std::ranges::copy(feature_tables(), std::back_inserter(tables));
  return tables;
}

std::vector<Sql> create_tombstone_view(const Store& store, const std::string& name) {
  return store.trigger_dialect().create_view(
      store.state_dialect().name(store.home(), store.home(), name),
      tombstone_view(store, name == tombstone_views[0] ? Era::current : Era::history));
}

// The version is written last. Until then it is 1, which `read_control` takes for an install that
// stopped half-way as long as no config is recorded.
std::vector<Sql> creation(const Store& store) {
  std::vector<Sql> statements = create_tables(store, core_tables(store));
  const Sql unless_there = store.state_dialect().on_conflict({"id"}, {});
  for (const Sql& row :
       {Sql("{} (id, last_deletion, last_audit) VALUES (1, 0, 0)", store.table("counter")),
        Sql("{} (id, token) VALUES (1, 0)", store.table("lease")),
        Sql("{} (id) VALUES (1)", store.table("stream")),
        Sql("{} (id, version, installation) VALUES (1, 1, {})", store.table("control"),
            sql::Value::text(random_uuid()))}) {
    statements.push_back(Sql("INSERT INTO {} {}", row, unless_there));
  }
  std::ranges::copy(create_tables(store, feature_tables()), std::back_inserter(statements));
  for (const std::string& name : tombstone_views)
    std::ranges::copy(create_tombstone_view(store, name), std::back_inserter(statements));
  statements.push_back(
      Sql("UPDATE {} SET version = {}", store.table("control"), Sql::number(format_version)));
  return statements;
}

std::vector<Sql> creation_without_rows(const Store& store) {
  std::vector<Sql> statements = creation(store);
  std::erase_if(statements, [](const Sql& statement) {
    const std::string text = statement.show('"');
    return text.starts_with("INSERT") || text.starts_with("UPDATE");
  });
  return statements;
}

// Lists each entity once without DISTINCT, which would keep some engines from using an index.
Sql deleted_entities(const Store& store, const Names& with_tenants) {
  const auto tenant_of = [&](sql::Pattern table) {
    if (with_tenants.empty()) return Sql();
    std::vector<Sql> types;
    for (const std::string& type : with_tenants) types.emplace_back(sql::Value::text(type));
    return Sql("CASE WHEN {}.entity_type IN ({}) THEN {}.tenant_id END", Sql(table),
               sql::join(types), Sql(table));
  };
  const auto columns = [&](sql::Pattern table) {
    return sql::join({Sql("{}.entity_type, {}.entity_id", Sql(table), Sql(table)),
                      with_tenants.empty() ? Sql() : Sql("{} AS tenant_id", tenant_of(table))});
  };
  const auto same = [&](sql::Pattern table) {
    Sql condition("o.entity_type = {}.entity_type AND o.entity_id = {}.entity_id", Sql(table),
                  Sql(table));
    if (!with_tenants.empty())
      condition +=
          Sql(" AND coalesce({}, '') = coalesce({}, '')", tenant_of("o"), tenant_of(table));
    return condition;
  };
  const Sql claim = store.table("claim");
  const Sql request = store.table("request");
  return Sql(
      "SELECT {} FROM {} AS c WHERE c.entity_type IS NOT NULL\n"
      "  AND NOT EXISTS (SELECT 1 FROM {} AS o WHERE {} AND o.deletion < c.deletion)\n"
      "UNION ALL\nSELECT {} FROM {} AS r WHERE r.status = 'new'\n"
      "  AND NOT EXISTS (SELECT 1 FROM {} AS o WHERE {})\n"
      "  AND NOT EXISTS (SELECT 1 FROM {} AS o WHERE {} AND o.status = 'new' AND o.id < r.id)",
      columns("c"), claim, claim, same("c"), columns("r"), request, claim, same("r"), request,
      same("r"));
}

std::vector<Sql> removal(const Store& store) {
  std::vector<Sql> statements;
  for (const std::string& name : tombstone_views) {
    std::ranges::copy(store.trigger_dialect().drop_view(store.home(), store.home(), name),
                      std::back_inserter(statements));
  }
  std::vector<StateTable> tables = feature_tables();
  std::ranges::copy(core_tables(store), std::back_inserter(tables));
  for (const StateTable& table : std::views::reverse(tables)) {
    statements.push_back(Sql("DROP TABLE IF EXISTS {}",
                             store.state_dialect().name(store.home(), store.home(), table.name)));
  }
  return statements;
}

}  // namespace sexton::store
