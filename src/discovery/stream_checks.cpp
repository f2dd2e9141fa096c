#include <fmt/format.h>

#include <algorithm>

#include "discovery/checks.h"
#include "sql/inspector.h"
#include "state/subscribers.h"
#include "stream/membership.h"
#include "stream/stream.h"

namespace sexton::discovery {
namespace {

void check_reuse(const Checkup& checkup) {
  erasure::Site& site = checkup.site;
  state::Subscribers subscribers;
  if (site.is_installed() && site.config.stream)
    site.read([&](sql::Transaction& tx) { subscribers = state::read_subscribers(tx, site.store); });
  for (const graph::Entity& entity : checkup.schema.entities()) {
    const sql::Table& table = entity.key.table();
    if (!entity.is_owned() || !table.reuses_ids || !entity.column().auto_assigned) continue;
    const std::string message =
        fmt::format("{} hands its highest ID out again once that row has gone", table.label);
    const std::string fix = fmt::format("rebuild {} with {} INTEGER PRIMARY KEY AUTOINCREMENT",
                                        table.label, entity.column().name);
    const state::Names others =
        state::audience_of(subscribers, entity.name(), entity.config->require);
    if (others.empty()) {
      checkup.findings.warn("reused_ids", message, fix);
    } else {
      checkup.findings.error("reused_ids",
                             fmt::format("{}, and {} would take the new {} for the deleted one",
                                         message, fmt::join(others, ", "), entity.name()),
                             fix);
    }
  }
}

// The age of the oldest event that is not sent. It is never taken to be less than the time for
// which a subscriber can go unheard of.
Duration longest_delay(erasure::Site& site) {
  Duration delay = stream::announce_every;
  if (!site.is_installed()) return delay;
  site.read([&](sql::Transaction& tx) {
    const sql::Rows first = tx.query(
        sql::Sql("SELECT created_at FROM {} WHERE status = 'pending' ORDER BY status, id LIMIT 1",
                 site.store.table("outbox")));
    if (first.empty()) return;
    Instant since;
    state::Fields(first, 0) >> since;
    delay = std::max<Duration>(delay,
                               std::chrono::ceil<std::chrono::hours>(tx.inspector().now() - since));
  });
  return delay;
}

void check_ttl(const Checkup& checkup) {
  const Duration ttl = checkup.site.config.tombstone_ttl;
  const Duration delay = longest_delay(checkup.site);
  if (ttl >= 2 * delay) return;
  checkup.findings.warn(
      "ttl",
      fmt::format(
          "tombstones.ttl is {}, less than twice the {} by which the stream can be late, so "
          "a guard may expire before every service has heard",
          format_duration(ttl), format_duration(delay)),
      fmt::format("set `tombstones: {{ttl: {}}}` or more", format_duration(2 * delay)));
}

// One that is not there yet will be made as it should be.
void check_topic(const Checkup& checkup) {
  const config::Config& config = checkup.site.config;
  try {
    const std::unique_ptr<stream::Stream> stream = stream::open(config);
    if (!stream->exists()) return;
    for (const std::string& each : stream->cautions(config.tombstone_ttl)) {
      checkup.findings.warn("stream", each,
                            "give the topic retention.ms=-1 and retention.bytes=-1, and let this "
                            "service describe it");
    }
  } catch (const stream::Unavailable& trouble) {
    checkup.findings.warn("stream", fmt::format("the topic was not checked: {}", trouble.what()),
                          "check again from where the broker can be reached");
  }
}

void check_idle_links(const Checkup& checkup) {
  const config::Config& config = checkup.site.config;
  for (const config::Link& link : config.links) {
    if (!link.entity ||
        std::ranges::count(config.entities, *link.entity, &config::Entity::name) > 0)
      continue;
    checkup.findings.warn(
        "stream",
        fmt::format("{}: with no stream, no deletion of entity {} is ever heard of",
                    link.place.text, *link.entity),
        "add `stream`, or link to a table with `to`");
  }
}

}  // namespace

void check_stream(const Checkup& checkup) {
  check_reuse(checkup);
  if (!checkup.site.config.stream) return check_idle_links(checkup);
  check_ttl(checkup);
  check_topic(checkup);
}

}  // namespace sexton::discovery
