#include "sync/relay.h"

#include "base/backoff.h"
#include "sql/inspector.h"
#include "store/outbox.h"

namespace sexton::sync {
namespace {

using namespace std::chrono_literals;

constexpr Backoff relay_backoff{250ms, 10s};

struct Batch {
  store::Names event_ids;
  std::vector<transport::Message> messages;
  std::int64_t tries = 0;  // of its first row
  bool is_due = true;
};

Batch read_batch(sql::Transaction& tx, const store::Store& store) {
  Batch batch;
  for (store::UnsentEvent& event : store::read_unsent_events(tx, store)) {
    if (batch.messages.empty()) {
      batch.tries = event.send_count;
      batch.is_due = batch.tries == 0 || !event.next_retry_time ||
                     *event.next_retry_time <= tx.inspector().now();
    }
    batch.event_ids.push_back(std::move(event.event_id));
    batch.messages.push_back({std::move(event.key), std::move(event.payload)});
  }
  return batch;
}

void record_attempt(erasure::Run& run, const Batch& batch, const char* error) {
  run.urgent([&](sql::Transaction& tx) {
    if (error == nullptr) {
      store::record_sent(tx, run.store(), batch.event_ids);
    } else {
      store::record_send_failure(tx, run.store(), batch.event_ids, error,
                                 tx.inspector().now() + relay_backoff.before_retry(batch.tries));
    }
    return Counts();
  });
}

}  // namespace

void relay(erasure::Run& run, transport::Stream& stream, bool is_eager) {
  while (true) {
    Batch batch;
    run.database.read([&](sql::Transaction& tx) { batch = read_batch(tx, run.store()); });
    if (batch.messages.empty() || (!batch.is_due && !is_eager)) return;
    try {
      stream.send(batch.messages);
    } catch (const transport::Unavailable& failure) {
      record_attempt(run, batch, failure.what());
      throw;
    }
    record_attempt(run, batch, nullptr);
    if (batch.messages.size() < store::list_size) return;
  }
}

}  // namespace sexton::sync
