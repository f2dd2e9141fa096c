#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "http/message.h"

namespace sexton::http {

inline constexpr std::size_t longest_list = 1000;

// The fields of a request: its query for a GET, and its JSON body otherwise. A whole number counts
// as its text, and null as absent. Every method throws a usage error for a field that does not fit.
class Input {
 public:
  using Texts = std::vector<std::string>;
  using Field = std::variant<std::monostate, bool, std::string, Texts>;

  // Refuses a field that is not in `known`, so that a misspelt one cannot pass for its default.
  Input(const Request& request, const Texts& known);

  bool has(const std::string& name) const { return fields_.contains(name); }

  // Both require the field, and a list must not be empty.
  const std::string& text(const std::string& name) const;
  const Texts& list(const std::string& name) const;

  // The field `id`, or each of `ids`, qualified by the field `tenant` if there is one.
  std::string qualified_id() const;
  Texts qualified_ids() const;

  bool flag(const std::string& name) const;
  std::optional<std::int64_t> number(const std::string& name, std::int64_t least,
                                     std::int64_t most = 1'000'000'000'000'000) const;

  // A hash that is equal for two requests with the same fields, however they are laid out.
  std::string digest() const;

 private:
  template <typename T>
  const T& get(const std::string& name, const char* shape) const;

  std::map<std::string, Field> fields_;
};

}  // namespace sexton::http
