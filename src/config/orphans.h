#pragma once

#include "config/config.h"

namespace sexton::config {

// Where to learn which IDs of another service's entity exist, in place of asking over the stream.
// Has either `database` and `table`, or `ids`.
struct IdSource {
  Place place;
  std::string entity;
  std::optional<std::string> database;  // a URL
  TableName table;
  std::optional<Mark> mark;
  std::optional<std::filesystem::path> ids;  // absolute
  std::optional<std::string> column;
};

// The `orphans:` section.
struct Orphans {
  Duration observe = std::chrono::days(7);
  Duration every = std::chrono::hours(24);
  double max_share = 0.5;
  std::optional<Window> window;  // the time of day in which the agent may scan
  std::vector<IdSource> owners;
};

}  // namespace sexton::config
