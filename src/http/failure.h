#pragma once

#include <functional>

#include "cli/json.h"
#include "http/message.h"

namespace sexton::http {

Response json_response(int status, const cli::Json::Object& members);

// The error as --json gives it, after `so_far`, and with the status of its kind.
Response failure(const Error& error, cli::Json::Object so_far = {});

// What `work` returns, or the failure for whatever it throws.
Response or_failure(const std::function<Response()>& work, const cli::Json::Object& so_far = {});

}  // namespace sexton::http
