#include "mysql/keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "mysql/comparison.h"
#include "mysql/literals.h"

namespace sexton::sql::mysql {
namespace {

// A range saves a descent of the index for each key in it, but each range is tested on every row.
constexpr std::size_t shortest_range = 16;
constexpr std::size_t most_ranges = 32;

// A literal takes on a column's collation, but a derived table's column must be given it.
Sql under(const Column* ruling, const Sql& key) {
  if (ruling == nullptr || ruling->collation.empty()) return key;
  return Sql("CONVERT({} USING {}) COLLATE {}", key, Sql::trusted(std::string(charset(*ruling))),
             Sql::trusted(ruling->collation));
}

// The expression on a row that is compared with one column of the keys.
struct Term {
  Comparison comparison;
  std::size_t key_column = 0;
  bool sought = false;  // only narrows the search, so that an index serves an indirect comparison

  Sql subject() const { return sought ? column(comparison.column()) : comparison.subject(); }

  Sql collated(const Sql& key) const {
    return under(sought ? &comparison.column() : comparison.collation_of(), key);
  }

  void append(const Rows& keys, std::size_t row, std::string& out) const {
    const Cell key = keys.at(row, key_column);
    sought ? comparison.append_sought(key, out) : comparison.append_key(key, out);
  }
};

struct Terms {
  std::vector<Term> exact;    // all of them hold for a match
  std::vector<Term> seeking;  // on bare columns
  bool direct = true;         // `exact` and `seeking` are the same
};

Terms terms_of(const Match& match) {
  Terms terms;
  for (std::size_t i = 0; i < match.columns.size(); ++i) {
    const Comparison comparison(match.columns[i]);
    terms.exact.push_back({comparison, i});
    if (comparison.can_seek()) terms.seeking.push_back({comparison, i, true});
    terms.direct = terms.direct && comparison.is_direct();
  }
  return terms;
}

std::vector<std::size_t> admitted_rows(const Terms& terms, const Rows& keys) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const auto admits = [&](const Term& term) {
      return term.comparison.admits(keys.at(row, term.key_column));
    };
    if (std::ranges::all_of(terms.exact, admits)) rows.push_back(row);
  }
  return rows;
}

void append_tuple(const std::vector<Term>& terms, const Rows& keys, std::size_t row,
                  std::string& out) {
  for (const Term& term : terms) {
    if (&term != terms.data()) out += ',';
    term.append(keys, row, out);
  }
}

Sql subjects_of(const std::vector<Term>& terms) {
  std::vector<Sql> subjects;
  subjects.reserve(terms.size());
  for (const Term& term : terms) subjects.push_back(term.subject());
  return terms.size() > 1 ? Sql("({})", join(subjects)) : subjects[0];
}

Sql in_list(const std::vector<Term>& terms, const Rows& keys, std::span<const std::size_t> rows) {
  const bool several = terms.size() > 1;
  std::string list;
  for (const std::size_t row : rows) {
    if (!list.empty()) list += ',';
    if (several) list += '(';
    append_tuple(terms, keys, row, list);
    if (several) list += ')';
  }
  return Sql("{} IN ({})", subjects_of(terms), Sql::abridged("...", Sql::trusted(std::move(list))));
}

// A condition that is always false. It still names the columns, so that a rehearsal checks them,
// and it is shown to people like any list of keys.
Sql no_keys(const std::vector<Term>& terms) {
  return Sql("({} IN ({}){})", subjects_of(terms), Sql::abridged("...", subjects_of(terms)),
             Sql::abridged("", Sql(" AND FALSE")));
}

// Returns the keys sorted and without repeats, or nothing if one is not a signed 64-bit integer.
std::optional<std::vector<std::int64_t>> integers(const Rows& keys,
                                                  std::span<const std::size_t> rows) {
  std::vector<std::int64_t> numbers(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::string_view digits = keys.at(rows[i], 0).bytes;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), numbers[i]);
    if (read.ec != std::errc()) return std::nullopt;
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

using Run = std::span<const std::int64_t>;

// The longest runs of consecutive numbers, in order.
std::vector<Run> longest_runs(Run numbers) {
  std::vector<Run> runs;
  for (std::size_t first = 0, end = 0; first < numbers.size(); first = end) {
    end = first + 1;
    while (end < numbers.size() && numbers[end] - 1 == numbers[end - 1]) ++end;
    if (end - first >= shortest_range) runs.push_back(numbers.subspan(first, end - first));
  }
  std::ranges::sort(runs, std::greater(), &Run::size);
  runs.resize(std::min(runs.size(), most_ranges));
  std::ranges::sort(runs, {}, &Run::data);
  return runs;
}

