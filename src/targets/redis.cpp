#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <map>

#include "targets/binding.h"
#include "targets/redis_connection.h"

namespace sexton::targets {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view marker_prefix = "deleted:";
constexpr std::size_t longest_redis_code = 16;

// A key whose slot is being moved takes two redirections.
constexpr int most_redirections = 5;

// The rest of an error can quote the command, and with it a password or a key.
std::string code_of(const std::string& error) {
  const std::string text = error.substr(0, longest_redis_code);
  return {text.begin(), std::ranges::find_if_not(text, absl::ascii_isupper)};
}

// Reads `MOVED 3999 10.0.0.7:6379`. An empty host stands for that of the node which has answered.
RedisNode node_in(const std::string& redirection, const RedisNode& answering) {
  const std::string address = redirection.substr(redirection.rfind(' ') + 1);
  const std::size_t colon = address.rfind(':');
  RedisNode node{address.substr(0, colon)};
  const bool is_host = std::ranges::all_of(node.host, [](char each) {
    return absl::ascii_isalnum(each) || each == '.' || each == '-' || each == '_' || each == ':';
  });
  if (colon == std::string::npos || !is_host ||
      !absl::SimpleAtoi(address.substr(colon + 1), &node.port))
    throw TargetUnavailable("it redirects to a node that has no address");
  if (node.host.empty()) node.host = answering.host;
  return node;
}

struct RedisCommand {
  DeliveryAttempt* attempt;
  std::vector<std::string> words;
  bool is_asked = false;  // its last redirection was ASK
};

using RedisCommands = std::vector<RedisCommand>;
using CommandsByNode = std::map<RedisNode, RedisCommands>;

// Every step sets a marker and deletes the keys, so neither order nor repetition matters. The
// marker only warns a reader that the value it has loaded may be stale.
class RedisSender final : public Sender {
 public:
  RedisSender(const config::Target& target, const SenderContext& sender_context)
      : redis_(std::get<config::Redis>(target.kind)),
        timeout_(target.timeout),
        sender_context_(sender_context) {}

  std::int64_t capacity() const override { return 1000; }

  // Each batch gets new connections, so none is ever found dead or out of sync.
  void send(const DeliveryAttempts& attempts) override {
    deadline_ = sender_context_.clock.elapsed() + timeout_ * (most_timeouts - 1);
    connections_.clear();
    connection_to({redis_.host, redis_.port});
    const std::string ttl = std::to_string(redis_.marker_ttl / 1ms);
    RedisCommands markers;
    RedisCommands deletions;
    for (DeliveryAttempt* attempt : attempts) {
      attempt->outcome = DeliveryAttempt::Outcome::in_flight;
      for (const config::Template& each : redis_.keys) {
        const std::optional<std::string> key = fill(each, attempt->delivery);
        if (!key) continue;
        markers.push_back({attempt, {"SET", std::string(marker_prefix) + *key, "1", "PX", ttl}});
        deletions.push_back({attempt, {"UNLINK", *key}});
      }
    }
    // A reader that fills a key before its marker is set is undone by the deletion. In a cluster
    // the two may be on different nodes, so every marker is confirmed first.
    run(std::move(markers));
    run(std::move(deletions));
    for (DeliveryAttempt* attempt : attempts) {
      attempt->outcome = attempt->cause.empty() ? DeliveryAttempt::Outcome::delivered
                                                : DeliveryAttempt::Outcome::failed;
    }
    connections_.clear();
  }

 private:
  RedisConnection& connection_to(const RedisNode& node) {
    const auto [entry, is_new] =
        connections_.try_emplace(node, redis_, node, timeout_, deadline_, sender_context_);
    RedisConnection& connection = entry->second;
    if (is_new && redis_.password) {
      std::vector<std::string> words{"AUTH", *redis_.password};
      if (!redis_.user.empty()) words.insert(words.begin() + 1, redis_.user);
      connection.append(words);
      if (const auto error = connection.next_error())
        throw TargetUnavailable("it refuses the login: " + code_of(*error));
    }
    if (is_new && !redis_.database.empty()) {
      connection.append({"SELECT", redis_.database});
      if (const auto error = connection.next_error())
        throw TargetUnavailable("it refuses the database's number: " + code_of(*error));
    }
    return connection;
  }

  // Every command goes to the config's node first, which in a cluster names the key's own node.
  // That needs no map of the slots, which could be stale, and no right to run CLUSTER.
  void run(RedisCommands commands) {
    CommandsByNode due;
    due[{redis_.host, redis_.port}] = std::move(commands);
    for (int round = 0; !due.empty(); ++round) {
      if (round > most_redirections) throw TargetUnavailable("its nodes keep redirecting a key");
      CommandsByNode redirected;
      for (auto& [node, some] : due) run_on(node, some, redirected);
      due = std::move(redirected);
    }
  }

  void run_on(const RedisNode& node, RedisCommands& commands, CommandsByNode& redirected) {
    RedisConnection& connection = connection_to(node);
    for (const RedisCommand& command : commands) {
      if (command.is_asked) connection.append({"ASKING"});
      connection.append(command.words);
    }
    for (RedisCommand& command : commands) {
      if (const auto error = command.is_asked ? connection.next_error() : std::nullopt)
        throw TargetUnavailable("it answers ASKING with " + code_of(*error));
      const std::optional<std::string> error = connection.next_error();
      if (!error) continue;
      const std::string code = code_of(*error);
      if (code == "MOVED" || code == "ASK") {
        command.is_asked = code == "ASK";
        redirected[node_in(*error, node)].push_back(std::move(command));
      } else if (code == "NOPERM") {
        // An ACL may forbid one key and allow the next.
        command.attempt->cause = "it answers NOPERM";
      } else {
        throw TargetUnavailable("it answers " + code);
      }
    }
  }

  const config::Redis& redis_;
  Duration timeout_;
  const SenderContext& sender_context_;
  Duration deadline_{};
  std::map<RedisNode, RedisConnection> connections_;
};

}  // namespace

std::unique_ptr<Sender> redis_sender(const config::Target& target,
                                     const SenderContext& sender_context) {
  return std::make_unique<RedisSender>(target, sender_context);
}

}  // namespace sexton::targets
