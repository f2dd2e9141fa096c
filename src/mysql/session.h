#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mysql/options.h"
#include "mysql/watchdog.h"
#include "sql/connection.h"

struct st_mysql;

namespace sexton::sql::mysql {

enum class Maker { mariadb, oracle };

// One login to a server, set up as sql::Connection promises. Every method throws Failure.
class Session {
 public:
  explicit Session(const Options& options);

  Maker maker() const;

  // The user as the server knows it: `name@host`.
  const std::string& account() const { return account_; }

  void begin(const TransactionOptions& options);
  void commit();
  void rollback() noexcept;

  Rows query(const Sql& statement);
  void stream(const Sql& statement, const TakeRows& take);
  std::int64_t execute(const Sql& statement);

  // The named columns of a SHOW statement, whose layout changes from version to version.
  Rows show(const Sql& statement, const std::vector<std::string_view>& columns);

  // Prepares the statement on the server without running it.
  void rehearse(const Sql& statement);

 private:
  struct Close {
    void operator()(st_mysql* handle) const;
  };

  void watch(const Options& options);
  void set_up();
  void set_read_only(bool read_only);
  void send(std::string_view text);
  void check_size(std::string_view text) const;
  [[noreturn]] void fail();
  const std::string& trigger_sources();

  std::unique_ptr<st_mysql, Close> handle_;
  std::unique_ptr<Watchdog> watchdog_;
  std::optional<std::string> trigger_sources_;  // read when a trigger first raises an error
  std::string account_;
  std::size_t max_packet_ = SIZE_MAX;
  std::int64_t lock_wait_s_ = 0;
  bool read_only_ = false;
  bool rolled_back_ = false;
  bool aborted_ = false;  // the server may have rolled the open transaction back
};

}  // namespace sexton::sql::mysql
