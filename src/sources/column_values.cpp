#include "sources/column_values.h"

#include <absl/numeric/int128.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

namespace sexton::sources {
namespace {

// A Base64 text of this length is next to never made of hexadecimal digits alone.
constexpr std::size_t shortest_sure_hex = 16;

std::string from_base64(const std::string& text, std::string_view what) {
  std::string bytes;
  if (absl::Base64Unescape(text, &bytes) || absl::WebSafeBase64Unescape(text, &bytes)) return bytes;
  throw Unreadable(fmt::format("{} is not Base64", what));
}

// Kafka Connect's decimal is an integer in two's complement, to be divided by ten `scale` times.
std::string decimal_in(const std::string& text, const std::string& scale, std::string_view what) {
  const std::string bytes = from_base64(text, what);
  int places = 0;
  if (bytes.empty() || bytes.size() > sizeof(absl::int128) || !absl::SimpleAtoi(scale, &places) ||
      places < 0 || places > 38) {
    throw Unreadable(fmt::format(
        "{} is a decimal that cannot be read: set decimal.handling.mode to string", what));
  }
  absl::int128 number = static_cast<signed char>(bytes[0]);
  for (const char byte : bytes.substr(1)) number = number * 256 + static_cast<unsigned char>(byte);
  for (; places > 0; --places, number /= 10) {
    if (number % 10 != 0) throw Unreadable(fmt::format("{} is not a whole number", what));
  }
  std::ostringstream digits;
  digits << number;
  return digits.str();
}

// Without a schema, the text itself must show which binary.handling.mode wrote it.
std::string bytes_in(const std::string& text, std::string_view what) {
  if (!std::ranges::all_of(text, absl::ascii_isxdigit))
    return absl::BytesToHexString(from_base64(text, what));
  if (text.size() % 4 != 0 || text.size() >= shortest_sure_hex) return text;
  throw Unreadable(
      fmt::format("{} could be Base64 or hexadecimal: turn on the converter's schemas", what));
}

// Flags are `true` on one engine and 1 on another, and CHAR columns are padded.
std::string comparable(const std::string& text) {
  if (absl::EqualsIgnoreCase(text, "true")) return "1";
  if (absl::EqualsIgnoreCase(text, "false")) return "0";
  return std::string(absl::StripTrailingAsciiWhitespace(text));
}

std::optional<Instant> instant_in(const std::string& text) {
  const std::optional<IsoTime> time = parse_iso_time(text);
  if (!time) return std::nullopt;
  return time->civil - time->offset.value_or(Duration());
}

// Debezium writes a time as text, or as a number of days or of some fraction of a second.
bool is_same_time(Instant time, const std::string& text) {
  using std::chrono::floor;
  const Duration since = time.time_since_epoch();
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(text, &number)) return instant_in(text) == time;
  return number == floor<std::chrono::days>(since).count() ||
         number == floor<std::chrono::milliseconds>(since).count() || number == since.count() ||
         number / 1000 == since.count();
}

bool is_value(const config::Literal& literal, const std::optional<std::string>& text) {
  if (!literal.text || !text) return literal.text == text;
  if (comparable(*literal.text) == comparable(*text)) return true;
  const std::optional<Instant> time = instant_in(*literal.text);
  return time && is_same_time(*time, *text);
}

// Applications write a zero date, -1 or the year 9999 for "never", so those are not deletions.
std::optional<bool> is_time_or_flag(const std::string& text) {
  constexpr Instant latest = std::chrono::sys_days(std::chrono::year(3000) / 1 / 1);
  if (const std::optional<Instant> time = instant_in(text))
    return *time >= config::default_earliest && *time < latest;
  if (absl::EndsWith(text, "infinity") || text.starts_with("0000-00-00")) return false;
  double number = 0;
  if (!absl::SimpleAtod(comparable(text), &number)) return std::nullopt;
  // These are the year 9999 in days, milliseconds and microseconds, and PostgreSQL's infinity.
  const auto is_near = [&](double never) { return number > never * 0.99 && number < never * 1.01; };
  return number > 0 && !is_near(2'932'896) && !is_near(2.534e14) && !is_near(2.534e17) &&
         !is_near(9.223e18);
}

}  // namespace

std::string key_in(const Document* value, const Document* schema, KeyColumn::Type type,
                   std::string_view what) {
  if (const auto scale = text_of(member(value, "scale")))
    return decimal_in(id_in(member(value, "value"), what), *scale, what);
  std::string text = id_in(value, what);
  if (!value->is_string()) return text;
  if (text_of(member(schema, "type")) == "bytes") {
    const auto scale = text_of(member(member(schema, "parameters"), "scale"));
    return scale ? decimal_in(text, *scale, what) : absl::BytesToHexString(from_base64(text, what));
  }
  if (type == KeyColumn::Type::bytes) return bytes_in(text, what);
  // The Base64 of a positive number never starts with a digit.
  if (type == KeyColumn::Type::decimal && schema == nullptr && absl::ascii_isalpha(text[0]))
    return decimal_in(text, "0", what);
  return text;
}

bool means_deleted(const config::Mark& mark, const Document& value) {
  const std::optional<std::string> text = text_of(&value);
  if (!value.is_structured()) {
    if (mark.values && mark.values->deleted) return is_value(*mark.values->deleted, text);
    if (!text || (mark.values && is_value(mark.values->live, text))) return false;
    if (const std::optional<bool> is_set = is_time_or_flag(*text)) return *is_set;
  }
  throw Unreadable(fmt::format("the mark {} is not a time or a flag", mark.column.text));
}

bool was_live(const config::Mark& mark, const Document* before) {
  if (!mark.values || !mark.values->deleted) return true;
  return before != nullptr && is_value(mark.values->live, text_of(before));
}

}  // namespace sexton::sources
