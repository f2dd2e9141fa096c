#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/model.h"

namespace sexton::erasure {

// All that a config asks `install` to put in a database, besides the tables. While the guards are
// off, that leaves out the triggers on the application's tables.
struct DesiredSchema {
  struct View {
    std::string schema;
    std::string name;
    std::vector<sql::Sql> statements;
    const sql::Table* table = nullptr;  // of a live view
  };

  // Does no I/O. Throws a usage error if the config asks for something that cannot work.
  DesiredSchema(const Database& database, const Model& model);

  // A trigger's name is a digest of its text, so a trigger with the right name is up to date.
  std::vector<sql::Trigger> triggers;
  std::map<std::string, View> views;  // by their names in `objects`
  store::Objects objects;
  std::string graph;
  std::string generation;
  std::vector<std::string> warnings;
};

// Whether a trigger on this table watches Sexton's own data, and so stays while the guards are off.
bool is_on_own_table(const std::string& table);

// Returns the schema and name of the view that a row of sexton_object records, if it is a view.
std::optional<std::pair<std::string, std::string>> view_named(const std::string& object);

// How a database differs from the desired schema.
struct Drift {
  Drift(Database& database, const DesiredSchema& desired_schema);

  // For people; empty if there is no drift.
  std::vector<std::string> lines;

  std::vector<const sql::Trigger*> missing;
  std::vector<sql::InstalledTrigger> broken;  // disabled, or on the wrong table
  std::vector<sql::InstalledTrigger> surplus;
  std::vector<sql::InstalledTrigger> current;  // the rest of those that are installed
  store::Objects objects;                      // as installed

  // Why the triggers may fail the application's writes. It is in `lines` too.
  std::optional<std::string> definer_fault;
};

}  // namespace sexton::erasure
