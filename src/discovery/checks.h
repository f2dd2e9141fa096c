#pragma once

#include "discovery/check.h"
#include "discovery/schema.h"
#include "erasure/database.h"

// The parts of `check`.
namespace sexton::discovery {

// The tables that a config reads and changes. A family of tables is listed as its topmost parent.
struct Reach {
  // Does no I/O.
  Reach(const erasure::Database& database, const Schema& schema);

  TableSet read;
  TableSet updated;
  TableSet deleted;
  TableSet covered;  // those that lose rows, or that a link of the config leads to
  std::vector<const graph::Link*> followed;
  Tables in_order;  // all that are read
};

// The inputs that every check shares, and the findings that they add to.
struct CheckContext {
  erasure::Database& database;
  const Schema& schema;
  const Reach& reach;
  Findings& findings;
};

// Reports references, polymorphic labels and partitions that no link covers.
void check_gaps(const CheckContext& context);

// Reports entities and links that may confuse the IDs of two tenants.
void check_tenants(const CheckContext& context);

// Reports values that are not valid JSON, and links to IDs inside values that find no ID.
void check_embedded_ids(const CheckContext& context);

// Returns whether the role may do all that a run does.
bool check_privileges(const CheckContext& context);

// Reports what `install` still has to do, and whether the role may do it.
void check_installation(const CheckContext& context);

// Checks for reused IDs, and checks the stream's topic and the tombstones' TTL.
void check_stream(const CheckContext& context);

// Checks that each source's topic can be read, and that its newest messages fit the source.
void check_sources(const CheckContext& context);

}  // namespace sexton::discovery
