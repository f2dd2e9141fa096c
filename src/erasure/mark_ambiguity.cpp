#include "erasure/mark_ambiguity.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "erasure/mark.h"
#include "graph/declared.h"
#include "graph/names.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using sql::TypeClass;
using Sample = std::vector<std::string>;

constexpr std::int64_t rows_sampled = 100'000;

bool name_has(const sql::Column& column, const char* parts) {
  const std::string name = absl::AsciiStrToLower(column.name);
  const std::vector<std::string> each = absl::StrSplit(parts, ' ');
  return std::ranges::any_of(
      each, [&](const std::string& part) { return absl::StrContains("^" + name + "$", part); });
}

bool is_named_like_time(const sql::Column& column) {
  return name_has(column, "_at$ _on$ _ts$ edat$ edon$ time date$ ^date _date epoch");
}

bool is_named_like_alive(const sql::Column& column) {
  return name_has(column, "activ live enable visible valid publish exist available current") &&
         !name_has(column, "inactiv deactiv invisible invalid unpublish unavail not non del");
}

// Returns a column's constant default without its brackets, quotes and cast. MySQL's catalog has
// only an expression for it.
std::optional<std::string> constant_default(const sql::Column& column) {
  if (!column.default_value) return std::nullopt;
  const std::string whole =
      column.default_value->text.substr(0, column.default_value->text.find("::"));
  const std::size_t first = whole.find_first_not_of("('");
  if (first == std::string::npos) return "";
  std::string text = whole.substr(first, whole.find_last_not_of(")'") + 1 - first);
  if (absl::StrContains(text, '(') || absl::EqualsIgnoreCase(text, "null")) return std::nullopt;
  return text;
}

bool is_one_of(const std::string& text, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](auto* word) { return absl::EqualsIgnoreCase(text, word); });
}

