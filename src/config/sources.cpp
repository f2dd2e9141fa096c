#include "config/sources.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/spelling.h"
#include "config/sections.h"

namespace sexton::config {
namespace {

using Format = Source::Format;

// Each topic has its own connections to the brokers.
constexpr std::size_t most_sources = 100;

// Kafka's limit.
constexpr std::size_t longest_source_topic = 249;

std::string read_pointer(const Value& value) {
  const std::string& text = value.text();
  if (!text.starts_with('/')) {
    throw value.error("is not a JSON pointer",
                      "start it with a slash, and put one between names, as in /data/userId");
  }
  if (absl::StrContains(absl::StrReplaceAll(text, {{"~0", ""}, {"~1", ""}}), '~'))
    throw value.error("is not a JSON pointer", "write ~0 for ~, and ~1 for a slash in a name");
  return text;
}

Format read_format(const Value& value) {
  if (value.text() == "debezium") return Format::debezium;
  if (value.text() == "cloudevents") return Format::cloudevents;
  if (value.text() == "json") return Format::json;
  throw value.error("must be debezium, cloudevents or json");
}

std::string read_source_topic(const Value& value, const Stream& stream) {
  std::string topic = read_plain_name(value, longest_source_topic);
  if (topic == stream.topic || (stream.topic_per_service && topic.starts_with(stream.topic + '.')))
    throw value.error("is a topic of the stream itself", "a source is another system's topic");
  return topic;
}

const Entity& read_source_entity(const Value& value, const Config& config) {
  std::vector<std::string> names;
  for (const Entity& entity : config.entities) {
    if (entity.name == value.text()) return entity;
    names.push_back(entity.name);
  }
  throw value.error("is not under `entities:`, and no link refers to it",
                    names.empty() ? "" : did_you_mean(value.text(), names));
}

std::vector<SourceCondition> read_conditions(const Field& when) {
  std::vector<SourceCondition> conditions;
  for (const Field& entry : when.entries()) {
    SourceCondition condition{read_pointer(entry.key_as("when"))};
    for (const Value& value : entry.values()) condition.values.push_back(value.text());
    conditions.push_back(std::move(condition));
  }
  return conditions;
}

// Another service's entity has a tenant only if every link to it has one.
bool has_tenant(const Entity& entity, const Config& config) {
  if (entity.table) return entity.tenant.has_value();
  return std::ranges::all_of(
      config.links, [&](const Link& link) { return link.entity != entity.name || link.tenant; });
}

Source read_one_source(const Field& item, const Config& config) {
  const auto topic = item.find("topic");
  const Field field = item.about(topic ? "source " + quote_input(topic->written()) : "source");
  field.allow({"topic", "format", "entity", "when", "id", "tenant", "mark"});
  std::optional<Mark> mark;
  if (const auto given = field.find("mark")) mark = read_mark(*given);
  if (!config.stream) {
    throw field.place().error("a source needs `stream`, whose brokers have its topic",
                              "add `stream: {url: kafka://HOST:PORT}`");
  }
  const Entity& entity = read_source_entity(field.require("entity").value(), config);
  Source source{.place = field.place(),
                .topic = read_source_topic(field.require("topic").value(), *config.stream),
                .format = read_format(field.require("format").value()),
                .entity = entity.name,
                .mark = mark};
  if (const auto when = field.find("when")) {
    source.when = read_conditions(*when);
  } else if (source.format != Format::debezium) {
    throw source.place.error("when is missing, so every message would delete an entity",
                             "say which messages are deletions, as in `when: {/type: "
                             "user.deleted}`, or write `when: {}` if all of them are");
  }
  if (source.format == Format::json) field.require("id");
  if (source.format == Format::cloudevents) source.id = "/subject";
  if (const auto id = field["id"]) source.id = read_pointer(*id);
  if (const auto tenant = field["tenant"]) source.tenant = read_pointer(*tenant);
  if (!source.tenant && source.format != Format::debezium && has_tenant(entity, config)) {
    throw source.place.error("tenant is missing, and the entity is identified by tenant and ID",
                             "point to the tenant in the message, as in `tenant: /tenantId`");
  }
  if (mark && source.format != Format::debezium)
    throw source.place.error("mark needs format: debezium");
  if (mark && entity.is_owned()) {
    throw source.place.error("mark is for another service's entity",
                             "give the mark of this service's table under `tables:`");
  }
  return source;
}

}  // namespace

std::shared_ptr<const Sources> read_sources(const Field& section, const Config& config) {
  const std::vector<Field> items = section.items();
  if (items.size() > most_sources) {
    throw section.place().error(
        fmt::format("there are {} sources, and a config may have {}", items.size(), most_sources));
  }
  Sources sources;
  for (const Field& item : items) sources.list.push_back(read_one_source(item, config));
  return std::make_shared<Sources>(std::move(sources));
}

const std::vector<Source>& sources_of(const Config& config) {
  static const std::vector<Source> none;
  return config.sources ? config.sources->list : none;
}

std::vector<std::string> source_topics(const Config& config) {
  std::vector<std::string> topics;
  for (const Source& source : sources_of(config)) {
    if (std::ranges::count(topics, source.topic) == 0) topics.push_back(source.topic);
  }
  return topics;
}

}  // namespace sexton::config
