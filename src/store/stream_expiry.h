#pragma once

#include "store/store.h"

namespace sexton::store {

// Up to `list_size` event ids whose stored answers or delays are older than `cutoff`, and of no
// further use.
Names find_expired_answers(sql::Transaction& tx, const Store& store, Instant cutoff);

void delete_answers(sql::Transaction& tx, const Store& store, const Names& event_ids);

}  // namespace sexton::store
