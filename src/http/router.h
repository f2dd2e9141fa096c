#pragma once

#include <condition_variable>
#include <mutex>

#include "http/route.h"
#include "http/server.h"

namespace sexton::http {

// What the routes need from the program that runs the server.
struct Backend {
  cascade::Env env;  // its observer must be thread-safe
  sql::Connector connect_read_only;
  std::function<std::shared_ptr<app::Log>(Clock&)> open_log;  // called for each request
};

// Checks each request's token and fields, runs its route within the limits, and turns errors into
// statuses. The console's files, /healthz and /readyz need no token.
class Router final : public Handler {
 public:
  // `config` has an `http` section.
  Router(config::Config config, Backend backend);

  std::optional<Response> screen(const Request& request) override;
  Response answer(const Request& request) override;
  Response refuse(const Request& request, const Rejection& why) override;

 private:
  // Limits the requests that run at once, since each takes one or two of the application's database
  // connections.
  static constexpr int max_running = 8;

  struct Admission {
    const Route& route;
    const config::Token& token;
  };

  Admission admit(const Request& request) const;
  std::optional<Response> answer_public(const Request& request);
  bool has_drift();
  Response when_slot_is_free(const std::function<Response()>& work);
  Response run_idempotently(const Request& request, const Admission& admission);
  Response run(const Admission& admission, const Input& input, const std::string& request_id);
  Response counted(const Request& request, Response response);

  config::Config config_;
  Backend backend_;
  Routes routes_;
  Pool pool_;
  std::mutex mutex_;  // guards the members below
  std::condition_variable slot_freed_;
  int running_ = 0;
  metrics::RequestCounts counts_;
  bool has_drift_ = false;
  std::optional<Duration> drift_read_at_;
};

}  // namespace sexton::http
