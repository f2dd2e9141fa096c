#include "targets/redis_connection.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <hiredis/hiredis.h>
#include <poll.h>

#include <array>
#include <system_error>

#include "targets/http_client.h"

namespace sexton::targets {
namespace {

using namespace std::chrono_literals;

// A stop is noticed this soon.
constexpr Duration redis_poll_interval = 100ms;

std::string in_brackets_if_ipv6(const std::string& host) {
  return host.find(':') == std::string::npos ? host : '[' + host + ']';
}

void set_up_tls(CURL* curl, const config::Redis::Tls& tls) {
  curl_easy_setopt(curl, CURLOPT_SSL_ENABLE_ALPN, 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, tls.verifies ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, tls.verifies ? 2L : 0L);
  if (tls.cert_file) curl_easy_setopt(curl, CURLOPT_SSLCERT, tls.cert_file->c_str());
  if (tls.key_file) curl_easy_setopt(curl, CURLOPT_SSLKEY, tls.key_file->c_str());
  trust_authorities(curl, tls.ca_file);
}

}  // namespace

RedisConnection::RedisConnection(const config::Redis& redis, const RedisNode& node,
                                 Duration timeout, Duration deadline,
                                 const SenderContext& sender_context)
    : timeout_(timeout),
      deadline_(deadline),
      sender_context_(sender_context),
      curl_(curl_easy_init(), curl_easy_cleanup),
      reader_(redisReaderCreate(), redisReaderFree) {
  if (!curl_ || !reader_) throw std::bad_alloc();
  connect(redis, node);
}

// The URL's scheme only chooses TLS: no HTTP is spoken.
void RedisConnection::connect(const config::Redis& redis, const RedisNode& node) {
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, long{timeout_ / 1ms});
  if (redis.tls) set_up_tls(curl, *redis.tls);
  const std::string address = fmt::format("::{}:{}", in_brackets_if_ipv6(node.host), node.port);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> connect_to(
      curl_slist_append(nullptr, address.c_str()), curl_slist_free_all);
  if (!connect_to) throw std::bad_alloc();
  const auto connect_as = [&](const std::string& host) {
    expect_time_left();
    const std::string url = fmt::format("{}://{}:{}", redis.tls ? "https" : "http",
                                        in_brackets_if_ipv6(host), node.port);
    curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
    return curl_easy_perform(curl);
  };
  CURLcode code = connect_as(node.host);
  // The nodes of a managed cluster may have one certificate, for the cluster's name.
  if (code == CURLE_PEER_FAILED_VERIFICATION && node.host != redis.host) {
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, connect_to.get());
    code = connect_as(redis.host);
    curl_easy_setopt(curl, CURLOPT_CONNECT_TO, nullptr);
  }
  if (code == CURLE_OK) return;
  long number = 0;
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &number);
  throw TargetUnavailable("cannot connect: " + (code == CURLE_COULDNT_CONNECT && number != 0
                                                    ? std::generic_category().message(int(number))
                                                    : describe_curl_error(code, timeout_)));
}

void RedisConnection::append(const std::vector<std::string>& words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string& word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size = redisFormatCommandArgv(&text, int(words.size()), starts.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, decltype(&redisFreeCommand)> owned(text, redisFreeCommand);
  unsent_.append(text, std::size_t(size));
}

std::optional<std::string> RedisConnection::next_error() {
  flush();
  void* raw = nullptr;
  while (redisReaderGetReply(reader_.get(), &raw) == REDIS_OK && raw == nullptr) {
    expect_time_left();
    std::array<char, 16384> buffer{};
    std::size_t size = 0;
    const CURLcode code = curl_easy_recv(curl_.get(), buffer.data(), buffer.size(), &size);
    if (code == CURLE_AGAIN) {
      wait_for(POLLIN);
    } else if (code != CURLE_OK || size == 0) {
      throw TargetUnavailable("the connection is lost");
    } else if (redisReaderFeed(reader_.get(), buffer.data(), size) != REDIS_OK) {
      throw std::bad_alloc();
    }
  }
  if (raw == nullptr) throw TargetUnavailable("it does not speak as Redis does");
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(static_cast<redisReply*>(raw),
                                                                      freeReplyObject);
  if (reply->type != REDIS_REPLY_ERROR) return std::nullopt;
  return std::string(reply->str, reply->len);
}

void RedisConnection::flush() {
  for (std::string_view rest = unsent_; !rest.empty();) {
    expect_time_left();
    std::size_t size = 0;
    const CURLcode code = curl_easy_send(curl_.get(), rest.data(), rest.size(), &size);
    if (code == CURLE_AGAIN) {
      wait_for(POLLOUT);
    } else if (code != CURLE_OK) {
      throw TargetUnavailable("the connection is lost");
    }
    rest.remove_prefix(size);
  }
  unsent_.clear();
}

void RedisConnection::expect_time_left() const {
  if (!sender_context_.goes_on()) throw TargetUnavailable("the run was stopped");
  if (sender_context_.clock.elapsed() > deadline_) throw TargetUnavailable("it answers too slowly");
}

void RedisConnection::wait_for(short events) const {
  pollfd socket{.fd = CURL_SOCKET_BAD, .events = events, .revents = 0};
  curl_easy_getinfo(curl_.get(), CURLINFO_ACTIVESOCKET, &socket.fd);
  if (socket.fd == CURL_SOCKET_BAD) throw TargetUnavailable("the connection is lost");
  for (Duration waited{}; poll(&socket, 1, int(redis_poll_interval / 1ms)) <= 0;) {
    waited += redis_poll_interval;
    if (waited >= timeout_)
      throw TargetUnavailable("no answer within " + format_duration(timeout_));
    expect_time_left();
  }
}

}  // namespace sexton::targets
