#pragma once

#include <functional>
#include <string>
#include <vector>

#include "app/json.h"
#include "app/log.h"
#include "config/http.h"
#include "http/input.h"
#include "http/pool.h"
#include "metrics/prometheus.h"

namespace sexton::http {

// One authenticated request, for its route to answer.
struct Call {
  const Input& input;
  const config::Token& token;
  const config::Config& config;
  Pool& pool;
  cascade::Env env;  // stops once the time limit has passed, or the agent is stopping
  const sql::Connector& connect_read_only;
  app::Log& log;
  std::string request_id;  // empty without an Idempotency-Key
  std::function<metrics::RequestCounts()> counts;

  // The JSON answer. If the route throws, the error is added to it, as with --json.
  Json& result;
  std::optional<Response> response;  // replaces `result` for an answer that is not JSON

  // Each opens a connection of the request's own, outside the pool.
  erasure::Database open_for_writing() const { return {config, env}; }
  erasure::Database open_for_reading() const {
    return {config, {connect_read_only, env.clock, env.stop, log}};
  }
};

// A `personal` route only reads, but it reads personal data: it needs a token that may write, and
// its answer is never stored.
enum class Access { read, personal, write };

// One method and path of the API, with the fields that it accepts and its status on success.
struct Route {
  std::string method;
  std::string path;
  Access access = Access::read;
  std::vector<std::string> fields;
  std::function<void(Call&)> run;
  int status = 200;
};

using Routes = std::vector<Route>;

// The routes that do what a command does. openapi.json describes every route.
Routes use_case_routes();

// The routes that find a person and export their data.
Routes privacy_routes();

// For a request with `by`: returns its fields, with the `id` of its `value` or the `ids` of its
// `values` added. If any values were passed over, `not_found` has their places in the list.
Input with_ids_looked_up(const Call& call);

// The token's name is the operator.
store::Intent intent_of(const Call& call);

// The routes that only applications, monitors and the console need.
Routes query_routes();

}  // namespace sexton::http
