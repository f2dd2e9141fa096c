#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cascade/gate.h"
#include "cascade/holds.h"
#include "retention/oversize.h"

namespace sexton::retention {

// What retention heeds and uses on a database where `sexton install` has run.
struct Installation {
  // Nothing if Sexton is not installed. Holds follow the links of the last install as well as those
  // of `graph`, so they shield the same rows whichever config the run has.
  static std::unique_ptr<Installation> find(sql::Connection& db, const config::Config& config,
                                            sql::Catalog& catalog, const graph::Graph& graph,
                                            std::optional<std::int64_t> lease);

  // Where the last install had a stream, and the plan deletes entities.
  void plan_announcements(const sql::Catalog& catalog, cascade::Plan& plan);

  state::Store store;
  std::string id;
  config::Config installed;
  std::optional<cascade::Gate> gate;
  std::optional<cascade::Shield> shield;  // if there are holds
  std::optional<Oversize::Books> books;
  std::optional<Announcer> announcer;
};

}  // namespace sexton::retention
