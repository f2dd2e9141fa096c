#include "program/program.h"

#include <malloc.h>

#include <mutex>
#include <optional>

#include "cli/context.h"
#include "cli/signals.h"
#include "demo/demo.h"
#include "http/router.h"
#include "metrics/sampler.h"

namespace sexton::program {
namespace {

// Writes one request's notices and warnings to stderr.
struct RequestLog {
  RequestLog(Clock& clock, bool as_json) : display(console, clock, {.progress = false}) {
    if (as_json) console.log_as_json();
  }

  cli::Console console;
  cli::ProgressDisplay display;
};

// Runs the sampler and the HTTP server, and is the log that their threads share.
class SamplerAndServer final : public cli::Serving, private cascade::Observer {
 public:
  explicit SamplerAndServer(cli::Context& context)
      : context_(context), logs_json_(context.arguments().has("--log-json")) {
    if (logs_json_) console_.log_as_json();
  }

  void configure(const config::Config& config) override {
    const sql::Url database = context_.database(config);
    config.http ? serve(config, database) : server_.reset();
    sampler_.emplace(config, context_.connector(database, false), static_cast<Observer&>(*this));
  }

  std::string url() const override { return server_->url(); }

 private:
  void serve(const config::Config& config, const sql::Url& database) {
    const auto open_log = [as_json = logs_json_](Clock& clock) {
      const auto log = std::make_shared<RequestLog>(clock, as_json);
      return std::shared_ptr<app::Log>(log, &log->display);
    };
    const auto router = std::make_shared<http::Router>(
        config, http::Backend{.env = {context_.connector(database, false), system_clock(),
                                      cli::stop_flag(), *this},
                              .connect_read_only = context_.connector(database, true),
                              .open_log = open_log});
    const http::Settings settings(*config.http);
    if (server_ && server_->settings() == settings) return server_->set_handler(router);

    // The old server must release its port first.
    const auto old_settings = server_ ? std::optional(server_->settings()) : std::nullopt;
    const auto old_router = server_ ? server_->handler() : nullptr;
    try {
      server_.emplace(settings, router);
    } catch (const Error&) {
      if (old_settings) notice("serving " + server_.emplace(*old_settings, old_router).url());
      throw;
    }
    notice("serving " + url());
  }

  void progress(const cascade::Progress& /*progress*/) override {}
  void detail(const std::string& /*message*/) override {}

  void notice(const std::string& message) override {
    const std::scoped_lock lock(mutex_);
    console_.log(system_clock().now(), message, cli::Style::warning);
  }

  cli::Context& context_;
  bool logs_json_;
  std::mutex mutex_;  // guards console_
  cli::Console console_;
  std::optional<metrics::Sampler> sampler_;
  std::optional<http::Server> server_;
};

std::unique_ptr<cli::Serving> make_serving(cli::Context& context) {
  return std::make_unique<SamplerAndServer>(context);
}

}  // namespace

int run(int argc, const char* const* argv, const cli::Environment& environment) {
  // Threads mostly wait for a server, and an arena for each would keep what it has freed.
  mallopt(M_ARENA_MAX, 1);  // NOLINT(concurrency-mt-unsafe): no thread has started
  // Lists of keys take megabytes for one statement. In the heap, they would leave gaps behind.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);  // NOLINT(concurrency-mt-unsafe)
  return cli::run(
      cli::root_command(cli::agent_command(make_serving), cli::demo_command(make_serving)), argc,
      argv, environment);
}

}  // namespace sexton::program
