#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "store/dead_letters.h"
#include "store/deliveries.h"
#include "store/list_filter.h"
#include "store/orphan_scans.h"

// The reads behind the lists that the commands and the API show.
namespace sexton::store {

// Tombstones of one era, `current` or `history`, by rising id. A filter may read them all.
Tombstones list_deletions(sql::Transaction& tx, const Store& store, Era era,
                          const ListFilter& filter, const PageRange& range);

// By rising id.
DeadLetters list_dead_letters(sql::Transaction& tx, const Store& store, std::int64_t after,
                              std::int64_t limit);

OrphanTasks tasks_with_ids(sql::Transaction& tx, const Store& store, const Ids& ids);

struct DeliveryFilter {
  std::int64_t after = 0;  // an id
  std::optional<std::string> target;
  bool only_failed = false;
};

// By rising id.
Deliveries list_deliveries(sql::Transaction& tx, const Store& store, const DeliveryFilter& filter,
                           std::int64_t limit);

// Those of `ids` that belong to a queued delivery.
Ids queued_delivery_ids(sql::Transaction& tx, const Store& store, const Ids& ids);

// Some deliveries that are queued now. Its condition matches none that is queued later.
struct DeliverySelection {
  sql::Sql condition;
  std::map<std::string, std::int64_t> counts;  // by target
};

// Selects all deliveries to `target` or, without one, those with these ids.
DeliverySelection select_deliveries(sql::Transaction& tx, const Store& store,
                                    const std::optional<std::string>& target, const Ids& ids);

}  // namespace sexton::store
