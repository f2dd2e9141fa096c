#pragma once

#include <span>
#include <vector>

#include "erasure/database.h"
#include "graph/graph.h"
#include "protocol/hold_events.h"
#include "store/dead_letters.h"
#include "store/shared_holds.h"

namespace sexton::sync {

// Whether a hold on this ID does not say which tenant's entity it means. Such a hold is stored but
// not confirmed, and it stops retention and orphan clean-up until it is released.
bool lacks_tenant(const graph::Entity& entity, const std::string& id);

// Applies the events about holds in some messages. It uses transactions of its own, since a new
// hold must wait for every running batch. Applying an event again changes nothing.
class HoldReceiver {
 public:
  // Passes over the messages that have a cause, and gives one to each that cannot be used.
  HoldReceiver(erasure::Database& database, const std::vector<graph::Entity>& entities,
               std::span<store::DeadLetter> messages);

  // Whether the messages place a hold that the database does not have. Only reads.
  bool has_new_hold();

  // Applies the holds and releases. It writes only if one of them is new.
  void apply_holds();

  // Also confirms repeated holds again, and stores the replies and requests.
  void apply_all();

 private:
  void sort(const protocol::HoldEvent& event, store::DeadLetter& message);
  store::SharedHolds find_changes(sql::Transaction& tx, bool confirms_again) const;
  void find_row_keys(sql::Transaction& tx, store::SharedHolds& holds) const;
  void apply(bool confirms_again);
  void save_requests(sql::Transaction& tx) const;

  erasure::Database& database_;
  const std::vector<graph::Entity>& entities_;
  store::SharedHolds holds_;
  std::vector<protocol::HoldEvent> replies_;
  std::vector<protocol::HoldEvent> requests_;  // and the answers to them
};

}  // namespace sexton::sync
