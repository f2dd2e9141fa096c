#pragma once

#include <vector>

#include "store/batches.h"

// The columns of sexton_deletion and sexton_batch. Only this library includes this header.
namespace sexton::store {

std::vector<sql::StateTable> batch_tables();

const Names& identity_columns();
void read_identity(Fields fields, Tombstone& tombstone);
void write_identity(Values& values, const Tombstone& tombstone);

const Names& batch_columns();
Batch read_batch(Fields fields);
void write_batch(Values& values, const Batch& batch);

// The query of the view sexton_tombstone, or of sexton_history.
sql::Sql tombstone_view(const Store& store, Era era);

}  // namespace sexton::store
