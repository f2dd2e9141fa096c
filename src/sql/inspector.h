#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "sql/catalog.h"

namespace sexton::sql {

// A server's replication status.
struct Replication {
  // A place in the log that a primary and its replicas share.
  struct Position {
    std::string cluster;  // which log
    std::int64_t offset = 0;
  };

  std::optional<std::string> fault;  // why it is not replicating: "has paused its replay"
  std::optional<Duration> lag;  // as the server reports it; may be too high, so prefer `position`
  std::optional<Position> position;  // what a primary has written, or a replica has applied
};

// A privilege that the role needs.
struct Right {
  std::string statement;  // the statement that grants it, for the user to run
  bool is_held = false;
};

// Where a database is. A copy of it elsewhere differs in both members.
struct Location {
  // As the URL gives it, without the user. A failover or a restore leaves it as it is.
  std::string address;

  // The running server and the database in it, or the file. It is the same through every pooler and
  // host name, and may change when the server restarts.
  std::string server;
};

// Reads a server's catalog, statistics and status. Call it inside a transaction of its connection.
class Inspector {
 public:
  virtual ~Inspector() = default;

  // Reads the catalog. On a database server, this takes a fixed number of round trips.
  virtual Catalog catalog() = 0;

  // Returns a text that changes when a foreign key, a trigger or an installation of Sexton is added
  // or removed, and perhaps at other times. This is much quicker than reading the catalog.
  virtual std::string schema_stamp() = 0;

  // Returns a text that changes whenever `catalog` would describe a table of the default schemas or
  // of `schemas` differently, apart from its size, and perhaps at other times.
  virtual std::string catalog_version(const std::vector<std::string>& schemas) = 0;

  // If the server hides from this role whether Sexton is installed in `schema`, returns the
  // statement that would let the role see that.
  virtual std::optional<std::string> grant_to_see_installation(const std::string& /*schema*/) {
    return std::nullopt;
  }

  virtual Instant now() = 0;

  virtual Location location() = 0;

  // Has the engine check a statement's names, types and privileges without running it.
  virtual void rehearse(const Sql& statement) = 0;

  // How many rows meet `condition`, from statistics or a small sample. Quick on any table.
  virtual std::int64_t estimate(Relation relation, const Sql& condition) = 0;

  // The pages of the table's largest member. Only where Traits::address_ranges.
  virtual std::int64_t pages(const Table& table) = 0;

  // The default is for an engine that has no replicas.
  virtual Replication replication() { return {.fault = "is not a replica"}; }

  // Whether the table is in the URL's database. MySQL's catalog lists other databases too.
  virtual bool is_local(const Table& /*table*/) { return true; }

  // Whether row security is enabled on the table, even if this role is exempt from it.
  virtual bool has_row_security(const Table& /*table*/) { return false; }

  // The privileges that are needed to create tables and views in `home`, and triggers on `guarded`.
  virtual std::vector<Right> rights_to_install(const std::string& /*home*/,
                                               const std::vector<const Table*>& /*guarded*/) {
    return {};
  }
};

}  // namespace sexton::sql
