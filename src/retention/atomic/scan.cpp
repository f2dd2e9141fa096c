#include "retention/atomic/scan.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

#include "cascade/plan/statements.h"
#include "sql/inspector.h"
#include "sql/pages.h"

namespace sexton::retention {
namespace {

using sql::Sql;
using Kind = sql::Address::Kind;

// Where rows lie in key order, reading them all in that order beats jumping from an index once
// about this share of them expires: nearly every page is then changed anyway.
constexpr double share_worth_a_key_walk = 0.2;

// Most rows of a table may have no real time, and a warning is not worth reading them all each run.
constexpr std::int64_t most_timeless_counted = 100'000;

bool comes_before(sql::Cell a, sql::Cell b, const sql::Column& column) {
  const bool by_length = column.type_class == sql::TypeClass::integer;
  return by_length && a.bytes.size() != b.bytes.size() ? a.bytes.size() < b.bytes.size()
                                                       : a.bytes < b.bytes;
}

}  // namespace

void sort_by_key(std::vector<std::uint32_t>& order, const sql::Rows& rows,
                 const sql::Columns& key) {
  std::ranges::sort(order, [&](std::uint32_t a, std::uint32_t b) {
    for (std::size_t i = 0; i < key.size(); ++i) {
      if (rows.at(a, i) != rows.at(b, i))
        return comes_before(rows.at(a, i), rows.at(b, i), *key[i]);
    }
    return false;
  });
}

Walk choose_walk(const Policy& policy, const cascade::Family& family, const sql::Traits& traits,
                 std::int64_t expired, std::int64_t all) {
  const bool has_key = family.address == Kind::none || family.address == Kind::stable;
  // One sorted wave visits each page once, and so do many if the engine hands out the keys in turn.
  const bool in_time_order = family.address == Kind::stable || family.identity[0]->auto_assigned;
  const bool waves_overlap = has_key && traits.clustered_by_key && !in_time_order &&
                             expired > largest_sorted_wave &&
                             double(expired) >= share_worth_a_key_walk * double(all);
  if (!waves_overlap && policy.sorts_by_time() && policy.unindexed_times().empty()) {
    return Walk::by_time;
  }
  // The run's own updates would move rows from page to page.
  if (traits.address_ranges && !(family.updated && has_key)) return Walk::by_page;
  return has_key ? Walk::by_key : Walk::by_address;
}

Scan::Scan(const Policy& policy, const cascade::Roots& roots, const cascade::Family& family,
           Walk walk, bool backwards)
    : policy_(policy), roots_(roots), family_(family), walk_(walk), backwards_(backwards) {
  start_walk();
}

void Scan::start_walk() {
  order_ = family_.identity;
  if (walk_ != Walk::by_time) return;
  const sql::Column* first = &time().column();
  std::erase_if(order_, [&](auto* each) { return !each->expression && each->name == first->name; });
  order_.insert(order_.begin(), first);
}

// Of several walks by time, an expired row belongs to that of its first old time, and a row with no
// real time to that of its first placeholder.
Sql Scan::is_met_first(bool is_timeless) const {
  if (walk_ != Walk::by_time || policy_.times().size() == 1) return {};
  std::vector<Sql> conditions{is_timeless ? policy_.is_timeless()
                                          : time().is_real(policy_.cutoff())};
  for (const TimeColumn& earlier : std::span(policy_.times()).first(time_at_)) {
    conditions.push_back(Sql("({}) IS NOT TRUE",
                             is_timeless ? earlier.is_none() : earlier.is_real(policy_.cutoff())));
  }
  return sql::all_of(conditions);
}

sql::Rows Scan::next(sql::Connection& db, std::int64_t size) {
  sql::Transaction tx(db, {.read_only = true});
  Window window{past_cursor(db.dialect())};
  if (walk_ == Walk::by_key) window = key_window(tx, size);
  if (walk_ == Walk::by_page) window = page_window(tx, size);
  const sql::Rows rows = tx.query(query(db.dialect(), window.condition, size));
  const std::size_t width = family_.reference().size();
  if (is_limited() && std::ssize(rows) == size) {
    window.end = rows.slice(rows.size() - 1, 1).columns(width + 1, order_.size());
  }
  const std::int64_t unseen = window.end ? 0 : count_outside_walk(tx);
  tx.commit();

  std::vector<std::uint32_t> order;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    if (rows.at(row, width).bytes == "0") order.push_back(row);
  }
  if (walk_ == Walk::by_time && db.dialect().traits().clustered_by_key) {
    sort_by_key(order, rows, family_.identity);
  }
  if (backwards_ && walk_ == Walk::by_page) std::ranges::reverse(order);
  sql::Rows wave(width);
  for (const std::uint32_t row : order) wave.add(rows, row, 0, width);
  timeless_ += std::ssize(rows) - std::ssize(order) + unseen;
  has_more_timeless_ |= timeless_ >= most_timeless_counted;
  cursor_ = std::move(window.end);
  done_ = !cursor_ && (walk_ != Walk::by_time || time_at_ + 1 == policy_.times().size());
  if (!cursor_ && !done_) {
    ++time_at_;
    start_walk();
  }
  return wave;
}

std::optional<std::string> Scan::warning() const {
  if (timeless_ == 0) return std::nullopt;
  const config::Policy& config = policy_.config();
  return fmt::format(
      "{}{} {} of {} will never expire: {} is unreadable, or is before {} and so is taken for "
      "\"none\"; if such old times are real, set {} to a time before them",
      has_more_timeless_ ? "at least " : "", timeless_, timeless_ == 1 ? "row" : "rows",
      policy_.table().label, policy_.time_names(), format_instant(config.earliest),
      config.place.text.empty() ? "--earliest" : "the policy's `earliest`");
}

