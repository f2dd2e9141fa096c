#pragma once

#include <future>
#include <memory>
#include <string>

#include "cascade/delete/batch_sizer.h"
#include "erasure/run.h"
#include "orphans/id_sources.h"

namespace sexton::orphans {

// Reads a link's rows, a window at a time, each in a transaction that only reads.
class LinkReader {
 public:
  struct Segment {
    store::Findings findings;  // gone, or for the stream to judge
    std::string cursor;        // where the next starts; empty after the last
  };

  LinkReader(erasure::Run& run, const ScannedLink& scanned_link);

  // Reads the next few windows. An empty cursor is the start. Throws Halted when the run must end.
  Segment read(const std::string& cursor);

  std::optional<Instant> as_of() const { return id_source_ ? id_source_->as_of() : std::nullopt; }

 private:
  // Both bounds are outside the window. An empty one is open.
  struct Window {
    sql::Rows after{1};
    sql::Rows before{1};
    sql::Sql pages;  // in place of the bounds, in a walk by page
    std::string cursor;
  };

  Segment read_window(const std::string& cursor);
  Window next_window(sql::Transaction& tx, const std::string& cursor);
  std::optional<Window> prefetch(const std::string& cursor, std::int64_t size);
  Window key_window(sql::Transaction& tx, const std::string& cursor, std::int64_t size) const;
  Window page_window(sql::Transaction& tx, const std::string& cursor) const;
  sql::Sql within(const Window& window, const sql::Columns& columns) const;
  sql::Sql lacks_parent(const Window& window) const;
  sql::Sql query(const Window& window) const;

  erasure::Run& run_;
  const ScannedLink& scanned_link_;
  const sql::Dialect& dialect_;
  const store::Store* store_;
  std::unique_ptr<IdSource> id_source_;
  sql::Columns order_;
  bool by_page_ = false;
  cascade::BatchSizer sizer_;

  // Finding where a window ends takes half as long as reading it, so a second connection does that
  // for the next one meanwhile.
  bool may_prefetch_;
  std::unique_ptr<sql::Connection> prefetch_db_;
  std::string prefetched_cursor_;
  std::future<std::optional<Window>> prefetched_;  // last, since its thread uses the others
};

}  // namespace sexton::orphans
