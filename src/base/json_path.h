#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace sexton {

// A place in a JSON document, such as `$.user.id`, or in each element of one of its arrays, such as
// `$.members[*].id`.
struct JsonPath {
  using Step = std::variant<std::string, std::int32_t>;  // a member's name, or an array's index
  using Steps = std::vector<Step>;

  static constexpr std::size_t most_steps = 16;

  Steps steps;                      // to the value, or to the array
  std::optional<Steps> in_element;  // what follows `[*]`, if the path has that

  // Returns nothing unless the text is `$` and up to `most_steps` of `.name`, `."name"`,
  // `['name']`, `[0]` and one `[*]`. No name holds a double quote, a backslash or a control
  // character, since the engines disagree on how to escape them.
  static std::optional<JsonPath> parse(std::string_view text);

  // The one spelling that `parse` and every engine read. Names are quoted only where needed.
  std::string text() const;
  static std::string text(const Steps& steps);

  bool operator==(const JsonPath&) const = default;
};

}  // namespace sexton
