#include "store/guard_sql.h"

#include "store/claims.h"
#include "store/table_name.h"

namespace sexton::store::guard_sql {
namespace {

using sql::Sql;

Sql has_row_key(std::int64_t target, const Sql& row_key) {
  return Sql("target = {} AND row_key = {}", Sql::number(target), row_key);
}

Sql from_holds(const Store& store, const std::string& entity_type, const Sql& row_key) {
  return Sql("FROM {} AS sexton_h WHERE sexton_h.entity_type = {} AND sexton_h.row_key = {}",
             store.table("hold"), sql::Value::text(entity_type), row_key);
}

// Deletes the unread requests that meet `condition` and have one of these claims, with their
// claims.
std::vector<Sql> withdraw_requests(const Store& store, const Sql& these, const Sql& condition) {
  const Sql claim = store.table("claim");
  const Sql request = store.table("request");
  return {Sql("DELETE FROM {} WHERE {} AND id IN (SELECT -deletion FROM {} WHERE {})", request,
              condition, claim, these),
          Sql("DELETE FROM {} WHERE {} AND deletion < 0 AND NOT EXISTS"
              " (SELECT 1 FROM {} AS sexton_r WHERE sexton_r.id = -deletion)",
              claim, these, request)};
}

Sql is_pending_soft_delete() {
  return Sql("coalesce(sexton_t.source, '') = 'mark' AND NOT {}", purge_has_started());
}

Sql or_null(const Sql& value) {
  return value.empty() ? Sql("NULL") : value;
}

}  // namespace

Sql claims_on_row(std::int64_t target, const Sql& row_key) {
  return claims_where(target, Sql("{} = {}", claimed_key(), row_key));
}

Sql claims_where(std::int64_t target, const Sql& condition) {
  return Sql("sexton_c.target = {} AND {}", Sql::number(target), condition);
}

Sql claimed_key() {
  return Sql("sexton_c.row_key");
}

Sql is_root() {
  return Sql("sexton_c.is_root = 1");
}

Sql is_dependent() {
  return Sql("sexton_c.is_root = 0");
}

Sql has_tombstone() {
  return Sql("sexton_c.deletion > 0");
}

Sql is_unread_request() {
  return Sql("sexton_c.deletion < 0");
}

Sql is_confirmed() {
  return Sql("sexton_t.status = 'confirmed'");
}

Sql purge_has_started() {
  return Sql("coalesce(sexton_t.status, '') IN ('confirmed', 'purged')");
}

Sql may_retire() {
  return Sql("(sexton_c.is_root = 0 OR sexton_t.status = 'purged')");
}

Sql key_is_free() {
  return Sql("(sexton_c.is_root = 0 OR coalesce(sexton_t.status, '') = 'purged')");
}

Sql is_held(const Store& store, const std::string& entity_type, const Sql& row_key) {
  return Sql("EXISTS (SELECT 1 {})", from_holds(store, entity_type, row_key));
}

Sql copy_hold(const Store& store, const std::string& entity_type, const Sql& old_key,
              const Sql& new_key, const EntityTexts& renamed) {
  return Sql(
      "INSERT INTO {} (entity_type, row_key, entity_id, tenant_id, operator_id, reason, created_at)"
      " SELECT sexton_h.entity_type, {}, substr({}, 1, 700), {}, sexton_h.operator_id,"
      " sexton_h.reason, sexton_h.created_at {} AND NOT EXISTS (SELECT 1 {})",
      store.table("hold"), new_key, renamed.id, or_null(renamed.tenant),
      from_holds(store, entity_type, old_key), from_holds(store, entity_type, new_key));
}

Sql record_move(const Store& store, const Sql& probe) {
  return Sql("INSERT INTO {} (deletion) SELECT sexton_c.deletion FROM {} AS sexton_c WHERE {}",
             store.table("move"), store.table("claim"), probe);
}

std::vector<Sql> retire_claims(const Store& store, std::int64_t target, const Sql& row_key,
                               bool is_entity) {
  const Sql claim = store.table("claim");
  // MySQL would open the view sexton_tombstone for each insert, whether or not this runs.
  const Sql state(
      "SELECT 1 FROM {} AS sexton_d JOIN {} AS sexton_t ON sexton_t.batch = sexton_d.batch"
      " AND sexton_d.id BETWEEN sexton_t.first_id AND sexton_t.last_id"
      " WHERE sexton_d.id = deletion",
      store.table("deletion"), store.table("batch"));
  const Sql these = has_row_key(target, row_key);
  std::vector<Sql> statements;
  if (is_entity) {
    statements.push_back(
        Sql("INSERT INTO {} (deletion) SELECT -deletion FROM {} WHERE {} AND is_root = 1 AND EXISTS"
            " ({} AND sexton_t.status = 'purged')",
            store.table("move"), claim, these, state));
  }
  statements.push_back(
      Sql("DELETE FROM {} WHERE {} AND (is_root = 0 AND mark IS NULL OR EXISTS"
          " ({} AND"
          " (sexton_t.status = 'purged' OR sexton_t.status = 'confirmed' AND is_root = 0)))",
          claim, these, state));
  statements.push_back(
      Sql("INSERT INTO {} (deletion) SELECT deletion FROM {} WHERE {} AND is_root = 0",
          store.table("move"), claim, these));
  return statements;
}

Sql request_capture(const Store& store, const std::string& entity_type, const EntityTexts& deleted,
                    const Sql& session) {
  return Sql(
      "INSERT INTO {} (entity_type, entity_id, tenant_id, source, session_id)"
      " VALUES ({}, {}, {}, 'capture', {})",
      store.table("request"), sql::Value::text(entity_type), deleted.id, or_null(deleted.tenant),
      or_null(session));
}

std::vector<Sql> withdraw_capture(const Store& store, std::int64_t target, const Sql& row_key,
                                  const Sql& session) {
  return withdraw_requests(store, has_row_key(target, row_key), Sql("session_id = {}", session));
}

Sql request_soft_delete(const Store& store, const std::string& entity_type,
                        const EntityTexts& deleted, const Sql& was_live) {
  return Sql(
      "INSERT INTO {} (entity_type, entity_id, tenant_id, source)"
      " VALUES ({}, {}, {}, CASE WHEN {} THEN 'mark' ELSE 'mark_over' END)",
      store.table("request"), sql::Value::text(entity_type), deleted.id, or_null(deleted.tenant),
      was_live);
}

Sql is_soft_delete(const Store& store) {
  return Sql(
      "({} OR sexton_c.deletion < 0 AND EXISTS (SELECT 1 FROM {} AS sexton_q"
      " WHERE sexton_q.id = -sexton_c.deletion AND sexton_q.source IN ('mark', 'mark_over')))",
      is_pending_soft_delete(), store.table("request"));
}

Sql may_be_undone(const Store& store) {
  return Sql(
      "({} AND EXISTS (SELECT 1 FROM {} AS sexton_m WHERE sexton_m.deletion = sexton_c.deletion"
      " AND sexton_m.is_undo = 1))",
      is_pending_soft_delete(), store.table("move"));
}

std::vector<Sql> undo_soft_delete(const Store& store, std::int64_t target, const Sql& row_key) {
  std::vector<Sql> statements = withdraw_requests(store, has_row_key(target, row_key),
                                                  Sql("source IN ('mark', 'mark_over')"));
  statements.push_back(Sql(
      "INSERT INTO {} (deletion, is_undo) SELECT sexton_c.deletion, 1 FROM {} AS sexton_c WHERE {}",
      store.table("move"), store.table("claim"),
      sql::all_of({claims_on_row(target, row_key), is_root(), has_tombstone()})));
  return statements;
}

Sql claim_request(const Store& store, std::int64_t target, const std::string& entity_type,
                  const sql::Columns& key, const sql::Column* tenant) {
  const sql::Column text{.type_class = sql::TypeClass::text};
  std::vector<sql::KeyPart> parts;
  for (const sql::Column* column : key) {
    const Sql given = column == tenant ? Sql("NEW.tenant_id") : Sql("NEW.entity_id");
    const bool is_hex =
        column->type_class == sql::TypeClass::uuid || column->type_class == sql::TypeClass::binary;
    parts.push_back({is_hex ? Sql("lower({})", given) : given, &text, column});
  }
  return Sql(
      "INSERT INTO {} (deletion, target, row_key, is_root, entity_type, entity_id, tenant_id, "
      "revision)"
      " SELECT -NEW.id, {}, {}, 1, NEW.entity_type, NEW.entity_id, {}, 0"
      " FROM (SELECT 1 AS one) AS sexton_one WHERE NEW.entity_type = {}{}",
      store.table("claim"), Sql::number(target), store.state_dialect().key_text(parts),
      tenant != nullptr ? Sql("NEW.tenant_id") : Sql("NULL"), sql::Value::text(entity_type),
      key.size() > 1 ? Sql(" AND NEW.tenant_id IS NOT NULL") : Sql());
}

Sql claimed_keys(const Store& store, const Sql& name, const Sql& condition) {
  return Sql("SELECT row_key AS {} FROM {} WHERE {}", name, store.table("claim"), condition);
}

Sql all_claims_at(std::int64_t target) {
  return Sql("target = {}", Sql::number(target));
}

Sql root_claims_at(std::int64_t target) {
  return Sql("{} AND is_root = 1", all_claims_at(target));
}

Sql root_or_redacted_claims_at(std::int64_t target) {
  return Sql("{} AND (is_root = 1 OR mark = {})", all_claims_at(target),
             Sql::number(Claim::row_was_redacted));
}

Sql unpurged_claims_at(const Store& store, std::int64_t target) {
  return Sql("{} AND deletion IN (SELECT id FROM {} WHERE status <> 'purged')",
             all_claims_at(target), store.table("tombstone"));
}

}  // namespace sexton::store::guard_sql
