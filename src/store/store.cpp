#include "store/store.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

// Well below the smallest max_allowed_packet in common use.
constexpr std::size_t statement_bytes = 500'000;

// With more ranges than this, or fewer numbers, a list is as quick.
constexpr std::size_t most_ranges = 20;

// Fewer rows than this are not worth the bulk protocol's second round trip.
constexpr std::size_t fewest_loaded = 20;

}  // namespace

Values& Values::operator<<(sql::Cell cell) {
  rows_.add(cell);
  return *this;
}

Values& Values::operator<<(std::int64_t number) {
  return *this << sql::Cell{sql::Storage::integer, std::to_string(number)};
}

Values& Values::operator<<(const std::string& text) {
  return *this << sql::Cell{text.empty() ? sql::Storage::null : sql::Storage::text, text};
}

Values& Values::operator<<(Instant time) {
  return *this << format_sql_time(time);
}

Fields& Fields::operator>>(std::int64_t& number) {
  number = rows_.at(row_, column_++).integer();
  return *this;
}

Fields& Fields::operator>>(std::string& text) {
  text = rows_.at(row_, column_++).bytes;
  return *this;
}

Fields& Fields::operator>>(Instant& time) {
  const std::optional<IsoTime> read = parse_iso_time(rows_.at(row_, column_++).bytes);
  ensure(read.has_value(), "a time in Sexton's tables is readable");
  time = read->civil - read->offset.value_or(Duration());
  return *this;
}

sql::Cell bytes(const std::string& text) {
  return {sql::Storage::blob, text};
}

Sql value_of(Instant time) {
  return sql::Value::text(format_sql_time(time));
}

std::vector<std::int64_t> numbers_in(const sql::Rows& rows) {
  std::vector<std::int64_t> numbers;
  for (std::size_t row = 0; row < rows.size(); ++row) numbers.push_back(rows.at(row, 0).integer());
  return numbers;
}

Names texts_in(const sql::Rows& rows) {
  Names texts;
  for (std::size_t row = 0; row < rows.size(); ++row) texts.emplace_back(rows.at(row, 0).bytes);
  return texts;
}

std::string lines_of(const Names& names) {
  return absl::StrJoin(names, "\n");
}

Names names_in(std::string_view lines) {
  return absl::StrSplit(std::string(lines), '\n', absl::SkipEmpty());
}

Sql Store::table(const TableName& name) const {
  if (is_off_path_) return Sql("{}.{}", sql::Identifier{home_}, sql::Identifier{name.whole()});
  return state_dialect().name(home_, home_, name.whole());
}

Sql Store::for_update(const TableName& name) const {
  return Sql(" {}", dialect_->lock(sql::Table{.name = name.whole()}, sql::Lock::wait));
}

Sql Store::list(std::span<const std::int64_t> numbers) const {
  std::string text;
  for (const std::int64_t each : numbers) text.append(std::to_string(each)).append(",");
  if (!text.empty()) text.pop_back();
  return Sql("({})", Sql::abridged("...", Sql::trusted(text.empty() ? "NULL" : text)));
}

Sql Store::list(std::span<const std::string> texts) const {
  return Sql("({})", literals(texts));
}

Sql Store::literals(std::span<const std::string> texts) const {
  std::string text;
  for (const std::string& each : texts) {
    if (!text.empty()) text += ',';
    state_dialect().literal({sql::Storage::text, each}, text);
  }
  return Sql::abridged("...", Sql::trusted(text.empty() ? "NULL" : text));
}

Sql Store::within(sql::Pattern column, std::span<const std::int64_t> numbers) const {
  if (numbers.empty()) return sql::any_of({});
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  return Sql("{} IN {} AND {} BETWEEN {} AND {}", Sql(column), list(numbers), Sql(column),
             Sql::number(lowest), Sql::number(highest));
}

Sql Store::among(sql::Pattern column, std::span<const std::int64_t> numbers) const {
  std::vector<Sql> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    if (ranges.size() == most_ranges || numbers.size() < most_ranges)
      return Sql("{} IN {}", Sql(column), list(numbers));
    ranges.push_back(Sql("{} BETWEEN {} AND {}", Sql(column), Sql::number(numbers[first]),
                         Sql::number(numbers[last])));
  }
  return sql::any_of(ranges);
}

std::vector<Sql> Store::insertions(const std::string& name, const Names& columns,
                                   const Values& values, const Sql& ending) const {
  const sql::Rows& rows = values.rows();
  ensure(rows.width() == columns.size(), "each column has a value");
  std::vector<Sql> statements;
  std::string tuples;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    tuples += tuples.empty() ? "(" : ", (";
    for (std::size_t i = 0; i < rows.width(); ++i) {
      state_dialect().literal(rows.at(row, i), tuples);
      tuples += i + 1 < rows.width() ? ',' : ')';
    }
    if (tuples.size() < statement_bytes && row + 1 < rows.size()) continue;
    statements.push_back(Sql("INSERT INTO {} ({}) VALUES {} {}", table(name),
                             sql::name_list(columns), Sql::abridged("...", Sql::trusted(tuples)),
                             ending));
    tuples.clear();
  }
  return statements;
}

void Store::insert(sql::Transaction& tx, const std::string& name, const Names& columns,
                   const Values& values, const Sql& ending) const {
  if (ending.empty() && values.rows().size() >= fewest_loaded &&
      tx.load(table(name), sql::name_list(columns), values.rows()))
    return;
  for (const Sql& statement : insertions(name, columns, values, ending)) tx.execute(statement);
}

std::int64_t Store::count(sql::Transaction& tx, const TableName& name, const Sql& condition) const {
  return tx.query(Sql("SELECT count(*) FROM {} WHERE {}", table(name), condition))
      .at(0, 0)
      .integer();
}

std::optional<Store> find_store(const sql::Catalog& catalog, const sql::Dialect& dialect,
                                const Names& schemas) {
  std::optional<Store> found;
  for (const sql::Table& table : catalog.tables) {
    if (table.name != "sexton_control") continue;
    if (table.on_search_path) return Store(dialect, table.schema);
    const auto governed = catalog.governed.find(table.schema);
    const auto is_governed = [&](const std::string& schema) {
      return governed != catalog.governed.end() && std::ranges::count(governed->second, schema) > 0;
    };
    if (std::ranges::count(schemas, table.schema) > 0 ||
        (!found && !schemas.empty() && std::ranges::all_of(schemas, is_governed))) {
      found.emplace(dialect, table.schema, true);
    }
  }
  return found;
}

std::vector<Store> find_stores(const sql::Catalog& catalog, const sql::Dialect& dialect,
                               const Names& schemas, const std::optional<Store>& own) {
  std::vector<Store> found;
  for (const sql::Table& table : catalog.tables) {
    if (table.name != "sexton_control") continue;
    const auto governed = catalog.governed.find(table.schema);
    if (table.on_search_path || governed == catalog.governed.end() ||
        std::ranges::count(schemas, table.schema) > 0 ||
        std::ranges::find_first_of(schemas, governed->second) != schemas.end()) {
      found.emplace_back(dialect, table.schema, !table.on_search_path);
    }
  }
  if (own && std::ranges::count(found, own->home(), &Store::home) == 0) found.push_back(*own);
  return found;
}

}  // namespace sexton::store
