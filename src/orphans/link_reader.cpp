#include "orphans/link_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "graph/embedded_ids.h"
#include "graph/indexes.h"
#include "sql/canonical.h"
#include "sql/inspector.h"
#include "sql/pages.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using Type = sql::TypeClass;

// Each row may refer to a different parent, and the parents are held in memory.
constexpr std::int64_t most_rows = 200'000;

// Reading is cheap, so the first window can be larger than a first batch of deletes.
constexpr std::int64_t first_rows = 20'000;

// Saving a segment writes a row for each bucket, so a few small windows are saved together.
constexpr int windows_in_segment = 5;
constexpr Duration longest_segment = std::chrono::milliseconds(500);

// Whether the engine's `=` between the two says just what the link does.
bool joins_plainly(const sql::Column* from, const sql::Column* to) {
  const bool is_plain = from->type_class != Type::other && from->type_class != Type::dynamic;
  const bool is_padded = from->type.starts_with("character(") || from->type == "bpchar";
  return is_plain && (!is_padded || from->type == to->type) && sql::compares_natively({from, to}) &&
         from->collation == to->collation;
}

// Values that a collation takes for one may have different parents.
Sql spelling_of(const sql::Dialect& dialect, const sql::Column& column) {
  static const sql::Column bytes{.type = "text", .type_class = Type::text};
  if (column.collation.empty() && column.type_class != Type::other) return {};
  return dialect.state_dialect().key_text({{sql::column(column), &column, &bytes}});
}

cascade::BatchSizer sizer_for(const config::Batch& settings, std::optional<double> max_rate) {
  config::Batch reading = settings;
  reading.max_tree = most_rows * 2;
  cascade::BatchSizer sizer(cascade::aims_for(reading, max_rate));
  if (!max_rate) sizer.finished(first_rows, first_rows, *settings.time);
  return sizer;
}

}  // namespace

// Along an index on the link, each parent is met once, and in its own order.
LinkReader::LinkReader(erasure::Run& run, const ScannedLink& scanned_link)
    : run_(run),
      scanned_link_(scanned_link),
      dialect_(run.database.db->dialect()),
      store_(run.database.is_installed() ? &run.store() : nullptr),
      id_source_(open_id_source(scanned_link, run.database.config)),
      order_{graph::holders_of(scanned_link.from()).front()},
      sizer_(sizer_for(run.work().settings, run.limits.max_rate)),
      may_prefetch_(!dialect_.traits().single_writer && !run.limits.max_rate &&
                    !run.database.config.throttle.rest) {
  if (graph::can_walk({scanned_link.from().relation, order_})) return;
  const sql::Table& table = scanned_link.from().table();
  const cascade::Family family = cascade::identify(table.family());
  by_page_ = dialect_.traits().address_ranges;
  if (by_page_) order_ = {&table.address.column};
  if (!by_page_ && family.address != sql::Address::Kind::content) order_ = family.identity;
}

LinkReader::Segment LinkReader::read(const std::string& cursor) {
  const Duration end = run_.run_control().now() + longest_segment;
  Segment segment = read_window(cursor);
  if (cursor.empty() && scanned_link_.from().embedded_id) {
    std::optional<std::string> unreadable;
    run_.database.read([&](sql::Transaction& tx) {
      unreadable = graph::unreadable_values(tx, *scanned_link_.link);
    });
    if (unreadable) run_.summary.warnings.push_back(*unreadable);
  }
  for (int windows = 1; windows < windows_in_segment && sizer_.size() >= most_rows; ++windows) {
    const bool is_full = std::ssize(segment.findings) >= store::findings_at_once / 2;
    if (segment.cursor.empty() || is_full || run_.run_control().now() >= end) break;
    Segment more = read_window(segment.cursor);
    std::ranges::move(more.findings, std::back_inserter(segment.findings));
    segment.cursor = std::move(more.cursor);
  }
  return segment;
}

// A cursor names the columns that it orders by, since an index may be created or dropped between
// two steps of a scan.
LinkReader::Segment LinkReader::read_window(const std::string& cursor) {
  const std::string kind = fmt::format("{}\n", fmt::join(sql::names_of(order_), ","));
  if (!cursor.empty() && !cursor.starts_with(kind)) {
    throw Error(ErrorKind::failed, "the table's indexes changed during the scan", "scan again");
  }
  const std::string place = cursor.empty() ? "" : cursor.substr(kind.size());
  cascade::RunControl& run_control = run_.run_control();
  Segment segment;
  Duration started{};
  run_control.insist([&] {
    started = run_control.now();
    sql::Transaction tx(*run_.database.db, {.read_only = true});
    const Window window = by_page_ ? page_window(tx, place) : next_window(tx, place);
    const sql::Rows rows = tx.query(query(window));
    segment = {examine(tx, store_, scanned_link_, rows, 1, sql::Lock::none),
               window.cursor.empty() ? "" : kind + window.cursor};
    for (std::size_t row = 0; row < rows.size(); ++row)
      segment.findings[row].rows = rows.at(row, 0).integer();
  });
  if (run_.limits.max_rate) run_control.finished(started, sizer_.size(), 0);
  sizer_.finished(sizer_.size(), sizer_.size(), run_control.now() - started);
  if (id_source_) {
    id_source_->judge(segment.findings);
    run_.database.read([&](sql::Transaction& tx) {
      consult_tombstones(tx, store_, scanned_link_, segment.findings);
    });
  }
  std::erase_if(segment.findings, [](const store::Finding& each) {
    return each.parent_state == store::ParentState::alive;
  });
  return segment;
}

