#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "erasure/run.h"

// Deletions that a source has started. A source only reports what has happened, so they must never
// take an entity that is alive.
namespace sexton::erasure {

// The operator that is recorded for them.
std::string source_operator(const std::string& topic);

// Whether a source of this service started the deletion, and no order to purge it has been given.
bool is_from_source(const store::Tombstone& tombstone);

// Returns, by deletion, why it cannot be purged: its deleted row is back, or the source that
// would say so has not been read. Takes `lock` on the rows that exist.
std::map<std::int64_t, std::string> find_source_obstacles(sql::Transaction& tx, const Run& run,
                                                          const store::Tombstones& tombstones,
                                                          sql::Lock lock);

}  // namespace sexton::erasure
