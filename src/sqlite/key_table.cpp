#include "sqlite/key_table.h"

#include <sqlite3.h>

#include <bit>
#include <limits>
#include <new>
#include <span>
#include <utility>

#include "sqlite/keys.h"

namespace sexton::sql::sqlite {
namespace {

constexpr int number_column = 0;
constexpr int packed_column = 1;
constexpr int first_value_column = 2;
constexpr std::uint32_t no_key = std::numeric_limits<std::uint32_t>::max();

// A hash that is equal for values that any built-in collation treats as equal. SQLite compares the
// candidates itself.
class KeyHash {
 public:
  void operator()(std::int64_t number) { mix(static_cast<std::uint64_t>(number)); }

  void operator()(double number) {
    const bool in_range = number >= -0x1p63 && number < 0x1p63;
    const auto whole = in_range ? static_cast<std::int64_t>(number) : 0;
    (*this)(static_cast<double>(whole) == number ? whole : std::bit_cast<std::int64_t>(number));
  }

  void operator()(Text text) {
    // NOCASE stops at a zero byte, and RTRIM at the trailing spaces.
    const std::string_view start = text.bytes.substr(0, text.bytes.find('\0'));
    for (const unsigned char letter : start.substr(0, start.find_last_not_of(' ') + 1)) {
      mix(letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter);
    }
  }

  void operator()(Blob blob) { mix(std::hash<std::string_view>()(blob.bytes)); }

  std::size_t bucket(std::size_t buckets) const { return (state_ >> 32U) & (buckets - 1); }

 private:
  void mix(std::uint64_t part) { state_ = (std::rotl(state_, 29) ^ part) * 0x9e3779b97f4a7c15; }

