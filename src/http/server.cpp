#include "http/server.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <microhttpd.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <utility>

#include "base/clock.h"

namespace sexton::http {
namespace {

// The console runs only its own scripts, and can put no text into a page as markup.
const Pairs safety_headers{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"}};

constexpr const char* tls_versions = "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2";

// The library's default stack is smaller than a route may need.
constexpr std::size_t stack_bytes = std::size_t{8} << 20;

// One request, from its headers to its answer.
struct Arrival {
  std::shared_ptr<Handler> handler;
  Request request;
  Duration deadline{};  // for its body
  std::int64_t body_bytes = 0;
};

std::string read_pem(const std::filesystem::path& path, const Place& place) {
  std::ifstream file(path);
  std::ostringstream text;
  if (std::filesystem::is_regular_file(path) && text << file.rdbuf()) return text.str();
  throw place.error(fmt::format("cannot read {}, or it is empty", path.string()));
}

Pairs values_of(MHD_Connection* connection, MHD_ValueKind kind) {
  Pairs pairs;
  const auto add = [](void* list, MHD_ValueKind /*kind*/, const char* key, std::size_t key_size,
                      const char* value, std::size_t value_size) {
    static_cast<Pairs*>(list)->emplace_back(std::string(key, key_size),
                                            value == nullptr ? "" : std::string(value, value_size));
    return MHD_YES;
  };
  MHD_get_connection_values_n(connection, kind, add, &pairs);
  return pairs;
}

// The library closes the descriptor that it is given.
MHD_Response* with_body(Response& response) {
  if (!response.file) {
    return MHD_create_response_from_buffer(response.body.size(), response.body.data(),
                                           MHD_RESPMEM_MUST_COPY);
  }
  const int descriptor = fcntl(response.file->descriptor(), F_DUPFD_CLOEXEC, 0);
  return descriptor < 0 ? nullptr
                        : MHD_create_response_from_fd64(lseek(descriptor, 0, SEEK_END), descriptor);
}

MHD_Result send(MHD_Connection* connection, Response response) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> raw(with_body(response),
                                                                           MHD_destroy_response);
  if (!raw) return MHD_NO;
  response.headers.emplace_back("Content-Type", response.type);
  response.headers.insert(response.headers.end(), safety_headers.begin(), safety_headers.end());
  for (const auto& [name, value] : response.headers)
    MHD_add_response_header(raw.get(), name.c_str(), value.c_str());
  return MHD_queue_response(connection, response.status, raw.get());
}

Response too_large(const Server& server, const Arrival& arrival) {
  return arrival.handler->refuse(
      arrival.request, {413, fmt::format("the body is over {} bytes", server.settings().max_body),
                        "send less at once, or raise http.max_body"});
}

MHD_Result begin(const Server& server, MHD_Connection* connection, Arrival& arrival) {
  Request& request = arrival.request;
  request.query = values_of(connection, MHD_GET_ARGUMENT_KIND);
  for (const auto& [name, value] : values_of(connection, MHD_HEADER_KIND)) {
    std::string& joined = request.headers[absl::AsciiStrToLower(name)];
    joined += (joined.empty() ? "" : ", ") + std::string(absl::StripAsciiWhitespace(value));
  }
  if (const auto refusal = arrival.handler->screen(request)) return send(connection, *refusal);
  const auto length = request.headers.find("content-length");
  std::int64_t bytes = 0;
  const bool fits = length == request.headers.end() || (absl::SimpleAtoi(length->second, &bytes) &&
                                                        bytes <= server.settings().max_body);
  return fits ? MHD_YES : send(connection, too_large(server, arrival));
}

// No answer can be sent in the middle of a body, so what is over the limit is read and dropped.
MHD_Result take(const Server& server, Arrival& arrival, std::string_view chunk) {
  arrival.body_bytes += std::ssize(chunk);
  if (arrival.body_bytes <= server.settings().max_body) arrival.request.body += chunk;
  return system_clock().elapsed() < arrival.deadline ? MHD_YES : MHD_NO;
}

// The library calls this for the headers, for each piece of the body, and at the end.
MHD_Result on_request(void* owner, MHD_Connection* connection, const char* path, const char* method,
                      const char* /*version*/, const char* chunk, std::size_t* size, void** state) {
  const Server& server = *static_cast<Server*>(owner);
  try {
    if (*state == nullptr) {
      *state = new Arrival{
          server.handler(), {method, path}, system_clock().elapsed() + server.settings().timeout};
      return begin(server, connection, *static_cast<Arrival*>(*state));
    }
    Arrival& arrival = *static_cast<Arrival*>(*state);
    if (*size > 0) return take(server, arrival, {chunk, std::exchange(*size, 0)});
    return send(connection, arrival.body_bytes > server.settings().max_body
                                ? too_large(server, arrival)
                                : arrival.handler->answer(arrival.request));
  } catch (const std::exception&) {
    return MHD_NO;  // which closes the connection; nothing may be thrown into C
  }
}

void on_end(void* /*owner*/, MHD_Connection* /*connection*/, void** state,
            MHD_RequestTerminationCode /*why*/) {
  delete static_cast<Arrival*>(std::exchange(*state, nullptr));
}

// The library says only in its log why it did not start. Later lines, on the threads of
// connections, are about clients' mistakes.
thread_local std::string last_log_line;

void on_log(void* /*owner*/, const char* format, va_list arguments) {
  std::array<char, 256> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  last_log_line = std::string(absl::StripAsciiWhitespace(line.data()));
}

std::string authority(const std::string& address, int port) {
  const bool is_v6 = address.find(':') != std::string::npos;
  return is_v6 ? fmt::format("[{}]:{}", address, port) : fmt::format("{}:{}", address, port);
}

std::vector<MHD_OptionItem> options_for(Settings& settings, void* address) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(settings.timeout);
  std::vector<MHD_OptionItem> options{
      {MHD_OPTION_SOCK_ADDR, 0, address},
      {MHD_OPTION_CONNECTION_LIMIT, settings.max_connections, nullptr},
      {MHD_OPTION_CONNECTION_TIMEOUT, seconds.count(), nullptr},
      {MHD_OPTION_THREAD_STACK_SIZE, stack_bytes, nullptr}};
  if (!settings.certificate.empty()) {
    options.push_back({MHD_OPTION_HTTPS_MEM_CERT, 0, settings.certificate.data()});
    options.push_back({MHD_OPTION_HTTPS_MEM_KEY, 0, settings.key.data()});
    options.push_back({MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>(tls_versions)});
  }
  options.push_back({MHD_OPTION_END, 0, nullptr});
  return options;
}

}  // namespace

