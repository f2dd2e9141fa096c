#include "erasure/mark.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <array>

#include "cascade/plan/statements.h"
#include "graph/declared.h"
#include "graph/names.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using sql::TypeClass;

constexpr std::array unit_names{"s", "ms", "us", "ns"};

// A mark may be in local time.
constexpr Duration ahead_of_utc = std::chrono::hours(24);

bool has_time_type(const sql::Column& column) {
  const TypeClass type = column.type_class;
  return type == TypeClass::date || type == TypeClass::civil_time || type == TypeClass::instant;
}

bool is_null(const sql::Value& value) {
  return value.cell().is_null();
}

}  // namespace

bool is_time_by_default(const sql::Column& column) {
  const std::string type = absl::AsciiStrToLower(column.type);
  const bool says_time = absl::StrContains(type, "date") || absl::StrContains(type, "time");
  return has_time_type(column) || column.type_class == TypeClass::text ||
         (column.type_class == TypeClass::dynamic && says_time);
}

Mark::Mark(const sql::Table& table, const config::Mark& config, const Place& place,
           const sql::Dialect& dialect)
    : dialect_(&dialect),
      table_(&table),
      column_(&graph::find_column(table, config.column, place)),
      description_(column_->name) {
  if (column_->generated) {
    throw place.error(fmt::format("{}.{} cannot be a mark", table.label, column_->name),
                      "it is generated; name the column that it is computed from");
  }
  if (!config.values) {
    infer_values(place);
    return;
  }
  live_ = graph::value_of(config.values->live, *column_);
  if (config.values->deleted) deleted_ = graph::value_of(*config.values->deleted, *column_);
  unit_ = config.values->unit;
  check_values(place);
  if (!deleted_) check_time(place);
  description_ += fmt::format(" (live {}, deleted {}{}{})", sql::show(live_.cell()),
                              deleted_ ? sql::show(deleted_->cell()) : "now", unit_ ? " in " : "",
                              unit_ ? unit_names.at(std::size_t(*unit_)) : "");
}

void Mark::infer_values(const Place& place) {
  const bool is_flag = column_->type_class == TypeClass::boolean ||
                       column_->type_class == TypeClass::integer || column_->type == "bit(1)";
  if (is_time_by_default(*column_) ? !column_->nullable : !is_flag) {
    throw place.error(
        fmt::format("{}.{} cannot be a mark without its values", table_->label, column_->name),
        fmt::format("write `mark: {{column: {}, live: VALUE, deleted: VALUE}}`", column_->name));
  }
  if (!is_flag) return;
  live_ = sql::Value::integer(0);
  deleted_ = sql::Value::integer(1);
}

void Mark::check_values(const Place& place) const {
  const auto check = [&](const char* key, const sql::Value& value) {
    if (is_null(value) ? column_->nullable
                       : dialect_->traits().loose_types || graph::fits(value, *column_)) {
      return;
    }
    throw place.error(fmt::format("the value of `{}` does not fit {}.{}, which is {}{}", key,
                                  table_->label, column_->name, column_->type,
                                  column_->nullable ? "" : " NOT NULL"));
  };
  check("live", live_);
  if (deleted_) check("deleted", *deleted_);
  if (deleted_ == live_) throw place.error("the mark's `live` and `deleted` are the same value");
}

void Mark::check_time(const Place& place) const {
  const TypeClass type = column_->type_class;
  const std::string name = fmt::format("{}.{}", table_->label, column_->name);
  const bool is_number =
      type == TypeClass::integer || type == TypeClass::decimal || type == TypeClass::real;
  if (is_number && !unit_) {
    throw place.error(name + " holds numbers, so `deleted: now` needs a unit",
                      "add `unit: s`, or ms, us or ns");
  }
  if (has_time_type(*column_) && unit_)
    throw place.error(fmt::format("{} is {}, which takes no unit", name, column_->type));
  const bool is_loose = dialect_->traits().loose_types;
  const bool is_narrow = !is_loose && type == TypeClass::integer && unit_ != config::Unit::s &&
                         !absl::StartsWith(column_->type, "bigint");
  const bool is_text =
      type == TypeClass::text &&
      (is_loose || graph::fits(written(undo(config::default_earliest, false)), *column_));
  const bool holds_times =
      is_number || is_text || has_time_type(*column_) || type == TypeClass::dynamic;
  if (is_narrow || !holds_times)
    throw place.error(fmt::format("`now` does not fit {}, which is {}", name, column_->type));
}

