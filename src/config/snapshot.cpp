#include "config/snapshot.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/ids.h"

namespace sexton::config {
namespace {

using nlohmann::json;

// In the order of Action.
const std::vector<std::string> actions{"delete", "nullify", "redact", "keep", "restrict"};

json write(const Name& name) {
  return name.quoted ? json{{"quoted", name.text}} : json(name.text);
}

json write(const std::vector<Name>& names) {
  json list = json::array();
  for (const Name& name : names) list.push_back(write(name));
  return list;
}

json write(const TableName& name) {
  json table{{"table", write(name.table)}, {"columns", write(name.columns)}};
  if (name.schema) table["schema"] = write(*name.schema);
  return table;
}

json write(const Link& link) {
  json stored{{"from", write(link.from)},
              {"on_delete", actions[std::size_t(link.on_delete)]},
              {"collect", link.collect},
              {"set", json::array()}};
  if (link.to) stored["to"] = write(*link.to);
  if (link.entity) stored["entity"] = *link.entity;
  if (link.when) stored["when"] = *link.when;
  for (const Assignment& each : link.set) {
    stored["set"].push_back(
        {write(each.column), each.value ? json(*each.value) : json(), each.plain});
  }
  return stored;
}

Name read_name(const json& name) {
  return name.is_string() ? Name{name} : Name{name.at("quoted"), true};
}

std::vector<Name> read_names(const json& list) {
  std::vector<Name> names;
  for (const json& name : list) names.push_back(read_name(name));
  return names;
}

TableName read_table(const json& table) {
  TableName name{.table = read_name(table.at("table")), .columns = read_names(table.at("columns"))};
  if (table.contains("schema")) name.schema = read_name(table["schema"]);
  return name;
}

Link read_link(const json& stored, const Place& place) {
  const auto action = std::ranges::find(actions, stored.at("on_delete").get<std::string>());
  Link link{.place = place,
            .from = read_table(stored.at("from")),
            .on_delete = Action(action - actions.begin()),
            .collect = stored.at("collect")};
  if (stored.contains("to")) link.to = read_table(stored["to"]);
  if (stored.contains("entity")) link.entity = stored["entity"].get<std::string>();
  if (stored.contains("when")) link.when = stored["when"].get<std::string>();
  for (const json& each : stored.at("set")) {
    link.set.push_back({.column = read_name(each.at(0)), .plain = each.at(2)});
    if (!each[1].is_null()) link.set.back().value = each[1].get<std::string>();
  }
  return link;
}

// The order of a config's entries means nothing.
json sorted(json list) {
  std::ranges::sort(list.get_ref<json::array_t&>(), {},
                    [](const json& each) { return each.dump(); });
  return list;
}

}  // namespace

std::string snapshot_of(const Config& config) {
  json entities = json::object();
  json owners = json::object();
  for (const Entity& each : config.entities) {
    entities[each.name] = each.table ? write(*each.table) : json();
    if (each.table && !each.owners.empty()) owners[each.name] = each.owners;
  }
  json keys = json::array();
  for (const TableOptions& each : config.tables) {
    if (!each.key.empty()) keys.push_back({{"table", write(each.table)}, {"key", write(each.key)}});
  }
  json links = json::array();
  for (const Link& each : config.links) links.push_back(write(each));
  json stored{{"entities", entities}, {"keys", sorted(keys)}, {"links", sorted(links)}};
  if (config.stream) stored.update({{"service", config.service}, {"owners", owners}});
  return stored.dump();
}

Config from_snapshot(const std::string& snapshot) {
  Config config;
  const json stored = json::parse(snapshot);
  const Place place{"the config of the last `sexton install`"};
  for (const auto& [name, table] : stored.at("entities").items()) {
    Entity& entity = config.entities.emplace_back(Entity{.place = place, .name = name});
    if (!table.is_null()) entity.table = read_table(table);
    entity.owners = stored.value("owners", json::object()).value(name, entity.owners);
  }
  if (stored.contains("service")) {
    config.service = stored["service"];
    config.stream = Stream{.place = place};
  }
  for (const json& each : stored.at("keys")) {
    config.tables.push_back(
        {.place = place, .table = read_table(each.at("table")), .key = read_names(each.at("key"))});
  }
  for (const json& each : stored.at("links")) config.links.push_back(read_link(each, place));
  return config;
}

std::string hash_of(const Config& config) {
  json rest{config.service, config.guards, config.tombstone_ttl.count()};
  for (const Entity& each : config.entities) {
    rest.push_back({each.name, each.grace.count(), each.capture});
  }
  for (const TableOptions& each : config.tables) {
    rest.push_back(
        {write(each.table), each.mark ? write(*each.mark) : json(), each.archive.has_value()});
  }
  return sha256(snapshot_of(config) + rest.dump());
}

}  // namespace sexton::config
