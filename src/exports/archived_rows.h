#pragma once

#include <functional>
#include <list>
#include <set>
#include <string>

#include "archive/ownership.h"
#include "erasure/database.h"
#include "exports/table_text.h"

namespace sexton::exports {

// Finds an entity's rows in archives, by the links that lead to its rows in the tables.
class ArchivedRows {
 public:
  // Reads the archives' folders, and keeps them from being rewritten while it lives. `own` is the
  // graph of OwnLinks. Throws an Error if an archive cannot be read.
  ArchivedRows(const erasure::Database& database, cascade::PagedReader& reader,
               const graph::Graph& own, const graph::Entity& entity,
               archive::ArchivedTables tables);

  // Adds the keys of rows that are the entity's, and are in their table.
  void add_keys(const graph::End& referred, const sql::Rows& keys);

  // Adds each archived row of the entity to its table's text. With a `tenant`, it throws a refusal
  // if one of them names another.
  void copy(const std::optional<std::string>& tenant,
            const std::function<TableText&(const sql::Table&)>& text_of);

  std::set<std::string> warnings;

 private:
  void add_folder(const archive::Destination& folder);
  void copy_batch(const archive::BatchFile& batch, const std::set<std::size_t>& sources,
                  const std::function<TableText&(const sql::Table&)>& text_of);
  void copy_history(std::size_t source, TableText& text);

  const erasure::Database& database_;
  cascade::PagedReader& reader_;
  std::vector<graph::Entity> entities_;
  archive::ArchivedTables tables_;
  archive::ArchiveIndex index_;
  archive::Ownership ownership_;
  std::set<archive::Path> folders_;
  std::list<archive::FileLock> locks_;
  std::vector<archive::Manifest> runs_;
};

}  // namespace sexton::exports
