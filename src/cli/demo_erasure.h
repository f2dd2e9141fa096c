#pragma once

#include "cli/context.h"

namespace sexton::cli {

// The second half of the demo, on the database that its retention has run on.
void show_erasure(Context& context, const config::Config& config, const sql::Url& url,
                  sql::Connection& application);

}  // namespace sexton::cli
