#include "retention/sweep/page_walk.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "cascade/plan/statements.h"
#include "sql/pages.h"

namespace sexton::retention {
namespace {

constexpr std::size_t sampled_keys = 1000;
constexpr std::int64_t rows_sampled_per_wave = 100'000;

// A key may have dependents in a range that those of this many sampled keys beside it are not in.
constexpr std::size_t margin = 4;

// Reading a page takes about as long as sending this many keys with a statement.
constexpr std::int64_t keys_per_page = 8;
constexpr std::int64_t shortest_gap = 64;

// A stretch with less of the sample than this is quicker by key.
constexpr double share_worth_walking = 0.005;

// Dependents lie denser in some pages than in others.
constexpr double first_share = 0.7;

// Where one dependent of a sampled key lies.
struct SampledDependent {
  std::int64_t page = 0;
  std::size_t key = 0;
};

struct Sample {
  std::size_t stride = 1;
  std::vector<SampledDependent> dependents;  // by page
};

Sample take_sample(sql::Connection& db, const SweptLink& swept_link, const sql::Rows& keys) {
  Sample sample{.stride = (keys.size() + sampled_keys - 1) / sampled_keys};
  sql::Rows some(keys.width());
  for (std::size_t key = 0; key < keys.size(); key += sample.stride) {
    some.add(keys, key, 0, keys.width());
  }
  const sql::Rows rows =
      sql::read(db, cascade::statements::follow(db.dialect(), swept_link.step(), some,
                                                {&swept_link.family().table->address.column},
                                                rows_sampled_per_wave, sql::Lock::none));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    sample.dependents.push_back(
        {sql::page_of(rows.at(row, 1)), std::size_t(rows.at(row, 0).integer()) * sample.stride});
  }
  std::ranges::sort(sample.dependents, {}, &SampledDependent::page);
  return sample;
}

// Its candidates are neighbouring pages, by number.
class DeletePagesTask final : public cascade::BatchTask {
 public:
  DeletePagesTask(const SweptLink& swept_link, const sql::Rows& keys, const Sample& sample)
      : swept_link_(swept_link), keys_(keys), sample_(sample) {}

  cascade::Outcome run(const cascade::Batch& batch, const sql::Rows& pages) override {
    cascade::Outcome outcome{.witnesses = pages};
    // Halving the pages would not cure a parent that is back, and a look-up by key does.
    if (has_given_up_) return outcome;
    const sql::Rows keys = keys_for(pages);
    if (keys.empty()) return outcome;
    const sql::Sql filter = sql::all_of({within(batch.dialect(), pages), swept_link_.linked(keys)});
    const auto [matched, parents] =
        batch.tx.pipeline({batch.dialect().remove(swept_link_.step().far().relation, filter, 0)},
                          swept_link_.parents(keys));
    const std::int64_t rows = matched.front();
    if (rows > batch.max_rows) throw cascade::Overflow();
    try {
      if (rows > 0) swept_link_.check_absent(parents);
    } catch (const sql::Failure&) {
      has_given_up_ = true;
      throw;
    }
    outcome.counts[swept_link_.family().table->label].deleted = rows;
    return outcome;
  }

  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override {
    const sql::Dialect& dialect = tx.dialect();
    const sql::Rows keys = keys_for(outcome.witnesses);
    const sql::Sql filter =
        sql::all_of({within(dialect, outcome.witnesses), swept_link_.linked(keys)});
    // Deleting them again waits for the lost transaction, and needs no right to lock. The caller
    // rolls this back.
    return tx.execute(dialect.remove(swept_link_.step().far().relation, filter, 0)) == 0;
  }

  void stay(const cascade::KeptRoots& /*staying*/) override {}

 private:
  static std::int64_t first_of(const sql::Rows& pages) { return pages.at(0, 0).integer(); }
  static std::int64_t end_of(const sql::Rows& pages) {
    return pages.at(pages.size() - 1, 0).integer() + 1;
  }