LinkReader::Window LinkReader::next_window(sql::Transaction& tx, const std::string& cursor) {
  std::optional<Window> window;
  if (prefetched_.valid()) {
    window = prefetched_.get();
    may_prefetch_ = window.has_value();
  }
  if (!window || prefetched_cursor_ != cursor) window = key_window(tx, cursor, sizer_.size());
  if (may_prefetch_ && !window->cursor.empty() && sizer_.size() >= most_rows) {
    prefetched_cursor_ = window->cursor;
    prefetched_ =
        std::async(std::launch::async, &LinkReader::prefetch, this, window->cursor, sizer_.size());
  }
  return std::move(*window);
}

// After any failure, such as a server that allows no more connections, the reader stops
// prefetching.
std::optional<LinkReader::Window> LinkReader::prefetch(const std::string& cursor,
                                                       std::int64_t size) {
  try {
    if (!prefetch_db_) prefetch_db_ = run_.database.env.connect();
    sql::Transaction tx(*prefetch_db_, {.read_only = true});
    return key_window(tx, cursor, size);
  } catch (const sql::Failure&) {
    prefetch_db_.reset();
    return std::nullopt;
  }
}

// A window ends with all the rows that have its last value.
LinkReader::Window LinkReader::key_window(sql::Transaction& tx, const std::string& cursor,
                                          std::int64_t size) const {
  std::vector<Sql> places;
  std::vector<Sql> names;
  for (const sql::Column* column : order_) {
    const Sql place("{} AS sexton_at{}", dialect_.position(*column), Sql::number(places.size()));
    places.push_back(place);
    names.push_back(sql::column(*column));
  }
  const auto row_past = [&](const sql::Rows& last, std::int64_t offset) {
    return tx.query(Sql(
        "SELECT {} FROM {} WHERE {} ORDER BY {} LIMIT 1 OFFSET {}", sql::join(places),
        dialect_.relation(scanned_link_.from().relation),
        last.empty() ? Sql("{} IS NOT NULL", names.front()) : dialect_.after(order_, last, false),
        sql::join(names), Sql::number(offset)));
  };
  Window window{sql::Rows(order_.size())};
  if (!cursor.empty()) window.after.add_fingerprinted(cursor, order_.size());
  const sql::Rows last = row_past(window.after, size - 1);
  if (!last.empty()) window.before = row_past(last, 0);
  if (!window.before.empty()) window.cursor = last.fingerprint(0, 0, last.width());
  return window;
}

LinkReader::Window LinkReader::page_window(sql::Transaction& tx, const std::string& cursor) const {
  const sql::Table& table = scanned_link_.from().table();
  const std::int64_t first =
      cursor.empty() ? 0 : sql::Cell{sql::Storage::integer, cursor}.integer();
  const std::int64_t end = first + sql::pages_for(sizer_.size(), table);
  Window window{.pages = sql::page_range(dialect_, table, first, end)};
  if (end < tx.inspector().pages(table)) window.cursor = std::to_string(end);
  return window;
}

Sql LinkReader::within(const Window& window, const sql::Columns& columns) const {
  return sql::all_of(
      {window.pages, window.after.empty() ? Sql() : dialect_.after(columns, window.after, false),
       window.before.empty() ? Sql() : dialect_.after(columns, window.before, true)});
}

// This filter only saves work: `examine` decides about the rows that pass it.
Sql LinkReader::lacks_parent(const Window& window) const {
  const graph::End& from = scanned_link_.from();
  const Parent& parent = scanned_link_.parent;
  if (scanned_link_.entity != nullptr ||
      !std::ranges::equal(from.columns, parent.end.columns, joins_plainly)) {
    return {};
  }
  std::vector<Sql> conditions;
  for (std::size_t i = 0; i < from.columns.size(); ++i) {
    const Sql is_equal("sexton_p.{} = {}.{}", sql::column(*parent.end.columns[i]),
                       sql::Identifier{from.table().name}, sql::column(*from.columns[i]));
    conditions.push_back(is_equal);
  }
  if (!parent.is_marked.empty()) conditions.push_back(Sql("{} IS NOT TRUE", parent.is_marked));
  if (!parent.is_redacted.empty()) conditions.push_back(Sql("NOT ({})", parent.is_redacted));
  // With the same bounds on the parent, the server can merge the two ranges.
  const sql::Column* key = parent.end.columns.front();
  const bool sorts_alike = key->type_class == Type::integer || key->type_class == Type::uuid;
  if (order_ == sql::Columns{from.columns.front()} && sorts_alike && key->type == order_[0]->type)
    conditions.push_back(within(window, {key}));
  return Sql("NOT EXISTS (SELECT 1 FROM {} AS sexton_p WHERE {})",
             dialect_.relation(parent.end.relation), sql::all_of(conditions));
}

Sql LinkReader::query(const Window& window) const {
  std::vector<Sql> groups;
  for (const sql::Column* column : scanned_link_.from().columns) {
    groups.push_back(sql::column(*column));
    groups.push_back(spelling_of(dialect_, *column));
  }
  const Sql rows(
      "{} WHERE {}", dialect_.relation(scanned_link_.from().relation),
      sql::all_of({within(window, order_), scanned_link_.condition, lacks_parent(window)}));
  return Sql("SELECT count(*), {} FROM {} GROUP BY {}", scanned_link_.reads(dialect_),
             graph::each_reference(dialect_, scanned_link_.from(), {}, rows), sql::join(groups));
}

}  // namespace sexton::orphans
