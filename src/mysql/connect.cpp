#include "mysql/connect.h"

#include <fmt/core.h>

#include "mysql/dialect.h"
#include "mysql/inspector.h"
#include "mysql/layout.h"
#include "mysql/server_load.h"
#include "mysql/session.h"

namespace sexton::sql::mysql {
namespace {

std::string describe(const Options& options) {
  const std::string user = options.user.empty() ? "" : options.user + '@';
  if (options.host.empty()) {
    return fmt::format("mysql://{}localhost/{}{}{}", user, options.database,
                       options.socket.empty() ? "" : "?socket=", options.socket);
  }
  const bool ipv6 = options.host.find(':') != std::string::npos;
  return fmt::format("mysql://{}{}:{}/{}", user, ipv6 ? '[' + options.host + ']' : options.host,
                     options.port, options.database);
}

std::string address_of(Options options) {
  options.user.clear();
  return describe(options);
}

Session open_session(const Options& options) {
  try {
    return Session(options);
  } catch (const Failure& failure) {
    throw Failure(failure.cause(),
                  fmt::format("cannot connect to {}: {}", describe(options), failure.what()),
                  failure.hint());
  }
}

class MySqlConnection final : public Connection {
 public:
  explicit MySqlConnection(Options options)
      : options_(std::move(options)),
        session_(open_session(options_)),
        dialect_(make_dialect(session_.maker(), session_.account())),
        inspector_(make_inspector(session_, *dialect_, address_of(options_))),
        layout_(make_layout([this] { return open_session(options_); })) {}

  void begin(const TransactionOptions& options) override {
    try {
      session_.begin(options);
    } catch (const Failure& failure) {
      if (failure.cause() != Cause::disconnected) throw;
      session_ = open_session(options_);
      session_.begin(options);
    }
  }
  void commit() override { session_.commit(); }
  void rollback() noexcept override { session_.rollback(); }

  Rows query(const Sql& statement) override { return session_.query(statement); }
  void stream(const Sql& statement, const TakeRows& take) override {
    session_.stream(statement, take);
  }
  std::int64_t execute(const Sql& statement) override { return session_.execute(statement); }

  const Dialect& dialect() const override { return *dialect_; }
  Inspector& inspector() override { return *inspector_; }
  Vacuum* vacuum() override { return nullptr; }
  Layout* layout() override { return layout_.get(); }
  ServerLoad server_load() override { return read_server_load(*this); }

 private:
  Options options_;
  Session session_;
  std::unique_ptr<Dialect> dialect_;
  std::unique_ptr<Inspector> inspector_;
  std::unique_ptr<Layout> layout_;
};

}  // namespace

std::string describe(const Url& url) {
  return describe(read_options(url));
}

std::unique_ptr<Connection> connect(const Url& url, bool /*read_only*/) {
  return std::make_unique<MySqlConnection>(read_options(url));
}

}  // namespace sexton::sql::mysql
