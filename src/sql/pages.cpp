#include "sql/pages.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::sql {

std::int64_t page_of(Cell address) {
  return Cell{Storage::integer, address.bytes.substr(1, address.bytes.find(',') - 1)}.integer();
}

// No row has item number 0.
Sql page_range(const Dialect& dialect, const Table& table, std::int64_t first, std::int64_t end) {
  const auto bound = [&](std::int64_t page, bool below) {
    Rows address;
    address.add({Storage::text, fmt::format("({},0)", page)});
    return dialect.after({&table.address.column}, address, below);
  };
  return all_of({bound(first, false), bound(end, true)});
}

std::int64_t pages_for(std::int64_t rows, const Table& table) {
  constexpr std::int64_t rows_per_page = 100;
  return std::max<std::int64_t>(rows / rows_per_page / std::ssize(table.members()), 1);
}

}  // namespace sexton::sql
