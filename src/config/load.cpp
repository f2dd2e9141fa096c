#include "config/load.h"

#include <fmt/core.h>

#include <set>

#include "config/policy.h"
#include "config/sections.h"

namespace sexton::config {
namespace {

// A run plans each policy, and an install each entity, against all the others.
constexpr std::size_t max_policies_or_entities = 1'000;

void check_count(const Field& section, std::size_t count, std::string_view what) {
  if (count <= max_policies_or_entities) return;
  throw section.place().error(fmt::format("there are {} {}, and a config may have {}", count, what,
                                          max_policies_or_entities));
}

Policy read_policy(const Field& item) {
  const auto name = item.find("name");
  const Field field = item.about(name ? "retention " + quote_input(name->written()) : "retention");
  field.allow({"name", "table", "time", "unit", "time_zone", "older_than", "before", "earliest",
               "where", "keep_newest", "per", "set", "every", "ids_reused", "plan", "rescue",
               "max_lock"});
  PolicyText text{.place = field.place(), .name = field.require("name").value().text()};
  for (const Field& entry : field.entries()) {
    if (entry.key() == "per") {
      text.per = entry.values();
    } else if (entry.key() == "time") {
      text.times = entry.values();
    } else if (entry.key() == "set") {
      text.set = read_assignments(entry);
    } else {
      text.values.emplace(entry.key(), entry.value());
    }
  }
  return make_policy(text);
}

std::vector<Policy> read_retention(const Field& section) {
  check_count(section, section.items().size(), "policies");
  std::vector<Policy> policies;
  std::set<std::string> names;
  for (const Field& item : section.items()) {
    const Policy& policy = policies.emplace_back(read_policy(item));
    if (!names.insert(policy.name).second) {
      throw policy.place.error("an earlier policy has the same name");
    }
  }
  return policies;
}

Agent read_agent(const Field& section) {
  section.allow({"poll", "lease"});
  Agent agent;
  if (const auto poll = section["poll"]) agent.poll = poll->positive_duration();
  if (const auto lease = section["lease"]) agent.lease = lease->positive_duration();
  return agent;
}

std::vector<Secret> read_secrets(const Field& section) {
  section.allow({"secret"});
  std::vector<Secret> secrets;
  const auto list = section.find("secret");
  for (const Field& item : list ? list->items() : std::vector<Field>()) {
    secrets.push_back({item.place(), item.value().table_and_columns()});
    if (secrets.back().columns.columns.empty())
      throw item.value().error("names no column", "write the columns too, as in users(password)");
  }
  return secrets;
}

// The version is checked first, because a later version's keys would all be reported as unknown.
void check_outline(const Field& root) {
  if (const auto version = root["version"]; version && version->text() != "1") {
    throw version->error("is not one that this Sexton reads", "it reads version 1");
  }
  root.allow({"version", "service",  "database", "entities", "tables", "links",      "retention",
              "batch",   "throttle", "vacuum",   "stream",   "guards", "tombstones", "erase",
              "agent",   "orphans",  "ignore",   "targets",  "http",   "sources",    "export"});
}

void read_retention_sections(const Field& root, Config& config) {
  if (const auto tables = root.find("tables")) config.tables = read_tables(*tables, config.folder);
  if (const auto links = root.find("links")) config.links = read_links(*links);
  if (const auto retention = root.find("retention")) config.retention = read_retention(*retention);
  if (const auto batch = root.find("batch")) config.batch = read_batch(batch->about("batch"));
  if (const auto throttle = root.find("throttle")) {
    config.throttle = read_throttle(throttle->about("throttle"), config.folder);
  }
  if (const auto vacuum = root["vacuum"]) config.vacuum = vacuum->flag();
}

void read_erasure_sections(const Field& root, Config& config) {
  if (const auto service = root["service"]) {
    config.service = root.find("stream") ? read_service_name(*service) : service->text();
  }
  if (const auto entities = root.find("entities")) {
    check_count(*entities, entities->entries().size(), "entities");
    config.entities = read_entities(*entities);
  }
  if (const auto stream = root.find("stream")) config.stream = read_stream(stream->about("stream"));
  if (const auto guards = root["guards"]) config.guards = guards->flag();
  if (const auto tombstones = root.find("tombstones")) {
    tombstones->allow({"ttl"});
    if (const auto ttl = (*tombstones)["ttl"]) config.tombstone_ttl = ttl->positive_duration();
  }
  if (const auto erase = root.find("erase")) {
    erase->allow({"max_entities", "max_per_hour"});
    if (const auto cap = (*erase)["max_per_hour"]) config.max_per_hour = cap->count();
    if (const auto cap = (*erase)["max_entities"])
      config.max_entities = cap->count(1, most_entities);
  }
  if (const auto section = root.find("export"))
    config.secrets = read_secrets(section->about("export"));
  if (const auto agent = root.find("agent")) config.agent = read_agent(agent->about("agent"));
}

// These sections may refer to what the earlier ones declare.
void read_outer_sections(const Field& root, Config& config) {
  if (const auto ignore = root.find("ignore")) config.ignore = read_ignore(*ignore);
  if (const auto orphans = root.find("orphans")) {
    config.orphans = read_orphans(orphans->about("orphans"), config);
  }
  if (const auto targets = root.find("targets")) config.targets = read_targets(*targets, config);
  if (const auto http = root.find("http")) config.http = read_http(http->about("http"), config);
  if (const auto sources = root.find("sources")) config.sources = read_sources(*sources, config);
}

}  // namespace

Config load(const std::filesystem::path& file, Database database) {
  const Field root(yaml::read(file), file.string());
  if (root.is_null()) throw Place{file.string()}.error("the config is empty");
  check_outline(root);
  Config config{.folder = std::filesystem::absolute(file).parent_path(),
                .database_place = {file.string()}};
  if (const auto url = root.find("database"); url && database == Database::read) {
    config.database = url->value().text();
    config.database_place = url->about("database").place();
  }
  read_retention_sections(root, config);
  read_erasure_sections(root, config);
  add_remote_entities(config);
  read_outer_sections(root, config);
  return config;
}

}  // namespace sexton::config
