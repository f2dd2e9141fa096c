#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "protocol/commands.h"

// The events that services exchange, and their JSON. docs/events.schema.json describes the same.
namespace sexton::protocol {

inline constexpr std::size_t largest_event = std::size_t{256} * 1024;

// An orphan scan asks an entity's owner which IDs exist, and the owner answers.
enum class ExistenceQuery : std::uint8_t { none, question, answer };

// One message on the stream: an owner's command, a subscriber's reply, or an existence query. If it
// is none of these, it is a service's announcement of itself.
struct Event {
  OwnerCommand command = OwnerCommand::none;
  Reply reply = Reply::none;
  ExistenceQuery query = ExistenceQuery::none;

  std::string id;
  Instant occurred_at;
  std::string service;
  std::string installation;  // empty unless Sexton sent it

  std::string entity_type;
  std::string entity_id;          // qualified, like those in `ids`
  bool is_tenant_scoped = false;  // set only on the way to or from JSON: see tenant_fields.h
  std::string deletion;           // the id of its EntityDeleted
  std::string root_event_id;
  Intent intent;

  bool is_managed = false;  // the owner will send a command to purge
  bool is_irrevocable = false;
  std::optional<Instant> purge_at;

  // The subscribers that the owner knew, by installation or else by name. Any other service must
  // not start a deletion on this command, since the ID may have a new owner by the time it reads
  // it.
  std::optional<Names> recipients;

  // A command came in a batch, or a reply may go in one.
  bool is_batched = false;

  std::int64_t number = 0;  // a later reply has a higher one
  std::string refusal;
  Counts tables;
  ServiceCounts services;  // the services that purged cascaded entities
  Caveats caveats;

  Names entity_types;  // that the announcing service refers to
  Names owned_types;
  bool needs_resend = false;  // it may have missed earlier events

  std::string question;  // the id of the question that this answers
  Names ids;             // the IDs that are asked about, or are missing
  Names soft_deleted;

  bool is_announcement() const {
    return command == OwnerCommand::none && reply == Reply::none && query == ExistenceQuery::none;
  }
  std::string type_name() const;

  bool operator==(const Event&) const = default;
};

// Whether an event can carry this ID.
bool fits_event(const std::string& id);

// Says why an event cannot be used, without quoting it.
struct Malformed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string encode(const Event& event);

// Returns nothing for an unknown event type, or for an entity type that is not in `wanted`. Throws
// Malformed.
std::optional<Event> decode(std::string_view payload, const Names& wanted);

// Adds one to the last group of a UUID. The events of a batch have consecutive ids, so the first
// one names them all. Returns an empty text for an id of any other form.
std::string next_event_id(const std::string& id);

// The event id of a cascaded entity. It is the same in every run and every service.
std::string derived_id(const std::string& root_event_id, const std::string& entity_type,
                       const std::string& entity_id);

}  // namespace sexton::protocol
