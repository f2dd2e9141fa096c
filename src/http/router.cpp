#include "http/router.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/ids.h"
#include "erasure/install/drift_report.h"
#include "http/failure.h"
#include "http/files.h"
#include "http/idempotency.h"

namespace sexton::http {
namespace {

constexpr std::size_t longest_key = 255;

// A clock that sets a stop flag at a deadline. It needs no thread, because a run reads the clock
// before each transaction and in each wait.
class DeadlineClock final : public Clock {
 public:
  DeadlineClock(const cascade::Env& env, Duration limit)
      : env_(env), end_(env.clock.elapsed() + limit) {}

  Instant now() override { return env_.clock.now(); }
  void sleep(Duration duration) override { env_.clock.sleep(duration); }

  Duration elapsed() override {
    const Duration time = env_.clock.elapsed();
    if (time >= end_ || env_.stop) is_up = true;
    return time;
  }

  StopFlag is_up = false;

 private:
  const cascade::Env& env_;
  Duration end_;
};

bool is_read(const Request& request) {
  return request.method == "GET" || request.method == "HEAD";
}

bool is_probe(const Request& request) {
  return request.path == "/healthz" || request.path == "/readyz";
}

// Digests have one length, and all are compared, so the time taken tells nothing of a secret.
const config::Token& token_of(const Request& request, const std::vector<config::Token>& tokens) {
  constexpr std::string_view scheme = "bearer ";
  const auto header = request.headers.find("authorization");
  if (header == request.headers.end() || !absl::AsciiStrToLower(header->second).starts_with(scheme))
    throw Rejection(401, "this route needs a token", "send Authorization: Bearer TOKEN");
  const std::string digest = sha256(header->second.substr(scheme.size()));
  const config::Token* found = nullptr;
  for (const config::Token& token : tokens) {
    if (CRYPTO_memcmp(token.digest.data(), digest.data(), digest.size()) == 0) found = &token;
  }
  if (found == nullptr) throw Rejection(401, "that is not a token of this agent");
  return *found;
}

}  // namespace

Router::Router(config::Config config, Backend backend)
    : config_(std::move(config)),
      backend_(std::move(backend)),
      routes_(use_case_routes()),
      pool_(config_, backend_.env) {
  std::ranges::move(privacy_routes(), std::back_inserter(routes_));
  std::ranges::move(query_routes(), std::back_inserter(routes_));
}

Router::Admission Router::admit(const Request& request) const {
  if (std::ranges::count(routes_, request.path, &Route::path) == 0)
    throw Rejection(404, "there is no such route", "/openapi.json lists them");
  const config::Token& token = token_of(request, config_.http->tokens);
  const auto route = std::ranges::find_if(routes_, [&](const Route& each) {
    return each.path == request.path && each.method == (is_read(request) ? "GET" : request.method);
  });
  if (route == routes_.end()) throw Rejection(405, "this route does not take that method");
  if (route->access != Access::read && !token.can_write)
    throw Rejection(403, fmt::format("token {} may only read", token.name));
  return {*route, token};
}

std::optional<Response> Router::screen(const Request& request) {
  if (is_read(request) && (is_probe(request) || find_file(request.path))) return std::nullopt;
  try {
    admit(request);
    return std::nullopt;
  } catch (const Rejection& rejection) {
    return refuse(request, rejection);
  }
}

Response Router::refuse(const Request& request, const Rejection& why) {
  Response response = failure(why);
  if (why.status() == 405) {
    std::vector<std::string> methods;
    for (const Route& route : routes_) {
      if (route.path == request.path) methods.push_back(route.method);
    }
    response.headers.emplace_back("Allow", fmt::format("{}", fmt::join(methods, ", ")));
  }
  return counted(request, std::move(response));
}

Response Router::answer(const Request& request) {
  if (std::optional<Response> response = answer_public(request)) return *response;
  const Admission admission = admit(request);
  const Response response = when_slot_is_free([&] { return run_idempotently(request, admission); });
  if (admission.route.access != Access::read || response.status >= 500) {
    backend_.env.observer.notice(fmt::format(
        "{} {} by {}: {}{}", admission.route.method, admission.route.path, admission.token.name,
        response.status,
        response.status == 500 ? ' ' + response.body.substr(0, response.body.find('\n')) : ""));
  }
  return counted(request, response);
}

// Answers the paths that need no token. A probe does not say why the agent is not ready.
std::optional<Response> Router::answer_public(const Request& request) {
  if (!is_read(request)) return std::nullopt;
  if (!is_probe(request)) return find_file(request.path);
  Response fine = json_response(200, {{"ok", true}});
  if (request.path == "/healthz") return fine;
  const Response ready = when_slot_is_free([&] {
    pool_.read(
        [](const Pool::Transaction& each) { store::read_usable_control(each.tx, each.store); });
    if (has_drift()) throw Rejection(503, "the installation has drifted");
    return Response();
  });
  return ready.status == 200 && !backend_.env.stop ? fine : json_response(503, {{"ok", false}});
}

// Anyone can send a probe, and this reads the whole catalog, so its answer is kept for a while.
bool Router::has_drift() {
  constexpr Duration kept_for = std::chrono::seconds(2);
  const Duration now = backend_.env.clock.elapsed();
  std::unique_lock lock(mutex_);
  if (drift_read_at_ && now - *drift_read_at_ < kept_for) return has_drift_;
  lock.unlock();
  erasure::Database database(config_, backend_.env);
  const bool found = erasure::find_drift(database).kind != erasure::DriftReport::Kind::none;
  lock.lock();
  drift_read_at_ = backend_.env.clock.elapsed();
  return has_drift_ = found;
}

Response Router::when_slot_is_free(const std::function<Response()>& work) {
  std::unique_lock lock(mutex_);
  if (!slot_freed_.wait_for(lock, config_.http->timeout, [&] { return running_ < max_running; }))
    return failure(Rejection(503, "too many requests are under way", "send it again"));
  ++running_;
  lock.unlock();
  Response response = or_failure(work, Json::object());
  lock.lock();
  --running_;
  slot_freed_.notify_one();
  return response;
}

Response Router::run_idempotently(const Request& request, const Admission& admission) {
  const Input input(request, admission.route.fields);
  const auto key = request.headers.find("idempotency-key");
  if (key == request.headers.end() || admission.route.access != Access::write)
    return run(admission, input, {});
  if (key->second.empty() || key->second.size() > longest_key)
    throw Error(ErrorKind::usage, "an Idempotency-Key has 1 to 255 characters");
  // The digest is stored, so it must not let anyone test a guess at a value that was looked up.
  const std::string salt = input.has("by") ? admission.token.digest : "";
  Reservation reservation(pool_, sha256(admission.token.name + ' ' + key->second),
                          sha256(admission.route.path + ' ' + input.digest() + salt),
                          config_.http->timeout * 2);
  if (reservation.earlier()) return *reservation.earlier();
  Response response = run(admission, input, reservation.request_id());
  reservation.finish(response);
  return response;
}

Response Router::run(const Admission& admission, const Input& input,
                     const std::string& request_id) {
  DeadlineClock timer(backend_.env, config_.http->timeout);
  const auto counts = [this] {
    const std::scoped_lock lock(mutex_);
    return counts_;
  };
  const std::shared_ptr<app::Log> log = backend_.open_log(timer);
  Json result = Json::object();
  Input fields = input;
  Call call{.input = fields,
            .token = admission.token,
            .config = config_,
            .pool = pool_,
            .env = {backend_.env.connect, timer, timer.is_up, *log},
            .connect_read_only = backend_.connect_read_only,
            .log = *log,
            .request_id = request_id,
            .counts = counts,
            .result = result};
  return or_failure(
      [&] {
        if (input.has("by") || input.has("value") || input.has("values"))
          fields = with_ids_looked_up(call);
        admission.route.run(call);
        if (timer.is_up && !result.value("complete", true))
          throw cascade::Halted(cascade::Halt::interrupted);
        return call.response ? *call.response : json_response(admission.route.status, result);
      },
      result);
}

// Unknown paths are counted together, so that clients cannot create ever more metric series.
Response Router::counted(const Request& request, Response response) {
  const bool is_known = std::ranges::count(routes_, request.path, &Route::path) > 0;
  const std::scoped_lock lock(mutex_);
  ++counts_[{is_known ? request.path : "other", response.status}];
  return response;
}

}  // namespace sexton::http
