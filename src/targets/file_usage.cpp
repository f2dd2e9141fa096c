#include "targets/file_usage.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>

#include "targets/row_lookup.h"

namespace sexton::targets {
namespace {

using Usage = RowFile::Usage;

constexpr std::size_t candidates_at_once = 5000;

// A default picture may have a million rows, of which one is enough.
constexpr std::size_t rows_read_at_once = 5000;

// What comes before a key in a file's full name, by which two targets can mean the same file.
std::string root_of(const config::Files& files) {
  if (const auto* bucket = std::get_if<config::Bucket>(&files.store))
    return bucket->endpoint.url + '/' + bucket->prefix;
  const auto& folder = std::get<std::filesystem::path>(files.store);
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(folder, error);
  return ((error ? folder : real) / "").string();
}

// Rules out the values that a column's text can never be.
bool can_be_text_of(const sql::Column& column, std::string_view text, bool loose_types) {
  const bool splits_a_character = (static_cast<unsigned char>(text.front()) & 0xC0) == 0x80;
  if (splits_a_character) return false;
  if (column.type_class == sql::TypeClass::binary)
    return text.size() % 2 == 0 && std::ranges::all_of(text, absl::ascii_isxdigit);
  if (loose_types) return true;
  if (column.type_class == sql::TypeClass::integer)
    return std::ranges::all_of(text.substr(1), absl::ascii_isdigit);
  return column.type_class != sql::TypeClass::uuid || text.size() == 36;
}

// Searches one table for the rows that name some files by one template. It takes each key apart
// into values for the template's columns, so that an index on those serves.
class UsageSearch {
 public:
  UsageSearch(sql::Transaction& tx, const Binding& binding, const config::Template& text)
      : tx_(tx), binding_(binding), text_(text), end_(binding.end_of(text.columns())) {
    // An erased row that is kept still names a file by any value that it has, apart from its key.
    const auto identifies = [&](const sql::Column* column) { return binding.identifies(column); };
    if (!std::ranges::all_of(end_.columns, identifies)) binding_.is_living = {};
  }

  // `key` is the file's key within the binding's own folder or prefix, and must outlive the search.
  void add(RowFile& file, std::string_view key) {
    const bool loose_types = tx_.dialect().traits().loose_types;
    const auto ways = text_.split(key, [&](std::size_t column, std::string_view value) {
      return can_be_text_of(*end_.columns[column], value, loose_types);
    });
    if (!ways) {
      file.usage = Usage::unknown;
      return;
    }
    for (const config::Template::Values& values : *ways)
      candidates_.push_back({&file, key, values});
    if (candidates_.size() >= candidates_at_once) finish();
  }

  void finish() {
    search(candidates_);
    candidates_.clear();
  }

 private:
  struct Candidate {
    RowFile* file;
    std::string_view key;
    config::Template::Values values;
  };

  void search(std::span<Candidate> candidates) {
    const auto settled = std::ranges::partition(
        candidates, [](const Candidate& each) { return each.file->usage != Usage::named; });
    candidates = candidates.first(candidates.size() - settled.size());
    if (candidates.empty() || read_rows(candidates)) return;
    if (candidates.size() > 1) {
      search(candidates.first(candidates.size() / 2));
      search(candidates.subspan(candidates.size() / 2));
    } else if (candidates[0].file->usage != Usage::named) {
      candidates[0].file->usage = Usage::unknown;
    }
  }

  // Returns whether it has read every row. The database may ignore case, so each key is compared.
  bool read_rows(std::span<Candidate> candidates) {
    sql::Rows texts(end_.columns.size());
    for (const Candidate& each : candidates) {
      for (const std::string_view value : each.values) texts.add({sql::Storage::text, value});
    }
    const sql::Rows rows = rows_with(tx_, binding_, end_, texts, rows_read_at_once);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Candidate& candidate = candidates[std::size_t(rows.at(row, 0).integer())];
      if (candidate.file->usage == Usage::named) continue;
      const store::Delivery living = binding_.delivery(
          store::DeliveryStep::purge, rows.slice(row, 1).columns(1, rows.width() - 1));
      if (file_key(text_, living) == candidate.key) candidate.file->usage = Usage::named;
    }
    return rows.size() < rows_read_at_once;
  }

  sql::Transaction& tx_;
  Binding binding_;
  const config::Template& text_;
  graph::End end_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::optional<std::string> file_key(const config::Template& key, const store::Delivery& row) {
  const bool has_values = std::ranges::all_of(key.columns(), [&](const std::string& column) {
    return !row.cell(column).value_or(sql::Cell()).bytes.empty();
  });
  return has_values ? fill(key, row) : std::nullopt;
}

void find_file_usage(sql::Transaction& tx, const std::deque<Binding>& bindings,
                     const config::Target& target, std::vector<RowFile>& files) {
  const std::string own_root = root_of(std::get<config::Files>(target.kind));
  std::vector<std::string> names;
  names.reserve(files.size());
  for (const RowFile& file : files) names.push_back(own_root + file.key);
  for (const Binding& binding : bindings) {
    const auto* other = std::get_if<config::Files>(&binding.target->kind);
    if (other == nullptr) continue;
    const std::string root = root_of(*other);
    for (const config::Template& text : other->keys) {
      UsageSearch search(tx, binding, text);
      for (std::size_t i = 0; i < files.size(); ++i) {
        if (files[i].usage != Usage::named && names[i].starts_with(root))
          search.add(files[i], std::string_view(names[i]).substr(root.size()));
      }
      search.finish();
    }
  }
}

}  // namespace sexton::targets
