#include "transport/embedded/file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>

namespace sexton::transport::embedded {

File::File(sql::Url url, std::function<void(sql::Connection&)> prepare)
    : url_(std::move(url)),
      path_(url_.base / url_.text.substr(url_.text.find(':') + 1)),
      name_(sql::describe(url_)),
      prepare_(std::move(prepare)) {}

void File::use(const sql::TransactionOptions& options,
               const std::function<void(sql::Transaction&)>& work) {
  try {
    if (!db_) connect();
    sql::Transaction tx(*db_, options);
    work(tx);
    tx.commit();
  } catch (const sql::Failure& failure) {
    db_.reset();
    throw Unavailable(fmt::format("the stream {}: {}", name_, failure.what()));
  }
}

// An empty file is an empty database. Opening and closing one that is there would drop the locks
// that this process has on it.
void File::connect() {
  if (mknod(path_.c_str(), S_IFREG | 0666, 0) != 0 && errno != EEXIST) {
    throw Unavailable(fmt::format("cannot make the stream {}: {}", name_,
                                  std::generic_category().message(errno)));
  }
  std::unique_ptr<sql::Connection> db = sql::connect(url_);
  prepare_(*db);
  db_ = std::move(db);
}

std::vector<Record> read_records(sql::Transaction& tx, const Partition& partition,
                                 std::int64_t first, std::size_t most) {
  using sql::Sql;
  const sql::Rows rows = tx.query(
      Sql("SELECT number, payload, key FROM (SELECT *, total(length(payload)) OVER (ORDER BY"
          " number) - coalesce(length(payload), 0) AS bytes FROM (SELECT number, payload, key FROM"
          " sexton_event WHERE topic = {} AND number >= {} ORDER BY number LIMIT {}))"
          " WHERE bytes <= {} ORDER BY number",
          sql::Value::text(partition.topic), Sql::number(first), Sql::number(most),
          Sql::number(page_bytes)));
  std::vector<Record> records;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    records.push_back({.partition = partition,
                       .offset = rows.at(row, 0).integer(),
                       .payload = std::string(rows.at(row, 1).bytes),
                       .key = std::string(rows.at(row, 2).bytes)});
  }
  return records;
}

}  // namespace sexton::transport::embedded
