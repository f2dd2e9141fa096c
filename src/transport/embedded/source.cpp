#include "transport/embedded/source.h"

#include <utility>

#include "transport/embedded/file.h"

namespace sexton::transport::embedded {
namespace {

using sql::Sql;

class EmbeddedSource final : public Log {
 public:
  EmbeddedSource(sql::Url url, const std::string& topic)
      : file_(std::move(url), [](sql::Connection& /*db*/) {}),
        partition_{topic, 0},
        topic_(sql::Value::text(topic)) {}

  Extents extents() override {
    Extents all;
    if (!file_.exists()) return all;
    file_.use({.read_only = true}, [&](sql::Transaction& tx) {
      const sql::Rows row =
          tx.query(Sql("SELECT (SELECT min(number) FROM sexton_event WHERE topic = {}),"
                       " (SELECT max(number) + 1 FROM sexton_event WHERE topic = {})",
                       topic_, topic_));
      if (!row.at(0, 0).is_null())
        all[partition_] = {row.at(0, 0).integer(), row.at(0, 1).integer()};
    });
    return all;
  }

  Page read(const Offsets& from, const Offsets& until, std::size_t most) override {
    Page page{.next = from};
    file_.use({.read_only = true}, [&](sql::Transaction& tx) {
      page.records = read_records(tx, partition_, from.at(partition_), most);
    });
    if (page.records.empty() && from.at(partition_) < until.at(partition_))
      throw Unavailable("its newest messages have just been removed");
    if (!page.records.empty()) page.next[partition_] = page.records.back().offset + 1;
    return page;
  }

  // The agent's own poll finds new messages.
  bool may_have_more() override { return false; }

 private:
  File file_;
  Partition partition_;
  Sql topic_;
};

}  // namespace

std::unique_ptr<Log> open_source(const config::Config& config, const config::Stream& settings,
                                 const std::string& topic) {
  return std::make_unique<EmbeddedSource>(sql::Url{settings.url, config.folder, settings.place},
                                          topic);
}

}  // namespace sexton::transport::embedded
