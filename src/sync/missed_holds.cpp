#include "sync/missed_holds.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.h"
#include "sql/inspector.h"
#include "store/existence_queries.h"
#include "store/hold_requests.h"
#include "sync/hold_receiver.h"
#include "sync/name_check.h"

namespace sexton::sync {
namespace {

using store::HoldRequest;

// An owner that is not known to publish holds may never answer, so it is given this long.
constexpr Duration patience_with_owners = std::chrono::hours(1);

store::HoldRequests open_requests(sql::Transaction& tx, const store::Store& store,
                                  const std::vector<graph::Entity>& entities) {
  store::HoldRequests requests = store::read_hold_requests(tx, store);
  std::erase_if(requests, [&](const HoldRequest& each) {
    return !each.origin.empty() || !each.open_since ||
           std::ranges::count(entities, each.entity_type, &graph::Entity::name) == 0;
  });
  return requests;
}

bool is_overdue(const HoldRequest& request, Instant now) {
  return request.open_since.value_or(now) + patience_with_owners <= now;
}

// Every owner that has a claim to its name also answers requests.
std::optional<std::string> awaited_owners(sql::Transaction& tx, const erasure::Database& database,
                                          const HoldRequest& request) {
  const std::vector<config::Entity>& entities = database.config.entities;
  const auto entity = std::ranges::find(entities, request.entity_type, &config::Entity::name);
  store::Names owners = entity != entities.end() && !entity->owners.empty()
                            ? entity->owners
                            : store::owners_of(tx, database.store, request.entity_type);
  const bool is_late = is_overdue(request, tx.inspector().now());
  if (owners.empty() && request.answered_by.empty() && !is_late) return "its owner";
  const store::NameClaims claims = store::read_name_claims(tx, database.store);
  std::erase_if(owners, [&](const std::string& owner) {
    return std::ranges::count(request.answered_by, owner) > 0 ||
           (is_late && !claims.contains(owner));
  });
  if (owners.empty()) return std::nullopt;
  return fmt::format("{}", fmt::join(owners, ", "));
}

void ask(sql::Transaction& tx, const erasure::Database& database, HoldRequest request,
         Instant now) {
  request.event_id = random_uuid();
  request.open_since = now;
  store::save_hold_request(tx, database.store, request);
  store::Outbox outbox = database.outbox(tx, now);
  outbox.add_hold_event({.kind = protocol::HoldEvent::Kind::requested,
                         .id = request.event_id,
                         .entity_type = request.entity_type});
  outbox.save();
}

}  // namespace

bool may_have_missed_holds(sql::Transaction& tx, const erasure::Database& database,
                           const std::vector<graph::Entity>& entities,
                           const store::Positions& positions) {
  if (std::ranges::all_of(entities, &graph::Entity::is_owned)) return false;
  if (positions.empty()) return true;
  const store::HoldRequests requests = store::read_hold_requests(tx, database.store);
  return std::ranges::any_of(entities, [&](const graph::Entity& entity) {
    return !entity.is_owned() && std::ranges::none_of(requests, [&](const HoldRequest& each) {
      return each.origin.empty() && each.entity_type == entity.name();
    });
  });
}

// With no position, the consumer is about to read the whole stream anyway.
void recover_missed_holds(erasure::Run& run, transport::Stream& stream,
                          const store::Positions& positions, const transport::Extents& extents) {
  erasure::Database& database = run.database;
  if (!positions.empty()) {
    StreamScan(stream).read({}, extents, [&](store::DeadLetters& page) {
      screen_senders(database, page);
      HoldReceiver(database, run.entities(), page).apply_holds();
    });
  }
  database.write([&](sql::Transaction& tx) {
    const Instant now = database.audit_log(tx).now();
    for (const graph::Entity& entity : run.entities()) {
      if (entity.is_owned()) continue;
      const HoldRequest request{.entity_type = entity.name()};
      is_trimmed(extents) ? ask(tx, database, request, now)
                          : store::save_hold_request(tx, database.store, request);
    }
  });
}

std::optional<std::string> awaited_holds(sql::Transaction& tx, const erasure::Database& database,
                                         const std::vector<graph::Entity>& entities) {
  for (const HoldRequest& request : open_requests(tx, database.store, entities)) {
    if (const auto owners = awaited_owners(tx, database, request)) {
      return fmt::format("the stream has dropped events, and {} has yet to resend the holds on {}",
                         *owners, request.entity_type);
    }
  }
  return std::nullopt;
}

bool follow_up_hold_requests(erasure::Run& run) {
  erasure::Database& database = run.database;
  bool is_open = false;
  database.read([&](sql::Transaction& tx) {
    is_open = !open_requests(tx, run.store(), run.entities()).empty();
  });
  if (!is_open) return false;
  database.write([&](sql::Transaction& tx) {
    const Instant now = database.audit_log(tx).now();
    is_open = false;
    for (const HoldRequest& request : open_requests(tx, run.store(), run.entities())) {
      if (!awaited_owners(tx, database, request)) {
        store::save_hold_request(tx, run.store(), {.entity_type = request.entity_type});
        continue;
      }
      is_open = true;
      if (is_overdue(request, now)) ask(tx, database, request, now);
    }
  });
  return is_open;
}

}  // namespace sexton::sync
