#include "targets/http_client.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>

namespace sexton::targets {
namespace {

// Several times the answer to the largest bulk request.
constexpr std::size_t longest_response = 4 << 20;

// A target that asks for a longer pause is tried again after this, so that a wrong header cannot
// stop deletions for days.
constexpr std::chrono::seconds longest_retry_after = std::chrono::hours(1);

struct Transfer {
  const SenderContext& sender_context;
  std::string body;
  std::exception_ptr failure;  // it must not pass through libcurl
};

std::size_t take_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
  std::string& body = static_cast<Transfer*>(context)->body;
  if (body.size() + size > longest_response) return 0;
  body.append(bytes, size);
  return size;
}

int ask_to_go_on(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  try {
    return transfer.sender_context.goes_on() ? 0 : 1;
  } catch (...) {
    transfer.failure = std::current_exception();
    return 1;
  }
}

}  // namespace

std::string describe_curl_error(int code, Duration timeout) {
  if (code == CURLE_OPERATION_TIMEDOUT) return "no answer within " + format_duration(timeout);
  if (code == CURLE_WRITE_ERROR) return "its answer is over 4 MB";
  if (code == CURLE_ABORTED_BY_CALLBACK) return "the run was stopped";
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    return "its certificate is not trusted, or is for another name";
  if (code == CURLE_SSL_CACERT_BADFILE) return "the CA file cannot be read";
  if (code == CURLE_SSL_CERTPROBLEM) return "the client's certificate or its key cannot be used";
  return curl_easy_strerror(CURLcode(code));
}

std::string HttpClient::Response::describe() const {
  return fmt::format("HTTP {}{}{}", status,
                     retry_after > Duration::zero() ? " with Retry-After" : "",
                     status / 100 == 3 ? ", and no redirect is followed" : "");
}

bool HttpClient::Response::means_down() const {
  constexpr std::array<long, 6> statuses{401, 403, 429, 502, 503, 504};
  return status / 100 == 3 || std::ranges::count(statuses, status) > 0 ||
         (status / 100 == 5 && retry_after > Duration::zero());
}

HttpClient::HttpClient(const config::Endpoint& endpoint, Duration timeout,
                       const SenderContext& sender_context)
    : endpoint_(endpoint),
      timeout_(timeout),
      sender_context_(sender_context),
      curl_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = curl_.get();
  if (curl == nullptr) throw std::bad_alloc();
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, long{timeout / std::chrono::milliseconds(1)});
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "sexton");
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, ask_to_go_on);
  trust_authorities(curl, endpoint.ca_file);
}

void trust_authorities(void* curl, const std::optional<std::filesystem::path>& ca_file) {
  // libcurl knows only the path that it was built with. The other libraries read this variable.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets one
  const char* file = ca_file ? ca_file->c_str() : std::getenv("SSL_CERT_FILE");
  if (file == nullptr || *file == '\0') return;
  curl_easy_setopt(curl, CURLOPT_CAINFO, file);
  if (ca_file) curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
}

HttpClient::Response HttpClient::post(const std::string& path, const std::string& body,
                                      std::vector<std::string> headers) {
  curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDSIZE_LARGE, curl_off_t(body.size()));
  curl_easy_setopt(curl_.get(), CURLOPT_POSTFIELDS, body.c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_CUSTOMREQUEST, nullptr);
  // Only a body needs this, and libcurl 7.88 would sign the header that it removes.
  headers.emplace_back("Expect:");
  return perform(path, std::move(headers));
}

HttpClient::Response HttpClient::get(const std::string& path) {
  return request("GET", path, {});
}

HttpClient::Response HttpClient::request(const char* method, const std::string& path,
                                         std::vector<std::string> headers) {
  curl_easy_setopt(curl_.get(), CURLOPT_HTTPGET, 1L);
  curl_easy_setopt(curl_.get(), CURLOPT_CUSTOMREQUEST, method);
  return perform(path, std::move(headers));
}

void HttpClient::sign_for_s3(const config::Bucket& bucket) {
  curl_easy_setopt(curl_.get(), CURLOPT_AWS_SIGV4, ("aws:amz:" + bucket.region + ":s3").c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_USERNAME, bucket.access_key_id.c_str());
  curl_easy_setopt(curl_.get(), CURLOPT_PASSWORD, bucket.secret_access_key.c_str());
}

HttpClient::Response HttpClient::perform(const std::string& path,
                                         std::vector<std::string> headers) {
  headers.insert(headers.end(), endpoint_.headers.begin(), endpoint_.headers.end());
  curl_slist* list = nullptr;
  for (const std::string& each : headers) list = curl_slist_append(list, each.c_str());
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> owned(list,
                                                                          curl_slist_free_all);
  Transfer transfer{sender_context_};
  CURL* curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, (endpoint_.url + path).c_str());
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, list);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  const CURLcode code = curl_easy_perform(curl);
  // Closing a connection reports progress too, when `transfer` has gone.
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code != CURLE_OK) throw TargetUnavailable(describe_curl_error(code, timeout_));
  Response response{.body = std::move(transfer.body)};
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  // libcurl reads both forms of the header: seconds, and a date.
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  response.retry_after =
      std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, longest_retry_after.count()));
  return response;
}

}  // namespace sexton::targets
