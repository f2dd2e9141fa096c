#pragma once

#include <functional>
#include <map>
#include <variant>

#include "config/config.h"
#include "config/value.h"

// The `targets:` section: caches, search indexes, webhooks and files that follow deleted rows.
namespace sexton::config {

// Text with `{column}` in it. A brace that stands for itself is doubled.
class Template {
 public:
  // Throws a usage error for a stray brace, and for a text that names no column.
  explicit Template(const Value& value);

  const std::vector<std::string>& columns() const { return columns_; }
  const std::vector<std::string>& texts() const { return texts_; }
  const std::string& prefix() const { return texts_.front(); }

  // Substitutes the columns' values. Returns nothing if a column has no value.
  std::optional<std::string> fill(
      const std::function<std::optional<std::string>(const std::string& column)>& value_of) const;

  using Values = std::vector<std::string_view>;  // one for each of `columns`
  using ValueTest = std::function<bool(std::size_t column, std::string_view value)>;

  // The reverse of `fill`: returns every list of values that gives `text`, leaving out those with a
  // value that is empty or fails `is_possible`. Returns nothing if there are thousands to try.
  std::optional<std::vector<Values>> split(std::string_view text,
                                           const ValueTest& is_possible) const;

 private:
  std::vector<std::string> texts_{1};  // before each column, and after the last
  std::vector<std::string> columns_;
};

// A Redis cache: one server, or any node of a cluster.
struct Redis {
  struct Tls {
    bool verifies = true;
    std::optional<std::filesystem::path> ca_file;
    std::optional<std::filesystem::path> cert_file;  // the client's
    std::optional<std::filesystem::path> key_file;
  };

  std::string host;
  int port = 0;
  std::string user;
  std::optional<std::string> password;
  std::string database;  // its number, or empty
  std::vector<Template> keys;
  Duration marker_ttl = std::chrono::minutes(1);
  std::optional<Tls> tls;
};

// An HTTP endpoint. Every field but `ca_file` may hold a secret.
struct Endpoint {
  std::string url;
  std::vector<std::string> headers;  // `Name: value`
  std::optional<std::filesystem::path> ca_file;
};

// A search index.
struct Search {
  Endpoint endpoint;  // its URL has no closing slash
  std::string index;
  std::optional<std::string> field;  // nothing: `value` is a document's id
  Template value;
  std::optional<Template> routing;
  std::optional<std::string> flag;  // set at mark and cleared at restore, in place of deleting

  // For a column, the fields that hold it. They are set to null when the column is redacted.
  std::map<std::string, std::vector<std::string>> clear;

  bool names_one_document() const { return !field || field == "_id"; }
};

// An HTTP endpoint that receives an event for each deletion.
struct Webhook {
  Endpoint endpoint;
  std::string secret;
  std::vector<std::string> data;  // columns
};

// An S3 bucket, or the part of it under a prefix.
struct Bucket {
  Endpoint endpoint;   // its URL is the bucket's, with no closing slash
  std::string prefix;  // empty, or ends in a slash
  std::string region;
  std::string access_key_id;
  std::string secret_access_key;
};

// The files that rows name, in a local folder or a bucket.
struct Files {
  std::variant<std::filesystem::path, Bucket> store;
  std::vector<Template> keys;
};

// An entry of `targets:`.
struct Target {
  Place place;
  std::string name;
  std::optional<std::string> entity;  // exactly one of `entity` and `table` is set
  std::optional<TableName> table;
  bool receives_marks = true;  // it is notified of marks and restores, besides purges
  Duration timeout = std::chrono::seconds(5);
  std::variant<Redis, Search, Webhook, Files> kind;

  // The columns that the target reads, as the config spells them, without repeats.
  std::vector<std::string> columns() const;

  // Whether marking a row deletes something in the target that a restore cannot bring back.
  bool deletes_at_mark() const;
};

struct Targets {
  std::vector<Target> list;
};

// Empty if the config has no such section.
const std::vector<Target>& targets_of(const Config& config);

}  // namespace sexton::config
