#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace sexton::cli {

// A JSON value to print. It keeps the JSON library's heavy header out of the commands' files.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;
  using Data = std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object>;

  Json() = default;  // null
  Json(bool flag) : data_(flag) {}
  Json(std::integral auto number) : data_(static_cast<std::int64_t>(number)) {}
  Json(double number) : data_(number) {}
  Json(std::string text) : data_(std::move(text)) {}
  Json(const char* text) : data_(std::string(text)) {}
  Json(const std::vector<std::string>& texts) : data_(Array(texts.begin(), texts.end())) {}
  Json(Array items) : data_(std::move(items)) {}
  Json(Object members) : data_(std::move(members)) {}

  const Data& data() const { return data_; }

  enum class Layout { indented, one_line };

  // In ASCII. Bytes that are not UTF-8 become U+FFFD. Of members with one name, the last counts.
  std::string dump(Layout layout = Layout::indented) const;

 private:
  Data data_;
};

}  // namespace sexton::cli
