#include "sql/catalog.h"

#include <algorithm>

#include "base/error.h"

namespace sexton::sql {

const Column* Table::column(std::string_view column_name) const {
  const auto found = std::ranges::find(columns, column_name, &Column::name);
  return found == columns.end() ? nullptr : &*found;
}

Columns Table::columns_named(const std::vector<std::string>& names) const {
  Columns found;
  for (const std::string& each : names) {
    found.push_back(column(each));
    ensure(found.back() != nullptr, "the catalog lists column " + each + " of " + label);
  }
  return found;
}

const Table& Table::family() const {
  return parent == nullptr ? *this : parent->family();
}

std::vector<const Table*> Table::members() const {
  std::vector<const Table*> all{this};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Table* member = all[i];
    all.insert(all.end(), member->children.begin(), member->children.end());
  }
  return all;
}

bool Table::includes(const Table& other) const {
  return this == &other || (other.parent != nullptr && includes(*other.parent));
}

Columns Table::key() const {
  const auto never_null = [](const Columns& candidate) {
    return !candidate.empty() && std::ranges::none_of(candidate, &Column::nullable);
  };
  Columns best = columns_named(primary_key);
  if (never_null(best)) return best;
  best.clear();
  for (const Index& index : indexes) {
    if (!index.unique) continue;
    const Columns candidate = columns_named(index.columns);
    if (never_null(candidate) && (best.empty() || candidate.size() < best.size())) best = candidate;
  }
  return best;
}

Columns Table::declared_key() const {
  const Columns strict = key();
  return strict.empty() ? columns_named(primary_key) : strict;
}

std::vector<std::string> names_of(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column* column : columns) names.push_back(column->name);
  return names;
}

}  // namespace sexton::sql
