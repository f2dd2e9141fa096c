#include "protocol/event_batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/ids.h"
#include "protocol/counts_json.h"
#include "protocol/members.h"
#include "protocol/name_claim.h"
#include "protocol/tenant_fields.h"

namespace sexton::protocol {
namespace {

using nlohmann::json;

constexpr std::string_view batch_type = "EventBatch";

// How a single copy starts, so that a reader of batches can pass over it without parsing it.
constexpr std::string_view copy_prefix = R"({"batched":true,)";

// How many open batches an event is compared with. Steps of one transaction come interleaved.
constexpr std::size_t batches_searched = 8;

// A member of an event that may differ within a batch.
struct VaryingText {
  const char* name;
  std::string& (*of)(Event&);
  std::size_t longest = 0;  // zero for free text
  bool is_optional = false;
};

constexpr std::array<VaryingText, 7> varying_texts{
    {{"entityId", [](Event& e) -> std::string& { return e.entity_id; }, longest_id},
     {"deleteEventId", [](Event& e) -> std::string& { return e.deletion; }, longest_name},
     {"rootEventId", [](Event& e) -> std::string& { return e.root_event_id; }, longest_name, true},
     {"tenantId", [](Event& e) -> std::string& { return e.intent.tenant_id; }},
     {"operatorId", [](Event& e) -> std::string& { return e.intent.operator_id; }},
     {"causationId", [](Event& e) -> std::string& { return e.intent.causation_id; }},
     {"deletedReason", [](Event& e) -> std::string& { return e.intent.reason; }}}};

// The event without the members that may differ within a batch.
Event shared_part(Event event) {
  for (const VaryingText& text : varying_texts) text.of(event).clear();
  event.id.clear();
  event.occurred_at = {};
  event.tables.clear();
  for (auto& [service, counts] : event.services) counts.clear();
  return event;
}

bool are_consecutive(std::span<const Event> events) {
  return std::ranges::adjacent_find(events, [](const Event& a, const Event& b) {
           return next_event_id(a.deletion) != b.deletion;
         }) == events.end();
}

// A reply names its deletions by their event ids alone, and those by the first if they are
// consecutive.
json lists_of(std::span<Event> events) {
  json each = json::object();
  Event& first = events.front();
  for (const VaryingText& text : varying_texts) {
    if (&text.of(first) == &first.deletion && are_consecutive(events)) continue;
    if (&text.of(first) != &first.deletion && first.reply != Reply::none) continue;
    if (std::ranges::all_of(events, [&](Event& e) { return text.of(e) == text.of(first); }))
      continue;
    for (Event& event : events) each[text.name].push_back(text.of(event));
  }
  if (std::ranges::count(events, first.occurred_at, &Event::occurred_at) < std::ssize(events)) {
    for (const Event& event : events) each["occurredAt"].push_back(spell(event.occurred_at));
  }
  return each;
}

std::string batch_payload(std::span<Event> events) {
  json all = event_json(events.front());
  all["batchOf"] = all["eventType"];
  all["eventType"] = batch_type;
  all["count"] = events.size();
  all["each"] = lists_of(events);
  std::vector<const Counts*> tables;
  std::vector<const ServiceCounts*> services;
  for (const Event& event : events) {
    tables.push_back(&event.tables);
    services.push_back(&event.services);
  }
  if (all.contains("tables")) all["tables"] = counts_json(tables);
  if (all.contains("services")) all["services"] = services_json(services);
  return dump(all);
}

void pack_some(std::span<Event> events, std::vector<PackedEvents>& packed) {
  if (events.front().id.empty()) events.front().id = random_uuid();
  std::string payload = events.size() == 1 ? encode(events.front()) : batch_payload(events);
  if (events.size() == 1 || payload.size() + claim_bytes <= largest_event) {
    packed.push_back({events.front(), std::move(payload)});
    return;
  }
  pack_some(events.first(events.size() / 2), packed);
  pack_some(events.subspan(events.size() / 2), packed);
}

const json* list_in(const Members& each, const char* name, std::size_t count) {
  const json* list = each.find(name);
  if (list != nullptr && (!list->is_array() || list->size() != count))
    throw Members::wrong(name, "is not a list with an item for each event of the batch");
  return list;
}

void read_lists(const Members& each, std::vector<Event>& events) {
  for (const VaryingText& text : varying_texts) {
    const json* list = list_in(each, text.name, events.size());
    for (std::size_t i = 0; list != nullptr && i < events.size(); ++i) {
      const json& value = (*list)[i];
      text.of(events[i]) =
          text.longest == 0 || (text.is_optional && Members::text_in(value).empty())
              ? Members::text_in(value)
              : Members::checked(value, text.name, text.longest);
    }
  }
  const json* times = list_in(each, "occurredAt", events.size());
  for (std::size_t i = 0; times != nullptr && i < events.size(); ++i)
    events[i].occurred_at = Members::time_in((*times)[i], "occurredAt");
}

void read_batch_counts(const Members& members, std::vector<Event>& events) {
  const json* tables = members.find("tables");
  const json* services = members.find("services");
  try {
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (tables != nullptr) events[i].tables = counts_from(*tables, i);
      if (services != nullptr) events[i].services = services_from(*services, i);
    }
  } catch (const json::exception&) {
    throw Members::wrong("tables or services", "is not counts by table");
  }
}

std::vector<Event> events_in_batch(json all, const Names& wanted) {
  all["eventType"] = Members(&all).required_name("batchOf");
  const Members members(&all);
  std::optional<Event> first = event_from(all, wanted);
  if (!first) return {};
  if (first->deletion.empty()) throw Members::wrong("batchOf", "is not a command or a reply");
  const json* count = members.find("count");
  if (count == nullptr || !count->is_number_unsigned() || *count < 1 || *count > largest_batch)
    throw Members::wrong("count", fmt::format("is not from 1 to {}", largest_batch));
  first->is_batched = true;
  std::vector<Event> events(count->get<std::size_t>(), *first);
  for (std::size_t i = 1; i < events.size(); ++i) {
    events[i].id = next_event_id(events[i - 1].id);
    events[i].deletion = next_event_id(events[i - 1].deletion);
  }
  read_lists(members.object("each"), events);
  if (first->reply != Reply::none) read_batch_counts(members, events);
  for (Event& event : events) {
    if (event.command == OwnerCommand::deleted) event.id = event.deletion;
    if (event.id.empty() || event.deletion.empty())
      throw Members::wrong("eventId", "is not a UUID");
  }
  return events;
}

bool is_batch(const json& all) {
  return Members(&all).text("eventType") == batch_type;
}

}  // namespace