// Returns the unit in which one of the values is a time from 1980 to 2200.
std::optional<std::string> unit_in(const Sample& sample) {
  for (const std::string& text : sample) {
    double number = 0;
    if (!absl::SimpleAtod(text, &number)) continue;
    for (const char* unit : {"s", "ms", "us", "ns"}) {
      if (number >= 315'532'800 && number < 7'289'654'400) return unit;
      number /= 1000;
    }
  }
  return std::nullopt;
}

// Only a short code is shown, because any other value may be personal.
std::string shown_value(const sql::Column& column, const std::string& text) {
  const auto is_plain = [](char each) { return absl::ascii_isalnum(each) || each == '_'; };
  if (!parse_iso_time(text) && (text.size() > 12 || !std::ranges::all_of(text, is_plain)))
    return "VALUE";
  return column.type_class == TypeClass::integer ? text : fmt::format("\"{}\"", text);
}

MarkAmbiguity ambiguity(std::string reason, const std::string& live, const std::string& deleted) {
  return {std::move(reason), fmt::format("live: {}, deleted: {}", live, deleted),
          live == "VALUE" || deleted == "VALUE"};
}

// The default is the live value, and comes first.
MarkAmbiguity as_codes(std::string reason, const sql::Column& column, const Sample& values) {
  const bool are_few = !values.empty() && values.size() <= 4;
  MarkAmbiguity found =
      ambiguity(std::move(reason), are_few ? shown_value(column, values[0]) : "VALUE",
                values.size() == 2 ? shown_value(column, values[1]) : "VALUE");
  // One value beside the default may be a count.
  found.is_partial |= column.type_class == TypeClass::integer && !name_has(column, "flag");
  return found;
}

std::optional<MarkAmbiguity> ambiguity_of_time(const sql::Column& column, const Sample& values) {
  const auto is_time = [](const std::string& text) { return parse_iso_time(text).has_value(); };
  const bool is_text = column.type_class == TypeClass::text;
  const bool has_default =
      column.default_value &&
      !absl::StrContains(absl::AsciiStrToLower(column.default_value->text), "null");
  if (const auto unit = unit_in(values)) {
    return ambiguity("holds times as numbers",
                     has_default ? shown_value(column, values[0]) : "null", "now, unit: " + *unit);
  }
  const bool may_be_time = !is_text || is_named_like_time(column);
  if (is_text && !may_be_time &&
      (has_default || !column.nullable || name_has(column, "flag stat") ||
       !std::ranges::all_of(values, is_time) ||
       !graph::fits(sql::Value::text("2000-01-01 00:00:00"), column))) {
    return as_codes("is text that is no time", column, values);
  }
  if (has_default || !column.nullable) {
    return ambiguity("is not NULL in a new row",
                     constant_default(column) ? shown_value(column, values[0]) : "VALUE", "now");
  }
  if (const auto odd = std::ranges::find_if_not(values, is_time); odd != values.end())
    return ambiguity("holds text that is no time", shown_value(column, *odd), "now");
  if (is_named_like_alive(column) && name_has(column, "edat$ ed_at$ ed_on$"))
    return ambiguity("is named like the time when a row came alive", "VALUE", "VALUE");
  return std::nullopt;
}

std::optional<MarkAmbiguity> ambiguity_of_flag(const sql::Column& column, const Sample& values) {
  const bool is_number = column.type_class == TypeClass::integer && column.type != "tinyint(1)";
  const std::optional<std::string> initial = constant_default(column);
  const auto unit = unit_in(values);
  if (is_number && (unit || is_named_like_time(column))) {
    const bool starts_at_zero = !column.nullable || std::ranges::count(values, "0") > 0;
    const bool is_wide = absl::StartsWithIgnoreCase(column.type, "bigint");
    return ambiguity("is a number that looks like a time", starts_at_zero ? "0" : "null",
                     "now, unit: " + unit.value_or(is_wide ? "ms" : "s"));
  }
  const auto is_flag = [](const std::string& text) {
    return is_one_of(text, {"0", "1", "false", "true"});
  };
  if (!std::ranges::all_of(values, is_flag) || name_has(column, "status state"))
    return as_codes("holds codes, and is no plain flag", column, values);
  if (is_named_like_alive(column) || (initial && is_one_of(*initial, {"1", "true"}))) {
    return ambiguity("looks like a flag that says a row is alive", is_number ? "1" : "true",
                     is_number ? "0" : "false");
  }
  return std::nullopt;
}

// A type that cannot hold a surprise is not read.
Sample sample_of(sql::Transaction& tx, const sql::Table& table, const sql::Column& column) {
  const sql::Dialect& dialect = tx.dialect();
  if (!dialect.traits().loose_types && column.type_class != TypeClass::integer &&
      column.type_class != TypeClass::text) {
    return {};
  }
  const sql::Rows rows = tx.query(
      Sql("SELECT v FROM (SELECT {} AS v FROM {} LIMIT {}) AS sexton_s WHERE v IS NOT NULL"
          " GROUP BY v ORDER BY count(*) DESC, v LIMIT 1000",
          dialect.plain_text(column), dialect.relation({&table}), Sql::number(rows_sampled)));
  Sample sample;
  for (std::size_t row = 0; row < rows.size(); ++row) sample.emplace_back(rows.at(row, 0).bytes);
  return sample;
}

// Returns the column with its default as a constant, where the catalog has only an expression.
sql::Column with_evaluated_default(sql::Transaction& tx, const sql::Table& table,
                                   sql::Column column) {
  if (!column.default_value || !column.default_value->text.starts_with("DEFAULT(")) return column;
  if (column.type_class != TypeClass::integer && column.type_class != TypeClass::text)
    return column;
  const sql::Rows rows =
      tx.query(Sql("SELECT {} FROM {} LIMIT 1",
                   tx.dialect().state_dialect().text_of(column, *column.default_value),
                   tx.dialect().relation({&table})));
  if (rows.empty()) return column;
  column.default_value =
      sql::Fragment{rows.at(0, 0).is_null() ? "NULL" : std::string(rows.at(0, 0).bytes)};
  return column;
}

}  // namespace

std::optional<MarkAmbiguity> find_ambiguity(const sql::Column& column, const Sample& sample) {
  Sample values = sample;
  if (const auto initial = constant_default(column)) {
    std::erase(values, *initial);
    values.insert(values.begin(), *initial);
  }
  return is_time_by_default(column) ? ambiguity_of_time(column, values)
                                    : ambiguity_of_flag(column, values);
}

void expect_unambiguous(const sql::Table& table, const config::Mark& mark, const Place& place,
                        sql::Transaction* tx) {
  const sql::Column& column = graph::find_column(table, mark.column, place);
  if (mark.values || column.generated) return;
  const std::optional<MarkAmbiguity> found =
      tx == nullptr ? find_ambiguity(column, {})
                    : find_ambiguity(with_evaluated_default(*tx, table, column),
                                     sample_of(*tx, table, column));
  if (!found) return;
  throw place.error(
      fmt::format("{}.{} cannot be a mark without its values: it {}", table.label, column.name,
                  found->reason),
      fmt::format("check what the application writes, and give the values, as in `mark: {{column: "
                  "{}, {}}}`; then run `sexton install`, which corrects the marks of any pending "
                  "deletions",
                  column.name, found->values));
}

void expect_unambiguous(const config::Config& config, const sql::Catalog& catalog,
                        sql::Transaction& tx) {
  for (const config::TableOptions& each : config.tables) {
    if (!each.mark) continue;
    expect_unambiguous(graph::find_table(catalog, each.table, each.place), *each.mark, each.place,
                       &tx);
  }
}

}  // namespace sexton::erasure
