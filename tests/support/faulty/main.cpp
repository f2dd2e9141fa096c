// Sexton, but it stops at each step of a run and asks the test how to go on. While it waits, the
// test may write to the database, restart the server or kill the process. See stepping.py.
//
// It writes the line "KIND TRANSACTION SQL" to the socket $SEXTON_STEP_FD, then reads one byte:
// `d` fails the step as a lost connection would, and anything else lets it happen.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "program/program.h"
#include "sql/dialect.h"

namespace sexton {
namespace {

// The calling thread's transaction: `none`, `read` or `write`.
thread_local std::string_view transaction = "none";

// Reports each step to the test, and waits for its answer.
class Director {
 public:
  explicit Director(int socket) : socket_(socket) {}

  // Returns whether the step may happen. Other threads wait at their own next step meanwhile.
  bool allows(std::string_view kind, std::string sql = {}) {
    std::ranges::replace(sql, '\n', ' ');
    const std::string line = fmt::format("{} {} {}\n", kind, transaction, sql);
    const std::lock_guard lock(mutex_);
    char answer = 0;
    if (write(socket_, line.data(), line.size()) != std::ssize(line) ||
        read(socket_, &answer, 1) != 1) {
      std::abort();  // the test has gone
    }
    return answer != 'd';
  }

 private:
  int socket_;
  std::mutex mutex_;
};

// A connection that asks the Director before each step.
class SteppedConnection final : public sql::Connection {
 public:
  SteppedConnection(std::unique_ptr<sql::Connection> real, Director& director)
      : real_(std::move(real)), director_(director) {}

  void begin(const sql::TransactionOptions& options) override {
    transaction = options.read_only ? "read" : "write";
    try {
      step("begin");
      real_->begin(options);
    } catch (...) {
      transaction = "none";
      throw;
    }
  }

  void commit() override {
    step("commit");
    real_->commit();
    step("committed");
    transaction = "none";
  }

  void rollback() noexcept override {
    real_->rollback();
    transaction = "none";
  }

  sql::Rows query(const sql::Sql& statement) override {
    step("statement", statement.show('"'));
    return real_->query(statement);
  }

  std::int64_t execute(const sql::Sql& statement) override {
    step("statement", statement.show('"'));
    return real_->execute(statement);
  }

  const sql::Dialect& dialect() const override { return real_->dialect(); }
  sql::Inspector& inspector() override { return real_->inspector(); }
  sql::Vacuum* vacuum() override { return real_->vacuum(); }
  sql::Layout* layout() override { return real_->layout(); }

  // The test's own statements would change the steps, so it must ask for them to be seen.
  sql::ServerLoad server_load() override {
    const bool is_seen =
        std::getenv("SEXTON_SEES_LOAD") != nullptr;  // NOLINT(concurrency-mt-unsafe)
    return is_seen ? real_->server_load() : sql::ServerLoad{};
  }

 private:
  void step(std::string_view kind, std::string text = {}) {
    // A background thread, such as the agent's metrics sampler, would be stopped inside its own
    // transaction. On SQLite, that would lock the test out while the main thread holds no lock.
    if (dialect().traits().single_writer && gettid() != getpid()) return;
    if (director_.allows(kind, std::move(text))) return;
    real_->rollback();
    throw sql::Failure(sql::Cause::disconnected, "the test cut the connection");
  }

  std::unique_ptr<sql::Connection> real_;
  Director& director_;
};

// A clock that skips each sleep, so that a test reaches a run's time limits quickly.
class SteppedClock final : public Clock {
 public:
  explicit SteppedClock(Director& director) : director_(director) {}

  Instant now() override { return system_clock().now() + Duration(skipped_); }
  Duration elapsed() override { return system_clock().elapsed() + Duration(skipped_); }

  void sleep(Duration duration) override {
    director_.allows("sleep");
    skipped_ += duration.count();
  }

 private:
  Director& director_;
  std::atomic<Duration::rep> skipped_ = 0;
};

}  // namespace
}  // namespace sexton

int main(int argc, char** argv) {
  const char* socket = std::getenv("SEXTON_STEP_FD");  // NOLINT(concurrency-mt-unsafe)
  if (socket == nullptr) return EXIT_FAILURE;
  sexton::Director director(std::stoi(socket));
  sexton::SteppedClock clock(director);
  const auto connect = [&](const sexton::sql::Url& url, bool read_only) {
    return std::make_unique<sexton::SteppedConnection>(sexton::sql::connect(url, read_only),
                                                       director);
  };
  return sexton::program::run(argc, argv, {.clock = clock, .connect = connect});
}
