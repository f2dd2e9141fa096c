#include <fmt/format.h>

#include <algorithm>

#include "discovery/checks.h"
#include "sql/inspector.h"
#include "store/outbox.h"
#include "store/subscribers.h"
#include "sync/membership.h"
#include "transport/stream.h"

namespace sexton::discovery {
namespace {

void check_reuse(const CheckContext& context) {
  erasure::Database& database = context.database;
  store::Subscribers subscribers;
  if (database.is_installed() && database.config.stream)
    database.read(
        [&](sql::Transaction& tx) { subscribers = store::read_subscribers(tx, database.store); });
  for (const graph::Entity& entity : context.schema.entities()) {
    const sql::Table& table = entity.key.table();
    if (!entity.is_owned() || !table.reuses_ids || !entity.column().auto_assigned) continue;
    const std::string message =
        fmt::format("{} hands its highest ID out again once that row has gone", table.label);
    const std::string fix = fmt::format("rebuild {} with {} INTEGER PRIMARY KEY AUTOINCREMENT",
                                        table.label, entity.column().name);
    const store::Names others =
        store::audience_of(subscribers, entity.name(), entity.config->require);
    if (others.empty()) {
      context.findings.warn("reused_ids", message, fix);
    } else {
      context.findings.error("reused_ids",
                             fmt::format("{}, and {} would take the new {} for the deleted one",
                                         message, fmt::join(others, ", "), entity.name()),
                             fix);
    }
  }
}

// Returns the age of the oldest unsent event, but at least the time for which a subscriber may stay
// silent.
Duration longest_delay(erasure::Database& database) {
  Duration delay = sync::announce_every;
  if (!database.is_installed()) return delay;
  database.read([&](sql::Transaction& tx) {
    const auto head = store::read_outbox_head(tx, database.store);
    if (!head) return;
    delay = std::max<Duration>(
        delay, std::chrono::ceil<std::chrono::hours>(tx.inspector().now() - head->created_at));
  });
  return delay;
}

void check_ttl(const CheckContext& context) {
  const Duration ttl = context.database.config.tombstone_ttl;
  const Duration delay = longest_delay(context.database);
  if (ttl >= 2 * delay) return;
  context.findings.warn(
      "ttl",
      fmt::format(
          "tombstones.ttl is {}, less than twice the {} by which the stream can be late, so "
          "a guard may expire before every service has read the deletion",
          format_duration(ttl), format_duration(delay)),
      fmt::format("set `tombstones: {{ttl: {}}}` or more", format_duration(2 * delay)));
}

// A missing topic is no problem, because Sexton will create it with the right settings.
void check_topic(const CheckContext& context) {
  const config::Config& config = context.database.config;
  try {
    const std::unique_ptr<transport::Stream> stream = transport::open(config);
    if (!stream->exists()) return;
    for (const std::string& each : stream->cautions(config.tombstone_ttl)) {
      context.findings.warn("stream", each,
                            "give the topic retention.ms=-1 and retention.bytes=-1, and let this "
                            "service describe it");
    }
  } catch (const transport::Unavailable& failure) {
    context.findings.warn("stream", fmt::format("the topic was not checked: {}", failure.what()),
                          "check again from where the broker can be reached");
  }
}

void check_idle_links(const CheckContext& context) {
  const config::Config& config = context.database.config;
  for (const config::Link& link : config.links) {
    if (!link.entity ||
        std::ranges::count(config.entities, *link.entity, &config::Entity::name) > 0)
      continue;
    context.findings.warn(
        "stream",
        fmt::format("{}: with no stream, no deletion of entity {} ever reaches this service",
                    link.place.text, *link.entity),
        "add `stream`, or link to a table with `to`");
  }
}

}  // namespace

void check_stream(const CheckContext& context) {
  check_reuse(context);
  if (!context.database.config.stream) return check_idle_links(context);
  check_ttl(context);
  check_topic(context);
}

}  // namespace sexton::discovery
