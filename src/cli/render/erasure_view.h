#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/deletions.h"
#include "app/lookup.h"
#include "cli/context.h"
#include "erasure/run.h"

// The options and the output that the erasure commands have in common.
namespace sexton::cli {

// A command's config, and its connection to the database. With Needs::database, --db alone is
// enough.
struct Session {
  enum class Needs { config, database };

  Session(Context& context, Needs needs, bool read_only);

  config::Config config;
  sql::Url url;
  erasure::Database database;
};

// The options --operator and --reason.
std::vector<Option> intent_options();

// The operator defaults to the user of the machine. The values of --by are taken out of its texts:
// those of `lookup`, or else those on the command line.
store::Intent read_intent(const Arguments& arguments, std::optional<erasure::Lookup> lookup = {});

Option tenant_option();

// Returns an ID of the command line, qualified by --tenant.
std::string read_id(const Arguments& arguments, const std::string& id);

Option by_option();

// Returns the look-up that --by asks for, with the operands after the entity as its values.
std::optional<erasure::Lookup> read_lookup(const Arguments& arguments);

// Returns the qualified ID that follows the entity on the command line, or that --by finds.
std::string find_id(Session& session, const Arguments& arguments, app::EntitiesOf source);

// The plan to confirm: the database, a heading, and the lines indented below it.
Page plan_page(const sql::Url& url, const std::string& heading,
               const std::vector<std::string>& lines);

// How long to wait for transactions that may still write to a deleted entity.
Duration read_patience(const Arguments& arguments);

// Shows a run's counts, its unfinished deletions and its warnings.
void report_erasure(Context& context, const erasure::Report& report);

// Reports what was done, and then throws the error of the outcome, if it has one.
void report_outcome(Context& context, const app::Outcome& outcome);

// Runs `passes` with Ctrl-C caught, and reports what was committed even if they throw. Throws a
// refusal at the end if a deletion is blocked.
void run_and_report(Context& context, erasure::Run& run, const std::function<void()>& passes);

// Formats a time to the second.
std::string time_text(Instant time);

}  // namespace sexton::cli
