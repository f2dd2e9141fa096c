#include "config/snapshot.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/ids.h"
#include "config/targets.h"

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

json write(const Literal& literal) {
  return {literal.text ? json(*literal.text) : json(), literal.plain};
}

json write(const Mark& mark) {
  if (!mark.values) return write(mark.column);
  json stored{{"column", write(mark.column)}, {"live", write(mark.values->live)}};
  if (mark.values->deleted) stored["deleted"] = write(*mark.values->deleted);
  if (mark.values->unit) stored["unit"] = int(*mark.values->unit);
  return stored;
}

json write(const std::vector<Assignment>& set) {
  json list = json::array();
  for (const Assignment& each : set) {
    const json value = write(each.value);
    list.push_back({write(each.column), value[0], value[1]});
    if (each.is_template) list.back().push_back("template");
  }
  return list;
}

json write(const Link& link) {
  json stored{{"from", write(link.from)},
              {"on_delete", actions[std::size_t(link.on_delete)]},
              {"collect", link.collect},
              {"set", write(link.set)}};
  if (link.to) stored["to"] = write(*link.to);
  if (link.entity) stored["entity"] = *link.entity;
  if (link.tenant) stored["tenant"] = write(*link.tenant);
  if (link.when) stored["when"] = *link.when;
  if (link.at_request) stored["at"] = "request";
  if (const auto& embedding = link.embedding) {
    stored["embedding"] = {{"path", embedding->path},
                           {"prefix", embedding->prefix},
                           {"uuid", embedding->is_uuid},
                           {"removes", link.removes_element}};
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

Literal read_literal(const json& text, bool plain) {
  return {text.is_null() ? std::nullopt : std::optional(text.get<std::string>()), plain};
}

std::vector<Assignment> read_stored_set(const json& list) {
  std::vector<Assignment> set;
  for (const json& each : list)
    set.push_back({read_name(each.at(0)), read_literal(each.at(1), each.at(2)), each.size() > 3});
  return set;
}

Mark read_stored_mark(const json& stored) {
  if (!stored.contains("column")) return {read_name(stored)};
  Mark::Values values{read_literal(stored.at("live").at(0), stored["live"].at(1))};
  if (stored.contains("deleted"))
    values.deleted = read_literal(stored["deleted"].at(0), stored["deleted"].at(1));
  if (stored.contains("unit")) values.unit = Unit(stored["unit"].get<int>());
  return {read_name(stored["column"]), values};
}

Link read_link(const json& stored, const Place& place) {
  const auto action = std::ranges::find(actions, stored.at("on_delete").get<std::string>());
  Link link{.place = place,
            .from = read_table(stored.at("from")),
            .on_delete = Action(action - actions.begin()),
            .collect = stored.at("collect"),
            .at_request = stored.contains("at")};
  if (stored.contains("to")) link.to = read_table(stored["to"]);
  if (stored.contains("entity")) link.entity = stored["entity"].get<std::string>();
  if (stored.contains("tenant")) link.tenant = read_name(stored["tenant"]);
  if (stored.contains("when")) link.when = stored["when"].get<std::string>();
  if (stored.contains("embedding")) {
    const json& embedding = stored["embedding"];
    link.embedding = Embedding{embedding.at("path"), embedding.at("prefix"), embedding.at("uuid")};
    link.removes_element = embedding.at("removes");
  }
  link.set = read_stored_set(stored.at("set"));
  return link;
}

// Lists are sorted because the order of a config's entries has no meaning.
json sorted(json list) {
  std::ranges::sort(list.get_ref<json::array_t&>(), {},
                    [](const json& each) { return each.dump(); });
  return list;
}

json write(const Policy& policy) {
  json stored{{"name", policy.name},
              {"table", write(policy.table)},
              {"time", write(policy.times.front())},
              {"time_zone", policy.time_zone.name()},
              {"earliest", policy.earliest.time_since_epoch().count()},
              {"per", write(policy.per)}};
  if (policy.times.size() > 1) stored["times"] = write(policy.times);
  if (!policy.set.empty()) stored["set"] = write(policy.set);
  if (policy.unit) stored["unit"] = int(*policy.unit);
  if (policy.older_than) stored["older_than"] = policy.older_than->count();
  if (policy.before) stored["before"] = policy.before->time_since_epoch().count();
  if (policy.where) stored["where"] = *policy.where;
  if (policy.keep_newest) stored["keep_newest"] = *policy.keep_newest;
  return stored;
}

Policy read_policy(const json& stored, const Place& place) {
  const auto zone = TimeZone::named(stored.at("time_zone").get<std::string>());
  if (!zone) throw place.error("this system lacks the time zone " + stored["time_zone"].dump());
  Policy policy{.place = place,
                .name = stored.at("name"),
                .table = read_table(stored.at("table")),
                .times = {read_name(stored.at("time"))},
                .time_zone = *zone};
  const auto duration = [&](const char* key) { return Duration(stored[key].get<std::int64_t>()); };
  policy.earliest = Instant(duration("earliest"));
  policy.per = read_names(stored.at("per"));
  if (stored.contains("times")) policy.times = read_names(stored["times"]);
  if (stored.contains("set")) policy.set = read_stored_set(stored["set"]);
  if (stored.contains("unit")) policy.unit = Unit(stored["unit"].get<int>());
  if (stored.contains("older_than")) policy.older_than = duration("older_than");
  if (stored.contains("before")) policy.before = Instant(duration("before"));
  if (stored.contains("where")) policy.where = stored["where"].get<std::string>();
  if (stored.contains("keep_newest"))
    policy.keep_newest = stored["keep_newest"].get<std::int64_t>();
  return policy;
}

json write(const TableOptions& options) {
  json stored{{"table", write(options.table)}};
  if (options.mark) stored["mark"] = write(*options.mark);
  if (!options.archive) return stored;
  if (options.archive->dir) stored["dir"] = options.archive->dir->lexically_normal().string();
  if (options.archive->on_erase) stored["on_erase"] = int(*options.archive->on_erase);
  if (options.archive->table) stored["history"] = write(*options.archive->table);
  return stored;
}

void read_table_options(const json& stored, const Place& place, Config& config) {
  auto options = std::ranges::find(config.tables, stored.at("table"),
                                   [](const TableOptions& each) { return write(each.table); });
  if (options == config.tables.end())
    options = config.tables.insert(options, {.place = place, .table = read_table(stored["table"])});
  if (stored.contains("mark")) options->mark = read_stored_mark(stored["mark"]);
  if (stored.contains("dir")) options->archive = Archive{.dir = stored["dir"].get<std::string>()};
  if (stored.contains("history"))
    options->archive = Archive{.table = read_table(stored["history"])};
  if (stored.contains("on_erase"))
    options->archive->on_erase = OnErase(stored["on_erase"].get<int>());
}

void add_schema(const json& settings, TableName& name) {
  const std::string key = write(name.table).dump();
  if (!name.schema && settings.at("schemas").contains(key))
    name.schema = {settings["schemas"][key], true};
}

// The options are left out, since they may hold secrets.
json write(const Stream& stream, const std::filesystem::path& folder) {
  constexpr std::string_view scheme = "sqlite:";
  const std::string url =
      stream.url.starts_with(scheme)
          ? std::string(scheme) +
                (folder / stream.url.substr(scheme.size())).lexically_normal().string()
          : stream.url;
  return {{"url", url}, {"topic", stream.topic}, {"topic_per_service", stream.topic_per_service}};
}

void read_settings(const json& settings, const Place& place, Config& config) {
  if (settings.contains("stream")) {
    const json& stream = settings["stream"];
    config.stream = Stream{.place = place,
                           .url = stream.at("url"),
                           .topic = stream.at("topic"),
                           .topic_per_service = stream.at("topic_per_service")};
  }
  for (const json& each : settings.at("policies"))
    config.retention.push_back(read_policy(each, place));
  for (const json& each : settings.at("tables")) read_table_options(each, place, config);
  for_each_table_name(config, [&](TableName& name) { add_schema(settings, name); });
}

std::vector<TableName> targeted_by(const Config& config) {
  std::vector<TableName> tables;
  for (const Target& target : targets_of(config)) {
    if (target.table) tables.push_back(*target.table);
    for (const Entity& entity : config.entities) {
      if (entity.table && entity.name == target.entity) tables.push_back(*entity.table);
    }
  }
  return tables;
}

// A digest of what decides the guards and views, apart from the snapshot and the schema.
std::string installed_settings(const Config& config) {
  json all = json::array();
  for (const Entity& each : config.entities)
    all.push_back({each.name, each.capture, each.captures_mark});
  for (const TableOptions& each : config.tables)
    all.push_back({write(each.table), each.mark ? write(*each.mark) : json(), each.live_view});
  for (const TableName& each : targeted_by(config)) all.push_back(write(each));
  return sha256(sorted(all).dump());
}

}  // namespace

void for_each_table_name(Config& config, const std::function<void(TableName&)>& visit) {
  for (Entity& each : config.entities) {
    if (each.table) visit(*each.table);
  }
  for (TableOptions& each : config.tables) {
    visit(each.table);
    if (each.archive && each.archive->table) visit(*each.archive->table);
  }
  for (Link& each : config.links) {
    visit(each.from);
    if (each.to) visit(*each.to);
  }
  for (Policy& each : config.retention) visit(each.table);
}

std::string snapshot_with_settings(
    const Config& config,
    const std::function<std::optional<std::string>(const TableName&)>& schema_of) {
  json settings{{"policies", json::array()},
                {"tables", json::array()},
                {"targeted", json::array()},
                {"schemas", json::object()},
                {"installs", installed_settings(config)}};
  const auto note_schema = [&](const TableName& name) {
    if (name.schema) return;
    if (const auto schema = schema_of(name))
      settings["schemas"][write(name.table).dump()] = *schema;
  };
  Config copy = config;
  for_each_table_name(copy, note_schema);
  for (const Policy& each : config.retention) settings["policies"].push_back(write(each));
  for (const TableOptions& each : config.tables) {
    if (each.mark || each.archive) settings["tables"].push_back(write(each));
  }
  for (const TableName& each : targeted_by(config)) {
    settings["targeted"].push_back(write(each));
    note_schema(each);
  }
  if (config.stream) settings["stream"] = write(*config.stream, config.folder);
  json stored = json::parse(snapshot_of(config));
  stored["settings"] = std::move(settings);
  return stored.dump();
}

bool installs_the_same(const Config& config, const std::string& snapshot) {
  return without_settings(snapshot) == snapshot_of(config) &&
         json::parse(snapshot).value(json::json_pointer("/settings/installs"), "") ==
             installed_settings(config);
}

std::string without_settings(const std::string& snapshot) {
  if (snapshot.empty()) return snapshot;
  json stored = json::parse(snapshot);
  stored.erase("settings");
  return stored.dump();
}

std::vector<TableName> targeted_in(const std::string& snapshot) {
  const json stored = json::parse(snapshot);
  std::vector<TableName> tables;
  if (!stored.contains("settings")) return tables;
  for (const json& each : stored["settings"].at("targeted"))
    add_schema(stored["settings"], tables.emplace_back(read_table(each)));
  return tables;
}

std::string with_foreign_keys(const std::string& snapshot, const std::vector<Link>& keys) {
  if (keys.empty()) return snapshot;
  std::set<json> all;
  for (const Link& each : foreign_keys_in(snapshot)) all.insert(write(each));
  for (const Link& each : keys) all.insert(write(each));
  json stored = json::parse(snapshot);
  stored.at("settings")["foreign_keys"] = all;
  return stored.dump();
}

std::vector<Link> foreign_keys_in(const std::string& snapshot) {
  std::vector<Link> keys;
  if (snapshot.empty()) return keys;
  const json stored =
      json::parse(snapshot).value(json::json_pointer("/settings/foreign_keys"), json::array());
  for (const json& each : stored) keys.push_back(read_link(each, {}));
  return keys;
}

std::string snapshot_of(const Config& config) {
  json entities = json::object();
  json owners = json::object();
  for (const Entity& each : config.entities) {
    entities[each.name] = each.table ? write(*each.table) : json();
    if (each.tenant) entities[each.name]["tenant"] = write(*each.tenant);
    if (!each.redact.empty()) entities[each.name]["redact"] = write(each.redact);
    if (each.table && !each.owners.empty()) owners[each.name] = each.owners;
  }
  json keys = json::array();
  for (const TableOptions& each : config.tables) {
    if (!each.key.empty()) keys.push_back({{"table", write(each.table)}, {"key", write(each.key)}});
  }
  json links = json::array();
  for (const Link& each : config.links) links.push_back(write(each));
  json stored{{"entities", entities}, {"keys", sorted(keys)}, {"links", sorted(links)}};
  if (!config.guards) stored["guards"] = false;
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
    if (table.contains("tenant")) entity.tenant = read_name(table["tenant"]);
    if (table.contains("redact")) entity.redact = read_stored_set(table["redact"]);
    entity.owners = stored.value("owners", json::object()).value(name, entity.owners);
  }
  config.guards = stored.value("guards", true);
  if (stored.contains("service")) {
    config.service = stored["service"];
    config.stream = Stream{.place = place};
  }
  for (const json& each : stored.at("keys")) {
    config.tables.push_back(
        {.place = place, .table = read_table(each.at("table")), .key = read_names(each.at("key"))});
  }
  for (const json& each : stored.at("links")) config.links.push_back(read_link(each, place));
  if (stored.contains("settings")) read_settings(stored["settings"], place, config);
  return config;
}

std::string hash_of(const Config& config) {
  json rest{config.service, config.guards, config.tombstone_ttl.count()};
  for (const Entity& each : config.entities) {
    rest.push_back({each.name, each.grace.count(), each.capture, each.captures_mark});
  }
  for (const TableOptions& each : config.tables) {
    rest.push_back(
        {write(each.table), each.mark ? write(*each.mark) : json(), each.archive.has_value()});
  }
  return sha256(snapshot_of(config) + rest.dump());
}

}  // namespace sexton::config
