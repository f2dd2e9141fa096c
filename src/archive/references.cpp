#include "archive/references.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <unordered_map>

#include "archive/tables.h"
#include "sql/row_copier.h"
#include "store/store.h"

namespace sexton::archive {
namespace {

using sql::Sql;
using sql::TypeClass;

// SQLite allows 500 terms in a UNION, and PostgreSQL 1,664 values in a select list.
constexpr std::size_t rows_per_query = 200;

// Calls `ask` with the first of each set of equal rows, a few at a time. It answers for each.
template <typename Answer>
std::vector<Answer> ask_once_each(const sql::Rows& rows, const auto& ask) {
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::uint32_t> distinct;
  std::vector<std::size_t> place_of;
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const auto [entry, is_new] =
        places.try_emplace(rows.fingerprint(row, 0, rows.width()), distinct.size());
    if (is_new) distinct.push_back(row);
    place_of.push_back(entry->second);
  }
  std::vector<Answer> answers;
  store::in_parts(distinct, rows_per_query, [&](auto part) {
    const std::vector<Answer> some = ask(rows.pick(part));
    answers.insert(answers.end(), some.begin(), some.end());
  });
  std::vector<Answer> all;
  all.reserve(place_of.size());
  for (const std::size_t place : place_of) all.push_back(answers[place]);
  return all;
}

std::vector<std::string> collated_texts(cascade::PagedReader& paged_reader,
                                        const sql::Column& column, const sql::Column& referred,
                                        const sql::Rows& values) {
  const sql::Dialect& dialect = paged_reader.dialect();
  return ask_once_each<std::string>(values, [&](const sql::Rows& some) {
    std::vector<Sql> selected;
    for (std::size_t row = 0; row < some.size(); ++row) {
      selected.push_back(dialect.state_dialect().key_text(
          {{dialect.value(column, some.at(row, 0)), &column, &referred}}));
    }
    const sql::Rows result = paged_reader.query(Sql("SELECT {}", sql::join(selected)));
    std::vector<std::string> texts;
    for (std::size_t i = 0; i < some.size(); ++i) texts.emplace_back(result.at(0, i).bytes);
    return texts;
  });
}

// Numbered rows of values, as FROM takes them under the table's name. The union's first part has no
// rows, and gives each column its type and collation.
Sql as_table(const sql::Dialect& dialect, const sql::Table& table, const sql::Columns& columns,
             const std::vector<Sql>& rows) {
  std::vector<Sql> parts{Sql("SELECT {} FROM {} WHERE 1 = 0",
                             sql::join({Sql("0 AS sexton_n"), sql::column_names(columns)}),
                             dialect.relation({&table}))};
  for (const Sql& values : rows) {
    parts.push_back(Sql("SELECT {}", sql::join({Sql::number(parts.size() - 1), values})));
  }
  return Sql("({}) AS {}", sql::join(parts, " UNION ALL "), sql::Identifier{table.name});
}

}  // namespace

std::string canonical_text(const sql::Column& column, sql::Cell cell) {
  std::string text(cell.bytes);
  if (cell.storage == sql::Storage::blob) return absl::BytesToHexString(text);
  const TypeClass type = column.type_class;
  const bool has_scale = cell.storage == sql::Storage::real || type == TypeClass::decimal ||
                         type == TypeClass::civil_time || type == TypeClass::instant;
  if (has_scale && text.find('.') != std::string::npos && text.find('e') == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  if (column.type == "character" || column.type.starts_with("character(")) {
    text.erase(text.find_last_not_of(' ') + 1);
  }
  return text;
}

// An archive does not say which partition a row was in.
bool applies_to(const graph::End& end, const sql::Table& table) {
  return table.partitioned ? graph::overlaps(end.relation, {&table})
                           : graph::covers(end.relation, {&table, true});
}

std::vector<std::string> comparable_keys(cascade::PagedReader& paged_reader,
                                         const sql::Columns& columns, const sql::Columns& referred,
                                         const sql::Rows& keys) {
  std::vector<std::string> texts(keys.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool is_collated =
        !referred[i]->collation.empty() || referred[i]->type.ends_with("citext");
    const std::vector<std::string> collated =
        is_collated ? collated_texts(paged_reader, *columns[i], *referred[i], keys.columns(i, 1))
                    : std::vector<std::string>();
    for (std::size_t row = 0; row < keys.size(); ++row) {
      const std::string part =
          is_collated ? collated[row] : canonical_text(*columns[i], keys.at(row, i));
      const bool has_null = keys.at(row, i).is_null() || (i > 0 && texts[row].empty());
      texts[row] = has_null ? "" : texts[row] + std::to_string(part.size()) + ':' + part;
    }
  }
  return texts;
}

std::vector<bool> meets(cascade::PagedReader& paged_reader, const sql::Table& table,
                        const sql::Columns& columns, const sql::Rows& rows, const Sql& condition) {
  const sql::Dialect& dialect = paged_reader.dialect();
  return ask_once_each<bool>(rows, [&](const sql::Rows& some) {
    std::vector<Sql> lists;
    for (std::size_t row = 0; row < some.size(); ++row) {
      std::vector<Sql> values;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        values.push_back(dialect.value(*columns[i], some.at(row, i)));
      }
      lists.push_back(sql::join(values));
    }
    std::vector<bool> met(some.size());
    const Sql query("SELECT sexton_n FROM {} WHERE {}", as_table(dialect, table, columns, lists),
                    condition);
    for (const std::int64_t row : store::numbers_in(paged_reader.query(query))) met.at(row) = true;
    return met;
  });
}

