#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "sync/consumer.h"
#include "sync/name_check.h"
#include "sync/source_reader.h"

namespace sexton::sync {

// Runs the relay, the consumer and the review around a service's local work. Without a stream, it
// does only the local work. An unreachable stream delays only the work that needs it.
class SyncLoop {
 public:
  // Does not connect yet. With `is_eager`, it tries the stream once regardless of the back-off.
  SyncLoop(std::unique_ptr<transport::Stream> stream, Clock& clock, bool is_eager);

  // Reads requests, and then sends, consumes, reviews and calls `work` until nothing changes. With
  // `retry`, blocked deletions are reviewed again, and the first call of `work` gets true.
  void round(erasure::Run& run, bool retry, const std::function<void(bool retry)>& work);

  // Only sends what is in the outbox.
  void send(erasure::Run& run);

  // Only consumes the stream. Returns how many records it read.
  std::int64_t listen(erasure::Run& run);

  // Whether the stream has more than a database has read, given progress_of its positions, or a
  // source has more than this loop has read.
  bool has_news(std::int64_t progress);

  // See Log::may_have_more.
  bool may_have_more();

  // Whether there is a stream that is worth trying now.
  bool is_up() const { return stream_ && (!failure_ || clock_.elapsed() >= next_try_); }

  // Why the stream was last out of reach, unless it has worked since.
  const std::optional<transport::Unavailable>& failure() const { return failure_; }

 private:
  void reach(const std::function<void()>& work);
  std::int64_t read_sources(erasure::Run& run);
  void share_holds(erasure::Run& run);

  std::unique_ptr<transport::Stream> stream_;
  std::optional<Consumer> consumer_;
  std::optional<NameCheck> name_check_;
  std::vector<SourceReader> sources_;  // made by the first round
  Clock& clock_;
  bool is_eager_;
  bool is_inspected_ = false;
  std::optional<transport::Unavailable> failure_;
  Duration delay_{};
  Duration next_try_{};
  Duration holds_due_{};  // when the agent next looks for what has joined a held tree
  bool has_holds_ = false;
};

// Reports those of these deletions that another service has refused, and with `unanswered_too`
// those that wait for a reply.
void note_outstanding(erasure::Run& run, const store::Tombstones& tombstones, bool unanswered_too);

// The same for the first deletions that are due.
void note_outstanding(erasure::Run& run, bool unanswered_too);

}  // namespace sexton::sync
