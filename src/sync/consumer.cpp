#include "sync/consumer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/ids.h"
#include "protocol/event_batch.h"
#include "store/stream_state.h"
#include "sync/event_handler.h"
#include "sync/missed_holds.h"
#include "sync/position_faults.h"
#include "sync/screening.h"
#include "sync/stream_scan.h"
#include "sync/tenants.h"

namespace sexton::sync {
namespace {

using store::Positions;

constexpr std::size_t records_at_once = 6000;
constexpr std::size_t events_at_once = 4000;
constexpr int most_tries = 5;
constexpr Duration between_tries = std::chrono::milliseconds(50);

// Another consumer has moved the position, or the database has been restored from a backup.
struct Overtaken : std::exception {};

// Commits one page in parts of a bounded number of events, and in smaller ones if the database
// refuses a part.
class PageCommit {
 public:
  PageCommit(erasure::Run& run, Positions& positions, OlderCommands& older_commands,
             transport::Page page)
      : run_(run), positions_(positions), older_commands_(older_commands), page_(std::move(page)) {}

  void run() {
    for (const transport::Record& record : page_.records) messages_.push_back(message_from(record));
    screen_messages(run_, messages_);
    do {
      events_.clear();
      ends_.clear();
      for (first_record_ = next_record_;
           next_record_ < page_.records.size() && events_.size() < events_at_once; ++next_record_) {
        parse(std::move(messages_[next_record_]));
        ends_.push_back(events_.size());
      }
      commit_range(0, events_.size());
    } while (next_record_ < page_.records.size());
  }

 private:
  void parse(store::DeadLetter message) {
    if (!message.cause.empty()) {
      events_.push_back({std::move(message)});
    } else if (!protocol::is_single_copy(message.payload)) {
      for (InboundEvent& each : parse_events(run_, std::move(message))) {
        if (each.event && older_commands_.is_superseded(run_.database, positions_, *each.event))
          each.event->recipients.emplace();
        events_.push_back(std::move(each));
      }
    }
  }

  void commit_range(std::size_t first, std::size_t end) {
    for (int tries = 1;; ++tries) {
      try {
        return commit(first, end);
      } catch (const sql::Failure& failure) {
        // A lost connection or a missing grant is no event's fault.
        if (failure.kind() != ErrorKind::failed || first == end || tries > most_tries) throw;
        if (end - first > 1) break;
        run_.run_control().wait(between_tries, "");
        if (tries < most_tries) continue;
        events_[first].reject(fmt::format("it failed {} times: {}", most_tries, failure.what()));
      }
    }
    commit_range(first, (first + end) / 2);
    commit_range((first + end) / 2, end);
  }

  // The positions after the records whose events are all before `end`.
  Positions after(std::size_t end) const {
    std::map<StreamPartition, const transport::Record*> last;
    for (std::size_t i = 0; i < ends_.size() && ends_[i] <= end; ++i)
      last[page_.records[first_record_ + i].partition] = &page_.records[first_record_ + i];
    Positions positions = positions_;
    for (const auto& [partition, record] : last)
      positions[partition] = {record->offset + 1, record->offset, sha256(record->payload)};
    if (end < events_.size() || next_record_ < page_.records.size()) return positions;
    for (const auto& [partition, next] : page_.next) positions[partition].next = next;
    return positions;
  }

  void commit(std::size_t first, std::size_t end) {
    const Positions next = after(end);
    HandledEvents handled;
    run_.urgent([&](sql::Transaction& tx) {
      store::AuditLog log = run_.database.audit_log(tx);
      if (store::read_positions(tx, run_.store()) != positions_) throw Overtaken();
      handled = handle_events(run_, tx, log, std::span(events_).subspan(first, end - first));
      store::save_positions(tx, run_.store(), next);
      return Counts();
    });
    positions_ = next;
    run_.summary.requested += handled.deletions;
    run_.summary.set_aside += std::ssize(handled.dead);
    for (const store::DeadLetter& each : handled.dead) {
      run_.run_control().notice(
          fmt::format("the event at {} is a dead letter: {}", each.place, each.cause));
    }
    if (handled.is_over_cap) throw cascade::Halted(cascade::Halt::paused);
  }

  erasure::Run& run_;
  Positions& positions_;
  OlderCommands& older_commands_;
  transport::Page page_;
  store::DeadLetters messages_;  // one for each record

  // The part that is being committed: its records, their events, and where each record's events
  // end.
  std::size_t first_record_ = 0;
  std::size_t next_record_ = 0;
  std::vector<InboundEvent> events_;
  std::vector<std::size_t> ends_;
};

}  // namespace

// The positions are read before the extents, since another consumer may be advancing them.
std::int64_t Consumer::listen(erasure::Run& run) {
  for (std::int64_t records = 0;;) {
    Positions positions;
    bool has_missed_holds = false;
    run.database.read([&](sql::Transaction& tx) {
      const store::Control control = store::read_control(tx, run.store());
      if (control.paused_at) throw cascade::Halted(cascade::Halt::paused);
      positions = store::read_positions(tx, run.store());
      has_missed_holds = may_have_missed_holds(tx, run.database, run.entities(), positions);
    });
    const transport::Extents extents = stream_.extents();
    check(run, positions, extents);
    older_commands_.forget();
    if (has_missed_holds) recover_missed_holds(run, stream_, positions, extents);
    transport::Offsets from;
    transport::Offsets until;
    for (const auto& [partition, extent] : extents) {
      from[partition] = positions.contains(partition) ? positions.at(partition).next : extent.first;
      until[partition] = extent.end;
    }
    const auto is_behind = [&](const auto& entry) { return entry.second < until.at(entry.first); };
    try {
      while (std::ranges::any_of(from, is_behind) || positions.size() < extents.size()) {
        transport::Page page = stream_.read(from, until, records_at_once);
        from = page.next;
        records += std::ssize(page.records);
        PageCommit(run, positions, older_commands_, std::move(page)).run();
      }
    } catch (const Overtaken&) {
      continue;
    }
    if (records > 0) stream_.mirror(from);
    replay_with_tenants(run);
    run.caught_up_at = store::progress_of(positions);
    return records;
  }
}

void Consumer::check(erasure::Run& run, const Positions& positions,
                     const transport::Extents& extents) {
  const std::string fault = find_position_fault(stream_, positions, extents, is_checked_);
  if (fault.empty() && std::exchange(is_checked_, true)) return;
  std::string stored;
  run.database.read(
      [&](sql::Transaction& tx) { stored = store::read_stream_alert(tx, run.store()); });
  if (stored != fault) {
    run.database.write(
        [&](sql::Transaction& tx) { store::save_stream_alert(tx, run.store(), fault); });
  }
  if (fault.empty()) return;
  throw transport::Unavailable(
      fault,
      "nothing more is read until `sexton stream rewind` accepts that deletions may "
      "have been missed");
}

}  // namespace sexton::sync
