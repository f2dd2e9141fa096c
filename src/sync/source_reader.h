#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/clock.h"
#include "sync/source_changes.h"
#include "transport/stream.h"

namespace sexton::sync {

// Reads one source's topic into a database. Each batch commits together with the position after
// it. A topic that cannot be read becomes an alert, and delays nothing else.
class SourceReader {
 public:
  // Does not connect yet. With `is_eager`, `listen` always reads to the topic's end. Without it,
  // `listen` returns after a few seconds, so that a long topic does not hold up other work.
  SourceReader(const config::Config& config, std::string topic, Clock& clock, bool is_eager);

  // Returns how many deletions it has started or undone. Throws Halted at the hourly limit.
  std::int64_t listen(erasure::Run& run);

  // Whether `listen` has anything to do. It does not query the database.
  bool has_news();

  // See Log::may_have_more.
  bool may_have_more() { return reached_ && log_->may_have_more(); }

 private:
  void read(erasure::Run& run, std::int64_t& changes);
  void fail(erasure::Run& run, const std::string& alert, Duration started);

  std::string topic_;
  std::unique_ptr<transport::Log> log_;
  Clock& clock_;
  bool is_eager_;
  std::optional<transport::Offsets> reached_;  // set while the topic is known to be sound
  Duration delay_{};
  Duration next_try_{};
};

// Handles a dead letter of a source again, under the current config.
HandledMessages replay_message(erasure::Run& run, sql::Transaction& tx,
                               const store::DeadLetter& dead_letter);

}  // namespace sexton::sync
