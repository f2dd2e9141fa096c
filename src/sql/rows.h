#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sexton::sql {

// How a value's bytes are to be read. Numbers are written in decimal, with every digit they need.
// An engine that types by column may return any non-null value as `text`. Do not reorder the
// enumerators: their values are stored in fingerprints.
enum class Storage : std::uint8_t { null, integer, real, text, blob };

// One value, borrowed from a Rows or a Value.
struct Cell {
  Storage storage = Storage::null;
  std::string_view bytes;

  bool is_null() const { return storage == Storage::null; }

  // Both throw if the value is not such a number.
  std::int64_t integer() const;
  double real() const;

  bool operator==(const Cell&) const = default;
};

// One value, owned.
class Value {
 public:
  Value() = default;
  explicit Value(Cell cell) : storage_(cell.storage), bytes_(cell.bytes) {}

  static Value integer(std::int64_t number) { return {Storage::integer, std::to_string(number)}; }
  static Value text(std::string text) { return {Storage::text, std::move(text)}; }
  static Value blob(std::string bytes) { return {Storage::blob, std::move(bytes)}; }

  Cell cell() const { return {storage_, bytes_}; }

  bool operator==(const Value&) const = default;

 private:
  Value(Storage storage, std::string bytes) : storage_(storage), bytes_(std::move(bytes)) {}

  Storage storage_ = Storage::null;
  std::string bytes_;
};

// A grid of values in one buffer: a query's result or a list of keys. Holds less than 4 GiB.
// Adding to it invalidates its Cells.
class Rows {
 public:
  explicit Rows(std::size_t width = 1) : width_(width) {}

  std::size_t width() const { return width_; }
  std::size_t size() const { return width_ == 0 ? 0 : ends_.size() / width_; }
  bool empty() const { return ends_.empty(); }

  // Whether it holds enough to be passed on, as one part of a long result.
  bool is_full_part() const { return bytes_.size() + ends_.size() * 5 >= (std::size_t{1} << 18); }

  Cell at(std::size_t row, std::size_t column) const {
    const std::size_t index = row * width_ + column;
    const std::uint32_t begin = index == 0 ? 0 : ends_[index - 1];
    return {storage_[index], std::string_view(bytes_).substr(begin, ends_[index] - begin)};
  }

  // Adds the next value, row by row.
  void add(Cell cell);

  // Adds `count` neighbouring values from a row of another Rows.
  void add(const Rows& from, std::size_t row, std::size_t first_column, std::size_t count);

  // Adds every row of another Rows of this width.
  void append(const Rows& more);

  // A copy of `count` neighbouring columns.
  Rows columns(std::size_t first, std::size_t count) const;

  // A copy of the given rows, in the given order.
  Rows pick(std::span<const std::uint32_t> rows) const;

  // A copy of `count` rows from `first` on.
  Rows slice(std::size_t first, std::size_t count) const;

  // Bytes that are the same for two rows only if those columns hold the very same values.
  std::string fingerprint(std::size_t row, std::size_t first_column, std::size_t count) const;

  // Adds the `count` values that have this fingerprint. Sexton's tables hold keys in that form.
  void add_fingerprinted(std::string_view fingerprint, std::size_t count);

 private:
  std::size_t width_;
  std::string bytes_;
  std::vector<std::uint32_t> ends_;
  std::vector<Storage> storage_;
};

}  // namespace sexton::sql
