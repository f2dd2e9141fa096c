#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "config/config.h"

namespace sexton::cascade {

// How hard a run works at the moment: see Pacer.
struct Pace {
  int connections = 1;
  bool is_gentle = false;  // batches are so short that other clients hardly wait for them
};

// Chooses how many roots the next batch takes, from how the last one went.
class BatchSizer {
 public:
  struct Aims {
    std::optional<std::int64_t> fixed_size;
    Duration time{};
    std::int64_t rows = 0;  // changed by one batch, in all tables

    // A batch reads a whole table however few its roots, so smaller is no quicker past a point.
    // The sizer also finds that out by itself, after a few batches.
    bool has_fixed_cost = false;

    std::optional<std::int64_t> first_size;  // if the caller knows better than a guess

    // A batch holds dependents in memory, and not only its roots.
    bool reads_dependents = false;
  };

  explicit BatchSizer(const Aims& aims);

  void set_pace(const Pace& pace);
  void set_time(Duration time) { aims_.time = time; }

  std::int64_t size() const;

  void finished(std::int64_t roots, std::int64_t rows, Duration took);

  // A batch of this many roots was given up as too large.
  void failed(std::int64_t roots);

 private:
  struct Slow {
    std::int64_t roots = 0;
    std::int64_t rows = 0;
    Duration took{};
  };

  void look_for_fixed_cost(const Slow& batch);
  bool is_measuring_overhead() const;
  void measured_overhead(Duration took);

  Aims aims_;
  std::int64_t size_;
  std::optional<Duration> quickest_;
  std::optional<Slow> slow_;  // the batch that one of half its size will be compared with
  int trusted_for_ = 0;       // batches until a fixed cost is tested again

  Pace pace_;
  int gentle_batches_ = 0;
  Duration overhead_{};       // what a batch takes however small it is
  Duration last_smallest_{};  // the latest measurement of that
};

// `settings` has its `time` set.
BatchSizer::Aims aims_for(const config::Batch& settings, std::optional<double> max_rate);

}  // namespace sexton::cascade
