#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "targets/sender.h"

namespace sexton::targets {

// Says why a transfer has failed. libcurl's fuller messages can quote the URL.
std::string describe_curl_error(int code, Duration timeout);

// Makes a libcurl handle trust `ca_file` alone, or else $SSL_CERT_FILE and the system's
// authorities.
void trust_authorities(void* curl, const std::optional<std::filesystem::path>& ca_file);

// Requests to one endpoint, over one connection where the server keeps that open. Certificates are
// verified, and no redirect is followed.
class HttpClient {
 public:
  struct Response {
    long status = 0;
    std::string body;
    Duration retry_after{};  // from the header of that name, within a limit; zero if there is none

    bool is_success() const { return status / 100 == 2; }

    // `HTTP 500`, or `HTTP 429 with Retry-After`
    std::string describe() const;

    // Whether the status is about the server or the login, and not about this request.
    bool means_down() const;
  };

  // The endpoint and the context must outlive the client.
  HttpClient(const config::Endpoint& endpoint, Duration timeout,
             const SenderContext& sender_context);

  // `path` is appended to the endpoint's URL. Throws TargetUnavailable if the response is
  // incomplete or over 4 MB.
  Response post(const std::string& path, const std::string& body, std::vector<std::string> headers);
  Response get(const std::string& path);

  // The same for a GET or a DELETE, with more headers.
  Response request(const char* method, const std::string& path, std::vector<std::string> headers);

  // Has libcurl sign each later request with AWS Signature Version 4.
  void sign_for_s3(const config::Bucket& bucket);

 private:
  Response perform(const std::string& path, std::vector<std::string> headers);

  const config::Endpoint& endpoint_;
  Duration timeout_;
  const SenderContext& sender_context_;
  std::unique_ptr<void, void (*)(void*)> curl_;
};

}  // namespace sexton::targets
