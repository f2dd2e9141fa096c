#include "protocol/name_claim.h"

#include <fmt/core.h>

#include <tuple>

#include "base/ids.h"
#include "protocol/counts_json.h"
#include "protocol/event_batch.h"
#include "protocol/members.h"

namespace sexton::protocol {
namespace {

using nlohmann::json;

constexpr std::string_view claim_type = "ServiceNameClaimed";

void read_claim(const Members& members, NameClaim& claim) {
  claim.id = members.required_name("id");
  claim.epoch = members.number("epoch");
  claim.since = members.time("since");
  claim.address = members.required_name("address");
  claim.server = members.required_name("server");
  claim.revision = members.number("revision");
}

}  // namespace

bool NameClaim::outranks(const NameClaim& known) const {
  if (known.id.empty()) return true;
  if (epoch != known.epoch) return epoch > known.epoch;
  if (epoch == 0) return false;
  if (id == known.id) return revision > known.revision;
  return std::tie(since, id) < std::tie(known.since, known.id);
}

// What a database said before it was replaced still counts for a service that reads it late.
bool Sender::is_disregarded(const NameClaim& holder) const {
  if (only_claims || holder.epoch == 0 || claim.id == holder.id) return false;
  return claim.epoch == holder.epoch || occurred_at > holder.since;
}

std::optional<Sender> sender_of(std::string_view payload) {
  if (is_single_copy(payload) || payload.find("\"installation\"") == std::string_view::npos)
    return std::nullopt;
  try {
    const json all = parse_event_json(payload);
    const Members members(&all);
    const Members metadata = members.object("metadata");
    Sender sender{.service = metadata.required_name("sourceService"),
                  .occurred_at = members.time("occurredAt"),
                  .only_claims = members.text("eventType") == claim_type};
    sender.claim.id = sender.claim.installation = metadata.required_name("installation");
    sender.claim.since = sender.occurred_at;
    if (members.find("nameClaim") != nullptr) read_claim(members.object("nameClaim"), sender.claim);
    return sender;
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

// The claim is not known yet when an event is queued, and is appended without parsing the event.
std::string with_claim(std::string payload, const NameClaim& claim) {
  const json member{
      {"id", claim.id},           {"epoch", claim.epoch},   {"since", spell(claim.since)},
      {"address", claim.address}, {"server", claim.server}, {"revision", claim.revision}};
  if (payload.ends_with('}'))
    payload.insert(payload.size() - 1, fmt::format(",\"nameClaim\":{}", dump(member)));
  return payload;
}

std::string claim_event(const std::string& service, const NameClaim& claim, Instant now) {
  const json metadata{{"sourceService", service}, {"installation", claim.installation}};
  return with_claim(dump({{"eventId", random_uuid()},
                          {"eventType", claim_type},
                          {"occurredAt", spell(now)},
                          {"metadata", metadata}}),
                    claim);
}

}  // namespace sexton::protocol
