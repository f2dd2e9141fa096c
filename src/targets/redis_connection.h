#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "targets/sender.h"

struct redisReader;

namespace sexton::targets {

// The address of one Redis server.
struct RedisNode {
  std::string host;
  int port = 0;

  auto operator<=>(const RedisNode&) const = default;
};

// A pipelined connection to one server. libcurl provides the socket and TLS, which Debian's hiredis
// lacks, and hiredis writes and parses the protocol. Every function may throw TargetUnavailable.
class RedisConnection {
 public:
  // Connects. `timeout` limits that and each later wait, and `deadline` limits all of them. The
  // config and the context must outlive the connection.
  RedisConnection(const config::Redis& redis, const RedisNode& node, Duration timeout,
                  Duration deadline, const SenderContext& sender_context);

  // Adds a command to those that the next call of `next_error` sends.
  void append(const std::vector<std::string>& words);

  // Reads one reply, and returns its text if it is an error.
  std::optional<std::string> next_error();

 private:
  void connect(const config::Redis& redis, const RedisNode& node);
  void expect_time_left() const;
  void wait_for(short events) const;
  void flush();

  Duration timeout_;
  Duration deadline_;
  const SenderContext& sender_context_;
  std::unique_ptr<void, void (*)(void*)> curl_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::string unsent_;
};

}  // namespace sexton::targets
