#pragma once

#include <functional>
#include <string>

#include "config/config.h"

// A snapshot is the part of a config that says what is deleted with an entity: its entities, keys
// and links. `install` stores it, so that a run with another config, or none, can honour holds.
namespace sexton::config {

std::string snapshot_of(const Config& config);

// Returns the snapshot with the other settings that a run without a config must obey: policies,
// archives, marks, and which tables have targets. Unlike the snapshot, these may change without a
// new install. `schema_of` gives the schema of an unqualified name, or nothing to leave that open.
std::string snapshot_with_settings(
    const Config& config,
    const std::function<std::optional<std::string>(const TableName&)>& schema_of);

// Whether `snapshot`, which has settings, was made from a config that installs the same guards and
// views as this one.
bool installs_the_same(const Config& config, const std::string& snapshot);

// Removes the settings that `snapshot_with_settings` added.
std::string without_settings(const std::string& snapshot);

// Reads a snapshot, with or without settings.
Config from_snapshot(const std::string& snapshot);

// Returns the tables that had a target when the snapshot was stored.
std::vector<TableName> targeted_in(const std::string& snapshot);

// Adds foreign keys, written as links, to those in a snapshot that has settings.
std::string with_foreign_keys(const std::string& snapshot, const std::vector<Link>& keys);
std::vector<Link> foreign_keys_in(const std::string& snapshot);

// Visits the names in the config's entities, tables, links and policies.
void for_each_table_name(Config& config, const std::function<void(TableName&)>& visit);

// A digest of everything that decides what an erasure does, for the audit log.
std::string hash_of(const Config& config);

}  // namespace sexton::config