std::vector<std::vector<std::string>> embedded_ids(cascade::PagedReader& paged_reader,
                                                   const graph::End& end, const sql::Rows& values) {
  const sql::Dialect& dialect = paged_reader.dialect();
  const graph::End id{end.relation, {end.embedded_id.get()}, end.embedded_id};
  const sql::Columns holder = graph::holders_of(id);
  return ask_once_each<std::vector<std::string>>(values, [&](const sql::Rows& some) {
    std::vector<Sql> lists;
    for (std::size_t row = 0; row < some.size(); ++row)
      lists.push_back(dialect.value(*holder.front(), some.at(row, 0)));
    const sql::Rows found = paged_reader.query(
        Sql("SELECT sexton_n, {} FROM {}", dialect.read(*id.embedded_id),
            graph::each_reference(dialect, id, Sql("sexton_n"),
                                  as_table(dialect, end.table(), holder, lists))));
    std::vector<std::vector<std::string>> ids(some.size());
    for (std::size_t row = 0; row < found.size(); ++row) {
      if (!found.at(row, 1).is_null())
        ids.at(found.at(row, 0).integer()).emplace_back(found.at(row, 1).bytes);
    }
    return ids;
  });
}

sql::Value edited_by(cascade::PagedReader& paged_reader, const graph::Link& link,
                     const std::vector<sql::Value>& row, const sql::Rows& gone) {
  const sql::Dialect& dialect = paged_reader.dialect();
  const sql::Columns columns = graph::holders_of(link.from);
  std::vector<Sql> values;
  for (std::size_t i = 0; i < columns.size(); ++i)
    values.push_back(dialect.value(*columns[i], row[i].cell()));
  const Sql edited = graph::edited_value(dialect, link.from.relation, *link.set.front().column,
                                         {&link}, {{&link, gone}});
  const sql::Rows result =
      paged_reader.query(Sql("SELECT {} FROM {}", edited,
                             as_table(dialect, link.from.table(), columns, {sql::join(values)})));
  return sql::Value(result.at(0, 0));
}

std::map<std::string, sql::Value> values_set_by(cascade::PagedReader& paged_reader,
                                                const graph::Link& link) {
  const sql::Table& table = link.from.table();
  sql::Columns columns;
  std::vector<Sql> assigned;
  for (const graph::Assignment& each : link.set) {
    if (!each.reads.empty()) continue;
    columns.push_back(each.column);
    assigned.push_back(each.value);
  }
  const sql::Rows row =
      columns.empty()
          ? sql::Rows()
          : paged_reader.query(
                Sql("SELECT {} FROM {}", read_list(paged_reader.dialect(), columns),
                    as_table(paged_reader.dialect(), table, columns, {sql::join(assigned)})));
  std::map<std::string, sql::Value> values;
  for (std::size_t i = 0; i < columns.size(); ++i)
    values[columns[i]->name] = sql::Value(row.at(0, i));
  // A generated value may have been computed from what is redacted. No restore writes it.
  for (const sql::Column& column : table.columns) {
    const bool is_key = std::ranges::count(table.declared_key(), &column) > 0;
    if (link.action == graph::Action::redact && column.generated && !is_key) values[column.name];
  }
  return values;
}

}  // namespace sexton::archive
