#include "sync/resend.h"

#include <map>

#include "base/entity_id.h"
#include "erasure/named_entities.h"
#include "graph/entity_key.h"
#include "store/resends.h"
#include "store/reviews.h"
#include "store/subscribers.h"

namespace sexton::sync {
namespace {

using protocol::OwnerCommand;

// The relay sends these before the next pages are queued, which bounds the outbox.
constexpr std::int64_t resent_pages_at_once = 10;

// A notice with what an event needs of a deletion. Its id is its place in the page.
store::Tombstone as_deletion(const store::Notice& notice, const store::Intent& intent,
                             std::int64_t id) {
  store::Tombstone tombstone;
  tombstone.id = id;
  tombstone.source = store::Source::expiry;
  tombstone.status =
      notice.command == OwnerCommand::ordered ? store::Status::purged : store::Status::restored;
  tombstone.entity_type = notice.entity_type;
  tombstone.entity_id = notice.entity_id;
  tombstone.event_id = notice.event_id;
  tombstone.root_event_id = notice.root_event_id;
  tombstone.intent = intent;
  tombstone.intent.causation_id = notice.cause;
  tombstone.deleted_at = tombstone.purge_at = notice.changed_at;
  return tombstone;
}

// Returns nothing once every deletion and notice has been read.
store::Tombstones next_page(sql::Transaction& tx, const store::Store& store,
                            store::Resend& resend) {
  store::Tombstones page = store::find_finished(tx, store, resend.last_deletion);
  if (!page.empty()) {
    resend.last_deletion = page.back().id;
    return page;
  }
  const store::Notices notices = store::final_notices(tx, store, resend.last_notice);
  store::Names causes;
  for (const store::Notice& notice : notices) causes.push_back(notice.cause);
  std::map<std::string, store::Intent> intents;
  for (const store::Tombstone& each :
       store::tombstones_of_events(tx, store, causes, store::Era::both))
    intents[each.event_id] = each.intent;
  for (const store::Notice& notice : notices) {
    page.push_back(as_deletion(notice, intents[notice.cause], std::ssize(page)));
    resend.last_notice = notice.event_id;
  }
  return page;
}

void resend_page(erasure::Run& run, sql::Transaction& tx) {
  const store::Store& store = run.store();
  store::Outbox outbox = run.database.outbox(tx, run.database.audit_log(tx).now());
  std::optional<store::Resend> resend = store::next_resend(tx, store);
  if (!resend) return;
  const store::Subscriber subscriber = store::read_subscribers(tx, store)[resend->service];
  store::Tombstones page = next_page(tx, store, *resend);
  if (page.empty() || subscriber.entity_types.empty())
    return store::end_resend(tx, store, resend->service);
  std::erase_if(
      page, [&](const store::Tombstone& each) { return !subscriber.refers_to(each.entity_type); });
  const std::set<std::int64_t> in_use = with_ids_in_use(run, tx, page);
  for (const store::Tombstone& each : page) {
    const auto send = [&](OwnerCommand command) {
      protocol::Event event = store::command_event(each, command);
      event.recipients = {{store::recipient_name(resend->service, subscriber)}};
      outbox.add(std::move(event));
    };
    if (each.is_undone()) {
      send(OwnerCommand::withdrawn);
    } else if (each.is_id_reused || in_use.contains(each.id)) {
      send(OwnerCommand::reused);
    } else {
      send(OwnerCommand::deleted);
      send(OwnerCommand::ordered);
    }
  }
  outbox.save();
  store::save_resend(tx, store, *resend);
}

}  // namespace

std::set<std::int64_t> with_ids_in_use(const erasure::Run& run, sql::Transaction& tx,
                                       const store::Tombstones& tombstones) {
  // An ID from before its entity had a tenant is in use if any tenant has it.
  std::map<std::pair<const graph::Entity*, bool>, std::vector<const store::Tombstone*>> by_entity;
  for (const store::Tombstone& each : tombstones) {
    const erasure::ClaimPoint* point = run.model().point_of(each.entity_type);
    if (point != nullptr && point->entity->is_owned() &&
        !erasure::fault_in(*point->entity, each.entity_id))
      by_entity[{point->entity, split_id(each.entity_id).tenant.has_value()}].push_back(&each);
  }
  std::set<std::int64_t> in_use;
  for (const auto& [kind, some] : by_entity) {
    graph::Entity entity = kind.second ? *kind.first : graph::without_tenant(*kind.first);
    if (!kind.second) entity.tenant = nullptr;
    store::Names ids;
    for (const store::Tombstone* each : some) ids.push_back(each->entity_id);
    const std::vector<erasure::NamedEntity> found =
        erasure::look_up(tx, entity.config->redact.empty() ? nullptr : &run.store(), entity, ids);
    for (std::size_t i = 0; i < some.size(); ++i) {
      if (found[i].has_new_row()) in_use.insert(some[i]->id);
    }
  }
  return in_use;
}

std::int64_t resend_finished(erasure::Run& run) {
  std::int64_t pages = 0;
  for (; run.caught_up_at && pages < resent_pages_at_once; ++pages) {
    bool has_more = false;
    run.database.read(
        [&](sql::Transaction& tx) { has_more = store::next_resend(tx, run.store()).has_value(); });
    if (!has_more) break;
    run.batch([&](sql::Transaction& tx) {
      resend_page(run, tx);
      return Counts();
    });
  }
  return pages;
}

}  // namespace sexton::sync
