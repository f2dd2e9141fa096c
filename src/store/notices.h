#pragma once

#include <string>
#include <vector>

#include "protocol/events.h"
#include "store/tombstones.h"

namespace sexton::store {

// The last command that was published for a cascaded entity. It is kept for services that join
// later. Writers must hold the lock on sexton_counter.
struct Notice {
  std::string event_id;
  std::string cause;  // the event of the tombstone that claims the entity
  std::string root_event_id;
  std::string entity_type;
  std::string entity_id;
  OwnerCommand command = OwnerCommand::none;
  std::int64_t stamp = 0;  // its cause's, when the claim was last seen
  Instant changed_at;
};

using Notices = std::vector<Notice>;

Notices read_notices(sql::Transaction& tx, const Store& store, const Names& event_ids);

// Hands `take` all the notices of these causes.
void for_each_page(sql::Transaction& tx, const Store& store, const Names& causes,
                   const std::function<void(const Notices&)>& take);

// Inserts or updates the notices, whose event ids must differ.
void save_notices(sql::Transaction& tx, const Store& store, const Notices& notices);

// The event that publishes a command for a cascaded entity.
protocol::Event command_event(const Notice& notice, const Tombstone& cause, OwnerCommand command);

// The next page of the notices that are withdrawn or ordered, by event id.
Notices final_notices(sql::Transaction& tx, const Store& store, const std::string& after);

// The next page of these causes' notices that are not withdrawn, and do not have this stamp.
Notices stale_notices(sql::Transaction& tx, const Store& store, const Names& causes,
                      const std::optional<Notice>& after, std::int64_t stamp);

}  // namespace sexton::store
