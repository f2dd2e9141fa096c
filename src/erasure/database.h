#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "cascade/run_control.h"
#include "store/audit.h"
#include "store/control.h"
#include "store/outbox.h"

namespace sexton::erasure {

// A connection to a database, with its catalog and what Sexton has installed there.
class Database {
 public:
  // Throws a usage error if Sexton's tables are of another format. `given` must outlive the object.
  Database(const config::Config& given, const cascade::Env& environment);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;

  bool is_installed() const { return control.version > 0; }

  std::optional<store::Store> own_store() const {
    return is_installed() ? std::optional(store) : std::nullopt;
  }

  // Throws a usage error that asks for `sexton install`, if that is needed.
  void expect_installed();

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

  const config::Config& config;
  cascade::Env env;
  std::unique_ptr<sql::Connection> db;
  sql::Catalog catalog;
  store::Store store;  // where Sexton's tables are, or would go
  store::Control control;

 private:
  cascade::RunControl run_control_;
  std::string config_hash_;
};

}  // namespace sexton::erasure
