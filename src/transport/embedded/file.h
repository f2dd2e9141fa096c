#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "sql/connect.h"
#include "transport/stream.h"

namespace sexton::transport::embedded {

inline constexpr sql::TransactionOptions writing{.lock_wait = std::chrono::seconds(5)};

// One SQLite file of the embedded stream. It is created and opened on first use, and opened again
// after a failure.
class File {
 public:
  // `prepare` is called with each new connection, and creates the tables that are missing.
  File(sql::Url url, std::function<void(sql::Connection&)> prepare);

  // Runs `work` in a transaction, and commits it. Throws Unavailable.
  void use(const sql::TransactionOptions& options,
           const std::function<void(sql::Transaction&)>& work);

  bool is_open() const { return db_ != nullptr; }
  bool exists() const { return std::filesystem::exists(path_); }
  const std::string& name() const { return name_; }

 private:
  void connect();

  sql::Url url_;
  std::filesystem::path path_;
  std::string name_;
  std::function<void(sql::Connection&)> prepare_;
  std::unique_ptr<sql::Connection> db_;
};

// Reads one page of a topic's rows in sexton_event, starting at the number `first`.
std::vector<Record> read_records(sql::Transaction& tx, const Partition& partition,
                                 std::int64_t first, std::size_t most);

}  // namespace sexton::transport::embedded
