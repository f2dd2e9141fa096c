#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "sql/connect.h"

struct pg_conn;
struct pg_result;

namespace sexton::sql::postgres {

// One libpq connection. It names no prepared statement and changes no setting of the session, so it
// can go through a pooler. Throws Failure.
class Session {
 public:
  explicit Session(const Url& url);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void reconnect();

  // The server's version, such as 150004 for 15.4.
  int version() const;

  // The role that logged in.
  std::string role() const;

  // The host, port and database of the URL.
  const std::string& description() const { return description_; }

  enum class State { lost, idle, in_transaction, failed_transaction };
  State state() const;

  // Runs statements that hold no values and nothing a user wrote, in one round trip.
  void run(const std::string& script);

  // Each takes exactly one statement.
  Rows query(const Sql& statement);
  std::int64_t execute(const Sql& statement);

  void stream(const Sql& statement, const TakeRows& take);

  Piped pipeline(const std::vector<Sql>& changes, const Sql& check);

  // Runs one statement, and cancels it soon after `stop` is set or `limit` has passed. Returns the
  // server's warnings.
  std::vector<std::string> run_unless_stopped(const Sql& statement, const StopFlag& stop,
                                              Duration limit = Duration::max());

  // These run a COPY TO STDOUT and a COPY FROM STDIN, and return the number of rows. `next` returns
  // an empty piece at the end. Neither function may throw.
  std::int64_t copy_out(const Sql& statement, const std::function<void(std::string_view)>& take);
  std::int64_t copy_in(const Sql& statement, const std::function<std::string_view()>& next);

  void rollback() noexcept;

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  bool try_connect();
  std::string cannot_connect(const std::string& why) const;
  Failure not_connected() const;
  const std::string& trigger_sources();
  Failure failure(const pg_result* result);
  Result checked(pg_result* raw);
  Result last_result();
  void start_copy(const Sql& statement, int direction);

  std::string url_;
  std::string description_;
  std::optional<std::string> trigger_sources_;  // read when a function first raises an error
  std::vector<std::string> warnings_;           // of the current statement; the first few only
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
};

}  // namespace sexton::sql::postgres
