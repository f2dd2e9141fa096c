#pragma once

#include <string>
#include <vector>

#include "app/json.h"
#include "exports/export.h"

// The two forms of an export, which docs/reference/export.md describes.
namespace sexton::app {

// The export's own warnings, and one for the columns that look secret and are not listed.
std::vector<std::string> export_warnings(const exports::Export& exported);

// All that an export says but its rows.
Json export_summary(const exports::Export& exported, const config::Config& config);

// Writes the summary and the rows as one object.
void write_export_json(const exports::Export& exported, const Json& summary,
                       const exports::Write& write);

// `descriptor` is of an empty file.
void write_export_zip(const exports::Export& exported, const Json& summary, int descriptor);

}  // namespace sexton::app
