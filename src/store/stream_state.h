#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "store/store.h"

// The one row of sexton_stream, which holds this service's state as a member of the stream.
namespace sexton::store {

// What this service last announced to the others.
struct Announcement {
  std::string interests;      // its name and its entities, one a line
  std::optional<Instant> at;  // nothing if it must announce itself again
};

Announcement read_announcement(sql::Transaction& tx, const Store& store);

// With `is_changed`, this also counts as a change of membership.
void save_announcement(sql::Transaction& tx, const Store& store, const std::string& interests,
                       Instant at, bool is_changed);

// Makes this service announce itself again.
void expire_announcement(sql::Transaction& tx, const Store& store);

// Also deletes the announcements that have not been sent.
void drop_unsent_announcements(sql::Transaction& tx, const Store& store);

// How often the membership has changed since open deletions were last published again.
std::int64_t count_membership_changes(sql::Transaction& tx, const Store& store);

// Resets that count, unless it is no longer `changes`.
void clear_membership_changes(sql::Transaction& tx, const Store& store, std::int64_t changes);

// Makes this service announce itself and publish its open deletions again.
void request_resend(sql::Transaction& tx, const Store& store);

// Why the consumer has lost its position; empty if it has not.
std::string read_stream_alert(sql::Transaction& tx, const Store& store);

void save_stream_alert(sql::Transaction& tx, const Store& store, const std::string& alert);

// Forgets the consumer's positions, unless there is an alert, which an operator must accept.
void rewind_unless_alerted(sql::Transaction& tx, const Store& store);

// Forgets the consumer's positions and the alert, and requests a resend.
void rewind_stream(sql::Transaction& tx, const Store& store);

}  // namespace sexton::store