Sql Scan::show(const sql::Dialect& dialect) const {
  return query(dialect, Sql::abridged("<the next range>", {}), 0);
}

// Each row is a reference, 1 if its time stands for "none", and its place in the walk if that is
// needed.
Sql Scan::query(const sql::Dialect& dialect, const Sql& window, std::int64_t limit) const {
  const TimeColumn& time = this->time();
  Sql wanted = sql::all_of({roots_.condition, is_met_first(false)});
  Sql flag("0");
  const bool by_time = walk_ == Walk::by_time;
  Sql is_none = by_time ? time.unreadable() : policy_.is_timeless();
  if (!is_none.empty()) is_none = sql::all_of({is_none, is_met_first(true)});
  if (!is_none.empty() && !has_more_timeless_) {
    flag = Sql("CASE WHEN {} THEN 1 ELSE 0 END", is_none);
    wanted = sql::all_of({by_time ? time.from_earliest() : Sql(),
                          by_time && policy_.cutoff() ? time.before(*policy_.cutoff()) : Sql(),
                          sql::any_of({wanted, sql::all_of({is_none, policy_.selects()})})});
  }
  Sql select("SELECT {} FROM {} WHERE {}",
             sql::join({cascade::statements::read_list(dialect, family_.reference()), flag,
                        is_limited() ? positions(dialect) : Sql()}),
             dialect.relation(roots_.relation),
             sql::all_of({floor_ ? Sql("NOT ({})", time.before(*floor_)) : Sql(), window, wanted}));
  if (walk_ != Walk::by_page) select += Sql(" ORDER BY {}", order_by());
  if (is_limited()) select += Sql(" LIMIT {}", Sql::abridged("<a wave>", Sql::number(limit)));
  return select;
}

Sql Scan::past_cursor(const sql::Dialect& dialect) const {
  if (!cursor_ || walk_ == Walk::by_page) return {};
  return dialect.after(order_, *cursor_, backwards_);
}

Sql Scan::positions(const sql::Dialect& dialect) const {
  std::vector<Sql> list;
  for (const sql::Column* column : order_) {
    // Under its own name, ORDER BY would find it twice, or take it for the column.
    const Sql position("{} AS sexton_at{}", dialect.position(*column), Sql::number(list.size()));
    list.push_back(position);
  }
  return sql::join(list);
}

Sql Scan::order_by() const {
  std::vector<Sql> list;
  for (const sql::Column* column : order_) {
    list.push_back(backwards_ ? Sql("{} DESC", sql::column(*column)) : sql::column(*column));
  }
  return sql::join(list);
}

Scan::Window Scan::key_window(sql::Transaction& tx, std::int64_t size) const {
  const sql::Dialect& dialect = tx.dialect();
  const Sql start = sql::all_of({past_cursor(dialect)});
  const sql::Rows edge =
      tx.query(Sql("SELECT {} FROM {} WHERE {} ORDER BY {} LIMIT 2 OFFSET {}", positions(dialect),
                   dialect.relation(roots_.relation), start, order_by(), Sql::number(size - 1)));
  if (edge.size() < 2) return {start};
  return {sql::all_of({start, dialect.after(order_, edge.slice(1, 1), !backwards_)}),
          edge.slice(0, 1)};
}

Scan::Window Scan::page_window(sql::Transaction& tx, std::int64_t size) const {
  const sql::Table& table = *roots_.relation.table;
  const std::int64_t pages = tx.inspector().pages(table);
  const std::int64_t step = sql::pages_for(size, table);
  const std::int64_t from = cursor_ ? cursor_->at(0, 0).integer() : backwards_ ? pages : 0;
  const std::int64_t to = backwards_ ? std::max<std::int64_t>(from - step, 0) : from + step;
  Window window{
      sql::page_range(tx.dialect(), *family_.table, std::min(from, to), std::max(from, to))};
  if (backwards_ ? to > 0 : to < pages) {
    window.end.emplace().add(sql::Value::integer(to).cell());
  }
  return window;
}

// A walk by time starts at `earliest`. Where a column of numbers can hold text, that sorts last,
// beyond the cutoff.
std::int64_t Scan::count_outside_walk(sql::Transaction& tx) {
  if (walk_ != Walk::by_time) return 0;
  const TimeColumn& time = this->time();
  const std::int64_t early = !floor_ ? count_some(tx, time.before_earliest()) : 0;
  const Sql odd = tx.dialect().not_a_time(time.column());
  if (!policy_.cutoff() || !policy_.config().unit || odd.empty()) return early;
  return early + count_some(tx, Sql("{} > {} AND {}", time.order(),
                                    Sql::number(std::numeric_limits<std::int64_t>::max()), odd));
}

// Counts the policy's rows among the first ones in a range of the time's index.
std::int64_t Scan::count_some(sql::Transaction& tx, const Sql& range) {
  const sql::Rows counts = tx.query(
      Sql("SELECT count(*), count(sexton_selected) FROM (SELECT CASE WHEN {} THEN 1 END AS "
          "sexton_selected FROM {} WHERE {} LIMIT {}) sexton_found",
          sql::all_of({policy_.selects(), is_met_first(true)}),
          tx.dialect().relation(roots_.relation), range, Sql::number(most_timeless_counted)));
  has_more_timeless_ |= counts.at(0, 0).integer() == most_timeless_counted;
  return counts.at(0, 1).integer();
}

}  // namespace sexton::retention
