#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "archive/format.h"
#include "graph/graph.h"

namespace sexton::archive {

// What becomes of one archived row.
struct Edit {
  enum class Kind {
    erased,      // left out, since it belongs to an erased entity
    superseded,  // left out, since a newer row has its key or its parent's
    changed,     // given `values`, as `nullify` or `redact` would have
  };
  Kind kind = Kind::erased;
  const sql::Table* family = nullptr;
  std::map<std::string, sql::Value> values;         // by column
  std::vector<const graph::Assignment*> templates;  // which give each row a value of its own

  bool operator==(const Edit&) const = default;
};

// The edits to one batch's file, by line number from 0.
using Edits = std::map<std::int64_t, Edit>;

// Calls `visit` with each line of the batch that is not left out, after making its changes.
void for_each_edited(
    const BatchFile& batch, const Edits& edits,
    const std::function<void(std::size_t section, std::int64_t number, std::string line)>& visit);

}  // namespace sexton::archive
