#include "sync/dead_letters.h"

#include <fmt/core.h>

#include <algorithm>

#include "erasure/refusals.h"
#include "sync/event_handler.h"
#include "sync/screening.h"
#include "sync/source_reader.h"

namespace sexton::sync {
namespace {

// Payloads are left out, since there may be very many.
store::Ids known_ids(erasure::Database& database, const store::Ids& wanted) {
  store::Ids ids;
  database.read(
      [&](sql::Transaction& tx) { ids = store::dead_letter_ids(tx, database.store, wanted); });
  for (const std::int64_t id : wanted) {
    if (std::ranges::binary_search(ids, id)) continue;
    throw Error(ErrorKind::refused, fmt::format("there is no dead letter {}", id),
                "nothing was changed; `sexton dead-letters list` shows them");
  }
  return ids;
}

// One that has gone since it was seen has changed too.
store::DeadLetters find_unchanged(sql::Transaction& tx, const store::Store& store, std::int64_t id,
                                  const SeenVersion& seen) {
  store::DeadLetters found = store::find_dead_letter(tx, store, id);
  seen.expect(found.empty() ? "gone" : found.front().version(), fmt::format("dead letter {}", id));
  return found;
}

void audit_refused_replay(erasure::Database& database, const store::DeadLetters& still_dead,
                          const protocol::Intent& intent) {
  if (still_dead.empty()) return;
  const std::string others =
      still_dead.size() > 1 ? fmt::format(" and {} more", still_dead.size() - 1) : "";
  erasure::audit_refusal(
      database, intent,
      fmt::format("the replay of dead letter {}{}", still_dead.front().id, others));
}

void remove(sql::Transaction& tx, const store::Store& store, store::AuditLog& log,
            const store::DeadLetter& inbound, std::string action, const protocol::Intent& intent) {
  store::delete_dead_letter(tx, store, inbound.id);
  log.add({.action = std::move(action),
           .operator_id = intent.operator_id,
           .reason = intent.reason,
           .detail = "the dead letter from " + inbound.place});
  log.save();
}

HandledEvents handle_again(erasure::Run& run, sql::Transaction& tx, const store::DeadLetter& raw) {
  if (raw.topic.empty()) {
    store::AuditLog log = run.database.audit_log(tx);
    return handle_events(run, tx, log, parse_events(run, raw));
  }
  HandledMessages handled = replay_message(run, tx, raw);
  return {.deletions = handled.deletions,
          .dead = std::move(handled.dead),
          .is_over_cap = handled.is_over_cap};
}

}  // namespace

Replayed replay(erasure::Run& run, store::Ids ids, const protocol::Intent& intent,
                const SeenVersion& seen) {
  Replayed replayed;
  ids = known_ids(run.database, ids);
  for (const std::int64_t id : ids) {
    HandledEvents handled;
    try {
      store::DeadLetters found;
      run.database.read(
          [&](sql::Transaction& tx) { found = find_unchanged(tx, run.store(), id, seen); });
      if (found.empty()) continue;
      found.front().cause.clear();
      if (found.front().topic.empty()) screen_messages(run, found);
      if (!found.front().cause.empty()) {
        replayed.still_dead.push_back({.id = id, .cause = found.front().cause});
        continue;
      }
      run.urgent([&](sql::Transaction& tx) {
        run.database.audit_log(tx);
        for (const store::DeadLetter& raw : find_unchanged(tx, run.store(), id, seen)) {
          handled = handle_again(run, tx, raw);
          store::AuditLog log = run.database.audit_log(tx);
          if (handled.dead.empty()) remove(tx, run.store(), log, raw, "replayed", intent);
        }
        return Counts();
      });
    } catch (const sql::Failure& failure) {
      if (failure.kind() != ErrorKind::failed) throw;
      handled = {.dead = {{.id = id, .cause = failure.what()}}};
    }
    run.summary.requested += handled.deletions;
    replayed.taken += handled.dead.empty() ? 1 : 0;
    for (const store::DeadLetter& each : handled.dead)
      replayed.still_dead.push_back({.id = id, .cause = each.cause});
    if (handled.is_over_cap) throw cascade::Halted(cascade::Halt::paused);
  }
  audit_refused_replay(run.database, replayed.still_dead, intent);
  return replayed;
}

void discard(erasure::Database& database, const store::Ids& ids, const protocol::Intent& intent,
             const SeenVersion& seen) {
  const store::Ids known = known_ids(database, ids);
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    for (const std::int64_t id : known) {
      for (const store::DeadLetter& inbound : find_unchanged(tx, database.store, id, seen))
        remove(tx, database.store, log, inbound, "discarded", intent);
    }
  });
}

}  // namespace sexton::sync
