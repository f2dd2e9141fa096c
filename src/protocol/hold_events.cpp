#include "protocol/hold_events.h"

#include <algorithm>
#include <array>

#include "base/entity_id.h"
#include "protocol/counts_json.h"
#include "protocol/members.h"

namespace sexton::protocol {
namespace {

using nlohmann::json;
using HoldKind = HoldEvent::Kind;

// In the order of HoldEvent::Kind.
constexpr std::array<std::string_view, 6> hold_types{"EntityHeld",          "EntityHoldReleased",
                                                     "EntityHoldConfirmed", "HoldPassedOn",
                                                     "HoldsRequested",      "HoldsResent"};

bool names_entity(HoldKind kind) {
  return kind <= HoldKind::confirmed;
}

const char* id_member(HoldKind kind) {
  return kind == HoldKind::resent ? "requestEventId" : "holdId";
}

}  // namespace

std::string HoldEvent::type_name() const {
  return std::string(hold_types.at(std::size_t(kind)));
}

std::string encode(const HoldEvent& event) {
  json all{{"eventId", event.id},
           {"eventType", event.type_name()},
           {"occurredAt", spell(event.occurred_at)},
           {"metadata", {{"sourceService", event.service}, {"installation", event.installation}}}};
  const auto put_text = [&](const char* name, const std::string& text) {
    if (!text.empty()) all[name] = text;
  };
  const EntityId entity = split_id(event.entity_id);
  put_text(id_member(event.kind), event.hold_id);
  put_text("entityType", event.entity_type);
  put_text("entityId", entity.id);
  put_text("tenantId", entity.tenant.value_or(""));
  put_text("rootEntity", event.root);
  put_text("operatorId", event.operator_id);
  put_text("reason", event.reason);
  if (event.is_local) all["local"] = true;
  if (event.kind == HoldKind::held) all["placedAt"] = spell(event.placed_at);
  if (event.kind == HoldKind::passed_on) all["confirmedBy"] = event.confirmed_by;
  if (event.kind == HoldKind::passed_on || !event.waiting_for.empty()) {
    all["waitingFor"] = event.waiting_for;
    all["sequence"] = event.number;
  }
  return dump(all);
}

bool may_be_hold_event(std::string_view payload) {
  return payload.find("Hold") != std::string_view::npos ||
         payload.find("Held") != std::string_view::npos;
}

std::optional<HoldEvent> decode_hold_event(std::string_view payload) {
  if (!may_be_hold_event(payload)) return std::nullopt;
  const json all = parse_event_json(payload);
  const Members members(&all);
  const auto* const type = std::ranges::find(hold_types, members.text("eventType"));
  if (type == hold_types.end()) return std::nullopt;

  HoldEvent event{.kind = HoldKind(type - hold_types.begin()),
                  .id = members.required_name("eventId"),
                  .occurred_at = members.time("occurredAt"),
                  .service = members.object("metadata").required_name("sourceService")};
  if (event.kind != HoldKind::requested)
    event.hold_id = members.required_name(id_member(event.kind));
  event.waiting_for = members.names("waitingFor", longest_name);
  if (event.kind == HoldKind::passed_on || !event.waiting_for.empty())
    event.number = members.number("sequence");
  if (event.kind == HoldKind::passed_on) {
    event.confirmed_by = members.names("confirmedBy", longest_name);
    return event;
  }
  event.entity_type = members.required_name("entityType");
  if (!names_entity(event.kind)) return event;
  event.entity_id =
      qualify(members.text("tenantId"), members.required_name("entityId", longest_id));
  if (event.entity_id.size() > longest_id)
    throw Members::wrong("tenantId", "is too long together with entityId");
  event.root = members.text("rootEntity");
  event.is_local = members.flag("local");
  event.operator_id = members.text("operatorId");
  event.reason = members.text("reason");
  event.placed_at =
      members.find("placedAt") != nullptr ? members.time("placedAt") : event.occurred_at;
  return event;
}

}  // namespace sexton::protocol
