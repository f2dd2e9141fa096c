#include "cascade/delete/batch_sizer.h"

#include <algorithm>
#include <utility>

namespace sexton::cascade {
namespace {

// The first batch is a guess, so it is small enough to be harmless with a hundred rows a root.
constexpr std::int64_t first_size = 250;

// One quick batch says little about a much larger one.
constexpr double max_growth = 8;

// Others' commits wait for the log that a batch has written, and for its core. A gentle batch takes
// about as long as a few of their transactions, but long enough to spend most of its time deleting.
constexpr Duration gentle_time = std::chrono::milliseconds(10);
constexpr int gentle_time_per_overhead = 4;

// The overhead depends on the network, the disk and the indexes, so tiny batches measure it.
constexpr std::int64_t tiny_size = 4;
constexpr int batches_between_tiny_ones = 50;

// Each connection holds its candidates in memory, in several forms. This is a share of Aims::rows.
constexpr std::int64_t rows_per_parallel_candidate = 5;

}  // namespace

BatchSizer::BatchSizer(const Aims& aims)
    : aims_(aims),
      size_(aims.fixed_size.value_or(
          aims.first_size.value_or(std::clamp<std::int64_t>(aims.rows / 10, 1, first_size)))) {}

BatchSizer::Aims aims_for(const config::Batch& settings, std::optional<double> max_rate) {
  // Half the ceiling leaves room for a batch whose trees are larger than the last one's.
  std::int64_t rows = std::max<std::int64_t>(settings.max_tree / 2, 1);
  if (max_rate) {
    const std::chrono::duration<double> burst =
        std::min<Duration>(*settings.time, std::chrono::milliseconds(250));
    rows = std::int64_t(std::clamp(*max_rate * burst.count(), 1.0, double(rows)));
  }
  return {settings.size, *settings.time, rows};
}

void BatchSizer::set_pace(const Pace& pace) {
  if (aims_.fixed_size) return;
  if (pace.is_gentle && !pace_.is_gentle) {
    size_ = std::min(size_, first_size);
    gentle_batches_ = 0;
    overhead_ = last_smallest_ = {};
  }
  if (pace.connections > pace_.connections && aims_.reads_dependents) {
    size_ = std::max<std::int64_t>(size_ * pace_.connections / pace.connections, 1);
  }
  pace_ = pace;
}

std::int64_t BatchSizer::size() const {
  if (is_measuring_overhead()) return std::min(size_, tiny_size);
  if (aims_.fixed_size || pace_.connections == 1) return size_;
  return std::clamp<std::int64_t>(aims_.rows / rows_per_parallel_candidate, 1, size_);
}

// The first batch comes before any measurement, so that a small job needs only that one.
bool BatchSizer::is_measuring_overhead() const {
  return pace_.is_gentle &&
         (gentle_batches_ == 2 || gentle_batches_ % batches_between_tiny_ones == 1);
}

// One slow measurement may be a stall, so it takes two.
void BatchSizer::measured_overhead(Duration took) {
  overhead_ = std::min(took, std::exchange(last_smallest_, took));
}

void BatchSizer::finished(std::int64_t roots, std::int64_t rows, Duration took) {
  if (aims_.fixed_size) return;
  const bool was_tiny = is_measuring_overhead();
  if (pace_.is_gentle) ++gentle_batches_;
  if (was_tiny) return measured_overhead(took);
  if (trusted_for_ > 0) --trusted_for_;
  if (!aims_.has_fixed_cost && trusted_for_ == 0) look_for_fixed_cost({roots, rows, took});
  quickest_ = std::min(quickest_.value_or(took), took);
  const bool has_fixed_cost = aims_.has_fixed_cost || trusted_for_ > 0;
  Duration aim = has_fixed_cost ? std::max(aims_.time, *quickest_ * 3) : aims_.time;
  if (pace_.is_gentle) {
    aim = std::min(aim, std::max(gentle_time, overhead_ * gentle_time_per_overhead));
  }
  const std::int64_t most_rows = aims_.rows / (aims_.reads_dependents ? pace_.connections : 1);
  const double factor = std::min({double(aim.count()) / double(std::max(took, Duration(1)).count()),
                                  double(most_rows) / double(std::max(rows, roots)), max_growth});
  const auto size = std::max<std::int64_t>(std::int64_t(double(roots) * factor), 1);
  // The short batch that ends a wave is no reason to shrink, unless even that was too much.
  size_ = factor >= 1 ? std::max(size_, size) : size;
}

// With poor statistics the server reads a whole table in spite of its index. Batches would then
// shrink to a single root, and each would still take as long. A brief stall looks the same, so the
// sizer soon tests this conclusion again.
void BatchSizer::look_for_fixed_cost(const Slow& batch) {
  constexpr int batches_on_trust = 8;
  if (batch.took <= aims_.time) return slow_.reset();
  if (slow_ && (batch.roots * 2 > slow_->roots || batch.rows * 2 > slow_->rows)) return;
  const std::optional<Slow> before = std::exchange(slow_, batch);
  if (!before || batch.took * 4 < before->took * 3) return;
  trusted_for_ = batches_on_trust;
  quickest_ = std::min(batch.took, before->took);
  slow_.reset();
}

void BatchSizer::failed(std::int64_t roots) {
  if (!aims_.fixed_size) size_ = std::clamp<std::int64_t>(roots / 4, 1, size_);
}

}  // namespace sexton::cascade
