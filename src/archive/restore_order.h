#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "archive/presence.h"
#include "base/components.h"

namespace sexton::archive {

// Which rows of a batch refer to which, by their tables' foreign keys. Rows are numbered from 0 in
// the order that they are added.
class RestoreOrder {
 public:
  explicit RestoreOrder(const std::vector<Layout>& sections);

  // Whether every key leads to an earlier section, so that the rows need no ordering.
  bool sections_in_order() const;

  // `row` holds one row.
  void add(std::size_t section, const sql::Rows& row);

  // Visits each row, or each set of rows that refer to each other, after all that it refers to.
  void visit_parents_first(const VisitComponent& visit) const;

 private:
  struct Key {
    std::size_t from = 0;  // both are sections
    std::size_t to = 0;
    std::vector<std::size_t> columns;
    std::vector<std::size_t> to_columns;
    bool collated = false;
  };

  Adjacency parents() const;

  std::vector<Key> keys_;
  std::uint32_t rows_ = 0;

  // A name is a key's number and its values.
  std::unordered_multimap<std::string, std::uint32_t> named_;
  std::vector<std::pair<std::uint32_t, std::string>> references_;
};

}  // namespace sexton::archive
