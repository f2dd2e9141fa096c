#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/catalog.h"
#include "sql/connection.h"
#include "sql/state_dialect.h"

namespace sexton::sql {

// One step of a trigger, which refuses the write or runs statements when its conditions hold.
// Conditions may use NEW and OLD, and an empty condition is true.
struct Check {
  Sql first;  // a cheap condition, which is evaluated before the others

  // An indexed condition on the claims, which are aliased `sexton_c`. If it is empty, the check
  // takes effect without reading any claims.
  Sql probe;

  // A further condition on those claims and on their tombstones, which are aliased `sexton_t`.
  Sql then;

  std::vector<Sql> statements;  // if there are none, the write is refused
  std::string complaint;        // follows the deleted entity's name in the error message

  // The conditions may name types, operators and functions that are not built in.
  bool needs_search_path = false;
};

// A trigger on an application's table, described in the same way for every engine.
struct Trigger {
  enum class Event { insert, update, remove };

  std::string name;
  std::string table_schema;
  std::string table;
  bool before = true;
  Event event = Event::insert;
  std::vector<Check> checks;
  std::vector<std::string> entity_types;  // every type that its error messages can name

  // It follows an insert, and the engine may check all the rows together at the statement's end.
  bool may_wait_for_statement = false;
};

struct InstalledTrigger {
  std::string name;
  std::string table_schema;
  std::string table;
  bool enabled = true;
  std::string definer;  // as in Definer::account
};

// The account with whose rights new triggers and views will run. It is empty on an engine where
// they go on working whatever becomes of the account that made them.
struct Definer {
  std::string account;
  bool is_role = false;
};

// Writes the engine-specific SQL for the triggers and views that Sexton adds to an application's
// tables. `home` is the schema that holds Sexton's tables. Immutable and thread-safe.
//
// A trigger's name is a digest of its text, so any change to that text replaces the trigger in
// every installation. A check whose column or table has gone is passed over, where the engine lets
// a migration remove it.
class TriggerDialect {
 public:
  virtual ~TriggerDialect() = default;

  // In a BEFORE INSERT trigger, the value that an auto-assigned key is about to get. It is NULL if
  // the engine will choose a value that no row has had.
  virtual Sql coming_id(const Table& table, const Column& column) const = 0;

  // A number that identifies the writer's connection. Empty unless the engine has a REPLACE that
  // fires delete triggers.
  virtual Sql replacing_session() const { return {}; }

  // Whether another trigger can change a row after a BEFORE trigger has seen it.
  virtual bool triggers_change_rows() const { return true; }

  // Whether a check that runs statements can share a trigger with other checks.
  virtual bool has_branches() const { return true; }

  // The condition that a claim is of a request that this very write may have caused, through
  // another trigger. Empty if the engine cannot tell.
  virtual Sql is_own_request(const std::string& /*home*/) const { return {}; }

  // Each of these lists is idempotent, and can run in one transaction where the engine allows that.
  virtual std::vector<Sql> create_trigger(const std::string& home,
                                          const Trigger& trigger) const = 0;
  virtual std::vector<Sql> drop_trigger(const std::string& home,
                                        const InstalledTrigger& trigger) const = 0;
  virtual std::vector<Sql> create_view(const Sql& name, const Sql& query) const = 0;
  virtual std::vector<Sql> drop_view(const std::string& home, const std::string& schema,
                                     const std::string& view) const = 0;

  // Creates a view that reads a table with the privileges of whoever reads the view. `rest` follows
  // the table in FROM.
  virtual std::vector<Sql> create_live_view(const std::string& home, const Table& table,
                                            const std::string& view, const Sql& rest) const = 0;

  // Keeps a live view from standing in the way of a migration, until `create_live_view` runs again.
  // The view stays readable where the engine allows that.
  virtual std::vector<Sql> lift_live_view(const std::string& home, const std::string& schema,
                                          const std::string& view) const = 0;

  // Chooses between this user and its role. Throws a usage error if triggers would fail with the
  // rights of either. `tables` are those of `home` that will have triggers.
  virtual Definer choose_definer(Transaction& /*tx*/, const std::string& /*home*/,
                                 const std::vector<std::string>& /*tables*/) const {
    return {};
  }

  // Makes a statement name that definer, if it creates a trigger or a view that needs one.
  virtual std::string with_definer(const std::string& statement, const Definer& /*definer*/) const {
    return statement;
  }

  // Returns why these triggers fail, or could fail unnoticed, because of their definers.
  virtual std::optional<std::string> definer_fault(
      Transaction& /*tx*/, const std::string& /*home*/,
      const std::vector<InstalledTrigger>& /*installed*/) const {
    return std::nullopt;
  }

  // Lists the triggers that Sexton has installed.
  virtual std::vector<InstalledTrigger> triggers(Transaction& tx,
                                                 const std::string& home) const = 0;

  // Returns a warning for each server setting under which guards would hurt the application.
  virtual std::vector<std::string> cautions(Transaction& /*tx*/) const { return {}; }

  // Between these two calls, the transaction's writes are neither guarded nor captured.
  virtual void bypass_guards(Transaction& tx) const = 0;
  virtual void end_bypass(Transaction& /*tx*/) const {}
};

// A trigger's timing and event, such as `BEFORE INSERT`.
Sql timing_of(const Trigger& trigger);

// The FROM and WHERE clauses that find the claims of a check, joined to their tombstones.
Sql claims_of(const StateDialect& state_dialect, const std::string& home, const Check& check);

// The entity type and ID of the deletion that a row of `claims_of` belongs to.
Sql claimed_type();
Sql claimed_id();

}  // namespace sexton::sql
