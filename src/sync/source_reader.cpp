#include "sync/source_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/backoff.h"
#include "base/ids.h"
#include "erasure/restore.h"
#include "store/sources.h"
#include "sync/position_faults.h"

namespace sexton::sync {
namespace {

using namespace std::chrono_literals;

constexpr Backoff source_backoff{250ms, 5s};
constexpr Duration longest_read = 2s;
constexpr std::size_t source_page_size = 4000;
constexpr int most_message_tries = 5;

// Another run has read the topic, or the database has been restored from a backup.
struct PositionMoved : std::exception {};

// Commits one page, in smaller parts if the database refuses it.
class SourcePage {
 public:
  SourcePage(erasure::Run& run, const SourceRules& rules, store::SourceState& state,
             transport::Page page, const transport::Extents& extents)
      : run_(run), rules_(rules), state_(state), page_(std::move(page)), extents_(extents) {
    for (transport::Record& record : page_.records) {
      messages_.push_back(rules.read(
          fmt::format("{}@{}", record.partition.name(), record.offset),
          {std::move(record.key), std::move(record.headers), std::move(record.payload)}));
    }
  }

  // Adds to `changes`. Returns false if it has stopped at a message whose row is locked.
  bool run(std::int64_t& changes) {
    std::size_t size = messages_.size();
    int tries = 0;
    do {
      try {
        const HandledMessages handled = commit(std::min(size, messages_.size() - first_));
        changes += handled.deletions + handled.restores;
        report(handled);
        if (handled.is_locked) return false;
        size = std::min(size * 2, messages_.size());
        tries = 0;
      } catch (const sql::Failure& failure) {
        // A lost connection or a missing grant is no message's fault.
        if (failure.kind() != ErrorKind::failed || size == 0 || tries == most_message_tries) throw;
        if (std::exchange(size, (size + 1) / 2) > 1 || ++tries < most_message_tries) continue;
        messages_[first_].readings = {
            {.outcome = sources::Outcome::dead_letter,
             .fault = fmt::format("it failed {} times: {}", tries, failure.what())}};
      }
    } while (first_ < messages_.size());
    return true;
  }

 private:
  HandledMessages commit(std::size_t size) {
    HandledMessages handled;
    store::SourceState next;
    run_.urgent([&](sql::Transaction& tx) {
      run_.database.audit_log(tx);
      next = store::read_sources(tx, run_.store())[rules_.topic()];
      if (next.positions != state_.positions || next.rules != state_.rules) throw PositionMoved();
      handled = handle_messages(run_, tx, rules_, std::span(messages_).subspan(first_, size));
      for (const auto& [outcome, count] : handled.outcomes)
        next.counts[std::string(sources::name_of(outcome))] += count;
      advance(next, first_ + handled.count);
      store::save_source(tx, run_.store(), rules_.topic(), next);
      return Counts();
    });
    state_ = next;
    first_ += handled.count;
    return handled;
  }

  void advance(store::SourceState& state, std::size_t end) const {
    std::map<StreamPartition, std::size_t> last;
    for (std::size_t i = first_; i < end; ++i) last[page_.records[i].partition] = i;
    for (const auto& [partition, i] : last) {
      const std::int64_t offset = page_.records[i].offset;
      state.positions[partition] = {offset + 1, offset, sha256(messages_[i].message.payload)};
    }
    if (end == messages_.size()) {
      for (const auto& [partition, next] : page_.next) state.positions[partition].next = next;
    }
    state.unread = 0;
    for (const auto& [partition, extent] : extents_) {
      const auto position = state.positions.find(partition);
      const std::int64_t next =
          position == state.positions.end() ? extent.first : position->second.next;
      state.unread += std::max<std::int64_t>(extent.end - next, 0);
    }
  }

  void report(const HandledMessages& handled) {
    run_.summary.requested += handled.deletions;
    run_.summary.set_aside += std::ssize(handled.dead);
    for (const store::DeadLetter& each : handled.dead) {
      run_.run_control().notice(
          fmt::format("the message at {} is a dead letter: {}", each.place, each.cause));
    }
    if (handled.restores > 0) erasure::finish_restores(run_);
    if (handled.is_over_cap) throw cascade::Halted(cascade::Halt::paused);
  }

