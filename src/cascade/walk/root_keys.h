#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cascade/delete/batch.h"

namespace sexton::cascade {

// By owner, the tenant of each deletion that must take no other tenant's rows.
using Tenants = std::map<std::uint32_t, std::string>;

// Where deletions start: keys of one node's rows, which may have gone already.
struct RootKeys {
  std::size_t node = 0;
  const Step* step = nullptr;  // from the key's columns to those same columns, placed in the node
  sql::Rows keys;
  std::vector<std::uint32_t> owners;  // for each key: the deletion that it belongs to, from 0
  Tenants tenants;

  // If false, a key that has a row has been reused by someone else, and is skipped.
  bool take_rows = true;

  // Whether `restrict` links apply to a row that is already deleted.
  bool absent_is_restricted = false;

  // If set, a key that has no row stands for nothing, and its dependents are not looked for.
  bool skips_absent = false;
};

Tenants tenants_of(const std::vector<RootKeys>& root_keys);

// Returns the keys for which `found`, a result of following the root keys' step, has no row. They
// are given as rows of the node with NULL in every other column, with their owners.
std::pair<sql::Rows, std::vector<std::uint32_t>> absent_rows(const Plan& plan,
                                                             const RootKeys& root_keys,
                                                             const sql::Rows& found);

// Deletes the tree of each of `owners` deletions, whole or not at all. Throws as delete_roots does.
// Those that stay are given as rows of their numbers.
Outcome delete_trees(const Batch& batch, const std::vector<RootKeys>& root_keys,
                     std::size_t owners);

}  // namespace sexton::cascade
