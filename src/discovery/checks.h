#pragma once

#include "discovery/check.h"
#include "discovery/schema.h"
#include "erasure/site.h"

// The parts of `check`.
namespace sexton::discovery {

// What the config does to tables, each by its family.
struct Reach {
  // Does no I/O.
  Reach(const erasure::Site& site, const Schema& schema);

  TableSet read;
  TableSet updated;
  TableSet deleted;
  TableSet covered;  // those that lose rows, or that a link of the config leads to
  std::vector<const graph::Link*> followed;
  Tables in_order;  // all that are read
};

struct Checkup {
  erasure::Site& site;
  const Schema& schema;
  const Reach& reach;
  Findings& findings;
};

// References, labels and partitions that no link covers.
void check_gaps(const Checkup& checkup);

// Returns whether the role may do all that a run does.
bool check_privileges(const Checkup& checkup);

// What `install` has still to do, and whether the role may.
void check_installation(const Checkup& checkup);

// Reused IDs, the topic and the tombstones' TTL.
void check_stream(const Checkup& checkup);

}  // namespace sexton::discovery
