// The settings that concern other services.

#include <absl/strings/ascii.h>

#include <algorithm>

#include "config/sections.h"

namespace sexton::config {
namespace {

constexpr std::size_t longest_service = 64;

// This leaves room for a service's name within Kafka's limit on a topic's name.
constexpr std::size_t longest_topic = 180;

void read_kafka(const Field& section, Stream& stream) {
  if (const auto flag = section["topic_per_service"]) stream.topic_per_service = flag->flag();
  if (const auto partitions = section["partitions"]) stream.partitions = partitions->count(1, 1000);
  if (const auto replicas = section["replicas"]) stream.replicas = replicas->count(1, 100);
  if (const auto options = section.find("options")) {
    for (const Field& option : options->entries()) {
      stream.options.push_back({option.place(), option.key(), option.expanded()});
    }
  }
}

}  // namespace

std::string read_plain_name(const Value& value, std::size_t longest) {
  const auto is_plain = [](char each) {
    return absl::ascii_isalnum(each) || each == '.' || each == '_' || each == '-';
  };
  if (value.text().size() <= longest && std::ranges::all_of(value.text(), is_plain)) {
    return value.text();
  }
  throw value.error("must be up to " + std::to_string(longest) +
                    " letters, digits, dots, hyphens and underscores");
}

std::string read_service_name(const Value& value) {
  return read_plain_name(value, longest_service);
}

Stream read_stream(const Field& section) {
  section.allow(
      {"url", "topic", "retention", "topic_per_service", "partitions", "replicas", "options"});
  const Value url = section.require("url").value();
  Stream stream{.place = section.place(), .url = url.text()};
  if (const auto topic = section["topic"]) stream.topic = read_plain_name(*topic, longest_topic);
  if (stream.url.starts_with("sqlite:")) {
    section.allow({"url", "topic", "retention"});
    if (const auto age = section["retention"]) stream.retention = age->positive_duration();
    return stream;
  }
  constexpr std::string_view scheme = "kafka://";
  if (!stream.url.starts_with(scheme)) throw url.error("must start with kafka:// or sqlite:");
  if (stream.url.ends_with('/')) stream.url.pop_back();
  if (stream.url.size() <= scheme.size() ||
      stream.url.find_first_of("@/?", scheme.size()) != std::string::npos) {
    throw url.error("must be kafka://HOST:PORT, with commas between several brokers",
                    "the topic goes in `topic`, and a login in `options`");
  }
  if (const auto age = section["retention"])
    throw age->error("is for the embedded stream", "set retention.ms on the Kafka topic");
  read_kafka(section, stream);
  return stream;
}

void add_remote_entities(Config& config) {
  for (const Entity& entity : config.entities) {
    if (!entity.table && std::ranges::count(config.links, entity.name, &Link::entity) == 0) {
      throw entity.place.error("table is missing, and no link refers to it",
                               "name its table, or link to it with `entity: " + entity.name + "`");
    }
    if (!config.stream && !entity.is_owned()) {
      throw entity.place.error("another service's entity needs `stream`",
                               "add `stream`, or give it a table and no owner");
    }
    if (!config.stream && !entity.require.empty()) {
      throw entity.place.error("`require` needs `stream`, by which those services would answer");
    }
  }
  for (const Link& link : config.links) {
    if (!config.stream || !link.entity) continue;
    if (std::ranges::count(config.entities, *link.entity, &Entity::name) > 0) continue;
    config.entities.push_back({.place = link.place, .name = *link.entity});
  }
}

}  // namespace sexton::config
