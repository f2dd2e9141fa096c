#pragma once

#include <filesystem>
#include <map>

#include "cascade/archive/archive.h"

namespace sexton::cascade::archive {

// Where a family's rows are kept: in a history table, or else in a folder.
struct Destination {
  Place place;
  const sql::Table* history = nullptr;
  std::filesystem::path dir;
};

using Destinations = std::map<const sql::Table*, Destination>;

// For each deleted family that is archived. One that goes with the rows of an archived family, and
// has no `archive` of its own, shares that family's folder; with only a history table to go by, it
// is a usage error. Does no I/O.
Destinations find_destinations(const Sources& sources);

}  // namespace sexton::cascade::archive
