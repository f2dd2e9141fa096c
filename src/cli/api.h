#pragma once

#include "cli/context.h"
#include "http/route.h"

// The routes of the HTTP API. src/http/openapi.json describes them.
namespace sexton::cli {

// Those that do what a command does, by running it. `agent` must outlive the routes.
http::Routes command_routes(const Context& agent);

// Those that only applications, monitors and the console need.
http::Routes own_routes(const Context& agent);

// Runs `work` as a command that was given these operands, the request's `reason` and `tenant`, and
// the token's name as its operator. Its JSON is the request's answer.
void run_for(const Context& agent, http::Call& call, Arguments arguments,
             const std::function<void(Context&)>& work);

}  // namespace sexton::cli