// A trigger compares in the time zone of the application's session.
Sql Mark::literal(const sql::Value& value) const {
  if (is_null(value)) return Sql("NULL");
  if (column_->type_class == TypeClass::boolean && value.cell().storage == sql::Storage::integer)
    return value.cell().integer() == 0 ? Sql("FALSE") : Sql("TRUE");
  if (column_->type_class == TypeClass::instant) {
    if (const auto time = parse_iso_time(value.cell().bytes))
      return dialect_->time(*column_, time->civil - time->offset.value_or(Duration()));
  }
  return dialect_->value(*column_, value.cell());
}

Sql Mark::equals(const Sql& row, const sql::Value& value) const {
  const Sql name("{}{}", row, sql::column(*column_));
  if (is_null(value)) return Sql("({} IS NULL)", name);
  return Sql("({} IS NOT NULL AND {} = {})", name, name, literal(value));
}

// Whether the column may have been NULL in place of its live value.
bool Mark::records_null() const {
  return !is_null(live_) && deleted_ != sql::Value();
}

bool Mark::is_clear(const sql::Value& value) const {
  return value == live_ || (is_null(value) && records_null());
}

Sql Mark::is_clear(const Sql& row) const {
  if (!records_null()) return equals(row, live_);
  const Sql name("{}{}", row, sql::column(*column_));
  return Sql("({} IS NULL OR {} = {})", name, name, literal(live_));
}

Sql Mark::is_set(const Sql& row) const {
  return deleted_ ? equals(row, *deleted_) : Sql("(NOT {})", is_clear(row));
}

Sql Mark::is_surely_set(Instant now) const {
  if (deleted_) return is_set();
  const Instant first = config::default_earliest;
  const Instant last = now + ahead_of_utc;
  const auto between = [&](const Sql& value, const Sql& low, const Sql& high) {
    return Sql("({} AND {} BETWEEN {} AND {})", is_set(), value, low, high);
  };
  const Sql name = sql::column(*column_);
  if (unit_) return between(name, Sql::number(in_unit(first)), Sql::number(in_unit(last)));
  if (has_time_type(*column_))
    return between(name, dialect_->time(*column_, first), dialect_->time(*column_, last));
  return between(dialect_->text_time(*column_, {}), Sql::number(first.time_since_epoch().count()),
                 Sql::number(last.time_since_epoch().count()));
}

// Without a unit the result is whole seconds, which no column rounds.
std::int64_t Mark::in_unit(Instant time) const {
  constexpr std::array<std::int64_t, 4> nanoseconds{1'000'000'000, 1'000'000, 1'000, 1};
  return std::chrono::nanoseconds(time.time_since_epoch()).count() /
         nanoseconds.at(std::size_t(unit_.value_or(config::Unit::s)));
}

std::int64_t Mark::undo(Instant now, bool was_null) const {
  const std::int64_t time = deleted_ ? 0 : in_unit(now);
  return records_null() ? time * 2 + (was_null ? 1 : 0) : time;
}

sql::Value Mark::written(std::int64_t undo) const {
  if (deleted_) return *deleted_;
  const std::int64_t time = records_null() ? undo / 2 : undo;
  if (unit_) return sql::Value::integer(time);
  const std::string text = format_sql_time(Instant(std::chrono::seconds(time)));
  const char end = column_->type_class == TypeClass::date ? ' ' : '.';
  return sql::Value::text(text.substr(0, text.find(end)));
}

sql::Value Mark::value_before(std::int64_t undo) const {
  return records_null() && undo % 2 == 1 ? sql::Value() : live_;
}

Sql Mark::assign(const sql::Value& value) const {
  return sql::join({Sql("{} = {}", sql::column(*column_), literal(value)),
                    cascade::statements::untouched(*table_, {column_->name})});
}

Sql Mark::set(std::int64_t undo) const {
  return assign(written(undo));
}

Sql Mark::clear(std::int64_t undo) const {
  return assign(value_before(undo));
}

// An ORM that saves the row may spell a time in text in its own way.
Sql Mark::is_ours(std::int64_t undo) const {
  if (undo == set_by_application) return is_set();
  const sql::Value value = written(undo);
  const bool is_text = dialect_->traits().loose_types || column_->type_class == TypeClass::text;
  if (deleted_ || unit_ || !is_text) return equals({}, value);
  const auto time = parse_iso_time(value.cell().bytes);
  if (!time) return equals({}, value);
  return Sql("({} OR {} = {})", equals({}, value), dialect_->text_time(*column_, {}),
             Sql::number(time->civil.time_since_epoch().count()));
}

}  // namespace sexton::erasure
