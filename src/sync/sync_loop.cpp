#include "sync/sync_loop.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/backoff.h"
#include "config/sources.h"
#include "erasure/requests.h"
#include "erasure/restore.h"
#include "sql/inspector.h"
#include "store/delays.h"
#include "store/reviews.h"
#include "sync/hold_publisher.h"
#include "sync/membership.h"
#include "sync/missed_holds.h"
#include "sync/relay.h"
#include "sync/resend.h"
#include "sync/review.h"

namespace sexton::sync {
namespace {

using namespace std::chrono_literals;

constexpr Backoff stream_backoff{250ms, 5s};

// A round yields to the agent's other work after this many turns, even if events keep arriving.
constexpr int most_turns = 12;

// Held trees are walked this often, but for no more than a twentieth of the time.
constexpr Duration between_hold_walks = 1min;
constexpr int time_per_hold_walk = 20;

constexpr std::int64_t deletions_reported = 1000;

}  // namespace

SyncLoop::SyncLoop(std::unique_ptr<transport::Stream> stream, Clock& clock, bool is_eager)
    : stream_(std::move(stream)), clock_(clock), is_eager_(is_eager) {
  if (!stream_) return;
  consumer_.emplace(*stream_);
  name_check_.emplace(*stream_);
}

void SyncLoop::reach(const std::function<void()>& work) {
  if (!is_up()) return;
  const Duration started = clock_.elapsed();
  try {
    work();
  } catch (const transport::Unavailable& failure) {
    failure_.emplace(failure);
    consumer_->forget();
    name_check_->forget();
    // After a slow failure, other work gets at least as much time as the failed attempt took.
    delay_ = stream_backoff.after(delay_);
    next_try_ = clock_.elapsed() + std::max(delay_, clock_.elapsed() - started);
  }
}

void SyncLoop::send(erasure::Run& run) {
  reach([&] { relay(run, *stream_, *name_check_, is_eager_); });
}

std::int64_t SyncLoop::listen(erasure::Run& run) {
  std::int64_t records = 0;
  run.caught_up_at.reset();
  reach([&] {
    if (!is_inspected_) {
      for (const std::string& each : stream_->cautions(run.database.config.tombstone_ttl))
        run.summary.warnings.push_back(each);
      is_inspected_ = true;
    }
    name_check_->verify(run.database);
    records = consumer_->listen(run);
    failure_.reset();
    delay_ = {};
  });
  return records;
}

// The sources wait for the stream, which has the same brokers, and which holds the deletions that a
// restored backup has forgotten.
std::int64_t SyncLoop::read_sources(erasure::Run& run) {
  if (!run.caught_up_at) return 0;
  if (sources_.empty()) {
    for (const std::string& topic : config::source_topics(run.database.config))
      sources_.emplace_back(run.database.config, topic, clock_, is_eager_);
  }
  std::int64_t changes = 0;
  for (SourceReader& source : sources_) changes += source.listen(run);
  return changes;
}

bool SyncLoop::may_have_more() {
  return is_up() &&
         (stream_->may_have_more() || std::ranges::any_of(sources_, &SourceReader::may_have_more));
}

bool SyncLoop::has_news(std::int64_t progress) {
  if (failure_ || !is_inspected_) return is_up();
  if (has_holds_ && clock_.elapsed() >= holds_due_) return true;
  std::int64_t end = progress;
  reach([&] {
    end = 0;
    for (const auto& [partition, extent] : stream_->extents()) end += extent.end;
  });
  return !failure_ && (end != progress || std::ranges::any_of(sources_, &SourceReader::has_news));
}

void SyncLoop::share_holds(erasure::Run& run) {
  const Duration started = clock_.elapsed();
  if (run.caught_up_at && run.database.env.lease && started >= holds_due_) {
    const bool is_asking = follow_up_hold_requests(run);
    has_holds_ = refresh_holds(run) || is_asking;
    const Duration now = clock_.elapsed();
    holds_due_ = now + std::max(between_hold_walks, (now - started) * time_per_hold_walk);
  }
  has_holds_ |= publish_holds(run);
}

void SyncLoop::round(erasure::Run& run, bool retry, const std::function<void(bool)>& work) {
  erasure::read_requests(run);
  if (!stream_) return work(retry);
  announce(run);
  for (int turn = 0; turn < most_turns; ++turn) {
    send(run);
    std::int64_t news = listen(run);
    news += read_sources(run);
    restate(run);
    share_holds(run);
    if (news > 0) erasure::finish_restores(run);
    news += review(run, retry && turn == 0);
    news += resend_finished(run);
    send(run);
    if (news == 0 && turn > 0) return;
    work(retry && turn == 0);
  }
}

void note_outstanding(erasure::Run& run, const store::Tombstones& tombstones, bool unanswered_too) {
  store::Names awaiting;
  for (const store::Tombstone& each : tombstones) {
    if (unanswered_too && !each.protocol_state.waiting_for.empty())
      awaiting.push_back(each.event_id);
  }
  std::map<std::string, store::DelayCauses> delays;
  if (!awaiting.empty() && !run.database.env.stop) {  // an interrupted command still reports
    run.database.read([&](sql::Transaction& tx) {
      delays = store::find_delay_causes(tx, run.store(), awaiting);
    });
  }
  for (const store::Tombstone& tombstone : tombstones) {
    const store::ProtocolState& protocol_state = tombstone.protocol_state;
    if (protocol_state.phase == store::Phase::agreeing &&
        tombstone.status == store::Status::blocked) {
      run.summary.blocked.push_back({tombstone.name(), tombstone.note});
    } else if (unanswered_too && protocol_state.is_open() && !protocol_state.waiting_for.empty()) {
      run.summary.waiting.push_back(
          {tombstone.name(),
           "an answer from " +
               store::describe_awaited(protocol_state.waiting_for, delays[tombstone.event_id])});
    } else if (unanswered_too && protocol_state.is_open() && !run.caught_up_at &&
               !tombstone.is_managed()) {
      run.summary.waiting.push_back({tombstone.name(), "the stream"});
    }
  }
}

void note_outstanding(erasure::Run& run, bool unanswered_too) {
  if (!run.database.config.stream) return;
  store::Tombstones tombstones;
  run.database.read([&](sql::Transaction& tx) {
    tombstones = store::find_held_up_deletions(tx, run.store(), tx.inspector().now(),
                                               unanswered_too, deletions_reported);
  });
  note_outstanding(run, tombstones, unanswered_too);
}

}  // namespace sexton::sync
