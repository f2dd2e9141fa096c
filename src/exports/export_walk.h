#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>

#include "cascade/walk/paged_reader.h"
#include "cascade/walk/root_keys.h"
#include "cascade/walk/traversal.h"
#include "exports/own_links.h"
#include "exports/seen_rows.h"
#include "exports/table_text.h"

namespace sexton::exports {

// The RowStore of an export, for a plan of OwnLinks. It reads each row once and whole, and passes
// it to its table's text at once. Only the keys that are still to be followed wait in the spool.
class ExportWalk final : private cascade::RowStore {
 public:
  struct Output {
    std::vector<TableText*> texts;  // for each node; null for another service's entity

    // Is given the keys of exported rows, for each link that refers to them.
    std::function<void(const graph::End& referred, const sql::Rows& keys)> take_keys;
  };

  // `reader` holds the snapshot. With a `tenant`, rows that name another one are left out.
  ExportWalk(const cascade::Plan& plan, const OwnLinks& own_links, cascade::PagedReader& reader,
             std::optional<std::string> tenant, Output output);

  // Exports one entity's tree. Throws a refusal if it cannot tell whose some rows are.
  void run(const cascade::RootKeys& root);

 private:
  // Rows in the spool.
  struct Spooled {
    Spool::Extent extent;
    std::size_t width = 0;
    std::size_t size = 0;
  };

  // A step to decide when more of the entity's rows are known.
  struct Deferred {
    const cascade::Step* step = nullptr;
    Spooled keys;
  };

  bool visit_new_rows(const VisitPage& visit) override;
  RowState state_of(cascade::RowId /*row*/) override { return {}; }
  void follow(const cascade::Step& step, cascade::Keys keys) override;
  bool collect() override;
  void settle_restrictions() override;

  // The plan has no keep rule, and restricts only by tables that it also reads.
  void revisit_rows(std::size_t /*node*/, std::size_t /*skip*/,
                    const VisitPage& /*visit*/) override {}
  void visit_redacted(const cascade::Step& /*step*/,
                      const std::function<void(const cascade::Keys&)>& /*visit*/) override {}
  sql::Rows count_by_key(const cascade::Step& /*step*/, const sql::Rows& /*keys*/) override {
    return sql::Rows();
  }
  std::vector<bool> ask(const cascade::KeepRule& /*keep_rule*/, const sql::Columns& /*identity*/,
                        const sql::Rows& /*keys*/) override {
    return {};
  }
  void stop(std::span<const cascade::RowId> /*rows*/, const cascade::Cause& /*cause*/) override {}

  void read(std::size_t node, const sql::Sql& filter);
  void take(std::size_t node, const sql::Rows& rows);
  void enqueue(std::size_t node, const sql::Rows& rows, std::size_t first_column);
  bool collect_offered(const cascade::Step& step, const sql::Rows& keys);
  Spooled store(const sql::Rows& rows);
  sql::Rows load(const Spooled& spooled) const;

  const cascade::Plan& plan_;
  const OwnLinks& own_links_;
  cascade::PagedReader& reader_;
  std::optional<std::string> tenant_;
  Output output_;
  Spool spool_;
  SeenRows seen_;
  std::vector<bool> is_tracked_;   // for each family: whether its rows are recorded in `seen_`
  std::vector<sql::Rows> queued_;  // for each node: the newest rows whose links are not followed
  std::deque<std::pair<std::size_t, Spooled>> pages_;  // the older ones, each with its node
  std::vector<Deferred> offers_;
  std::vector<Deferred> duplicates_;
  bool is_at_root_ = true;
  std::map<std::size_t, std::vector<sql::Sql>>
      not_read_;  // by node: what earlier links to the root passed over
};

}  // namespace sexton::exports
