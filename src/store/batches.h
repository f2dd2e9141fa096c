#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <vector>

#include "store/tombstones.h"

// The rows of sexton_deletion and sexton_batch. Only this library includes this header.
//
// Deletions that are recorded together get consecutive ids, and the first of those as their
// `batch`. A row of sexton_batch holds the state of a range of them. When some take another course,
// the range is cut into several rows, and no row of sexton_deletion is written again.
namespace sexton::store {

// One row of sexton_batch.
struct Batch {
  std::int64_t batch = 0;
  std::int64_t first_id = 0;
  std::int64_t last_id = 0;
  protocol::DeletionState state;
  nlohmann::json counts;
  nlohmann::json reported;
  nlohmann::json services;

  // Gives one of its deletions the state, and that deletion's own counts.
  void fill(Tombstone& tombstone) const;
};

using Batches = std::vector<Batch>;  // by rising first_id

// Returns null if none of them has this id.
const Batch* batch_of(const Batches& batches, std::int64_t id);

// Appends the rows of sexton_deletion that meet `condition`, by rising id and without their states.
void read_identities(sql::Transaction& tx, const Store& store, const sql::Sql& condition,
                     Tombstones& found);

// Reads the batches that meet `condition` and may hold these deletions, which are by rising id.
Batches read_batches(sql::Transaction& tx, const Store& store, const Tombstones& tombstones,
                     const sql::Sql& condition, sql::Lock lock);

// Reads the batches of all of these deletions, even if another transaction is cutting them.
Batches read_batches_of(sql::Transaction& tx, const Store& store, const Tombstones& tombstones,
                        sql::Lock lock);

// Inserts the deletions that are new, and updates the others, which the caller has locked. They
// must be by rising id.
void save_tombstones(sql::Transaction& tx, const Store& store, Tombstones tombstones);

}  // namespace sexton::store
