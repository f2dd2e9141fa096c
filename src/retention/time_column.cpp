#include "retention/time_column.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace sexton::retention {
namespace {

using config::Unit;
using sql::Sql;
using sql::TypeClass;

struct Scale {
  std::string_view name;
  std::int64_t per_second;
};

constexpr std::array<Scale, 4> scales{
    {{"s", 1}, {"ms", 1'000}, {"us", 1'000'000}, {"ns", 1'000'000'000}}};

// Seconds at the start of 1980 and the end of 2200. No number is plausible in two units.
constexpr std::int64_t earliest_plausible = 315'532'800;
constexpr std::int64_t latest_plausible = 7'289'654'400;

// No engine reads a year before this one.
constexpr Instant first_day = std::chrono::sys_days(std::chrono::year(1) / 1 / 1);

const Scale& scale_of(Unit unit) {
  return scales.at(static_cast<std::size_t>(unit));
}

// The instant as a count of units, exactly: with a fraction where it has one.
Sql in_units(Instant instant, Unit unit, bool whole) {
  constexpr std::int64_t micros_per_second = 1'000'000;
  constexpr std::int64_t micros_in_range = 9'000'000'000'000'000;  // as nanoseconds in 64 bits
  const std::int64_t micros = instant.time_since_epoch().count();
  if (unit == Unit::ns)
    return Sql::number(std::clamp(micros, -micros_in_range, micros_in_range) * 1000);
  const std::int64_t step = micros_per_second / scale_of(unit).per_second;
  const std::int64_t rest = micros % step;
  if (whole || rest <= 0) return Sql::number(micros / step + (rest > 0 ? 1 : 0));
  return Sql::trusted(fmt::format("{}.{:06}", micros / step, rest * (micros_per_second / step)));
}

// How the user writes a policy's option: in the config, or for the one-liner.
std::string option(const config::Policy& policy, std::string_view name, std::string_view value) {
  return policy.place.text.empty() ? fmt::format("`--{} {}`", name, value)
                                   : fmt::format("`{}: {}`", name, value);
}

}  // namespace

TimeColumn::TimeColumn(sql::Connection& db, const sql::Table& table, const sql::Column& column,
                       const config::Policy& policy, Instant around)
    : dialect_(db.dialect()),
      policy_(policy),
      column_(&column),
      offset_(policy.time_zone.civil_cutoff(around) - around),
      kind_(kind_of(db, table)) {
  if (kind_ == Kind::number) check_unit(db, table);
}

TimeColumn::Kind TimeColumn::kind_of(sql::Connection& db, const sql::Table& table) const {
  switch (column_->type_class) {
    case TypeClass::date:
    case TypeClass::civil_time:
    case TypeClass::instant:
      return Kind::native;
    case TypeClass::integer:
    case TypeClass::decimal:
    case TypeClass::real:
      return Kind::number;
    case TypeClass::text:
      return Kind::text;
    case TypeClass::dynamic:
      break;
    default:
      throw policy_.place.error(
          fmt::format("{} is of type {}, which holds no times", column_->name, column_->type),
          "name a timestamp, a date, ISO 8601 text, or a number with a unit");
  }
  const Sql name = sql::column(*column_);
  const sql::Rows sample = sql::read(db, Sql("SELECT {} FROM {} WHERE {} IS NOT NULL LIMIT 1000",
                                             name, dialect_.relation({&table}), name));
  std::size_t texts = 0;
  for (std::size_t row = 0; row < sample.size(); ++row) {
    const sql::Cell cell = sample.at(row, 0);
    texts += cell.storage == sql::Storage::text && parse_iso_time(cell.bytes) ? 1 : 0;
  }
  if (policy_.unit) return sample.empty() || texts < sample.size() ? Kind::number : Kind::text;
  return sample.empty() || texts > 0 ? Kind::text : Kind::number;
}

// A wrong unit puts every row in 1970, so one plausible value must be found before any goes.
void TimeColumn::check_unit(sql::Connection& db, const sql::Table& table) const {
  if (!policy_.unit) throw unit_error(db, table, "holds numbers, so it needs a unit");
  const Scale& scale = scale_of(*policy_.unit);
  const auto any_row = [&](const Sql& condition) {
    return !sql::read(db, Sql("SELECT 1 FROM {} WHERE {} LIMIT 1", dialect_.relation({&table}),
                              condition))
                .empty();
  };
  const auto between = [&](std::int64_t first, std::int64_t last) {
    return Sql("{} BETWEEN {} AND {}", order(), Sql::number(first * scale.per_second),
               Sql::number(last * scale.per_second));
  };
  if (any_row(between(earliest_plausible, latest_plausible)) || !any_row(is_positive())) return;
  // With an `earliest` before 1980, an older time will do, unless a wrong unit could have made it.
  const Sql is_older("{} AND NOT ({})", is_real(), between(-1, latest_plausible / 1000));
  if (policy_.earliest < config::default_earliest && any_row(is_older)) return;
  throw unit_error(db, table,
                   fmt::format("holds no time from 1980 to 2200 if its unit is {}", scale.name));
}

