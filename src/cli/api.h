#pragma once

#include "cli/context.h"
#include "http/route.h"

// The routes of the HTTP API. src/http/openapi.json describes them.
namespace sexton::cli {

// Those that do what a command does, by running it. `agent` must outlive the routes.
http::Routes command_routes(const Context& agent);

// Those that only applications, monitors and the console need.
http::Routes own_routes(const Context& agent);

// Makes `work` a route, which runs as a command does: with the token's name for --operator, and the
// request's fields for --reason and --tenant. What it reports as JSON is the answer.
std::function<void(http::Call&)> in_context(const Context& agent,
                                            const std::function<void(Context&, http::Call&)>& work);

}  // namespace sexton::cli
