#include "discovery/lineage.h"

#include <fmt/core.h>

#include <algorithm>

#include "discovery/tail.h"
#include "protocol/event_batch.h"
#include "store/subscribers.h"

namespace sexton::discovery {
namespace {

constexpr std::int64_t most_events = 50'000;

// Visits the announcements, and the events about the entities in `wanted`. An event that cannot be
// decoded is skipped.
void visit_events(Tail& tail, const store::Names& wanted,
                  const std::function<void(const protocol::Event&)>& take) {
  tail.visit([&](const transport::Record& record) {
    try {
      for (const protocol::Event& event : protocol::unpack(record.payload, wanted)) {
        if (record.sender.empty() || record.sender == event.service) take(event);
      }
    } catch (const protocol::Malformed&) {
      return;
    }
  });
}

void add_own(const config::Config& config, Lineage& lineage) {
  for (const config::Entity& entity : config.entities) {
    Flow& flow = lineage.flows[entity.name];
    flow.owners.insert(entity.owners.begin(), entity.owners.end());
    if (entity.is_owned()) flow.owners.insert(config.service);
    if (!entity.is_owned()) flow.subscribers[config.service];
    for (const std::string& name : entity.require) flow.subscribers[name];
  }
}

// A service's latest announcement wins. Retiring a service here counts as an announcement.
void read_announcements(Tail& tail, store::Subscribers& subscribers, Lineage& lineage) {
  visit_events(tail, {}, [&](const protocol::Event& event) {
    if (!event.is_announcement()) return;
    for (const std::string& type : event.owned_types)
      lineage.flows[type].owners.insert(event.service);
    store::Subscriber& known = subscribers[event.service];
    if (event.occurred_at >= known.announced_at) known = {event.entity_types, event.occurred_at};
  });
}

// Events may repeat, so each deletion and each answer counts once.
void count_deletions(Tail& tail, Lineage& lineage) {
  store::Names wanted;
  for (const auto& [type, flow] : lineage.flows) wanted.push_back(type);
  std::map<std::string, std::pair<std::string, std::string>> deletions;  // type and root, by ID
  std::set<std::pair<std::string, std::string>> answers;
  visit_events(tail, wanted, [&](const protocol::Event& event) {
    if (event.command == store::OwnerCommand::none && event.reply == store::Reply::none) return;
    Flow& flow = lineage.flows.at(event.entity_type);
    if (event.command == store::OwnerCommand::deleted) {
      if (!event.service.empty()) flow.owners.insert(event.service);
      deletions[event.deletion] = {event.entity_type, event.root_event_id};
    }
    const auto subscriber = flow.subscribers.find(event.service);
    if (event.reply != store::Reply::purged || subscriber == flow.subscribers.end()) return;
    if (!answers.emplace(event.deletion, event.service).second) return;
    ++subscriber->second.purges;
    for (const auto& [table, counts] : event.tables) {
      if (const std::int64_t rows = total({{table, counts}}); rows > 0)
        subscriber->second.rows[table] += rows;
    }
  });
  for (const auto& [id, deletion] : deletions) {
    Flow& flow = lineage.flows.at(deletion.first);
    ++flow.deletions;
    const auto root = deletions.find(deletion.second);
    if (root != deletions.end() && root->first != id) ++flow.causes[root->second.first];
  }
}

void add_subscribers(const store::Subscribers& subscribers, const std::string& own,
                     Lineage& lineage) {
  for (const auto& [name, subscriber] : subscribers) {
    if (name == own) continue;
    for (const std::string& type : subscriber.entity_types) lineage.flows[type].subscribers[name];
  }
}

}  // namespace

Lineage read_lineage(erasure::Database& database) {
  Lineage lineage;
  const std::unique_ptr<transport::Stream> stream = transport::open(database.config);
  if (!stream) return lineage;
  add_own(database.config, lineage);
  store::Subscribers subscribers;
  if (database.is_installed())
    database.read(
        [&](sql::Transaction& tx) { subscribers = store::read_subscribers(tx, database.store); });
  try {
    std::optional<Tail> tail;
    if (stream->exists())
      read_announcements(tail.emplace(*stream, most_events), subscribers, lineage);
    add_subscribers(subscribers, database.config.service, lineage);
    if (!tail) return lineage;
    count_deletions(*tail, lineage);
    if (!tail->is_whole())
      lineage.warnings.emplace_back("the counts between services are of the newest events only");
  } catch (const transport::Unavailable& failure) {
    add_subscribers(subscribers, database.config.service, lineage);
    lineage.warnings.push_back(
        fmt::format("the stream was not read, so services may be missing: {}", failure.what()));
  }
  return lineage;
}

}  // namespace sexton::discovery