  std::uint64_t state_ = 1;
};

std::string_view bytes_of(const void* data, sqlite3_value* value) {
  return {static_cast<const char*>(data), static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

KeyValue key_value(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    case SQLITE_TEXT:
      return Text{bytes_of(sqlite3_value_text(value), value)};
    default:
      return Blob{bytes_of(sqlite3_value_blob(value), value)};
  }
}

struct Result {
  sqlite3_context* context;

  void operator()(std::int64_t number) const { sqlite3_result_int64(context, number); }
  void operator()(double number) const { sqlite3_result_double(context, number); }
  void operator()(Text text) const {
    sqlite3_result_text64(context, text.bytes.data(), text.bytes.size(), SQLITE_TRANSIENT,
                          SQLITE_UTF8);
  }
  void operator()(Blob blob) const {
    sqlite3_result_blob64(context, blob.bytes.data(), blob.bytes.size(), SQLITE_TRANSIENT);
  }
};

class Cursor : public sqlite3_vtab_cursor {
 public:
  Cursor() : sqlite3_vtab_cursor{} {}

  // Returns false if the argument is not a list of keys.
  bool start(sqlite3_value* packed, std::span<sqlite3_value*> wanted) {
    if (!keys_) {
      packed_ = bytes_of(sqlite3_value_blob(packed), packed);
      keys_ = unpack(packed_);
      if (!keys_) return false;
    }
    hashed_ = !wanted.empty() && wanted.size() == keys_->width;
    at_ = hashed_ ? first_candidate(wanted) : 0;
    return true;
  }

  void next() { at_ = hashed_ ? next_in_bucket_[at_] : at_ + 1; }
  bool ended() const { return at_ >= keys_->numbers.size(); }

  void read(int column, sqlite3_context* context) const {
    const auto index = static_cast<std::size_t>(column - first_value_column);
    if (column == number_column) {
      sqlite3_result_int64(context, keys_->numbers[at_]);
    } else if (column != packed_column && index < keys_->width) {
      std::visit(Result{context}, keys_->values[at_ * keys_->width + index]);
    }
  }

 private:
  std::uint32_t first_candidate(std::span<sqlite3_value*> wanted) {
    if (buckets_.empty()) fill_buckets();
    KeyHash hash;
    for (sqlite3_value* value : wanted) std::visit(hash, key_value(value));
    return buckets_[hash.bucket(buckets_.size())];
  }

  void fill_buckets() {
    const std::size_t count = keys_->numbers.size();
    buckets_.assign(std::bit_ceil(2 * count + 1), no_key);
    next_in_bucket_.resize(count);
    for (std::uint32_t key = 0; key < count; ++key) {
      KeyHash hash;
      for (std::size_t i = 0; i < keys_->width; ++i) {
        std::visit(hash, keys_->values[key * keys_->width + i]);
      }
      next_in_bucket_[key] = std::exchange(buckets_[hash.bucket(buckets_.size())], key);
    }
  }

  std::string packed_;
  std::optional<KeyList> keys_;
  std::vector<std::uint32_t> buckets_;
  std::vector<std::uint32_t> next_in_bucket_;
  std::uint32_t at_ = 0;
  bool hashed_ = false;
};

// With no rowid of its own, the table leaves that name to the one that it is joined to.
std::string declaration() {
  std::string columns = "sexton_n, sexton_packed HIDDEN";
  for (std::size_t i = 0; i < max_key_columns; ++i) columns += ", sexton_" + std::to_string(i);
  return "CREATE TABLE x (" + columns + ", PRIMARY KEY (sexton_n, sexton_0)) WITHOUT ROWID";
}

int connect_table(sqlite3* db, void* declared, int /*count*/, const char* const* /*arguments*/,
                  sqlite3_vtab** table, char** /*error*/) {
  const int status = sqlite3_declare_vtab(db, static_cast<const char*>(declared));
  if (status != SQLITE_OK) return status;
  *table = new (std::nothrow) sqlite3_vtab{};
  return *table == nullptr ? SQLITE_NOMEM : SQLITE_OK;
}

// Asks for the value that `column` must equal as the next argument of `start_scan`.
bool ask_for(sqlite3_index_info& plan, int column) {
  for (int i = 0; i < plan.nConstraint; ++i) {
    const auto& each = plan.aConstraint[i];
    if (each.iColumn != column || each.op != SQLITE_INDEX_CONSTRAINT_EQ || each.usable == 0) {
      continue;
    }
    plan.aConstraintUsage[i] = {.argvIndex = column, .omit = column == packed_column};
    return true;
  }
  return false;
}

int plan_scan(sqlite3_vtab* /*table*/, sqlite3_index_info* plan) {
  if (!ask_for(*plan, packed_column)) return SQLITE_CONSTRAINT;
  int column = first_value_column;
  while (ask_for(*plan, column)) ++column;
  const bool hashed = column > first_value_column;
  plan->estimatedRows = hashed ? 1 : 10'000;
  plan->estimatedCost = hashed ? 1 : 10'000;
  return SQLITE_OK;
}

int start_scan(sqlite3_vtab_cursor* cursor, int /*plan*/, const char* /*name*/, int count,
               sqlite3_value** arguments) try {
  const std::span wanted(arguments + 1, arguments + count);
  return static_cast<Cursor*>(cursor)->start(arguments[0], wanted) ? SQLITE_OK : SQLITE_MISMATCH;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

sqlite3_module make_module() {
  sqlite3_module methods{};
  methods.xConnect = connect_table;
  methods.xBestIndex = plan_scan;
  methods.xFilter = start_scan;
  methods.xDisconnect = [](sqlite3_vtab* table) {
    delete table;
    return SQLITE_OK;
  };
  methods.xOpen = [](sqlite3_vtab*, sqlite3_vtab_cursor** cursor) {
    *cursor = new (std::nothrow) Cursor;
    return *cursor == nullptr ? SQLITE_NOMEM : SQLITE_OK;
  };
  methods.xClose = [](sqlite3_vtab_cursor* cursor) {
    delete static_cast<Cursor*>(cursor);
    return SQLITE_OK;
  };
  methods.xNext = [](sqlite3_vtab_cursor* cursor) {
    static_cast<Cursor*>(cursor)->next();
    return SQLITE_OK;
  };
  methods.xEof = [](sqlite3_vtab_cursor* cursor) {
    return static_cast<Cursor*>(cursor)->ended() ? 1 : 0;
  };
  methods.xColumn = [](sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
    static_cast<Cursor*>(cursor)->read(column, context);
    return SQLITE_OK;
  };
  return methods;
}

}  // namespace

int add_key_table(sqlite3* db) {
  static const sqlite3_module methods = make_module();
  static std::string declared = declaration();
  return sqlite3_create_module(db, "sexton_keys", &methods, declared.data());
}

}  // namespace sexton::sql::sqlite
