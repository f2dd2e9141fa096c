#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "store/tombstones.h"

namespace sexton::store {

// Records that a deletion covers one row, by one of the row's keys. Guards and restores use claims,
// but a purge finds its rows by links.
struct Claim {
  std::int64_t deletion = 0;  // a tombstone's id, or minus the id of a request that has none yet
  std::int64_t target = 0;    // the claim point: which table and columns
  std::string row_key;        // StateDialect::key_text of the key
  std::string key;            // its fingerprint
  bool is_root = false;
  std::string entity_type;  // if the row is an entity
  std::string entity_id;
  std::int64_t revision = 0;         // the deletion's, when the row was last seen in its scope
  std::optional<std::int64_t> mark;  // if Sexton marked the row, the mark's undo value

  // Values of `mark` on the claim of an entity that has no row. They say why it has none.
  static constexpr std::int64_t never_had_row = -1;
  static constexpr std::int64_t row_was_deleted = -2;
  static constexpr std::int64_t row_was_lost = -3;  // no guard would have seen its key change

  // The `mark` of a claim on a row that the purge has redacted in place of deleting it. Such a
  // claim does not expire, since nothing else says that the row is erased.
  static constexpr std::int64_t row_was_redacted = -4;
  bool is_redacted() const { return mark == row_was_redacted; }

  // The `revision` of a claim on a row that went at the request, which no marking will see again.
  static constexpr std::int64_t last_revision = std::numeric_limits<std::int64_t>::max();
};

using Claims = std::vector<Claim>;

// Inserts claims. One that exists has only the columns in `updated` overwritten. The caller has
// locked or made their deletions, so that nobody else inserts the same claims.
void save_claims(sql::Transaction& tx, const Store& store, const Claims& claims,
                 const Names& updated);

// Inserts the claims of new deletions, which is quicker.
void insert_claims(sql::Transaction& tx, const Store& store, const Claims& claims);

void delete_claims(sql::Transaction& tx, const Store& store, const Claims& claims);

// Deletes up to `limit` claims of these deletions, and returns whether more may be left.
bool delete_some_claims(sql::Transaction& tx, const Store& store, const Ids& deletions,
                        std::int64_t limit);

// Makes the marks of these deletions' own entities the application's, which no restore clears.
void forget_root_marks(sql::Transaction& tx, const Store& store, const Ids& deletions);

// Returns every deletion's claims on these rows.
Claims claims_on(sql::Transaction& tx, const Store& store, std::int64_t target,
                 const std::vector<std::string>& row_keys, sql::Lock lock = sql::Lock::none);

// The next `limit` claims of these deletions that meet `condition`, past `after` if that is set.
Claims claims_of(sql::Transaction& tx, const Store& store, const Ids& deletions,
                 const std::optional<Claim>& after, std::int64_t limit,
                 const sql::Sql& condition = {});

// Like `claims_of`, but includes the rows of sexton_claim that are not claims: see
// store/erased_keys.h.
Claims claim_rows_of(sql::Transaction& tx, const Store& store, const Ids& deletions,
                     const std::optional<Claim>& after, std::int64_t limit,
                     const sql::Sql& condition);

// The next `limit` claims at a point that have set a mark which a restore could still clear.
Claims restorable_marks_at(sql::Transaction& tx, const Store& store, std::int64_t target,
                           const std::optional<Claim>& after, std::int64_t limit);

// Returns the root claims at a point, of these deletions, which say that their entity has no row.
Claims claims_of_missing_rows(sql::Transaction& tx, const Store& store, std::int64_t target,
                              const Ids& deletions);

// Counts the claims of these deletions, but no further than `limit`.
std::int64_t count_claims(sql::Transaction& tx, const Store& store,
                          std::span<const std::int64_t> deletions, std::int64_t limit);

// Conditions for `claims_of`.
sql::Sql is_root_claim();
sql::Sql is_dependent_claim();
sql::Sql is_unmarked_root_claim();               // no marking has seen the entity's row
sql::Sql is_stale_claim(std::int64_t revision);  // on a dependent that this marking did not reach
sql::Sql is_early_claim();                       // on a dependent that went at the request

}  // namespace sexton::store
