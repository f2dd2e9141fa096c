#pragma once

#include <set>

#include "archive/edits.h"
#include "archive/index.h"
#include "store/erased_keys.h"

namespace sexton::archive {

// Works out which archived rows belong to which deletions, by following links through archived
// rows.
//
// A key can be used again, so a row refers to the first row with its parent's key that left the
// table at the same time or later, or else to the live one. A history table has no times: there a
// row is taken to have gone with an archived parent, unless its table can also lose rows alone.
class Ownership {
 public:
  enum class Purpose {
    removal,  // a row goes or changes as its links say
    restore,  // a row also stays out if it could not come back without referring to an erased one
    copy,     // as for removal, but an archived entity is not the one that has its ID now
  };

  // `policy_tables` are the families that retention deletes from by their own age.
  Ownership(cascade::PagedReader& paged_reader, ArchiveIndex& index, const graph::Graph& graph,
            const std::set<const sql::Table*>& policy_tables, Purpose purpose);

  void add_erased(const store::ErasedKeys& erased);

  // An archived row whose key a newer row has.
  void add_superseded(const BatchFile& batch, std::int64_t line);

  // Follows the links from all that has been added. Can be called again after adding more.
  void trace();

  // After `trace`, says that the added keys are those of live rows, and not of earlier ones.
  void include_live_rows();

  // Whether an archived row has an added entity's ID, and is not taken for that entity's.
  bool has_earlier_entity();

  // By deletion: a source with a row that may be the deletion's or someone else's.
  std::map<std::int64_t, const RowSource*> in_doubt();

  // Returns, by deletion, a source in `sources` with a row that a hold protects. `keep_rules` are
  // asked about live rows.
  std::map<std::int64_t, const RowSource*> held(
      const std::set<std::size_t>& sources, const std::map<std::int64_t, sql::Rows>& held_keys,
      const std::vector<const cascade::KeepRule*>& keep_rules);

  // Returns, by deletion, a source in `sources` with a row that the deletion would remove or
  // change, and that names another tenant than the deletion's in `tenants`.
  std::map<std::int64_t, const RowSource*> of_other_tenants(
      const std::set<std::size_t>& sources, const std::map<std::int64_t, std::string>& tenants);

  // Leaves this deletion's archived rows as they are.
  void drop(std::int64_t deletion);

  // For the rows in `sources`.
  Edits edits_of(const BatchFile& batch, const std::set<std::size_t>& sources);

  // Calls `take`, a page at a time, with the identities and digests of a history table's rows that
  // are removed or, given a link, that the link changes. Those come with the keys whose elements it
  // removes.
  using HistoryPage =
      std::function<void(const graph::Link*, const sql::Rows& identities,
                         const std::set<std::string>& digests, const sql::Rows& gone)>;
  void for_each_in_history(std::size_t source, const HistoryPage& take);

  // Calls `take`, a page at a time, with the keys of the rows in `sources` that are removed.
  void for_each_key(const std::set<std::size_t>& sources,
                    const std::function<void(const store::ErasedKeys&)>& take);

  struct RowCounts {
    std::int64_t affected = 0;  // go or change
    std::int64_t kept = 0;      // refer to an erased row by `keep` or `restrict`
  };
  RowCounts counts_in(std::size_t source);

 private:
  using KeyPage =
      std::function<void(const ReferredKey&, const graph::End& from, const sql::Rows& keys)>;

  void create_tables(const std::set<const sql::Table*>& policy_tables);
  void for_each_queued(std::int64_t after, const KeyPage& take,
                       const std::function<void(const sql::Sql& page)>& then);
  std::int64_t last_queued();
  void find_live(std::int64_t after);
  void choose_parents(std::int64_t after);
  void propagate();
  sql::Rows gone_keys(const graph::Link* link, std::int64_t first_item, std::int64_t last_item);
  void edit_value(std::int64_t item, const graph::Link& link, Edit& edit);
  void find_held_live_rows(const std::vector<const cascade::KeepRule*>& keep_rules);
  std::map<std::int64_t, const RowSource*> sources_by_deletion(const sql::Sql& query);

  cascade::PagedReader& paged_reader_;
  ArchiveIndex& index_;
  sql::Transaction& scratch_;
  const graph::Graph& graph_;
  Purpose purpose_;
  std::int64_t traced_ = 0;  // the last queued key that has been followed
  std::map<std::int64_t, std::map<std::string, sql::Value>> values_;  // by link
};

}  // namespace sexton::archive
