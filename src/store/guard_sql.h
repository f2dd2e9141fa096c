#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/store.h"

// The parts of triggers and live views that refer to Sexton's tables. A trigger's name is a digest
// of its text, so any change here, even of a space, makes every installation need `sexton install`.
namespace sexton::store::guard_sql {

inline constexpr const char* audit_table = "sexton_audit";
inline constexpr const char* request_table = "sexton_request";

// Finds the claims on one row, as the probe of a check.
sql::Sql claims_on_row(std::int64_t target, const sql::Sql& row_key);

// The same for the rows whose `claimed_key` meets a condition.
sql::Sql claims_where(std::int64_t target, const sql::Sql& condition);
sql::Sql claimed_key();

// Conditions on a claim that the probe has found, and on its tombstone.
sql::Sql is_root();
sql::Sql is_dependent();
sql::Sql has_tombstone();
sql::Sql is_unread_request();
sql::Sql is_confirmed();
sql::Sql purge_has_started();
sql::Sql may_retire();   // a new row may take the claim's key
sql::Sql key_is_free();  // the same, but never NULL, so that it can be negated

// Returns the condition that an entity is under a legal hold.
sql::Sql is_held(const Store& store, const std::string& entity_type, const sql::Sql& row_key);

// Expressions for the texts that name an entity. `tenant` is empty if the entity has none.
struct EntityTexts {
  sql::Sql id;
  sql::Sql tenant;
};

// Copies the hold on an entity's old key, if there is one, to its new key.
sql::Sql copy_hold(const Store& store, const std::string& entity_type, const sql::Sql& old_key,
                   const sql::Sql& new_key, const EntityTexts& renamed);

// Asks the agent to mark again the deletions whose claims `probe` finds.
sql::Sql record_move(const Store& store, const sql::Sql& probe);

// Deletes the claims on a key that a new row has taken, and records a move for those that must
// stay. For an entity, it also expires the purged tombstone.
std::vector<sql::Sql> retire_claims(const Store& store, std::int64_t target,
                                    const sql::Sql& row_key, bool is_entity);

// Inserts the request for a captured DELETE. `session` may be empty.
sql::Sql request_capture(const Store& store, const std::string& entity_type,
                         const EntityTexts& deleted, const sql::Sql& session);

// Deletes the request that `session` has just captured for a row, and its claim.
std::vector<sql::Sql> withdraw_capture(const Store& store, std::int64_t target,
                                       const sql::Sql& row_key, const sql::Sql& session);

// Inserts the request for a captured soft delete. `was_live` is a condition on the row before it.
sql::Sql request_soft_delete(const Store& store, const std::string& entity_type,
                             const EntityTexts& deleted, const sql::Sql& was_live);

// Conditions on a claim: that its deletion is a soft delete which the application may still undo,
// and that the application may just have done so.
sql::Sql is_soft_delete(const Store& store);
sql::Sql may_be_undone(const Store& store);

// Deletes the unread requests of a row's soft delete, and asks the agent to look at its deletion.
std::vector<sql::Sql> undo_soft_delete(const Store& store, std::int64_t target,
                                       const sql::Sql& row_key);

// Claims the entity of a new request, in a trigger on `request_table`. `key` is the entity's key,
// which may include its `tenant`. That is null if it has none.
sql::Sql claim_request(const Store& store, std::int64_t target, const std::string& entity_type,
                       const sql::Columns& key, const sql::Column* tenant);

// For a live view: selects the row keys of the claims that meet `condition`, which is one of the
// following, as the column `name`.
sql::Sql claimed_keys(const Store& store, const sql::Sql& name, const sql::Sql& condition);
sql::Sql all_claims_at(std::int64_t target);
sql::Sql root_claims_at(std::int64_t target);
sql::Sql root_or_redacted_claims_at(std::int64_t target);
sql::Sql unpurged_claims_at(const Store& store, std::int64_t target);

}  // namespace sexton::store::guard_sql
