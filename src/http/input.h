#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/seen_version.h"
#include "http/message.h"
#include "store/list_filter.h"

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

  // Empty if the field is absent.
  std::string text_if_given(const std::string& name) const;

  // Whether the field is `chosen`. It may otherwise be `usual`, or absent.
  bool is(const std::string& name, std::string_view chosen, std::string_view usual) const;

  // The field `version`.
  SeenVersion seen() const;

  // The field that `kind` names, and `entity`, `id`, `tenant` and `search`.
  store::ListFilter filter(const std::string& kind) const;

  // The fields `after` and `before`.
  store::PageRange range(std::int64_t limit) const;

  bool flag(const std::string& name) const;
  std::optional<std::int64_t> number(const std::string& name, std::int64_t least,
                                     std::int64_t most = 1'000'000'000'000'000) const;

  // Returns a copy that also has this field.
  Input with(const std::string& name, Field field) const;

  // A hash that is equal for two requests with the same fields, however they are laid out.
  std::string digest() const;

 private:
  template <typename T>
  const T& get(const std::string& name, const char* shape) const;

  std::map<std::string, Field> fields_;
};

}  // namespace sexton::http
