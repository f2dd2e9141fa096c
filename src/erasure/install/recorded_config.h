#pragma once

#include <set>
#include <string>
#include <vector>

#include "erasure/run.h"

// What `install` records for runs that have another role or config, or no config.
namespace sexton::erasure {

// Returns the value for the column `graph` of sexton_control.
std::string recorded_config(const Database& database, const ResolvedConfig& resolved_config);

// Adds to such a value the foreign keys that erasure follows and that no link repeats.
std::string with_followed_keys(const std::string& snapshot, const Database& database,
                               const ResolvedConfig& resolved_config);

// Returns the foreign keys of the last install that have gone, and that no link replaces.
std::vector<graph::Link> unreplaced_keys(const Database& database);

// The statements that record which schemas the installation governs.
std::vector<sql::Sql> record_schemas(const Database& database,
                                     const ResolvedConfig& resolved_config);

// Whether the recorded config or schemas differ from what the config now says.
bool is_record_stale(const Database& database, const ResolvedConfig& resolved_config);

// Throws a refusal if the config lacks a link of the last install, or one of the `dropped_keys`,
// through which a hold protects rows.
void check_held_links(Database& database, const ResolvedConfig& resolved_config,
                      const store::Holds& holds, const std::vector<graph::Link>& dropped_keys);

// Throws a refusal if a held row is missing and may have got a new key while no guard saw that.
// Once the guards are mended, nothing would tell that the hold has lost its row. The keys of the
// `rekeyed` entities count as unseen.
void check_held_rows(Database& database, const ResolvedConfig& resolved_config,
                     const std::set<std::string>& rekeyed);

// For each installed archive that the config lacks or has moved, a line that says so. An erasure
// with that config would pass over the archive.
std::vector<std::string> missed_archives(const Database& database);

// Creates the archive folders, if an erasure will search any. An erasure can then take a missing
// folder for one that it cannot see.
void create_archive_folders(const config::Config& config);

}  // namespace sexton::erasure