  erasure::Run& run_;
  const SourceRules& rules_;
  store::SourceState& state_;
  transport::Page page_;
  const transport::Extents& extents_;
  std::vector<SourceMessage> messages_;  // one for each record
  std::size_t first_ = 0;                // the first that is not committed
};

store::SourceState update_source(erasure::Run& run, const std::string& topic,
                                 const std::function<void(store::SourceState&)>& change) {
  store::SourceState state;
  run.urgent([&](sql::Transaction& tx) {
    run.database.audit_log(tx);
    state = store::read_sources(tx, run.store())[topic];
    change(state);
    store::save_source(tx, run.store(), topic, state);
    return Counts();
  });
  return state;
}

store::SourceState stored_state(erasure::Run& run, const std::string& topic) {
  store::SourceState state;
  run.database.read([&](sql::Transaction& tx) {
    if (store::read_control(tx, run.store()).paused_at)
      throw cascade::Halted(cascade::Halt::paused);
    state = store::read_sources(tx, run.store())[topic];
  });
  return state;
}

void expect_readable(transport::Log& log, const store::SourceState& state,
                     const transport::Extents& extents, bool is_checked) {
  if (extents.empty()) {
    throw transport::Unavailable(
        "there is no such topic; check its name, or wait for its producer to create it");
  }
  const std::string fault = find_position_fault(log, state.positions, extents, is_checked);
  if (fault.empty()) return;
  throw transport::Unavailable(
      fault + "; `sexton stream rewind` accepts that messages may have been missed");
}

}  // namespace

SourceReader::SourceReader(const config::Config& config, std::string topic, Clock& clock,
                           bool is_eager)
    : topic_(std::move(topic)),
      log_(transport::open_source(config, topic_)),
      clock_(clock),
      is_eager_(is_eager) {}

std::int64_t SourceReader::listen(erasure::Run& run) {
  std::int64_t changes = 0;
  const Duration started = clock_.elapsed();
  while (started >= next_try_) {
    try {
      read(run, changes);
      delay_ = {};
      break;
    } catch (const PositionMoved&) {
      continue;
    } catch (const transport::Unavailable& failure) {
      fail(run, failure.what(), started);
    }
  }
  return changes;
}

// The state is read before the extents, since another run may be advancing it.
void SourceReader::read(erasure::Run& run, std::int64_t& changes) {
  const Duration deadline = clock_.elapsed() + longest_read;
  const SourceRules rules(run.database, run.entities(), topic_);
  store::SourceState state = stored_state(run, topic_);
  const transport::Extents extents = log_->extents();
  expect_readable(*log_, state, extents, reached_.has_value());
  if (state.rules != rules.digest() || !state.alert.empty()) {
    state = update_source(run, topic_, [&](store::SourceState& stored) {
      // Messages that the old rules ignored may be deletions by the new ones.
      if (std::exchange(stored.rules, rules.digest()) != rules.digest()) stored.positions.clear();
      stored.alert.clear();
    });
  }
  transport::Offsets from;
  transport::Offsets until;
  for (const auto& [partition, extent] : extents) {
    const auto position = state.positions.find(partition);
    from[partition] = position == state.positions.end() ? extent.first : position->second.next;
    until[partition] = extent.end;
  }
  const transport::Offsets start = from;
  const auto is_behind = [&](const auto& entry) { return entry.second < until.at(entry.first); };
  while (std::ranges::any_of(from, is_behind) || state.positions.size() < extents.size()) {
    transport::Page page = log_->read(from, until, source_page_size);
    const transport::Offsets next = page.next;
    if (!SourcePage(run, rules, state, std::move(page), extents).run(changes)) break;
    from = next;
    if (!is_eager_ && clock_.elapsed() > deadline) break;
  }
  if (from != start) log_->mirror(from);
  reached_ = from;
}

// After a slow failure, other work gets at least as much time as the failed attempt took.
void SourceReader::fail(erasure::Run& run, const std::string& alert, Duration started) {
  reached_.reset();
  delay_ = source_backoff.after(delay_);
  next_try_ = clock_.elapsed() + std::max(delay_, clock_.elapsed() - started);
  if (stored_state(run, topic_).alert != alert)
    update_source(run, topic_, [&](store::SourceState& stored) { stored.alert = alert; });
  const std::string warning = fmt::format("source {} is not being read: {}", topic_, alert);
  if (std::ranges::count(run.summary.warnings, warning) == 0)
    run.summary.warnings.push_back(warning);
}

bool SourceReader::has_news() {
  if (!reached_) return clock_.elapsed() >= next_try_;
  try {
    transport::Offsets ends;
    for (const auto& [partition, extent] : log_->extents()) ends[partition] = extent.end;
    return ends != *reached_;
  } catch (const transport::Unavailable&) {
    return true;
  }
}

HandledMessages replay_message(erasure::Run& run, sql::Transaction& tx,
                               const store::DeadLetter& dead_letter) {
  const SourceRules rules(run.database, run.entities(), dead_letter.topic);
  if (rules.list().empty())
    return {.dead = {{.cause = "the config has no source with the topic " + dead_letter.topic}}};
  const SourceMessage message = rules.read(dead_letter);
  HandledMessages handled = handle_messages(run, tx, rules, {&message, 1});
  if (handled.is_locked) handled.dead = {{.cause = "another transaction has locked its row"}};
  const bool has_later_changes = std::ranges::any_of(rules.list(), [&](const sources::Rule& each) {
    return each.source.format == config::Source::Format::debezium &&
           !run.model().point_of(each.source.entity)->entity->is_owned();
  });
  // Only the topic can show that the entity has come back since, so it is read again.
  if (handled.deletions > 0 && has_later_changes) {
    store::SourceState state = store::read_sources(tx, run.store())[dead_letter.topic];
    if (state.alert.empty()) state.positions.clear();
    store::save_source(tx, run.store(), dead_letter.topic, state);
  }
  return handled;
}

}  // namespace sexton::sync
