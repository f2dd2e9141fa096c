#include "stream/dead_letters.h"

#include <fmt/core.h>

#include <algorithm>

#include "stream/hearing.h"

namespace sexton::stream {
namespace {

using sql::Sql;

// Payloads are left out, since there may be very many.
state::Ids known_ids(erasure::Site& site, const state::Ids& wanted) {
  const Sql condition = wanted.empty() ? sql::all_of({}) : Sql("id IN {}", site.store.list(wanted));
  state::Ids ids;
  site.read([&](sql::Transaction& tx) {
    ids = state::numbers_in(tx.query(
        Sql("SELECT id FROM {} WHERE {} ORDER BY id", site.store.table("dead_letter"), condition)));
  });
  for (const std::int64_t id : wanted) {
    if (std::ranges::binary_search(ids, id)) continue;
    throw Error(ErrorKind::refused, fmt::format("there is no dead letter {}", id),
                "nothing was changed; `sexton dead-letters list` shows them");
  }
  return ids;
}

state::DeadLetters find(sql::Transaction& tx, const state::Store& store, std::int64_t id) {
  return state::find_dead_letters(tx, store, Sql("id = {}", Sql::number(id)), 1);
}

void remove(sql::Transaction& tx, const state::Store& store, state::AuditLog& log,
            const state::DeadLetter& letter, std::string action, const state::Intent& intent) {
  state::delete_dead_letter(tx, store, letter.id);
  log.add({.action = std::move(action),
           .operator_id = intent.operator_id,
           .reason = intent.reason,
           .detail = "the dead letter from " + letter.place});
  log.save();
}

}  // namespace

Replayed replay(erasure::Service& service, state::Ids ids, const state::Intent& intent) {
  Replayed replayed;
  ids = known_ids(service.site, ids);
  for (const std::int64_t id : ids) {
    Heard heard;
    try {
      service.urgent([&](sql::Transaction& tx) {
        state::AuditLog log = service.site.audit_log(tx);
        for (const state::DeadLetter& raw : find(tx, service.store(), id)) {
          const Letter letter = open_letter(service, raw);
          heard = hear(service, tx, log, {&letter, 1});
          if (heard.dead.empty()) remove(tx, service.store(), log, raw, "replayed", intent);
        }
        return Counts();
      });
    } catch (const sql::Failure& failure) {
      if (failure.kind() != ErrorKind::failed) throw;
      heard = {.dead = {{.id = id, .cause = failure.what()}}};
    }
    service.notes.requested += heard.deletions;
    replayed.taken += heard.dead.empty() ? 1 : 0;
    for (const state::DeadLetter& each : heard.dead)
      replayed.still_dead.push_back({.id = id, .cause = each.cause});
    if (heard.is_over_cap) throw cascade::Halted(cascade::Halt::paused);
  }
  return replayed;
}

void discard(erasure::Site& site, const state::Ids& ids, const state::Intent& intent) {
  const state::Ids known = known_ids(site, ids);
  site.write([&](sql::Transaction& tx) {
    state::AuditLog log = site.audit_log(tx);
    for (const std::int64_t id : known) {
      for (const state::DeadLetter& letter : find(tx, site.store, id))
        remove(tx, site.store, log, letter, "discarded", intent);
    }
  });
}

}  // namespace sexton::stream
