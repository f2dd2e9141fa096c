#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "archive/destinations.h"
#include "archive/format.h"
#include "cascade/walk/paged_reader.h"

namespace sexton::archive {

// Columns that links refer to, or an entity's key.
struct ReferredKey {
  std::int64_t id = 0;  // graph::point_id
  graph::End end;
  const graph::Entity* entity = nullptr;
  bool is_shared = false;  // by a `collect` link
};

// The rows of one family in one folder or history table.
struct RowSource {
  Destination destination;
  const sql::Table* family = nullptr;

  // Of a history table: what tells its rows apart, followed by the columns that links read.
  sql::Columns identity;
  sql::Columns columns;
};

// The keys and references of archived rows, in a scratch database. Files are read whole, and
// history tables by key. Its tables are:
//
//   item (id, source, at, until, identity, content)    a row, and when it left its table, if known
//   own (item, point, key, raw)                        a key that it has
//   ref (item, link, point, key, raw)                  a key that it refers to
//   holder (item, link, raw)                           the columns of a link that edits its value
//   tenant (item, name)                                the tenant that it names
//
// `key` is from `comparable_keys`, `raw` is a fingerprint, and `link` is a place in the graph's
// list.
class ArchiveIndex {
 public:
  // Values of `item.source` for rows that are in no archive. The others are places in `sources`.
  enum Origin : std::int8_t { purged = -1, live = -2, removed = -3 };

  // Only rows of `families` are read. With `skips_redacted`, a row that already holds a `redact`
  // link's values does not refer by that link.
  ArchiveIndex(cascade::PagedReader& paged_reader, const sql::Catalog& catalog,
               const graph::Graph& graph, const std::vector<graph::Entity>& entities,
               std::set<const sql::Table*> families, bool skips_redacted);

  // Verifies and reads those files of the run that have rows of `families`.
  void add_run(const Destination& folder, const Manifest& run);

  // Registers a history table, whose rows `load_history` reads later.
  void add_history(const Destination& history, const sql::Table& family);

  // Reads the history rows that have these keys and, if `referrers_too`, those that refer to them.
  // `keys` were read from the columns of `from`.
  void load_history(const ReferredKey& key, const graph::End& from, const sql::Rows& keys,
                    bool referrers_too);

  // Adds rows that are in no archive, with one key each. `times` has `at` and `until` for each.
  // Returns the first of their ids, which follow each other.
  std::int64_t add_keys(Origin origin, const ReferredKey& key, const sql::Rows& keys,
                        const sql::Rows& times);

  // Calls `take` with the rows of `to` that have these keys: the key's number, then `columns`.
  void follow(const ReferredKey& key, const graph::End& from, const graph::End& to,
              const sql::Rows& keys, const sql::Columns& columns,
              const std::function<void(const sql::Rows&)>& take);

  // The item of the file's first line. Nothing if the file was not read.
  std::optional<std::int64_t> first_item(const BatchFile& batch) const;

  // Inserts rows into a scratch table, leaving out those that it already has.
  void insert(sql::Pattern table, const sql::Rows& rows);

  sql::Transaction& scratch() { return scratch_; }

  std::map<std::int64_t, ReferredKey> referred;  // by id
  std::deque<RowSource> sources;

  // By family, the name of the column to fill `tenant` from. Set it before any row is added.
  std::map<const sql::Table*, std::string> tenant_columns;

  std::set<std::string> unseen;  // archived rows that no link could be applied to, for people

 private:
  // Some rows of one table, each with its item.
  struct Page {
    const sql::Table* table = nullptr;
    std::vector<std::string> columns;
    sql::Rows rows;
    std::vector<std::int64_t> items;

    // NULL for a column that the page lacks.
    sql::Rows pick(const sql::Columns& wanted) const;
  };

  // What a page's rows refer to by one link. A row may have several references, or none.
  struct References {
    std::vector<std::int64_t> items;
    sql::Rows values;  // of the link's referring columns
    sql::Rows keys;    // the same, with an embedded ID spelt as the referred key may be
  };

  void add_batch(const Destination& folder, const BatchFile& batch);
  std::optional<std::size_t> source_of(const Destination& folder, const Section& section);
  std::vector<std::string> names_read(const sql::Table& table) const;
  sql::Columns condition_columns(const graph::Link& link) const;
  void add_history_rows(std::size_t index, const sql::Rows& found);
  void add_own_keys(const Page& page);
  void add_tenants(const Page& page);
  void add_references(const Page& page);
  References references_of(const graph::Link& link, const Page& page,
                           const std::vector<bool>& applies);
  void note_unreadable(const graph::Link& link, const sql::Rows& values,
                       const std::vector<bool>& applies);

  cascade::PagedReader& paged_reader_;
  const sql::Catalog& catalog_;
  const graph::Graph& graph_;
  std::set<const sql::Table*> families_;
  bool skips_redacted_;
  std::unique_ptr<sql::Connection> db_;
  sql::Transaction scratch_;
  std::map<Path, std::int64_t> first_items_;
  std::int64_t items_ = 0;
};

}  // namespace sexton::archive
