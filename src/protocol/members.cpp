#include "protocol/members.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::protocol {
namespace {

// Every engine can store these times, even with a grace period and a TTL added.
constexpr std::chrono::sys_days earliest_time = std::chrono::year(1900) / 1 / 1;
constexpr std::chrono::sys_days latest_time = std::chrono::year(3000) / 1 / 1;

}  // namespace

using nlohmann::json;

std::string spell(Instant time) {
  std::string text = format_sql_time(time);
  text[text.find(' ')] = 'T';
  return text.replace(text.size() - 3, 3, "Z");
}

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; });
}

const json* Members::find(const char* name) const {
  if (object_ == nullptr) return nullptr;
  const auto found = object_->find(name);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

Members Members::object(const char* name) const {
  const json* value = find(name);
  if (value != nullptr && !value->is_object()) throw wrong(name, "is not an object");
  return Members(value);
}

std::string Members::text(const char* name) const {
  const json* value = find(name);
  return value == nullptr ? "" : text_in(*value);
}

std::string Members::optional_name(const char* name, std::size_t longest) const {
  const json* value = find(name);
  return value == nullptr ? "" : checked(*value, name, longest);
}

std::string Members::required_name(const char* name, std::size_t longest) const {
  if (find(name) == nullptr) throw wrong(name, "is missing");
  return optional_name(name, longest);
}

Names Members::names(const char* name, std::size_t longest) const {
  const json* list = find(name);
  if (list == nullptr) return {};
  if (!list->is_array()) throw wrong(name, "is not a list");
  const std::string item = std::string("one of ") + name;
  Names all;
  for (const json& each : *list) all.push_back(checked(each, item.c_str(), longest));
  return all;
}

bool Members::flag(const char* name) const {
  const json* value = find(name);
  if (value != nullptr && !value->is_boolean()) throw wrong(name, "is not true or false");
  return value != nullptr && value->get<bool>();
}

std::int64_t Members::number(const char* name) const {
  const nlohmann::json* value = find(name);
  if (value == nullptr || !value->is_number_integer()) throw wrong(name, "is not a whole number");
  return value->get<std::int64_t>();
}

Instant Members::time(const char* name) const {
  if (find(name) == nullptr) throw wrong(name, "is missing");
  return time_in(*find(name), name);
}

std::string Members::text_in(const json& value) {
  if (value.is_null() || value.is_structured()) return {};
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  std::ranges::replace(text, '\0', ' ');
  return text;
}

std::string Members::checked(const json& value, const char* name, std::size_t longest) {
  if (!value.is_string() && !value.is_number_integer()) throw wrong(name, "is not a text");
  std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (text.empty()) throw wrong(name, "is empty");
  if (text.size() > longest) throw wrong(name, fmt::format("is over {} bytes long", longest));
  if (has_control_character(text)) throw wrong(name, "has a control character");
  return text;
}

Instant Members::time_in(const json& value, const char* name) {
  const std::optional<IsoTime> time = parse_iso_time(checked(value, name, longest_name));
  if (!time) throw wrong(name, "is not an ISO 8601 time");
  const Instant instant = time->civil - time->offset.value_or(Duration());
  if (instant < earliest_time || instant >= latest_time)
    throw wrong(name, "is not between 1900 and 2999");
  return instant;
}

Malformed Members::wrong(const char* name, std::string_view why) {
  return Malformed{fmt::format("{} {}", name, why)};
}

}  // namespace sexton::protocol
