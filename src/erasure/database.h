#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cascade/run_control.h"
#include "graph/stale.h"
#include "store/control.h"
#include "store/schema.h"
#include "store/transitions.h"

namespace sexton::erasure {

// A connection to a database, with its catalog and what Sexton has installed there.
class Database {
  config::Config config_;

 public:
  // Throws a usage error if Sexton's tables are of another format.
  Database(const config::Config& given, const cascade::Env& environment);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  bool is_installed() const { return control.version > 0; }

  // Whether `install` must upgrade the tables before anything else can use them.
  bool has_old_format() const { return is_installed() && control.version < store::format_version; }

  std::optional<store::Store> own_store() const {
    return is_installed() ? std::optional(store) : std::nullopt;
  }

  // Throws a usage error that asks for `sexton install`, if that is needed.
  void expect_installed();

  // Whether the config is the one that was last installed, whatever the schema is now.
  bool has_installed_config() const { return has_installed_config_; }

  // Puts the installed entities, keys, links and marks in place of those of `config`. Returns
  // false, and changes nothing, if `config` is of another service or lacks an installed entity.
  bool adopt_installed_config();

  // Moves the links and tables that a migration has removed from an installed `config` to `stale`.
  // Call it before anything points into `config`.
  void set_aside_stale_parts();

  // Each retries a transaction until it succeeds, and ignores the throttles. `work` may run again
  // after it has committed. Both throw Halted if the run is stopped first.
  void read(const std::function<void(sql::Transaction&)>& work);
  void write(const std::function<void(sql::Transaction&)>& work, Duration lock_wait = {});

  // Retries like `write`, for work that opens its own transaction.
  void insist(const std::function<void()>& work) { run_control_.insist(work); }

  // Whether one of the three above has thrown Halted, after which they all do.
  bool has_halted() const { return run_control_.halted().has_value(); }

  // Like `write`, but waits for every running batch to end, and keeps new ones from starting.
  void write_alone(const std::function<void(sql::Transaction&)>& work);

  store::AuditLog audit_log(sql::Transaction& tx) const { return {tx, store, config_hash_}; }

  store::Outbox outbox(sql::Transaction& tx, Instant now) const {
    return {tx, store, {config.service, control.installation}, now};
  }

  store::Transitions transitions(sql::Transaction& tx, store::AuditLog& log) const {
    return {tx, store, log, {config.service, control.installation}};
  }

  const config::Config& config = config_;
  graph::StaleParts stale;
  cascade::Env env;
  std::unique_ptr<sql::Connection> db;
  sql::Catalog catalog;
  store::Store store;  // where Sexton's tables are, or would go
  store::Control control;

 private:
  cascade::RunControl run_control_;
  std::string config_hash_;
  bool has_installed_config_ = false;
};

}  // namespace sexton::erasure
