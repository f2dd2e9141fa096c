#include "sync/relay.h"

#include "base/backoff.h"
#include "protocol/event_batch.h"
#include "sql/inspector.h"
#include "store/outbox.h"
#include "store/protection.h"

namespace sexton::sync {
namespace {

using namespace std::chrono_literals;

constexpr Backoff relay_backoff{250ms, 10s};

// A row may be a batch of a thousand events, each of which is sent singly too.
constexpr std::size_t rows_at_once = 50;
constexpr std::size_t messages_at_once = 5000;

struct Batch {
  store::Ids ids;
  std::vector<transport::Message> messages;
  std::int64_t tries = 0;  // of its first row
  bool is_due = true;
  bool is_last = true;
};

Batch read_batch(sql::Transaction& tx, const store::Store& store) {
  Batch batch;
  const std::vector<store::UnsentEvent> events = store::read_unsent_events(tx, store, rows_at_once);
  for (const store::UnsentEvent& event : events) {
    if (batch.messages.size() >= messages_at_once) break;
    if (batch.messages.empty()) {
      batch.tries = event.send_count;
      batch.is_due = batch.tries == 0 || !event.next_retry_time ||
                     *event.next_retry_time <= tx.inspector().now();
    }
    batch.ids.push_back(event.id);
    batch.messages.push_back({event.entity_type + ':' + event.entity_id, event.payload});
    for (auto& [single, payload] : protocol::single_copies(event.payload, event.entity_type))
      batch.messages.push_back({single.entity_type + ':' + single.entity_id, std::move(payload)});
  }
  batch.is_last = events.size() < rows_at_once && batch.ids.size() == events.size();
  return batch;
}

// An agent that has lost its lease leaves the outbox to its successor.
std::optional<cascade::Halt> why_agent_must_stop(sql::Transaction& tx,
                                                 const erasure::Database& database) {
  if (!database.env.lease) return std::nullopt;
  const store::FenceState state = store::read_fence_state(tx, database.store, {});
  if (state.lease != *database.env.lease) return cascade::Halt::deposed;
  return state.is_paused ? std::optional(cascade::Halt::paused) : std::nullopt;
}

void record_attempt(erasure::Database& database, const Batch& batch, const char* error) {
  database.write([&](sql::Transaction& tx) {
    if (why_agent_must_stop(tx, database) == cascade::Halt::deposed) return;
    if (error == nullptr) {
      store::record_sent(tx, database.store, batch.ids);
    } else {
      store::record_send_failure(tx, database.store, batch.ids, error,
                                 tx.inspector().now() + relay_backoff.before_retry(batch.tries));
    }
  });
}

}  // namespace

void relay(erasure::Database& database, transport::Stream& stream, NameCheck& name_check,
           bool is_eager) {
  while (true) {
    Batch batch;
    std::optional<cascade::Halt> halt;
    database.read([&](sql::Transaction& tx) {
      batch = read_batch(tx, database.store);
      if (!batch.messages.empty()) halt = why_agent_must_stop(tx, database);
    });
    if (halt) throw cascade::Halted(*halt);
    if (batch.messages.empty() || (!batch.is_due && !is_eager)) return;
    try {
      const protocol::NameClaim claim = name_check.verify(database);
      for (transport::Message& each : batch.messages)
        each.payload = protocol::with_claim(std::move(each.payload), claim);
      stream.send(batch.messages);
    } catch (const transport::Unavailable& failure) {
      record_attempt(database, batch, failure.what());
      throw;
    }
    record_attempt(database, batch, nullptr);
    if (batch.is_last) return;
  }
}

void relay(erasure::Run& run, transport::Stream& stream, NameCheck& name_check, bool is_eager) {
  if (run.wake_relay && name_check.is_current()) return run.wake_relay();
  relay(run.database, stream, name_check, is_eager);
}

}  // namespace sexton::sync
