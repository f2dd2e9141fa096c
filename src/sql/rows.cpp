#include "sql/rows.h"

#include <charconv>
#include <limits>

#include "base/error.h"

namespace sexton::sql {
namespace {

template <typename Number>
Number parse(std::string_view bytes) {
  Number number{};
  const char* end = bytes.data() + bytes.size();
  const auto result = std::from_chars(bytes.data(), end, number);
  ensure(result.ec == std::errc() && result.ptr == end, "the database returned a number");
  return number;
}

}  // namespace

std::int64_t Cell::integer() const {
  return parse<std::int64_t>(bytes);
}

double Cell::real() const {
  return parse<double>(bytes);
}

void Rows::add(Cell cell) {
  if (bytes_.size() + cell.bytes.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw Error(ErrorKind::failed, "one batch holds more than 4 GiB", "lower --batch-size");
  }
  bytes_.append(cell.bytes);
  ends_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  storage_.push_back(cell.storage);
}

void Rows::add(const Rows& from, std::size_t row, std::size_t first_column, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) add(from.at(row, first_column + i));
}

void Rows::append(const Rows& more) {
  for (std::size_t row = 0; row < more.size(); ++row) add(more, row, 0, width_);
}

Rows Rows::columns(std::size_t first, std::size_t count) const {
  Rows part(count);
  for (std::size_t row = 0; row < size(); ++row) part.add(*this, row, first, count);
  return part;
}

Rows Rows::pick(std::span<const std::uint32_t> rows) const {
  Rows picked(width_);
  for (const std::uint32_t row : rows) picked.add(*this, row, 0, width_);
  return picked;
}

Rows Rows::slice(std::size_t first, std::size_t count) const {
  Rows part(width_);
  for (std::size_t row = first; row < first + count; ++row) part.add(*this, row, 0, width_);
  return part;
}

std::string Rows::fingerprint(std::size_t row, std::size_t first_column, std::size_t count) const {
  std::string print;
  for (std::size_t i = 0; i < count; ++i) {
    const Cell cell = at(row, first_column + i);
    print += static_cast<char>(cell.storage);
    if (i + 1 < count) print += std::to_string(cell.bytes.size()) + ':';
    print += cell.bytes;
  }
  return print;
}

void Rows::add_fingerprinted(std::string_view fingerprint, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    ensure(!fingerprint.empty(), "a stored key has each of its columns");
    const auto storage = static_cast<Storage>(fingerprint.front());
    fingerprint.remove_prefix(1);
    std::size_t size = fingerprint.size();
    if (i + 1 < count) {
      const std::size_t colon = fingerprint.find(':');
      size = std::size_t(Cell{Storage::integer, fingerprint.substr(0, colon)}.integer());
      fingerprint.remove_prefix(colon + 1);
    }
    add({storage, fingerprint.substr(0, size)});
    fingerprint = fingerprint.substr(size);
  }
}

}  // namespace sexton::sql