Error TimeColumn::unit_error(sql::Connection& db, const sql::Table& table,
                             std::string_view problem) const {
  const std::string message = fmt::format("{} {}", column_->name, problem);
  const sql::Rows sample =
      sql::read(db, Sql("SELECT {} FROM {} WHERE {} LIMIT 1", sql::column(*column_),
                        dialect_.relation({&table}), is_positive()));
  for (const Scale& scale : scales) {
    const double seconds = sample.empty() ? 0 : sample.at(0, 0).real() / double(scale.per_second);
    const bool plausible = seconds >= earliest_plausible && seconds <= latest_plausible;
    if (!plausible) continue;
    const Instant time{std::chrono::seconds(std::llround(seconds))};
    return policy_.place.error(
        message, fmt::format("one of its values, {}, is {} in {}; write {}", sample.at(0, 0).bytes,
                             format_instant(time).substr(0, 10), scale.name,
                             option(policy_, "unit", scale.name)));
  }
  return policy_.place.error(message,
                             fmt::format("a number counts from 1970; write {} if that is so",
                                         option(policy_, "unit", "s|ms|us|ns")));
}

Sql TimeColumn::order() const {
  return kind_ == Kind::text ? dialect_.text_time(*column_, offset_) : sql::column(*column_);
}

Sql TimeColumn::is_positive() const {
  return Sql("{} > 0 AND NOT {}", order(), sql::any_of({dialect_.not_a_time(*column_)}));
}

Sql TimeColumn::is_real(std::optional<Instant> cutoff) const {
  const Instant end = cutoff.value_or(Instant(std::chrono::seconds(latest_plausible)));
  // BETWEEN reads the text once. Unreadable text compares as NULL, as NULL itself does.
  if (kind_ == Kind::text) {
    return Sql("{} BETWEEN {} AND {}", order(), earliest(),
               Sql::number(end.time_since_epoch().count() - 1));
  }
  const Sql odd = unreadable();
  return sql::all_of({before(end), from_earliest(), odd.empty() ? Sql() : Sql("NOT ({})", odd)});
}

Sql TimeColumn::is_none() const {
  if (kind_ != Kind::text) return sql::any_of({before_earliest(), unreadable()});
  return Sql("{} IS NOT NULL AND ({}) IS NOT TRUE", sql::column(*column_), from_earliest());
}

Sql TimeColumn::unreadable() const {
  if (kind_ == Kind::text) {
    return Sql("{} IS NOT NULL AND {} IS NULL", sql::column(*column_), order());
  }
  const Sql odd = dialect_.not_a_time(*column_);
  const bool zero_is_in_range = kind_ == Kind::number && policy_.earliest <= Instant();
  return zero_is_in_range ? sql::any_of({Sql("{} = 0", order()), odd}) : odd;
}

Sql TimeColumn::before(Instant time) const {
  return Sql("{} < {}", order(), bound(time, policy_.time_zone.civil_cutoff(time)));
}

Sql TimeColumn::before_earliest() const {
  return Sql("{} < {}", order(), earliest());
}

Sql TimeColumn::from_earliest() const {
  return Sql("{} >= {}", order(), earliest());
}

Sql TimeColumn::earliest() const {
  return bound(policy_.earliest, policy_.time_zone.civil(policy_.earliest));
}

// `civil` is the same time, for a column that has no zone.
Sql TimeColumn::bound(Instant time, Instant civil) const {
  if (kind_ == Kind::text) return Sql::number(time.time_since_epoch().count());
  if (kind_ == Kind::number) {
    return in_units(time, *policy_.unit, column_->type_class == TypeClass::integer);
  }
  const bool has_zone = column_->type_class == TypeClass::instant;
  return dialect_.time(*column_, std::max(has_zone ? time : civil, first_day));
}

std::optional<std::pair<Sql, Sql>> TimeColumn::past(const sql::Column& column,
                                                    Instant cutoff) const {
  // A range that ends by `earliest` is where new rows with no time belong.
  const Instant first = std::max(policy_.earliest, config::default_earliest) + std::chrono::days(1);
  if (column.type_class == TypeClass::instant) {
    return std::pair(dialect_.time(column, first), dialect_.time(column, cutoff));
  }
  if (column.type_class == TypeClass::date || column.type_class == TypeClass::civil_time) {
    return std::pair(dialect_.time(column, first),
                     dialect_.time(column, policy_.time_zone.civil_cutoff(cutoff)));
  }
  if (column.type_class != TypeClass::integer || !policy_.unit) return std::nullopt;
  return std::pair(in_units(first, *policy_.unit, true), in_units(cutoff, *policy_.unit, true));
}

}  // namespace sexton::retention
