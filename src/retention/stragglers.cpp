#include "retention/stragglers.h"

#include <algorithm>
#include <numeric>

#include "cascade/statements.h"
#include "retention/scan.h"
#include "sql/pages.h"

namespace sexton::retention {
namespace {

// Held in memory, and sorted.
constexpr std::int64_t most_at_once = largest_sorted_wave;

}  // namespace

Stragglers::Stragglers(const cascade::Work& work, cascade::Crew& crew, const Trail& trail,
                       const cascade::Sizer::Aims& aims, const Announcer* announcer)
    : work_(work),
      crew_(crew),
      db_(crew.db()),
      trail_(trail),
      sizer_(aims),
      announcer_(announcer) {}

std::optional<cascade::Cause> Stragglers::take(const sql::Rows& all_keys) {
  const auto [keys, rows] = remains(all_keys);
  if (rows == 0) return std::nullopt;
  if (rows <= most_at_once || keys.size() == 1) return take_few(keys, rows);
  const std::size_t parts = std::min(std::size_t(rows / most_at_once) + 2, keys.size());
  const std::size_t size = (keys.size() + parts - 1) / parts;
  std::optional<cascade::Cause> cause;
  for (std::size_t first = 0; first < keys.size(); first += size) {
    if (auto found = take(keys.slice(first, std::min(size, keys.size() - first)))) cause = found;
  }
  return cause;
}

// They have gone only when a look after the last batch finds none.
std::optional<cascade::Cause> Stragglers::take_few(const sql::Rows& keys, std::int64_t rows) {
  for (Trail::Remains left{keys, rows}; left.rows > 0;) {
    sql::Rows found;
    work_.pace.insist([&] { found = look_up(left.keys); });
    cause_.reset();
    keys_ = std::move(left.keys);
    crew_.run(*this, found, sizer_);
    if (work_.dry_run) {
      work_.tally.counts[trail_.family().table->label].deleted +=
          std::max<std::int64_t>(rows - most_at_once, 0);
      return cause_;
    }
    const std::int64_t before = left.rows;
    left = remains(keys_);
    if (left.rows >= before) {
      return cause_.value_or(cascade::Cause{"a policy of their own still keeps them"});
    }
  }
  return std::nullopt;
}

// A parent that is back keeps its dependents.
Trail::Remains Stragglers::remains(const sql::Rows& keys) {
  Trail::Remains found;
  work_.pace.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    found = trail_.remains(tx, keys);
    if (found.keys.empty()) return;
    const sql::Rows absent = trail_.absent(tx, found.keys);
    if (absent.size() < found.keys.size()) found = trail_.remains(tx, absent);
  });
  return found;
}

sql::Rows Stragglers::look_up(const sql::Rows& keys) {
  const cascade::Family& family = trail_.family();
  const std::size_t width = family.reference().size();
  const sql::Rows rows = sql::read(
      db_, cascade::statements::follow(db_.dialect(), trail_.step(), keys, family.reference(),
                                       most_at_once, sql::Lock::none));
  std::vector<std::uint32_t> order(rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (family.handle.back() == &family.table->address.column &&
      family.table->address.kind == sql::Address::Kind::physical) {
    std::ranges::stable_sort(order, {},
                             [&](auto row) { return sql::page_of(rows.at(row, width)); });
  } else {
    sort_by_key(order, rows.columns(1, family.identity.size()), family.identity);
  }
  sql::Rows candidates(width + keys.width());
  for (const std::uint32_t row : order) {
    candidates.add(rows, row, 1, width);
    candidates.add(keys, std::size_t(rows.at(row, 0).integer()), 0, keys.width());
  }
  return candidates;
}

cascade::Outcome Stragglers::run(const cascade::Batch& given, const sql::Rows& candidates) {
  const std::size_t width = trail_.family().reference().size();
  const sql::Rows keys = candidates.columns(width, candidates.width() - width);
  cascade::Roots roots{.place = trail_.step().link->place,
                       .relation = trail_.node().relation,
                       .condition = trail_.linked(keys),
                       .node = *trail_.step().node};
  std::ranges::copy_if(trail_.node().keepers, std::back_inserter(roots.keepers),
                       [](const cascade::Keeper* keeper) { return !keeper->outranks_roots(); });
  roots.at_once = trail_.family().leaf;
  cascade::Batch batch = given;
  if (announcer_ != nullptr) {
    batch.on_deleted = [&](const cascade::Scope& scope, const std::vector<std::uint32_t>& owners) {
      announcer_->announce(batch.tx, scope, owners, "the end of a sweep");
    };
  }
  cascade::Outcome outcome = cascade::delete_roots(batch, roots, candidates.columns(0, width));
  trail_.check_absent(batch.tx.query(trail_.parents(keys)));
  outcome.roots = 0;  // they were counted when they went
  return outcome;
}

// A witness that has moved to a living parent was never deleted.
bool Stragglers::took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) {
  const cascade::Family& family = trail_.family();
  const sql::Match match =
      sql::match_own(trail_.node().relation, family.identity, outcome.witnesses);
  const sql::Lock lock = family.lockable ? sql::Lock::wait : sql::Lock::none;
  return tx
      .query(cascade::statements::select(tx.dialect(), match, family.identity, trail_.linked(keys_),
                                         lock))
      .empty();
}

void Stragglers::stay(const cascade::Staying& staying) {
  const std::scoped_lock lock(mutex_);
  if (!cause_ || staying.cause.locked) cause_ = staying.cause;
}

}  // namespace sexton::retention