std::vector<PackedEvents> pack(std::vector<Event> events) {
  struct Batch {
    std::optional<Event> shared;
    std::vector<Event> events;
  };
  std::vector<Batch> batches;
  for (Event& event : events) {
    separate_tenant(event);
    // An ID that readers refuse must not take the rest of a batch with it.
    const bool may_share = (event.command != OwnerCommand::none || event.is_batched) &&
                           event.entity_id.size() <= longest_id && !event.entity_id.empty() &&
                           !has_control_character(event.entity_id);
    std::optional<Event> shared = may_share ? std::optional(shared_part(event)) : std::nullopt;
    const auto recent = std::span(batches).last(std::min(batches.size(), batches_searched));
    const auto found = std::ranges::find_if(recent, [&](const Batch& batch) {
      return shared && batch.events.size() < largest_batch && batch.shared == shared;
    });
    Batch& batch = found == recent.end() ? batches.emplace_back(Batch{std::move(shared)}) : *found;
    batch.events.push_back(std::move(event));
  }
  std::vector<PackedEvents> packed;
  for (Batch& batch : batches) pack_some(batch.events, packed);
  return packed;
}

bool is_single_copy(std::string_view payload) {
  return payload.starts_with(copy_prefix);
}

std::vector<Event> unpack(std::string_view payload, const Names& wanted) {
  if (is_single_copy(payload)) return {};
  json all = parse_event_json(payload);
  std::vector<Event> events;
  if (is_batch(all)) {
    events = events_in_batch(std::move(all), wanted);
  } else if (std::optional<Event> event = event_from(all, wanted)) {
    events.push_back(std::move(*event));
  }
  for (Event& event : events) attach_tenant(event);
  return events;
}

std::vector<PackedEvents> single_copies(const std::string& payload,
                                        const std::string& entity_type) {
  if (payload.find(batch_type) == std::string::npos) return {};
  json all = json::parse(payload);
  if (!is_batch(all) || all.contains("sequence")) return {};
  std::vector<PackedEvents> copies;
  for (Event& event : events_in_batch(std::move(all), {entity_type})) {
    std::string single = encode(event).replace(0, 1, copy_prefix);
    copies.push_back({std::move(event), std::move(single)});
  }
  return copies;
}

}  // namespace sexton::protocol
