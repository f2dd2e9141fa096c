#pragma once

#include <filesystem>

#include "config/config.h"

namespace sexton::config {

// Whether to read the `database` key. When the command line names the database, the variable in
// that key need not be set.
enum class Database { read, overridden };

// Reads and validates a config file. Throws a usage error that names the file and the line.
Config load(const std::filesystem::path& file, Database database = Database::read);

}  // namespace sexton::config