Settings::Settings(const config::Http& http)
    : address(http.address),
      port(http.port),
      certificate(http.tls ? read_pem(http.tls->certificate, http.place) : ""),
      key(http.tls ? read_pem(http.tls->key, http.place) : ""),
      max_body(http.max_body),
      max_connections(http.max_connections),
      timeout(http.timeout) {}

Server::Server(Settings settings, std::shared_ptr<Handler> handler)
    : settings_(std::move(settings)), handler_(std::move(handler)) {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(settings_.port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(settings_.port)};
  const bool is_v6 = inet_pton(AF_INET6, settings_.address.c_str(), &v6.sin6_addr) == 1;
  ensure(is_v6 || inet_pton(AF_INET, settings_.address.c_str(), &v4.sin_addr) == 1,
         "the address to listen on is numeric");
  unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ERROR_LOG;
  if (is_v6) flags |= MHD_USE_IPv6;
  if (!settings_.certificate.empty()) flags |= MHD_USE_TLS;
  const auto options = options_for(settings_, is_v6 ? static_cast<void*>(&v6) : &v4);
  daemon_ =
      MHD_start_daemon(flags, settings_.port, nullptr, nullptr, on_request, this,
                       MHD_OPTION_EXTERNAL_LOGGER, on_log, nullptr, MHD_OPTION_NOTIFY_COMPLETED,
                       on_end, nullptr, MHD_OPTION_ARRAY, options.data(), MHD_OPTION_END);
  if (daemon_ != nullptr) return;
  throw Error(
      ErrorKind::failed,
      fmt::format("cannot serve on {}: {}", authority(settings_.address, settings_.port),
                  last_log_line),
      settings_.certificate.empty()
          ? "see http.listen"
          : "see http.listen, and whether the files of http.tls are PEM and belong together");
}

Server::~Server() {
  MHD_stop_daemon(daemon_);
}

std::string Server::url() const {
  const int port = MHD_get_daemon_info(daemon_, MHD_DAEMON_INFO_BIND_PORT)->port;
  return (settings_.certificate.empty() ? "http://" : "https://") +
         authority(settings_.address, port);
}

std::shared_ptr<Handler> Server::handler() const {
  const std::scoped_lock lock(mutex_);
  return handler_;
}

void Server::set_handler(std::shared_ptr<Handler> handler) {
  const std::scoped_lock lock(mutex_);
  handler_.swap(handler);
}

}  // namespace sexton::http
