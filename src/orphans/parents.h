#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "graph/graph.h"
#include "store/claimed_keys.h"
#include "store/orphan_scans.h"

// Whether the rows that keys refer to are there.
namespace sexton::orphans {

// The referenced end of a link, and how to tell whether a row there is soft-deleted.
struct Parent {
  graph::End end;
  sql::Sql is_marked;                 // empty if its table has no mark
  graph::End marked;                  // the key by which a marked row is claimed
  const graph::Link* link = nullptr;  // by whose rules keys match, if not by plain equality
  const sql::Column* tenant =
      nullptr;           // one of `end`, if that is the key of an entity with a tenant
  sql::Sql is_redacted;  // empty unless an erasure keeps its rows
};

Parent parent_at(const erasure::Database& database, const graph::End& end);

// Looks up the parent of each key, which was read from the columns `sources`. A mark that one of
// Sexton's deletions has set can be undone, so such a row counts as alive. `store` may be null.
std::vector<store::ParentState> look_for_parents(sql::Transaction& tx, const store::Store* store,
                                                 const Parent& parent, const sql::Columns& sources,
                                                 const sql::Rows& keys, sql::Lock lock);

// As `look_for_parents`, for qualified IDs of an entity in any spelling. Unless the parent and all
// the IDs have a tenant, a row of any tenant counts.
std::vector<store::ParentState> look_for_ids(sql::Transaction& tx, const store::Store* store,
                                             const Parent& parent, const store::Names& ids);

// Builds such a match for `ids`, with NULL in place of any that cannot be a key. It points into
// `keys`.
sql::Match match_ids(const Parent& parent, const store::Names& ids, sql::Rows& keys);

// Corrects parent states by the claims on their keys: `alive` if a deletion is under way, and
// `tombstoned` if it is purged. With no store, it changes nothing.
class ClaimCheck {
 public:
  ClaimCheck(sql::Transaction& tx, const store::Store* store, std::int64_t point_id);

  // `parent_state` must stay valid until one of the two methods below is called.
  void ask(std::string_view key, store::ParentState& parent_state);

  void by_row_keys();
  void by_ids(const std::string& entity_type);

 private:
  store::Names asked_keys() const;
  void correct(const std::vector<store::ClaimedKey>& claims);

  sql::Transaction& tx_;
  const store::Store* store_;
  std::int64_t point_id_;
  std::optional<bool> has_claims_;
  std::multimap<std::string, store::ParentState*, std::less<>> asked_;
};

}  // namespace sexton::orphans
