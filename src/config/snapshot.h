#pragma once

#include <string>

#include "config/config.h"

// The part of a config that says what goes with an entity: its entities, keys and links. It is
// stored at install, so that a run with another config, or with none, can still honour holds.
namespace sexton::config {

std::string snapshot_of(const Config& config);

Config from_snapshot(const std::string& snapshot);

// Stands for all that decides what an erasure does, for the audit log.
std::string hash_of(const Config& config);

}  // namespace sexton::config
