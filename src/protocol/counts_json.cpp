#include "protocol/counts_json.h"

#include <algorithm>
#include <array>
#include <map>

#include "protocol/members.h"

namespace sexton::protocol {
namespace {

using nlohmann::json;

// Other services' counts are added up, and no sum of these overflows.
constexpr std::int64_t most_rows = 1'000'000'000'000;

constexpr std::array<std::pair<const char*, std::int64_t TableCounts::*>, 5> count_names{
    {{"deleted", &TableCounts::deleted},
     {"nullified", &TableCounts::nullified},
     {"redacted", &TableCounts::redacted},
     {"marked", &TableCounts::marked},
     {"restored", &TableCounts::restored}}};

constexpr std::array<std::string_view, 3> caveat_kinds{"kept", "unchecked", "left"};
constexpr std::size_t most_caveats = 50;
constexpr std::size_t longest_caveat = 1000;

// Returns each entity's value for each key that any of them has, or null where it has none.
template <typename Map>
auto columns_of(const std::vector<const Map*>& batch) {
  std::map<std::string, std::vector<const typename Map::mapped_type*>> columns;
  for (std::size_t i = 0; i < batch.size(); ++i) {
    if (batch[i] == nullptr) continue;
    for (const auto& [key, value] : *batch[i])
      columns.try_emplace(key, batch.size()).first->second[i] = &value;
  }
  return columns;
}

std::int64_t count_at(const json& table, const char* name, std::size_t index) {
  const auto& members = table.get_ref<const json::object_t&>();
  const auto found = members.find(name);
  if (found == members.end()) return 0;
  const json& count = found->second.is_array() ? found->second.at(index) : found->second;
  return std::int64_t(std::clamp(count.get<double>(), 0.0, double(most_rows)));
}

}  // namespace

json counts_json(const Counts& counts) {
  return counts_json(std::vector{&counts});
}

json counts_json(const std::vector<const Counts*>& batch) {
  json stored = json::object();
  std::vector<std::int64_t> values(batch.size());
  for (const auto& [label, tables] : columns_of(batch)) {
    for (const auto& [name, member] : count_names) {
      for (std::size_t i = 0; i < batch.size(); ++i)
        values[i] = tables[i] == nullptr ? 0 : tables[i]->*member;
      if (std::ranges::count(values, values[0]) < std::ssize(values)) {
        stored[label][name] = values;
      } else if (values[0] != 0) {
        stored[label][name] = values[0];
      }
    }
  }
  return stored;
}

json services_json(const ServiceCounts& services) {
  return services_json(std::vector{&services});
}

json services_json(const std::vector<const ServiceCounts*>& batch) {
  json stored = json::object();
  for (const auto& [service, counts] : columns_of(batch)) stored[service] = counts_json(counts);
  return stored;
}

Counts counts_from(const json& stored, std::size_t index) {
  Counts counts;
  for (const auto& [label, table] : stored.get_ref<const json::object_t&>()) {
    TableCounts own;
    for (const auto& [name, member] : count_names) own.*member = count_at(table, name, index);
    if (own.total() > 0) counts[label] = own;
  }
  return counts;
}

ServiceCounts services_from(const json& stored, std::size_t index) {
  ServiceCounts services;
  for (const auto& [service, counts] : stored.get_ref<const json::object_t&>())
    services[service] = counts_from(counts, index);
  return services;
}

json caveats_json(const Caveats& caveats) {
  json stored = json::array();
  for (const Caveat& each : caveats) {
    json& entry = stored.emplace_back(
        json{{"kind", caveat_kinds.at(std::size_t(each.kind))}, {"text", each.text}});
    if (!each.service.empty()) entry["service"] = each.service;
  }
  return stored;
}

Caveats caveats_from(const json& stored, const std::string& sender) {
  Caveats caveats;
  for (const json& entry : stored) {
    if (caveats.size() == most_caveats) {
      caveats.insert({sender, Caveat::Kind::left, "it has more caveats than can be listed"});
      break;
    }
    const Members members(&entry);
    const std::string service = members.text("service").substr(0, longest_name);
    const auto* const kind = std::ranges::find(caveat_kinds, members.text("kind"));
    caveats.insert({service.empty() ? sender : service,
                    kind == caveat_kinds.end() ? Caveat::Kind::left
                                               : Caveat::Kind(kind - caveat_kinds.begin()),
                    (entry.is_object() ? members.text("text") : Members::text_in(entry))
                        .substr(0, longest_caveat)});
  }
  return caveats;
}

std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

}  // namespace sexton::protocol
