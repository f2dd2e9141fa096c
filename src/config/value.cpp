#include "config/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/spelling.h"
#include "config/names.h"

namespace sexton::config {
namespace {

constexpr std::size_t longest_quote = 60;

// Keeps the wait after the largest batch within what a Duration holds.
constexpr double lowest_rate = 0.001;

constexpr const char* name_hint =
    "a name with spaces or punctuation needs SQL's double quotes, inside the single quotes of "
    "YAML or the shell: '\"Order Line\"'";

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc() || end != text.end()) return std::nullopt;
  return number;
}

// Where a password could start: in a URL, or in a list of settings.
std::size_t start_of_secret(std::string_view text) {
  std::size_t start = text.find('@') == std::string_view::npos ? text.size() : text.find(':');
  for (const std::string_view lead : {"://", "password="}) {
    const std::size_t found = text.find(lead);
    if (found != std::string_view::npos) start = std::min(start, found + lead.size());
  }
  return start;
}

}  // namespace

std::string quote_path(const std::string& path) {
  const std::size_t scheme = path.find(":/");
  return scheme == std::string::npos ? path : path.substr(0, scheme) + "://...";
}

std::string quote_input(std::string_view text) {
  const std::size_t shown = std::min(longest_quote, start_of_secret(text));
  return fmt::format("\"{}{}\"", text.substr(0, shown), shown < text.size() ? "..." : "");
}

Value::Value(Place place, std::string key, std::string written, std::string text)
    : place_(std::move(place)),
      key_(std::move(key)),
      written_(std::move(written)),
      text_(std::move(text)) {}

Value::Value(std::string option, const std::string& text)
    : Value({}, std::move(option), text, text) {}

Error Value::error(std::string_view complaint, std::string hint) const {
  return place_.error(fmt::format("{} {} {}", key_, quote_input(written_), complaint),
                      std::move(hint));
}

const std::string& Value::text() const {
  if (text_.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw place_.error(fmt::format("{} is empty", key_), "give it a value, or leave it out");
  }
  return text_;
}

bool Value::flag() const {
  if (equal_ignoring_case(text(), "true")) return true;
  if (equal_ignoring_case(text(), "false")) return false;
  throw error("must be true or false");
}

std::int64_t Value::count(std::int64_t least, std::int64_t most) const {
  const auto count = parse_number<std::int64_t>(text());
  if (!count) throw error("is not a whole number", "write digits alone, as in 10000");
  if (*count < least) throw error(fmt::format("must be at least {}", least));
  if (*count > most) throw error(fmt::format("must be at most {}", most));
  return *count;
}

double Value::number() const {
  const auto number = parse_number<double>(text());
  if (!number || !std::isfinite(*number)) throw error("is not a number", "write it as 500 or 0.5");
  return *number;
}

double Value::rate() const {
  if (number() < lowest_rate) throw error(fmt::format("must be at least {}", lowest_rate));
  return number();
}

Duration Value::duration() const {
  if (const auto duration = parse_duration(text())) return *duration;
  const char* hint =
      "write a whole number and one unit, up to 1,000 years: 250ms, 90s, 15m (minutes), 12h, 30d "
      "or 2w";
  if (text().starts_with('-')) throw error("is negative", hint);
  throw error(parse_number<double>(text()) ? "has no unit" : "is not a duration", hint);
}

Duration Value::positive_duration() const {
  if (duration() == Duration::zero()) throw error("must be longer than zero");
  return duration();
}

Duration Value::time_of_day() const {
  if (text() == "24:00") return std::chrono::hours(24);
  const char* padding = text().find(':') == 1 ? "0" : "";
  const auto time = parse_iso_time(fmt::format("1970-01-01T{}{}", padding, text()));
  if (!time || time->offset) throw error("is not a time of day", "write it as 06:00 or 22:30");
  return time->civil.time_since_epoch();
}

TimeZone Value::time_zone() const {
  if (auto zone = TimeZone::named(text())) return *std::move(zone);
  throw error("is not a time zone that this system knows",
              "use an IANA name, such as Europe/Berlin or UTC; the tzdata package holds them");
}

Instant Value::instant(const TimeZone& zone) const {
  const auto time = parse_iso_time(text());
  if (!time) {
    throw error("is not an ISO 8601 time", "write it as 2025-01-31 or 2025-01-31T12:00:00Z");
  }
  return time->offset ? time->civil - *time->offset : zone.instant(time->civil);
}

Name Value::column() const {
  const auto names = parse_columns(text());
  if (!names || names->size() != 1) throw error("is not the name of one column", name_hint);
  return names->front();
}

std::vector<Name> Value::columns() const {
  if (auto names = parse_columns(text())) return *std::move(names);
  throw error("is not a list of columns", name_hint);
}

TableName Value::table() const {
  const auto name = parse_table_name(text());
  if (!name || !name->columns.empty()) throw error("is not a table or schema.table", name_hint);
  return *name;
}

TableName Value::table_and_columns() const {
  if (auto name = parse_table_name(text())) return *std::move(name);
  throw error("is not of the form table(column) or schema.table(column, column)", name_hint);
}

// The words of each choice are in the order of its enumeration.
Unit Value::unit() const {
  return static_cast<Unit>(choice({"s", "ms", "us", "ns"}));
}

PlanName Value::plan() const {
  return static_cast<PlanName>(choice({"auto", "atomic", "sweep", "partition", "rewrite"}));
}

Action Value::action() const {
  const std::size_t chosen = choice({"delete", "nullify", "redact", "keep", "restrict", "remove"});
  return text() == "remove" ? Action::nullify : static_cast<Action>(chosen);
}

std::size_t Value::choice(const std::vector<std::string>& words) const {
  const auto found = std::ranges::find(words, text());
  if (found == words.end()) throw error(fmt::format("is not one of {}", fmt::join(words, ", ")));
  return static_cast<std::size_t>(found - words.begin());
}

}  // namespace sexton::config
