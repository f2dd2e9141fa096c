#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "erasure/database.h"
#include "erasure/named_entities.h"
#include "exports/table_text.h"

// Copies all that is one entity's own, for a person who has asked for their data.
namespace sexton::exports {

struct ExportCommand {
  std::string entity;
  std::string id;  // without its tenant, which is in `intent`
  store::Intent intent;
  Format format = Format::json;
};

// One entity's rows from one snapshot, kept in a temporary file. It points into its Database.
class Export {
 public:
  using Tables = std::map<std::string, TableText>;  // by label

  // Reads the rows, and then records the export in the audit log, if Sexton is installed. Throws a
  // refusal if there is no such entity, and Halted if the run is stopped.
  Export(erasure::Database& database, ExportCommand command);

  const ExportCommand& command() const { return command_; }

  std::string entity_id;  // canonical and qualified
  Instant time;           // of the snapshot
  Tables tables;          // each that the links lead to, even if it has no row
  Tables archived;
  std::vector<std::string> secret_columns;  // left out of those tables, as `users.password`

  // The other services that have data too, each with the entities to export there.
  std::map<std::string, std::set<std::string>> services;

  std::vector<std::string> targets;  // that have copies or files of exported rows
  std::vector<std::string> warnings;

 private:
  void read(const graph::Graph& graph, const erasure::NamedEntity& named, bool is_reused);
  TableText& text_of(Tables& texts, const sql::Table& table);
  bool has_rows_of(const sql::Table& table) const;
  std::int64_t all_rows() const;
  void find_other_holders(const std::vector<graph::Entity>& entities);
  void audit();

  erasure::Database& database_;
  ExportCommand command_;
  Spool spool_;
};

}  // namespace sexton::exports
