// Deletes objects from an S3 bucket. It lists a key's versions, deletes each by its ID, and lists
// again until there are none. A bucket without versioning lists each object as the version `null`.
//
// libcurl 7.88 signs the path and the query as they are written. They are therefore written in the
// canonical form: fully percent-encoded, with the parameters in order, and each with its `=`.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>
#include <set>

#include "base/ids.h"
#include "targets/file_store.h"
#include "targets/http_client.h"

namespace sexton::targets {
namespace {

constexpr std::size_t longest_s3_key = 1024;
constexpr std::size_t longest_s3_code = 40;
constexpr int versions_listed_at_once = 1000;

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

std::string percent_encoded(const std::string& text) {
  const CurlText encoded(curl_easy_escape(nullptr, text.c_str(), int(text.size())), curl_free);
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

// In a listing, S3 writes a space as a plus sign.
std::string decoded_key(std::string_view listed) {
  const std::string text = absl::StrReplaceAll(std::string(listed), {{"+", " "}});
  int size = 0;
  const CurlText plain(curl_easy_unescape(nullptr, text.c_str(), int(text.size()), &size),
                       curl_free);
  if (!plain) throw std::bad_alloc();
  return {plain.get(), std::size_t(size)};
}

// The rest of an error can quote the key and the access key's ID.
std::string describe_s3_error(const HttpClient::Response& response) {
  pugi::xml_document document;
  document.load_buffer(response.body.data(), response.body.size());
  const std::string code = document.child("Error").child_value("Code");
  const bool is_code = !code.empty() && code.size() <= longest_s3_code &&
                       std::ranges::all_of(code, absl::ascii_isalnum);
  return response.describe() + (is_code ? " (" + code + ")" : "");
}

std::set<std::string> versions_in(const pugi::xml_node& listing, const std::string& object) {
  const bool is_encoded = std::string_view(listing.child_value("EncodingType")) == "url";
  const auto plain = [&](const char* listed) { return is_encoded ? decoded_key(listed) : listed; };
  std::set<std::string> versions;
  for (const char* kind : {"Version", "DeleteMarker"}) {
    for (const pugi::xml_node entry : listing.children(kind)) {
      const std::string key = plain(entry.child_value("Key"));
      if (!key.starts_with(object)) throw FileRefused("it lists the key in another spelling");
      const std::string version = entry.child_value("VersionId");
      if (key == object) versions.insert(version.empty() ? "null" : version);
    }
  }
  // S3 lists a key before the longer keys that start with it. SeaweedFS lists it as if it ended in
  // `.versions`, and its later pages then leave it out.
  const bool has_passed_key = std::string_view(listing.child_value("IsTruncated")) != "true" ||
                              plain(listing.child_value("NextKeyMarker")) > object + ".versions";
  if (versions.empty() && !has_passed_key)
    throw FileRefused("too many other keys start with its key to be sure that it has gone");
  return versions;
}

class BucketStore final : public FileStore {
 public:
  BucketStore(const config::Bucket& bucket, Duration timeout, const SenderContext& sender_context)
      : bucket_(bucket),
        clock_(sender_context.clock),
        deadline_(clock_.elapsed() + timeout * 2),
        client_(bucket.endpoint, timeout, sender_context) {
    client_.sign_for_s3(bucket);
  }

  bool remove(const std::string& key) override {
    const std::string object = bucket_.prefix + key;
    if (object.size() > longest_s3_key) throw FileRefused("its key is over 1,024 bytes");
    if (object.find('\\') != std::string::npos)
      throw FileRefused("its key has a backslash, which some servers take for a slash");
    std::set<std::string> deleted;
    while (true) {
      const std::set<std::string> versions = list_versions(object);
      if (versions.empty()) return !deleted.empty();
      for (const std::string& version : versions) {
        if (!deleted.insert(version).second)
          throw FileRefused("it still lists a version that it has reported as deleted");
        remove_version(object, version);
      }
    }
  }

 private:
  HttpClient::Response request(const char* method, const std::string& path) {
    if (clock_.elapsed() > deadline_) throw TargetUnavailable("it answers too slowly");
    return client_.request(method, path, {"x-amz-content-sha256: " + sha256("")});
  }

  // Returns some of the object's versions and delete markers, and none only if it has none.
  std::set<std::string> list_versions(const std::string& object) {
    const HttpClient::Response response = request(
        "GET", fmt::format("/?delimiter=%2F&encoding-type=url&max-keys={}&prefix={}&versions=",
                           versions_listed_at_once, percent_encoded(object)));
    if (!response.is_success()) {
      throw TargetUnavailable("it answers a listing with " + describe_s3_error(response),
                              response.retry_after);
    }
    pugi::xml_document document;
    const bool is_xml = document.load_buffer(response.body.data(), response.body.size());
    const pugi::xml_node listing = document.child("ListVersionsResult");
    if (!is_xml || listing.empty()) throw TargetUnavailable("it does not list versions as S3 does");
    return versions_in(listing, object);
  }

  void remove_version(const std::string& object, const std::string& version) {
    const std::string path = absl::StrReplaceAll(percent_encoded(object), {{"%2F", "/"}});
    const HttpClient::Response response =
        request("DELETE", fmt::format("/{}?versionId={}", path, percent_encoded(version)));
    if (response.is_success() || response.status == 404) return;
    const std::string cause = "it answers a deletion with " + describe_s3_error(response);
    // A policy or an object lock may protect one object and not the next.
    if (response.status == 403 || !response.means_down()) throw FileRefused(cause);
    throw TargetUnavailable(cause, response.retry_after);
  }

  const config::Bucket& bucket_;
  Clock& clock_;
  Duration deadline_;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<FileStore> open_bucket(const config::Bucket& bucket, Duration timeout,
                                       const SenderContext& sender_context) {
  return std::make_unique<BucketStore>(bucket, timeout, sender_context);
}

}  // namespace sexton::targets
