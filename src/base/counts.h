#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sexton {

// How many rows of one table a run has changed, by the kind of change.
struct TableCounts {
  std::int64_t deleted = 0;
  std::int64_t nullified = 0;  // set to NULL or to the column's default
  std::int64_t redacted = 0;
  std::int64_t marked = 0;
  std::int64_t restored = 0;

  std::int64_t total() const { return deleted + nullified + redacted + marked + restored; }

  bool operator==(const TableCounts&) const = default;

  TableCounts& operator+=(const TableCounts& other) {
    deleted += other.deleted;
    nullified += other.nullified;
    redacted += other.redacted;
    marked += other.marked;
    restored += other.restored;
    return *this;
  }
};

// Row counts by table label. A partition's rows are counted under its topmost parent.
using Counts = std::map<std::string, TableCounts>;

inline std::int64_t total(const Counts& counts) {
  std::int64_t rows = 0;
  for (const auto& [label, table] : counts) rows += table.total();
  return rows;
}

inline void add(Counts& to, const Counts& more) {
  for (const auto& [label, table] : more) to[label] += table;
}

}  // namespace sexton
