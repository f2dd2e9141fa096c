#include "sync/name_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ids.h"
#include "erasure/service_name.h"
#include "store/stream_state.h"

namespace sexton::sync {
namespace {

using protocol::NameClaim;

std::optional<protocol::Sender> believable_sender(const store::DeadLetter& message) {
  std::optional<protocol::Sender> sender = protocol::sender_of(message.payload);
  if (sender && !message.sender.empty() && message.sender != sender->service) return std::nullopt;
  return sender;
}

// Another process may have stored a higher claim meanwhile.
void save_claims(erasure::Database& database, const store::NameClaims& claims, bool announces) {
  database.write([&](sql::Transaction& tx) {
    database.audit_log(tx);
    store::NameClaims stored = store::read_name_claims(tx, database.store);
    for (const auto& [service, claim] : claims) {
      if (claim.outranks(stored[service]))
        store::save_name_claim(tx, database.store, service, claim);
    }
    if (announces) store::expire_announcement(tx, database.store);
  });
}

void expect_name(const std::string& service, const NameClaim& holder, const NameClaim& here) {
  if (const auto why = erasure::why_silent(service, holder, here))
    throw transport::Unavailable(*why, erasure::adopt_hint);
}

// The epoch follows the clock, so that it also exceeds those that a trimmed topic no longer shows.
NameClaim successor_of(const NameClaim& holder, NameClaim here) {
  here.id = random_uuid();
  here.epoch =
      std::max(holder.epoch + 1, here.since.time_since_epoch() / std::chrono::milliseconds(1));
  return here;
}

}  // namespace

// Only an agent moves the address. A command may come through a tunnel to `localhost`, where a copy
// could be later.
NameClaim NameCheck::verify(erasure::Database& database) {
  const std::string& service = database.config.service;
  NameClaim stored;
  NameClaim here;
  database.read([&](sql::Transaction& tx) {
    here = erasure::describe_database(tx, database);
    stored = erasure::stored_claim(tx, database, here);
  });
  NameClaim holder = stored;
  if (!is_current_ || holder.epoch == 0) holder = find_holder(database, holder, here);
  const bool is_ours = erasure::is_same_database(holder, here);
  if (is_ours &&
      (holder.server != here.server || (database.env.lease && holder.address != here.address))) {
    holder.server = here.server;
    if (database.env.lease) holder.address = here.address;
    ++holder.revision;
  }
  if (holder != stored) save_claims(database, {{service, holder}}, is_ours);
  is_current_ = is_ours;
  expect_name(service, holder, here);
  return holder;
}

// Claims to one name share a partition. So of two databases that claim it at the same moment, both
// read back the same claim first.
NameClaim NameCheck::find_holder(erasure::Database& database, NameClaim holder,
                                 const NameClaim& here) {
  read_ahead(database, holder);
  if (holder.id.empty() && erasure::is_same_database(holder, here)) {
    NameClaim tentative = here;
    tentative.id = random_uuid();
    publish(database.config.service, tentative);
    read_ahead(database, holder);
    if (holder.id.empty())
      throw transport::Unavailable("the stream has not returned this database's claim to its name");
  }
  // A database has one installation at a time, so the holder was uninstalled from this one.
  if (holder.installation != here.installation && holder.server == here.server)
    return successor_of(holder, here);
  if (holder.epoch == 0 && erasure::is_same_database(holder, here)) holder.epoch = 1;
  return holder;
}

void NameCheck::read_ahead(erasure::Database& database, NameClaim& holder) {
  const std::string& service = database.config.service;
  store::Positions positions;
  database.read(
      [&](sql::Transaction& tx) { positions = store::read_positions(tx, database.store); });
  scan_.read(positions, stream_.extents(), [&](const store::DeadLetters& page) {
    for (const store::DeadLetter& message : page) {
      if (message.payload.find(service) == std::string::npos) continue;
      const std::optional<protocol::Sender> sender = believable_sender(message);
      if (!sender || sender->service != service) continue;
      // An earlier version of this installation made no claims, and does not say where it ran.
      const NameClaim& claim = sender->claim;
      if (claim.address.empty() && claim.installation == database.control.installation) continue;
      if (claim.outranks(found_)) found_ = claim;
    }
  });
  if (!found_.id.empty() && found_.outranks(holder)) holder = found_;
}

void NameCheck::publish(const std::string& service, const NameClaim& claim) {
  stream_.send({{"service:" + service, protocol::claim_event(service, claim, claim.since)}});
}

void NameCheck::adopt(erasure::Database& database, const protocol::Intent& intent) {
  const std::string& service = database.config.service;
  NameClaim holder;
  read_ahead(database, holder);
  NameClaim claim;
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    holder.epoch =
        std::max(holder.epoch, store::read_name_claims(tx, database.store)[service].epoch);
    claim = successor_of(holder, erasure::describe_database(tx, database));
    store::save_name_claim(tx, database.store, service, claim);
    store::request_resend(tx, database.store);
    log.add({.action = "adopted",
             .operator_id = intent.operator_id,
             .reason = intent.reason,
             .detail = "the name of service " + service});
    log.save();
  });
  try {
    publish(service, claim);
  } catch (const transport::Unavailable& failure) {
    throw transport::Unavailable(failure.what(),
                                 "the name is adopted, and the agent will tell the other services");
  }
}

bool note_senders(store::NameClaims& holders, const std::string& service,
                  std::span<store::DeadLetter> messages) {
  bool has_rival = false;
  for (store::DeadLetter& message : messages) {
    const std::optional<protocol::Sender> sender = believable_sender(message);
    if (!sender) continue;
    if (sender->claim.epoch > 0 && sender->claim.outranks(holders[sender->service]))
      holders[sender->service] = sender->claim;
    const auto holder = holders.find(sender->service);
    if (holder == holders.end() || !sender->is_disregarded(holder->second)) continue;
    has_rival |= sender->service == service;
    message.cause = fmt::format(
        "it is from a database that does not have the name \"{}\"; if that one should, run "
        "`sexton stream adopt` there",
        sender->service);
  }
  return has_rival;
}

// A rival has not seen this database's claim, which a trimmed topic may have lost. The announcement
// shows it again.
void screen_senders(erasure::Database& database, std::span<store::DeadLetter> messages) {
  if (messages.empty()) return;
  const std::string& service = database.config.service;
  store::NameClaims stored;
  database.read(
      [&](sql::Transaction& tx) { stored = store::read_name_claims(tx, database.store); });
  store::NameClaims holders = stored;
  const bool has_rival = note_senders(holders, service, messages);
  if (holders != stored || has_rival) save_claims(database, holders, has_rival);
  if (holders[service] == stored[service]) return;
  NameClaim here;
  database.read([&](sql::Transaction& tx) { here = erasure::describe_database(tx, database); });
  expect_name(service, holders[service], here);
}

}  // namespace sexton::sync
