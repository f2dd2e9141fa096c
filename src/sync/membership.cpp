#include "sync/membership.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/spelling.h"
#include "config/value.h"
#include "sql/inspector.h"
#include "store/existence_queries.h"
#include "store/resends.h"
#include "store/reviews.h"
#include "store/shared_holds.h"
#include "store/sources.h"
#include "store/stream_state.h"
#include "store/subscribers.h"

namespace sexton::sync {
namespace {

void audited(erasure::Run& run, store::AuditEntry entry, const protocol::Intent& intent,
             const std::function<void(sql::Transaction&, Instant now)>& work) {
  entry.operator_id = intent.operator_id;
  entry.reason = intent.reason;
  run.urgent([&](sql::Transaction& tx) {
    store::AuditLog log = run.database.audit_log(tx);
    work(tx, log.now());
    log.add(entry);
    log.save();
    return Counts();
  });
}

constexpr std::string_view referred_to = " referred to ";

bool has_new_interest(const store::Names& before, const store::Names& now) {
  return !before.empty() && std::ranges::any_of(now, [&](const std::string& each) {
    return each.find(referred_to) != std::string::npos && std::ranges::count(before, each) == 0;
  });
}

}  // namespace

void announce(erasure::Run& run) {
  protocol::Event event;
  store::Names interests{"service " + run.database.config.service};
  for (const graph::Entity& entity : run.entities()) {
    (entity.is_owned() ? event.owned_types : event.entity_types).push_back(entity.name());
    interests.push_back(fmt::format("{}{}{}", entity.name(),
                                    entity.is_owned() ? " owned " : referred_to,
                                    fmt::join(entity.config->require, " ")));
  }
  std::ranges::sort(interests);
  const std::string text = store::lines_of(interests);
  store::Announcement last;
  Instant now;
  run.database.read([&](sql::Transaction& tx) {
    last = store::read_announcement(tx, run.store());
    now = tx.inspector().now();
  });
  if (last.interests == text && last.at && *last.at + announce_every > now) return;
  run.urgent([&](sql::Transaction& tx) {
    now = run.database.audit_log(tx).now();
    store::Outbox outbox = run.database.outbox(tx, now);
    event.needs_resend = last.interests.empty();
    outbox.add(event);
    outbox.save();
    // Earlier events about a newly referenced entity were skipped, so the stream is read again.
    if (has_new_interest(store::names_in(last.interests), interests))
      store::rewind_unless_alerted(tx, run.store());
    store::save_announcement(tx, run.store(), text, now, last.interests != text);
    return Counts();
  });
}

void restate(erasure::Run& run) {
  const store::Store& store = run.store();
  std::int64_t changes = 0;
  run.database.read(
      [&](sql::Transaction& tx) { changes = store::count_membership_changes(tx, store); });
  if (changes == 0) return;
  for (std::int64_t last = 0;;) {
    store::Ids ids;
    run.urgent([&](sql::Transaction& tx) {
      const store::AuditLog lock = run.database.audit_log(tx);
      if (last == 0) store::resend_holds(tx, store);
      ids = store::republish_open_deletions(tx, store, last);
      if (ids.size() < store::list_size) store::clear_membership_changes(tx, store, changes);
      return Counts();
    });
    if (ids.size() < store::list_size) return;
    last = ids.back();
  }
}

void retire(erasure::Run& run, const std::string& name, const protocol::Intent& intent) {
  for (const graph::Entity& entity : run.entities()) {
    if (std::ranges::count(entity.config->require, name) == 0) continue;
    throw Error(ErrorKind::refused,
                fmt::format("the config requires {} for entity {}", name, entity.name()),
                "take it out of `require` first");
  }
  audited(run, {.action = "retired", .detail = "service " + name}, intent,
          [&](sql::Transaction& tx, Instant now) {
            store::Names known;
            for (const auto& [each, subscriber] : store::read_subscribers(tx, run.store()))
              known.push_back(each);
            if (std::ranges::count(known, name) == 0) {
              throw Error(
                  ErrorKind::refused,
                  fmt::format("no service {} has announced itself", config::quote_input(name)),
                  known.empty() ? "" : did_you_mean(name, known));
            }
            store::save_subscriber(tx, run.store(), name, {{}, now}, true);
            store::drop_owner(tx, run.store(), name);
          });
}

void ask_to_restate(erasure::Run& run, const protocol::Intent& intent) {
  audited(run, {.action = "resent"}, intent, [&](sql::Transaction& tx, Instant /*now*/) {
    store::request_resend(tx, run.store());
    for (const auto& [name, subscriber] : store::read_subscribers(tx, run.store()))
      store::start_resend(tx, run.store(), name);
  });
}

void rewind(erasure::Run& run, const protocol::Intent& intent) {
  audited(run, {.action = "rewound"}, intent, [&](sql::Transaction& tx, Instant /*now*/) {
    store::rewind_stream(tx, run.store());
    store::rewind_sources(tx, run.store());
  });
}

}  // namespace sexton::sync