  sql::Sql within(const sql::Dialect& dialect, const sql::Rows& pages) const {
    return sql::page_range(dialect, *swept_link_.family().table, first_of(pages), end_of(pages));
  }

  // Keys come in the order of their parents' times, which their dependents' pages tend to follow.
  sql::Rows keys_for(const sql::Rows& pages) const {
    const std::vector<SampledDependent>& all = sample_.dependents;
    auto first = std::ranges::lower_bound(all, first_of(pages), {}, &SampledDependent::page);
    auto last = std::ranges::lower_bound(all, end_of(pages), {}, &SampledDependent::page);
    first -= std::min(first - all.begin(), std::ptrdiff_t(margin));
    last += std::min(all.end() - last, std::ptrdiff_t(margin));
    const auto [low, high] =
        std::ranges::minmax(std::span(first, last), {}, &SampledDependent::key);
    const std::size_t from = low.key - std::min(low.key, margin * sample_.stride);
    const std::size_t to = std::min(high.key + margin * sample_.stride, keys_.size());
    return keys_.slice(from, to - from);
  }

  const SweptLink& swept_link_;
  const sql::Rows& keys_;
  const Sample& sample_;
  std::atomic<bool> has_given_up_ = false;
};

// Cuts the sample where reading on would cost more than a new statement.
std::vector<std::span<const SampledDependent>> stretches_of(const Sample& sample,
                                                            std::int64_t keys) {
  const std::int64_t gap = std::max(keys / keys_per_page, shortest_gap);
  const std::span all(sample.dependents);
  std::vector<std::span<const SampledDependent>> stretches;
  for (std::size_t first = 0, end = 1; end <= all.size(); ++end) {
    if (end < all.size() && all[end].page - all[end - 1].page <= gap) continue;
    if (double(end - first) >= share_worth_walking * double(all.size())) {
      stretches.push_back(all.subspan(first, end - first));
    }
    first = end;
  }
  return stretches;
}

// Each statement pays for its keys anew, so the first already takes what the sample says will fit.
cascade::BatchSizer sizer_for(cascade::BatchSizer::Aims aims, double pages, double rows,
                              double keys) {
  if (aims.fixed_size) {
    aims.fixed_size =
        std::max<std::int64_t>(std::int64_t(double(*aims.fixed_size) * pages / keys), 1);
  }
  aims.has_fixed_cost = true;
  aims.rows += aims.rows / 2;
  constexpr double pages_a_second = 15'000;
  const double seconds = std::chrono::duration<double>(aims.time).count();
  const double first =
      std::min(double(aims.rows) * pages / rows * first_share, seconds * pages_a_second);
  aims.first_size = std::max<std::int64_t>(std::int64_t(first), 1);
  return cascade::BatchSizer(aims);
}

}  // namespace

void walk_pages(const cascade::BatchContext& work, cascade::WorkerPool& worker_pool,
                const SweptLink& swept_link, const sql::Rows& keys,
                const cascade::BatchSizer::Aims& aims) {
  // Pages are listed this many at a time.
  constexpr std::int64_t longest_list = 250'000;
  Sample sample;
  work.run_control.insist([&] { sample = take_sample(worker_pool.db(), swept_link, keys); });
  DeletePagesTask batch_task(swept_link, keys, sample);
  for (const auto stretch : stretches_of(sample, std::ssize(keys))) {
    const std::int64_t end = stretch.back().page + 1;
    cascade::BatchSizer sizer =
        sizer_for(aims, double(end - stretch.front().page), double(stretch.size() * sample.stride),
                  double(keys.size()));
    for (std::int64_t page = stretch.front().page; page < end && !work.run_control.halted();) {
      sql::Rows pages;
      while (page < end && std::ssize(pages) < longest_list) {
        pages.add(sql::Value::integer(page++).cell());
      }
      worker_pool.run(batch_task, pages, sizer);
    }
  }
}

}  // namespace sexton::retention
