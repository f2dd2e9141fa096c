#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/error.h"
#include "sql/connection.h"

namespace sexton::sql {

// A database's address. It may hold a password, so only `describe` goes into any output.
struct Url {
  std::string text;
  std::filesystem::path base;  // what a relative path in it is relative to
  Place place;
};

// The engine, host and database, with no secret. Throws a usage error for a malformed URL.
std::string describe(const Url& url);

// Never creates a database. Throws a usage error for a malformed URL or a missing file, and a
// Failure if the server cannot be reached or refuses the login. With `read_only`, SQLite's file is
// opened for reading alone.
std::unique_ptr<Connection> connect(const Url& url, bool read_only = false);

// A private SQLite database for a run's own notes. It stays in a few megabytes of memory, spills
// to an unnamed temporary file, and is gone when closed.
std::unique_ptr<Connection> open_scratch();

}  // namespace sexton::sql
