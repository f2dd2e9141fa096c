// A URL, a header or a key may hold a secret, so no error here quotes one.

#include "config/targets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <curl/curl.h>
#include <fmt/core.h>

#include <algorithm>

#include "config/sections.h"

namespace sexton::config {
namespace {

constexpr Duration longest_timeout = std::chrono::minutes(1);
constexpr std::size_t shortest_secret = 16;
constexpr int redis_port = 6379;

const std::vector<std::string> kinds{"redis",   "opensearch", "elasticsearch",
                                     "webhook", "folder",     "s3"};

class Url {
 public:
  explicit Url(const Value& value) : url_(curl_url(), curl_url_cleanup) {
    const CURLUcode code =
        curl_url_set(url_.get(), CURLUPART_URL, value.text().c_str(), CURLU_NON_SUPPORT_SCHEME);
    if (code == CURLUE_OK) return;
    throw value.place().error(fmt::format("its URL cannot be read: {}", curl_url_strerror(code)),
                              "percent-encode any @, / or space in a password");
  }

  std::optional<std::string> operator[](CURLUPart part) const {
    char* text = nullptr;
    if (curl_url_get(url_.get(), part, &text, CURLU_URLDECODE) != CURLUE_OK) return std::nullopt;
    const std::unique_ptr<char, decltype(&curl_free)> owned(text, curl_free);
    return text;
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_;
};

bool is_plain(std::string_view text, std::string_view signs) {
  return !text.empty() && std::ranges::all_of(text, [&](char each) {
    return absl::ascii_isalnum(each) || signs.find(each) != std::string_view::npos;
  });
}

void allow_beside_common(const Field& field, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"name", "entity", "table", "from", "timeout"});
  field.allow(keys);
}

std::optional<Redis::Tls> read_redis_tls(const Field& field, bool has_tls, const Config& config) {
  const auto option = [&](const char* key) {
    std::optional<Value> value = field[key];
    if (value && !has_tls) throw value->error("needs a rediss:// URL");
    return value;
  };
  Redis::Tls tls;
  if (const auto file = option("ca_file")) tls.ca_file = read_path(*file, config.folder);
  if (const auto file = option("cert_file")) tls.cert_file = read_path(*file, config.folder);
  if (const auto file = option("key_file")) {
    if (!tls.cert_file) throw file->error("needs `cert_file`");
    tls.key_file = read_path(*file, config.folder);
  }
  if (const auto verify = option("verify")) {
    tls.verifies = verify->flag();
    if (!tls.verifies && tls.ca_file) throw verify->error("would leave `ca_file` unused");
  }
  return has_tls ? std::optional(tls) : std::nullopt;
}

Redis read_redis(const Field& field, const Config& config) {
  allow_beside_common(
      field, {"redis", "keys", "marker_ttl", "ca_file", "cert_file", "key_file", "verify"});
  const Value address = field.require("redis").value();
  const Url url(address);
  const bool has_tls = url[CURLUPART_SCHEME] == "rediss";
  const std::string number = url[CURLUPART_PATH].value_or("/").substr(1);
  if ((!has_tls && url[CURLUPART_SCHEME] != "redis") || url[CURLUPART_QUERY] ||
      url[CURLUPART_FRAGMENT] || !std::ranges::all_of(number, absl::ascii_isdigit)) {
    throw address.place().error(
        "its URL must be redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]",
        "percent-encode any @, : or / in the password");
  }
  const std::optional<std::string> port = url[CURLUPART_PORT];
  Redis redis{.host = url[CURLUPART_HOST].value_or(""),
              .port = port ? std::stoi(*port) : redis_port,
              .user = url[CURLUPART_USER].value_or(""),
              .password = url[CURLUPART_PASSWORD],
              .database = number,
              .tls = read_redis_tls(field, has_tls, config)};
  if (redis.host.starts_with('[')) redis.host = redis.host.substr(1, redis.host.size() - 2);
  for (const Value& key : field.require("keys").values()) {
    if (!redis.keys.emplace_back(key).prefix().empty()) continue;
    throw key.error("starts with a column, so a row's value could name any key",
                    "start it with fixed text, as in user:{id}");
  }
  if (const auto ttl = field["marker_ttl"]) redis.marker_ttl = ttl->positive_duration();
  return redis;
}

std::string header_line(const std::string& name, const Value& value) {
  if (!is_plain(name, "-_") || !std::ranges::all_of(value.text(), absl::ascii_isprint))
    throw value.place().error("a header must be one line of ASCII, with a plain name");
  return name + ": " + value.text();
}

Endpoint read_endpoint(const Field& field, const Value& address, const Config& config) {
  const std::optional<std::string> scheme = Url(address)[CURLUPART_SCHEME];
  if (scheme != "https" && scheme != "http")
    throw address.place().error("its URL must start with https:// or http://");
  Endpoint endpoint{address.text()};
  if (const auto headers = field.find("headers")) {
    for (const Field& each : headers->entries())
      endpoint.headers.push_back(header_line(each.key(), each.value()));
  }
  if (const auto file = field["ca_file"]) {
    if (scheme != "https") throw file->error("needs an https:// URL");
    endpoint.ca_file = read_path(*file, config.folder);
  }
  return endpoint;
}

// A pattern or a list would reach indexes that nobody named, and hide one that is missing.
std::string read_search_name(const Value& value) {
  if (is_plain(value.text(), "._-@") && value.text() != "_all" && !value.text().starts_with('-') &&
      value.text().find_first_not_of('.') != std::string::npos)
    return value.text();
  throw value.error("must be one name, of letters, digits and . _ - @");
}

std::string read_top_level_field(const Value& name) {
  if (!is_plain(name.text(), "_-")) throw name.error("must be a top-level field's name");
  return name.text();
}

Search read_search(const Field& field, const std::string& kind, const Config& config) {
  allow_beside_common(field, {kind, "index", "id", "routing", "field", "value", "flag", "clear",
                              "headers", "ca_file"});
  const bool by_id = field.find("id").has_value();
  if (by_id == field.find("field").has_value() || (by_id && field.find("value")))
    throw field.place().error("give `id`, or else `field` and `value`");
  const Value address = field.require(kind).value();
  Search search{.endpoint = read_endpoint(field, address, config),
                .index = read_search_name(field.require("index").value()),
                .value = Template(field.require(by_id ? "id" : "value").value())};
  std::string& url = search.endpoint.url;
  if (url.find_first_of("?#") != std::string::npos)
    throw address.place().error("its URL must be the cluster's, with no query");
  if (url.ends_with('/')) url.pop_back();
  if (!by_id) search.field = read_search_name(field.require("field").value());
  if (const auto routing = field["routing"]) {
    if (!by_id) throw routing->error("goes only with `id`: a field is looked for in every shard");
    search.routing.emplace(*routing);
  }
  if (const auto flag = field["flag"]) search.flag = read_top_level_field(*flag);
  if (const auto clear = field.find("clear")) {
    if (!search.names_one_document())
      throw clear->place().error("`clear` goes only with `id` or `field: _id`");
    for (const Field& entry : clear->entries()) {
      std::vector<std::string>& fields = search.clear[entry.key_as("column").column().text];
      for (const Field& each : entry.items()) fields.push_back(read_top_level_field(each.value()));
    }
  }
  return search;
}

Webhook read_webhook(const Field& field, const Config& config) {
  allow_beside_common(field, {"webhook", "secret", "data", "headers", "ca_file"});
  const Value secret = field.require("secret").value();
  if (secret.text().size() < shortest_secret) {
    throw secret.place().error(fmt::format("its secret must be at least {} bytes", shortest_secret),
                               "make one with `openssl rand -hex 32`");
  }
  Webhook webhook{read_endpoint(field, field.require("webhook").value(), config), secret.text()};
  if (const auto data = field.find("data")) {
    for (const Value& each : data->values()) webhook.data.push_back(each.column().text);
  }
  return webhook;
}

bool is_relative_key(const std::string& key) {
  const std::vector<std::string> parts = absl::StrSplit(key, '/');
  return std::ranges::none_of(
      parts, [](const std::string& part) { return part.empty() || part == "." || part == ".."; });
}

std::filesystem::path read_folder(const Field& field, const Config& config) {
  allow_beside_common(field, {"folder", "keys"});
  const Value value = field.require("folder").value();
  std::filesystem::path folder = read_path(value, config.folder);
  if (folder.lexically_normal() == "/")
    throw value.error("would let a row name any file", "give the folder that holds the uploads");
  return folder;
}

// Amazon's certificates do not cover a host name that starts with a bucket's name with dots.
Endpoint read_bucket_endpoint(const Field& field, const std::string& name,
                              const std::string& region, const Config& config) {
  const std::optional<Value> address = field["endpoint"];
  if (!address) {
    const std::string host =
        fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
    const bool has_dots = name.find('.') != std::string::npos;
    const std::string url = "https://" + (has_dots ? host + '/' + name : name + '.' + host);
    return read_endpoint(field, Value(field.place(), "s3", url, url), config);
  }
  Endpoint endpoint = read_endpoint(field, *address, config);
  if (endpoint.url.find_first_of("?#@") != std::string::npos)
    throw address->place().error("its endpoint must be the server's URL, with no login or query");
  endpoint.url += (endpoint.url.ends_with('/') ? "" : "/") + name;
  return endpoint;
}

Bucket read_bucket(const Field& field, const Config& config) {
  allow_beside_common(field, {"s3", "keys", "endpoint", "region", "access_key_id",
                              "secret_access_key", "session_token", "ca_file"});
  constexpr std::string_view scheme = "s3://";
  const Value address = field.require("s3").value();
  std::string path = address.text().starts_with(scheme) ? address.text().substr(scheme.size()) : "";
  if (path.ends_with('/')) path.pop_back();
  const std::string name = path.substr(0, path.find('/'));
  if (!is_plain(name, ".-_") || !is_relative_key(path)) {
    throw address.place().error("its URL must be s3://BUCKET or s3://BUCKET/PREFIX",
                                "give a server other than Amazon's under `endpoint`");
  }
  Bucket bucket{.prefix = (path + '/').substr(name.size() + 1), .region = "us-east-1"};
  if (field.find("region") || !field.find("endpoint")) {
    const Value region = field.require("region").value();
    if (!is_plain(region.text(), "-_")) throw region.error("must be a name such as eu-west-1");
    bucket.region = region.text();
  }
  bucket.endpoint = read_bucket_endpoint(field, name, bucket.region, config);
  const auto credential = [&](const char* key) {
    const Value value = field.require(key).value();
    if (std::ranges::all_of(value.text(), absl::ascii_isgraph)) return value.text();
    throw value.place().error(
        fmt::format("its {} must be ASCII, with no space or line break", key));
  };
  bucket.access_key_id = credential("access_key_id");
  bucket.secret_access_key = credential("secret_access_key");
  if (field.find("session_token"))
    bucket.endpoint.headers.push_back("x-amz-security-token: " + credential("session_token"));
  return bucket;
}

Files read_files(const Field& field, const std::string& kind, const Config& config) {
  Files files;
  if (kind == "s3") {
    files.store = read_bucket(field, config);
  } else {
    files.store = read_folder(field, config);
  }
  for (const Value& key : field.require("keys").values()) {
    files.keys.emplace_back(key);
    if (is_relative_key(key.text())) continue;
    throw key.error(R"(must be a file's relative path, with no part that is empty, "." or "..")",
                    "write it as in avatars/{id}.png");
  }
  return files;
}

decltype(Target::kind) read_kind(const Field& field, const Config& config) {
  std::vector<std::string> given = kinds;
  std::erase_if(given, [&](const std::string& kind) { return !field.find(kind); });
  if (given.size() != 1) {
    throw field.place().error(
        "give exactly one of redis, opensearch, elasticsearch, webhook, folder and s3");
  }
  if (given[0] == "redis") return read_redis(field, config);
  if (given[0] == "folder" || given[0] == "s3") return read_files(field, given[0], config);
  if (given[0] == "webhook") return read_webhook(field, config);
  return read_search(field, given[0], config);
}

bool starts_at_mark(const Value& from) {
  if (from.text() != "mark" && from.text() != "purge") throw from.error("must be mark or purge");
  return from.text() == "mark";
}

bool share_flag(const Target& a, const Target& b) {
  const auto* first = std::get_if<Search>(&a.kind);
  const auto* second = std::get_if<Search>(&b.kind);
  const bool is_other = &a != &b && (!a.entity || a.entity != b.entity);
  return is_other && first != nullptr && second != nullptr && first->flag &&
         first->flag == second->flag && first->index == second->index &&
         first->endpoint.url == second->endpoint.url;
}

Target read_target(const Field& item, const Config& config) {
  const auto name = item.find("name");
  const Field field = item.about(name ? "target " + quote_input(name->written()) : "target");
  Target target{.place = field.place(),
                .name = read_service_name(field.require("name").value()),
                .kind = read_kind(field, config)};
  const auto entity = field["entity"];
  const auto table = field["table"];
  if (entity.has_value() == table.has_value())
    throw target.place.error("give exactly one of `entity` and `table`");
  if (table) target.table = table->table();
  if (entity) target.entity = entity->text();
  if (entity && std::ranges::count(config.entities, *target.entity, &Entity::name) == 0)
    throw entity->error("is not an entity of this config");
  // No restore brings a deleted document back, so by default it stays until the purge.
  if (const auto* search = std::get_if<Search>(&target.kind))
    target.receives_marks = search->flag.has_value();
  if (const auto from = field["from"]) target.receives_marks = starts_at_mark(*from);
  if (std::holds_alternative<Files>(target.kind)) {
    if (field.find("from") && target.receives_marks)
      throw target.place.error("files go only at the purge, since no restore brings one back",
                               "remove `from`");
    target.receives_marks = false;
  }
  if (const auto timeout = field["timeout"]) {
    target.timeout = timeout->positive_duration();
    if (target.timeout > longest_timeout) throw timeout->error("must be at most 1m");
  }
  return target;
}

}  // namespace

std::shared_ptr<const Targets> read_targets(const Field& section, const Config& config) {
  auto targets = std::make_shared<Targets>();
  for (const Field& item : section.items()) {
    const Target& target = targets->list.emplace_back(read_target(item, config));
    if (std::ranges::count(targets->list, target.name, &Target::name) > 1)
      throw target.place.error("an earlier target has the same name");
    if (std::ranges::any_of(targets->list,
                            [&](const Target& each) { return share_flag(each, target); })) {
      throw target.place.error(
          "an earlier target sets the same flag in the same index, and a restore by one would "
          "clear the other's",
          "give each a flag of its own");
    }
  }
  return targets;
}

}  // namespace sexton::config
