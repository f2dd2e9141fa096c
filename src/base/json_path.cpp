#include "base/json_path.h"

#include <algorithm>
#include <charconv>

namespace sexton {
namespace {

bool is_plain_name(std::string_view name) {
  const auto is_letter = [](char each) {
    return each == '_' || (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z');
  };
  return !name.empty() && is_letter(name.front()) && std::ranges::all_of(name, [&](char each) {
    return is_letter(each) || (each >= '0' && each <= '9');
  });
}

// Takes the text between `open` and `close` off the start of `rest`.
std::optional<std::string_view> take_between(std::string_view& rest, std::string_view open,
                                             std::string_view close) {
  const std::size_t end = rest.find(close, open.size());
  if (!rest.starts_with(open) || end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = rest.substr(open.size(), end - open.size());
  rest.remove_prefix(end + close.size());
  return inside;
}

std::optional<JsonPath::Step> take_path_step(std::string_view& rest) {
  std::optional<std::string_view> name = take_between(rest, ".\"", "\"");
  if (!name) name = take_between(rest, "['", "']");
  if (!name) name = take_between(rest, "[\"", "\"]");
  if (!name && rest.starts_with('.')) {
    name = rest.substr(1, rest.find_first_of(".[]*?() ", 1) - 1);
    rest.remove_prefix(1 + name->size());
  }
  if (name) {
    const auto needs_escape = [](unsigned char each) {
      return each < ' ' || each == '"' || each == '\\';
    };
    if (name->empty() || std::ranges::any_of(*name, needs_escape)) return std::nullopt;
    return std::string(*name);
  }
  const std::string_view digits = take_between(rest, "[", "]").value_or("");
  std::int32_t index = -1;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, index).ptr != end || index < 0) return std::nullopt;
  return index;
}

}  // namespace

std::optional<JsonPath> JsonPath::parse(std::string_view text) {
  if (!text.starts_with('$')) return std::nullopt;
  text.remove_prefix(1);
  JsonPath path;
  for (std::size_t count = 0; !text.empty(); ++count) {
    if (count == most_steps) return std::nullopt;
    if (text.starts_with("[*]") && !path.in_element) {
      text.remove_prefix(3);
      path.in_element = Steps();
      continue;
    }
    std::optional<Step> step = take_path_step(text);
    if (!step) return std::nullopt;
    (path.in_element ? *path.in_element : path.steps).push_back(std::move(*step));
  }
  return path;
}

std::string JsonPath::text() const {
  return text(steps) + (in_element ? "[*]" + text(*in_element).substr(1) : "");
}

std::string JsonPath::text(const Steps& steps) {
  std::string text = "$";
  for (const Step& step : steps) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      text += is_plain_name(*name) ? '.' + *name : ".\"" + *name + '"';
    } else {
      text += '[' + std::to_string(std::get<std::int32_t>(step)) + ']';
    }
  }
  return text;
}

}  // namespace sexton
