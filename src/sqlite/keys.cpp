#include "sqlite/keys.h"

#include <array>
#include <charconv>
#include <cstring>

#include "sql/canonical.h"
#include "sqlite/types.h"

namespace sexton::sql::sqlite {
namespace {

// The values that stand for one key in one column.
struct Forms {
  std::optional<Cell> first;
  std::optional<Cell> second;
};

// Whether a numeric column would turn this text into a number.
bool looks_numeric(std::string_view text) {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  const std::size_t begin = text.find_first_not_of(spaces);
  if (begin == std::string_view::npos) return false;
  text = text.substr(begin, text.find_last_not_of(spaces) + 1 - begin);
  if (text.find_first_not_of("0123456789+-.eE") != std::string_view::npos) return false;
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const char* end = text.data() + text.size();
  return !text.empty() && std::from_chars(text.data(), end, number).ptr == end;
}

template <typename Number>
bool is_spelling_of(std::string_view text) {
  Number number{};
  std::from_chars(text.data(), text.data() + text.size(), number);
  std::array<char, 32> digits{};
  const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  return text == std::string_view(digits.data(), end);
}

// The number whose canonical text this is.
std::optional<Cell> as_number(std::string_view text) {
  if (is_spelling_of<std::int64_t>(text)) return Cell{Storage::integer, text};
  const bool fraction = text.find('.') != std::string_view::npos;
  if (fraction && is_spelling_of<double>(text)) return Cell{Storage::real, text};
  return std::nullopt;
}

// The number that a numeric column would make of this text, which looks numeric.
Cell converted_key(std::string_view text) {
  text.remove_prefix(text.find_first_of("0123456789-."));
  text.remove_suffix(text.size() - 1 - text.find_last_of("0123456789."));
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
  const bool is_whole = error == std::errc() && end == text.data() + text.size();
  return {is_whole ? Storage::integer : Storage::real, text};
}

// Writes a match's keys in the format that Unpacker reads.
class Packer {
 public:
  explicit Packer(const Match& match)
      : keys_(*match.keys), forms_(match.forms), key_(match.columns.size()) {
    for (const KeyColumn& each : match.columns) {
      targets_.push_back(
          {converts_column(each) ? Affinity::numeric : affinity_of(each.column->type),
           compares_natively(each),
           each.rule == KeyColumn::Rule::converted && !each.source_is_referred});
    }
    put(static_cast<std::uint8_t>(key_.size()));
  }

  std::string pack() && {
    for (std::uint32_t row = 0; row < keys_.size(); ++row) add_forms(row, 0);
    return std::move(packed_);
  }

 private:
  struct Target {
    Affinity affinity;
    bool native;
    bool converts_keys;
  };

  static Forms forms_of(Cell key, Target target) {
    if (key.is_null()) return {};
    if (key.storage == Storage::blob) return {key};
    const bool is_text = key.storage == Storage::text;
    const Cell text{Storage::text, key.bytes};
    if (target.affinity == Affinity::text) return {text};
    if (target.affinity == Affinity::numeric) {
      if (!is_text || !looks_numeric(key.bytes)) return {key};
      return {target.converts_keys ? converted_key(key.bytes) : as_number(key.bytes)};
    }
    if (target.native) return {key};
    return {text, is_text ? as_number(key.bytes) : key};
  }

  void add_forms(std::uint32_t row, std::size_t column) {
    if (column == key_.size()) {
      put(static_cast<std::uint32_t>(row / forms_));
      for (const Cell cell : key_) put_cell(cell);
      return;
    }
    const Forms forms = forms_of(keys_.at(row, column), targets_[column]);
    for (const std::optional<Cell>& form : {forms.first, forms.second}) {
      if (!form) continue;
      key_[column] = *form;
      add_forms(row, column + 1);
    }
  }

  void put_cell(Cell cell) {
    put(cell.storage);
    if (cell.storage == Storage::integer) {
      put(cell.integer());
    } else if (cell.storage == Storage::real) {
      put(cell.real());
    } else {
      put(static_cast<std::uint32_t>(cell.bytes.size()));
      packed_ += cell.bytes;
    }
  }

  template <typename Fixed>
  void put(Fixed value) {
    packed_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  const Rows& keys_;
  std::size_t forms_;
  std::vector<Target> targets_;
  std::vector<Cell> key_;
  std::string packed_;
};

// Reads packed keys. Past the end of the data it returns zeros, and records the overrun.
class Unpacker {
 public:
  explicit Unpacker(std::string_view packed) : rest_(packed) {}

  bool done() const { return rest_.empty(); }
  bool overran() const { return overran_; }

  template <typename Fixed>
  Fixed take() {
    Fixed value{};
    const std::string_view bytes = take_bytes(sizeof value);
    if (!overran_) std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

  KeyValue take_value() {
    const auto storage = take<Storage>();
    if (storage == Storage::integer) return take<std::int64_t>();
    if (storage == Storage::real) return take<double>();
    const std::string_view bytes = take_bytes(take<std::uint32_t>());
    return storage == Storage::text ? KeyValue(Text{bytes}) : KeyValue(Blob{bytes});
  }

 private:
  std::string_view take_bytes(std::size_t count) {
    overran_ = overran_ || count > rest_.size();
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view rest_;
  bool overran_ = false;
};

}  // namespace

bool converts_column(const KeyColumn& key) {
  return key.rule == KeyColumn::Rule::converted && key.source_is_referred &&
         affinity_of(key.source->type) == Affinity::numeric &&
         affinity_of(key.column->type) != Affinity::numeric;
}

std::string pack(const Match& match) {
  if (match.columns.size() > max_key_columns) {
    throw Failure(Cause::invalid, "a key has more than 32 columns");
  }
  return Packer(match).pack();
}

std::optional<KeyList> unpack(std::string_view packed) {
  Unpacker bytes(packed);
  KeyList keys{.width = bytes.take<std::uint8_t>()};
  while (!bytes.done()) {
    keys.numbers.push_back(bytes.take<std::uint32_t>());
    for (std::size_t i = 0; i < keys.width; ++i) keys.values.push_back(bytes.take_value());
  }
  if (bytes.overran()) return std::nullopt;
  return keys;
}

}  // namespace sexton::sql::sqlite
