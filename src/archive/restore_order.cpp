#include "archive/restore_order.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <optional>

#include "archive/tables.h"

namespace sexton::archive {
namespace {

// Where a collation may ignore case and padding, so does this. A parent too many does no harm.
std::optional<std::string> name_of(std::size_t key, const sql::Rows& row,
                                   const std::vector<std::size_t>& columns, bool collated) {
  std::string name = std::to_string(key);
  for (const std::size_t column : columns) {
    if (row.at(0, column).is_null()) return std::nullopt;
    name.append(1, '\0').append(row.at(0, column).bytes);
    if (collated) absl::StripTrailingAsciiWhitespace(&name);
  }
  return collated ? absl::AsciiStrToLower(name) : name;
}

std::vector<const sql::ForeignKey*> foreign_keys_of(const sql::Table& home) {
  std::vector<const sql::ForeignKey*> keys;
  for (const sql::Table* member : home.members()) {
    if (&home_of(*member) != &home) continue;
    for (const sql::ForeignKey& key : member->foreign_keys) keys.push_back(&key);
  }
  return keys;
}

}  // namespace

RestoreOrder::RestoreOrder(const std::vector<Layout>& sections) {
  for (std::size_t from = 0; from < sections.size(); ++from) {
    for (const sql::ForeignKey* declared : foreign_keys_of(*sections[from].table)) {
      const bool collated =
          std::ranges::any_of(declared->to->columns_named(declared->to_columns),
                              [](const sql::Column* column) { return !column->collation.empty(); });
      for (std::size_t to = 0; to < sections.size(); ++to) {
        if (sections[to].table != &home_of(*declared->to)) continue;
        Key key{from, to, sections[from].places(declared->columns),
                sections[to].places(declared->to_columns), collated};
        if (!key.columns.empty() && !key.to_columns.empty()) keys_.push_back(std::move(key));
      }
    }
  }
}

bool RestoreOrder::sections_in_order() const {
  return std::ranges::all_of(keys_, [](const Key& key) { return key.to < key.from; });
}

void RestoreOrder::add(std::size_t section, const sql::Rows& row) {
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const Key& key = keys_[i];
    if (key.to == section) {
      if (auto name = name_of(i, row, key.to_columns, key.collated)) {
        named_.emplace(std::move(*name), rows_);
      }
    }
    if (key.from == section) {
      if (auto name = name_of(i, row, key.columns, key.collated)) {
        references_.emplace_back(rows_, std::move(*name));
      }
    }
  }
  ++rows_;
}

Adjacency RestoreOrder::parents() const {
  Adjacency edges(rows_);
  for (const auto& [row, name] : references_) {
    for (auto [each, end] = named_.equal_range(name); each != end; ++each) {
      edges[row].push_back(each->second);
    }
  }
  return edges;
}

void RestoreOrder::visit_parents_first(const VisitComponent& visit) const {
  std::vector<std::uint32_t> rows(rows_);
  std::iota(rows.begin(), rows.end(), 0);
  for_each_component(parents(), rows, visit);
}

}  // namespace sexton::archive
