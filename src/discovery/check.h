#pragma once

#include <set>
#include <string>
#include <vector>

#include "cascade/limits.h"

namespace sexton::discovery {

// A problem that `sexton check` reports, with its fix.
struct Finding {
  bool is_error = false;
  std::string kind;  // as docs/reference/discovery.md lists them
  std::string message;
  std::string fix;
};

// The result of `sexton check`.
struct Findings {
  std::vector<Finding> all;
  std::vector<std::string> grants;       // all that the config needs, held or not
  std::set<std::string> checked_tables;  // whose foreign keys `speed_grant` would leave unchecked
  std::string speed_grant;
  std::size_t ignored = 0;
  bool is_complete = true;  // false if an error kept other checks from running

  // Both ignore a finding that is already recorded.
  void error(std::string kind, std::string message, std::string fix);
  void warn(std::string kind, std::string message, std::string fix);

  // Runs `step`, and records a usage error or refusal from it as an error. Returns whether the step
  // succeeded.
  bool attempt(const std::string& kind, const std::function<void()>& step);
};

// Compares the config with the database and the stream. Changes neither. Errors come first.
Findings check(const config::Config& config, const cascade::Env& env);

}  // namespace sexton::discovery
