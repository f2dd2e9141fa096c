#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "config/orphans.h"
#include "erasure/site.h"
#include "orphans/parents.h"

namespace sexton::orphans {

// A link whose rows can be orphans.
struct Watched {
  const graph::Link* link = nullptr;
  std::string id;     // a digest: a link that the config changes is observed anew
  std::string label;  // `posts(user_id) -> users`
  Parent parent;
  sql::Sql condition;  // on rows that refer to something, and that the action would change
  std::string fault;   // why it cannot be looked at, if so

  // For another service's entity.
  const graph::Entity* entity = nullptr;
  const config::Register* owner = nullptr;  // null if it is asked over the stream

  const graph::End& from() const { return link->from; }
  bool asks_stream() const { return entity != nullptr && owner == nullptr; }

  // `restrict` does nothing to a row, so its orphans are only reported.
  bool has_action() const { return link->action != graph::Action::restrict; }
  std::string action() const;

  // What to select of a referring row to know its parent by: see `examine`.
  sql::Sql reads(const sql::Dialect& dialect) const;

  // A finding's key, for people.
  std::string show(const std::string& key) const;

  // Adds a finding to a sum.
  void count(const state::Finding& finding, state::Lot& lot) const;
};

// Every link and foreign key of a site but those that `keep`.
class Links {
 public:
  explicit Links(erasure::Site& site);
  Links(const Links&) = delete;
  Links& operator=(const Links&) = delete;

  // Null for one that the config no longer has.
  const Watched* find(const std::string& id) const;

  config::Config config;  // the site's, with each entity that a link names
  config::Orphans settings;
  graph::Graph graph;
  std::vector<graph::Entity> entities;
  std::vector<Watched> all;
};

// A finding for each of `rows`, which have `reads` from column `first` on. What only another
// service can know stays unknown. `store` is null where Sexton is not installed.
state::Findings examine(sql::Transaction& tx, const state::Store* store, const Watched& watched,
                        const sql::Rows& rows, std::size_t first, sql::Lock lock);

// Corrects findings on another service's entity by what this database has heard of its deletions.
void consult_tombstones(sql::Transaction& tx, const state::Store* store, const Watched& watched,
                        state::Findings& findings);

enum class Rigour {
  caution,   // takes a sample's word that the table is far larger
  approval,  // counts, and leaves out the rows that do not use the link, which may take long
};

// Says so, if that many orphans are more of the link's table than `max_share` allows.
std::optional<std::string> excess(sql::Transaction& tx, const Watched& watched,
                                  std::int64_t orphans, double max_share, Rigour rigour);

}  // namespace sexton::orphans