// InnoDB locks the record after a range before it sees that the range has ended. So a run's last
// key is left to the list, and that record is the run's own.
Sql integer_filter(const Sql& subject, Run numbers) {
  std::vector<Sql> ways;
  std::string list;
  const std::int64_t* next = numbers.data();
  const auto list_up_to = [&](const std::int64_t* end) {
    for (; next != end; ++next) list.append(list.empty() ? "" : ",").append(std::to_string(*next));
  };
  for (const Run run : longest_runs(numbers)) {
    list_up_to(run.data());
    next = &run.back();
    ways.push_back(Sql("{} BETWEEN {} AND {}", subject, Sql::number(run.front()),
                       Sql::number(run.back() - 1)));
  }
  list_up_to(numbers.data() + numbers.size());
  const Sql listed("{} IN ({})", subject, Sql::abridged("...", Sql::trusted(std::move(list))));
  ways.push_back(listed);
  return ways.size() == 1 ? listed : any_of(ways);
}

// Empty if no index starts with a column that the keys can seek.
Sql index_hint(const Table& table, const Terms& terms) {
  std::vector<Sql> names;
  for (const auto* indexes : {&table.indexes, &table.inner_indexes}) {
    for (const Index& index : *indexes) {
      const auto leads = [&](const Term& term) {
        return !index.columns.empty() && term.comparison.column().name == index.columns.front();
      };
      if (std::ranges::any_of(terms.seeking, leads)) names.emplace_back(Identifier{index.name});
    }
  }
  return names.empty() ? Sql() : Sql(" FORCE INDEX ({})", join(names));
}

// A derived table with `sexton_n`, and a column `sexton_k<i>` for each term.
Sql key_table(const std::vector<Term>& terms, const Match& match, std::span<const std::size_t> rows,
              Maker maker) {
  std::string names;
  std::vector<Sql> columns{Sql("sexton_n")};
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Sql name("sexton_k{}", Sql::number(i));
    names += fmt::format(", sexton_k{}", i);
    columns.push_back(Sql("{} AS {}", terms[i].collated(name), name));
  }
  std::string values;
  for (const std::size_t row : rows) {
    values.append(values.empty() ? "" : ",").append(maker == Maker::oracle ? "ROW(" : "(");
    values.append(std::to_string(row / match.forms)).append(",");
    append_tuple(terms, *match.keys, row, values);
    values += ')';
  }
  return Sql("(WITH sexton_values (sexton_n{}) AS (VALUES {}) SELECT {} FROM sexton_values)",
             Sql::trusted(names), Sql::abridged("...", Sql::trusted(std::move(values))),
             join(columns));
}

}  // namespace

Sql match_filter(const Match& match) {
  const Terms terms = terms_of(match);
  const Rows& keys = *match.keys;
  const std::vector<std::size_t> rows = admitted_rows(terms, keys);
  const Term& first = terms.exact.front();
  if (rows.empty()) return no_keys(terms.exact);
  if (terms.exact.size() == 1 && first.comparison.column().type_class == TypeClass::integer) {
    if (const auto numbers = integers(keys, rows)) return integer_filter(first.subject(), *numbers);
  }
  Sql exact = in_list(terms.exact, keys, rows);
  if (terms.direct || terms.seeking.empty()) return exact;
  return all_of({in_list(terms.seeking, keys, rows), exact});
}

Sql match_relation(const Match& match) {
  const Table& table = *match.relation.table;
  return Sql("{}{}", qualified(table), index_hint(table, terms_of(match)));
}

Sql match_join(const Match& match, Maker maker) {
  const Terms terms = terms_of(match);
  const Table& table = *match.relation.table;
  const std::vector<std::size_t> rows = admitted_rows(terms, *match.keys);
  if (rows.empty()) {
    return Sql("(SELECT 0 AS sexton_n) AS sexton_keys JOIN {} ON {}", qualified(table),
               match.elements.empty() ? match_filter(match) : Sql("FALSE AND {}", match.condition));
  }
  std::vector<Term> all = terms.exact;
  for (const Term& term : terms.seeking) {
    if (!term.comparison.is_direct()) all.push_back(term);
  }
  std::vector<Sql> equal;
  equal.reserve(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    equal.push_back(Sql("{} = sexton_k{}", all[i].subject(), Sql::number(i)));
  }
  const Sql keys = key_table(all, match, rows, maker);
  if (!match.elements.empty()) {
    // Oracle refuses FOR UPDATE on a query that has a JSON_TABLE in its own FROM clause.
    const Sql elements = maker == Maker::oracle
                             ? Sql("LATERAL (SELECT * FROM {}) AS sexton_e", match.elements)
                             : match.elements;
    return Sql("{} STRAIGHT_JOIN {} STRAIGHT_JOIN {} AS sexton_keys ON {} AND {}", qualified(table),
               elements, keys, all_of(equal), match.condition);
  }
  if (const Sql hint = index_hint(table, terms); !hint.empty()) {
    return Sql("{} AS sexton_keys STRAIGHT_JOIN {}{} ON {}", keys, qualified(table), hint,
               all_of(equal));
  }
  // One scan, in which the filter spares all but the matching rows a search of the keys.
  return Sql("{} STRAIGHT_JOIN {} AS sexton_keys ON {} AND {}", qualified(table), keys,
             all_of(equal), match_filter(match));
}

}  // namespace sexton::sql::mysql
