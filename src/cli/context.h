#pragma once

#include <string>
#include <vector>

#include "app/json.h"
#include "cascade/limits.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/render/progress.h"
#include "cli/run.h"

namespace sexton::cli {

// What a command runs with: its arguments, and the meaning of the options that all commands take.
class Context {
 public:
  // `result` receives what --json prints at the end, whether or not the command throws.
  Context(Arguments arguments, const Environment& environment, Console& console, Json& result);

  const Arguments& arguments() const { return arguments_; }

  // Loads the file that -c names, or else sexton.yaml.
  config::Config load_config() const;

  // As load_config, but returns an empty config if only --db is given and there is no sexton.yaml.
  config::Config load_any_config() const;

  // The database that --db names, or else the one that the config names.
  sql::Url database(const config::Config& config) const;

  sql::Connector connector(const sql::Url& url, bool read_only) const;

  // The environment for a job on that database. The job's progress is shown, and its stop flag is
  // set by Ctrl-C once stop_cleanly_on_signals has been called.
  cascade::Env env(const sql::Url& url, bool read_only);

  // Shows the plan, and returns if --yes was given or the person at the terminal agrees. Throws a
  // usage error otherwise.
  void confirm(const Page& plan, const std::string& question);

  // Both add to the result. A page is printed at once unless --json is given. The members of a JSON
  // object are printed at the end, and only with --json.
  void report(const Page& page);
  void report(const Json& members);

  // Writes to stderr, even with --quiet.
  void log(const std::string& line);

  // Writes to stdout without escaping anything, unless --json is given.
  void print_verbatim(const std::string& text);

  // Writes a piece of a JSON object that is too large to hold. It replaces what --json prints.
  void print_as_result(std::string_view text);

  void warn(const std::vector<std::string>& warnings);

 private:
  Arguments arguments_;
  Environment environment_;

  Console& console_;
  Json& result_;
  ProgressDisplay progress_;
};

}  // namespace sexton::cli
