#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/value.h"
#include "config/yaml.h"

namespace sexton::config {

// A part of the config file, with its key and its place. Reading it in a shape that it does not
// have throws a usage error.
class Field {
 public:
  // Makes the field for the whole file.
  Field(yaml::ElementPtr root, std::string file);

  const std::string& key() const { return key_; }
  Place place() const;

  // Returns the same field, whose errors name `subject` after the line: `retention "finished"`.
  Field about(std::string subject) const;

  // Reads a single value, with each `${NAME}` replaced from the environment.
  Value value() const;
  bool is_null() const { return element_->kind == yaml::Element::Kind::null; }
  bool is_mapping() const { return element_->kind == yaml::Element::Kind::mapping; }
  bool is_plain() const { return element_->plain; }

  // Returns a single value exactly as it was written, or an empty text if the field is no such
  // value.
  const std::string& written() const { return element_->text; }

  // Like `value`, but the text may be blank.
  std::string expanded() const;

  // Reads one value, or a list of at least one.
  std::vector<Value> values() const;

  // These read a list, and a mapping whose keys the user chooses. Either may be empty.
  std::vector<Field> items() const;
  std::vector<Field> entries() const;

  // Reads a mapping entry's key as a value, which errors call `what`.
  Value key_as(std::string what) const;

  // Requires the field to be a mapping that has no keys but these.
  void allow(const std::vector<std::string>& keys) const;
  std::optional<Field> find(std::string_view key) const;
  Field require(std::string_view key) const;

  // The single value of that key.
  std::optional<Value> operator[](std::string_view key) const;

 private:
  Field child(std::string key, yaml::ElementPtr element, int line) const;

  yaml::ElementPtr element_;
  std::string file_;
  std::shared_ptr<std::int64_t> variable_bytes_ = std::make_shared<std::int64_t>();  // in the file
  int line_;
  std::string key_ = "the config";
  std::string subject_;
};

}  // namespace sexton::config
