#include "protocol/events.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/encoding.h"
#include "base/ids.h"
#include "protocol/counts_json.h"
#include "protocol/members.h"
#include "protocol/tenant_fields.h"

namespace sexton::protocol {
namespace {

using nlohmann::json;

constexpr std::size_t longest_text = 4000;
constexpr std::size_t most_entity_types = 1000;

struct Kind {
  std::string_view name;
  OwnerCommand command = OwnerCommand::none;
  Reply reply = Reply::none;
  ExistenceQuery query = ExistenceQuery::none;
};

constexpr std::array<Kind, 14> kinds{
    {{"EntityDeleted", OwnerCommand::deleted},
     {"EntityPurgeProposed", OwnerCommand::proposed},
     {"EntityRestored", OwnerCommand::withdrawn},
     {"EntityHardDeleteRequested", OwnerCommand::ordered},
     {"EntityIdReused", OwnerCommand::reused},
     {"EntityDeleteRefused", OwnerCommand::none, Reply::refused},
     {"EntityDeleteConfirmed", OwnerCommand::none, Reply::confirmed},
     {"EntityDeleteConfirmed", OwnerCommand::none, Reply::final},
     {"EntityDeleteDelayed", OwnerCommand::none, Reply::delayed},
     {"EntityPurged", OwnerCommand::none, Reply::purged},
     {"EntityRestoreConfirmed", OwnerCommand::none, Reply::restored},
     {.name = "EntityExistenceAsked", .query = ExistenceQuery::question},
     {.name = "EntityExistenceAnswered", .query = ExistenceQuery::answer},
     {"SubscriberAnnounced"}}};

void put(json& object, const char* name, const std::string& text) {
  if (!text.empty()) object[name] = text.substr(0, longest_text);
}

void read_announcement(const Members& members, Event& event) {
  const json* types = members.find("entityTypes");
  if (types == nullptr || !types->is_array() || types->size() > most_entity_types) {
    throw Members::wrong("entityTypes", "is not a list of up to 1,000 names");
  }
  event.entity_types = members.names("entityTypes", longest_name);
  event.owned_types = members.names("ownedTypes", longest_name);
  event.needs_resend = members.flag("resend");
}

void read_query(const Members& members, Event& event) {
  const bool is_answer = event.query == ExistenceQuery::answer;
  const char* list = is_answer ? "missingIds" : "entityIds";
  if (members.find(list) == nullptr) throw Members::wrong(list, "is missing");
  event.ids = read_ids(members, list, is_answer ? "missingTenantIds" : "tenantIds");
  if (!is_answer) return;
  event.question = members.required_name("questionEventId");
  event.soft_deleted = read_ids(members, "softDeletedIds", "softDeletedTenantIds");
}

void read_command(const Members& members, const Members& metadata, Event& event) {
  event.root_event_id = members.optional_name("rootEventId");
  event.intent = {.operator_id = members.text("operatorId"),
                  .causation_id = members.text("causationId"),
                  .tenant_id = members.text("tenantId"),
                  .reason = metadata.text("deletedReason")};
  event.is_tenant_scoped = members.flag("tenantScoped");
  event.is_managed = members.flag("managed");
  event.is_irrevocable = members.flag("irrevocable");
  if (members.find("recipients") != nullptr)
    event.recipients = members.names("recipients", longest_name);
  if (members.find("purgeAt") != nullptr) event.purge_at = members.time("purgeAt");
}

void read_reply(const Members& members, Event& event) {
  if (event.reply == Reply::confirmed && members.flag("final")) event.reply = Reply::final;
  event.refusal = members.text("reason");
  event.number = event.occurred_at.time_since_epoch() / std::chrono::milliseconds(1);
  if (const json* number = members.find("sequence")) {
    if (!number->is_number_integer()) throw Members::wrong("sequence", "is not a whole number");
    event.number = number->get<std::int64_t>();
  }
  try {
    if (const json* tables = members.find("tables")) event.tables = counts_from(*tables);
    if (const json* services = members.find("services")) event.services = services_from(*services);
  } catch (const json::exception&) {
    throw Members::wrong("tables or services", "is not counts by table");
  }
  if (const json* caveats = members.find("caveats"))
    event.caveats = caveats_from(*caveats, event.service);
}

}  // namespace

std::string Event::type_name() const {
  return std::string(std::ranges::find_if(kinds, [&](const Kind& kind) {
                       return kind.command == command && kind.reply == reply && kind.query == query;
                     })->name);
}

json event_json(const Event& event) {
  json all = json::object();
  json& metadata = all["metadata"];
  all["eventId"] = event.id;
  all["eventType"] = event.type_name();
  all["occurredAt"] = spell(event.occurred_at);
  put(all, "entityType", event.entity_type);
  put(all, "entityId", event.entity_id);
  if (event.command != OwnerCommand::deleted) put(all, "deleteEventId", event.deletion);
  put(all, "rootEventId", event.root_event_id);
  put(all, "causationId", event.intent.causation_id);
  put(all, "operatorId", event.intent.operator_id);
  put(all, "tenantId", event.intent.tenant_id);
  put(metadata, "deletedReason", event.intent.reason);
  put(metadata, "sourceService", event.service);
  put(metadata, "installation", event.installation);
  if (event.is_tenant_scoped) all["tenantScoped"] = true;
  if (event.is_managed) all["managed"] = true;
  if (event.is_irrevocable) all["irrevocable"] = true;
  if (event.recipients) all["recipients"] = *event.recipients;
  if (event.purge_at) all["purgeAt"] = spell(*event.purge_at);
  if (event.reply != Reply::none) all["sequence"] = event.number;
  if (event.reply == Reply::final) all["final"] = true;
  put(all, "reason", event.refusal);
  if (event.reply == Reply::purged) all["tables"] = counts_json(event.tables);
  if (!event.services.empty()) all["services"] = services_json(event.services);
  if (!event.caveats.empty()) all["caveats"] = caveats_json(event.caveats);
  if (event.is_announcement()) all["entityTypes"] = event.entity_types;
  if (!event.owned_types.empty()) all["ownedTypes"] = event.owned_types;
  if (event.needs_resend) all["resend"] = true;
  put(all, "questionEventId", event.question);
  if (event.query == ExistenceQuery::question) put_ids(all, "entityIds", "tenantIds", event.ids);
  if (event.query == ExistenceQuery::answer)
    put_ids(all, "missingIds", "missingTenantIds", event.ids);
  if (!event.soft_deleted.empty())
    put_ids(all, "softDeletedIds", "softDeletedTenantIds", event.soft_deleted);
  return all;
}

std::string encode(const Event& event) {
  Event separated = event;
  separate_tenant(separated);
  return dump(event_json(separated));
}

json parse_event_json(std::string_view payload) {
  if (payload.size() > largest_event) {
    throw Malformed(fmt::format("it is over {} bytes long", largest_event));
  }
  json all = json::parse(payload, nullptr, false);
  if (!all.is_object()) throw Malformed("it is not a JSON object");
  return all;
}

std::optional<Event> decode(std::string_view payload, const Names& wanted) {
  std::optional<Event> event = event_from(parse_event_json(payload), wanted);
  if (event) attach_tenant(*event);
  return event;
}

std::optional<Event> event_from(const json& all, const Names& wanted) {
  const Members members(&all);
  const auto* const kind =
      std::ranges::find(kinds, members.required_name("eventType", largest_event), &Kind::name);
  if (kind == kinds.end()) return std::nullopt;

  Event event{.command = kind->command, .reply = kind->reply, .query = kind->query};
  if (!event.is_announcement()) {
    event.entity_type = members.required_name("entityType", largest_event);
    if (std::ranges::count(wanted, event.entity_type) == 0) return std::nullopt;
  }
  if (event.command != OwnerCommand::none || event.reply != Reply::none) {
    event.entity_id = members.required_name("entityId", longest_id);
    event.deletion =
        members.required_name(event.command == OwnerCommand::deleted ? "eventId" : "deleteEventId");
  }
  event.id = members.required_name("eventId");
  event.occurred_at = members.time("occurredAt");
  const Members metadata = members.object("metadata");
  event.service = event.command == OwnerCommand::none ? metadata.required_name("sourceService")
                                                      : metadata.optional_name("sourceService");
  event.installation = metadata.optional_name("installation");
  if (event.is_announcement()) read_announcement(members, event);
  if (event.command != OwnerCommand::none) read_command(members, metadata, event);
  if (event.reply != Reply::none) read_reply(members, event);
  if (event.query != ExistenceQuery::none) read_query(members, event);
  return event;
}

bool fits_event(const std::string& id) {
  return !id.empty() && id.size() <= longest_id && !has_control_character(id) &&
         sexton::decode(id, "UTF-8").whole;
}

std::string next_event_id(const std::string& id) {
  constexpr std::size_t length = 36;
  constexpr std::size_t digits = 12;
  std::uint64_t number = 0;
  if (id.size() != length || !absl::SimpleHexAtoi(id.substr(length - digits), &number)) return {};
  return fmt::format("{}{:012x}", std::string_view(id).substr(0, length - digits),
                     (number + 1) % (std::uint64_t{1} << (4 * digits)));
}

// A version 8 UUID.
std::string derived_id(const std::string& root_event_id, const std::string& entity_type,
                       const std::string& entity_id) {
  const std::string hash = sha256(fmt::format("{}\n{}\n{}", root_event_id, entity_type, entity_id));
  return fmt::format("{}-{}-8{}-8{}-{}", hash.substr(0, 8), hash.substr(8, 4), hash.substr(13, 3),
                     hash.substr(17, 3), hash.substr(20, 12));
}

}  // namespace sexton::protocol
