#pragma once

#include <set>

#include "archive/ownership.h"
#include "erasure/run.h"

// Finds the rows of deletions in archives. Only reads.
namespace sexton::erasure {

// Gives `ownership` every key that these deletions have claimed or stored, and their entities' own.
// With `ids_are_unguarded`, a deletion that is still being purged counts as purged at its last
// change.
void add_deletions(cascade::PagedReader& paged_reader, const store::Store& store,
                   const std::vector<graph::Entity>& entities, const store::Tombstones& tombstones,
                   bool ids_are_unguarded, archive::Ownership& ownership);

// The families that the config's policies delete from by age.
std::set<const sql::Table*> policy_tables(const config::Config& config,
                                          const sql::Catalog& catalog);

// Returns `families`, and every family whose rows decide which entity their rows belong to.
std::set<const sql::Table*> with_ancestors(const graph::Graph& graph,
                                           std::set<const sql::Table*> families);

// Searches the archives that say `on_erase: remove` for the rows of some deletions.
class ArchiveSearch {
 public:
  // Reads nothing yet. `removed` are the families to look for.
  ArchiveSearch(Run& run, std::set<const sql::Table*> removed);

  // The folders to read, each once. They include archives with `keep` that hold parents.
  const std::vector<archive::Destination>& folders() const { return folders_; }

  // The caller holds a lock on each folder. Throws an Error if an archive cannot be read.
  void run(const store::Tombstones& tombstones);

  cascade::PagedReader paged_reader;
  archive::ArchiveIndex index;
  archive::Ownership ownership;
  std::vector<archive::Manifest> runs;
  std::set<std::size_t> sources;  // those of the index that hold rows of `removed`

 private:
  Run& run_;
  std::set<const sql::Table*> removed_;
  archive::ArchivedTables tables_;
  std::vector<archive::Destination> folders_;
};

// Runs `work`, and returns the message of what kept it from reading or writing an archive.
std::optional<std::string> archive_failure(const std::function<void()>& work);

}  // namespace sexton::erasure
