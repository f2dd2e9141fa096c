#include "discovery/labels.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>

#include "discovery/yaml_writer.h"

namespace sexton::discovery {
namespace {

bool is_content_type_table(const sql::Table* table) {
  return table->name.ends_with("content_type") && table->column("id") != nullptr &&
         table->column("app_label") != nullptr && table->column("model") != nullptr;
}

// The words that `actor_content_type_id` and `actor_object_id` have in common.
Words own_words(const sql::Column& column) {
  Words words = words_of(column.name);
  std::erase_if(words, [](const std::string& word) {
    return is_among(word, "content type contenttype ct ctype object obj id pk uuid");
  });
  return words;
}

// For `owner_id`, the `owner_type` beside it.
const sql::Column* type_column(const sql::Table& table, Words stem) {
  stem.pop_back();
  for (const sql::Column& each : table.columns) {
    using enum sql::TypeClass;
    const sql::TypeClass type = each.type_class;
    if (type != text && type != other && type != dynamic && type != id) continue;
    const Words words = words_of(each.name);
    if (is_among(words.back(), "type kind class table model") &&
        joined(std::span(words).first(words.size() - 1)) == joined(stem)) {
      return &each;
    }
  }
  return nullptr;
}

// Rails's class for a table: `BlogPost` for `blog_posts`.
std::string class_name(const sql::Table& table) {
  Words words = words_of(table.name);
  words.back() = singular(words.back());
  for (std::string& word : words) word[0] = absl::ascii_toupper(word[0]);
  return joined(words);
}

}  // namespace

Labels::Labels(const Schema& schema, const NameIndex& name_index, Sampler& sampler)
    : schema_(schema), name_index_(name_index), dialect_(sampler.dialect()) {
  Tables tables;
  std::ranges::copy_if(schema.tables(), std::back_inserter(tables), is_content_type_table);
  if (tables.empty()) return;
  const auto visible = std::ranges::find_if(tables, &sql::Table::on_search_path);
  content_type_table_ = visible == tables.end() ? tables.front() : *visible;
  const sql::Rows rows = sampler.first_rows(
      {{content_type_table_}, content_type_table_->columns_named({"id", "app_label", "model"})});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    content_types_[std::string(rows.at(row, 0).bytes)] = {std::string(rows.at(row, 1).bytes),
                                                          std::string(rows.at(row, 2).bytes)};
  }
}

bool Labels::holds_content_types(const sql::Table& table, const sql::Column& column) const {
  if (content_type_table_ == nullptr) return false;
  for (const sql::ForeignKey& key : table.foreign_keys) {
    if (key.columns == std::vector{column.name}) return key.to == content_type_table_;
  }
  return joined(words_of(column.name)).ends_with("contenttypeid");
}

const sql::Column* Labels::column_for(const graph::End& from) const {
  if (from.columns.size() != 1) return nullptr;
  const sql::Table& table = from.table();
  const sql::Column& column = *from.columns.front();
  const Words words = words_of(column.name);
  if (words.size() < 2 || !is_among(words.back(), "id uuid pk")) return nullptr;
  if (holds_content_types(table, column)) return nullptr;
  for (const sql::Column& other : table.columns) {
    if (holds_content_types(table, other) && own_words(other) == own_words(column)) return &other;
  }
  return type_column(table, words);
}

Label Labels::read(const graph::End& from, const sql::Column& column,
                   const std::string& value) const {
  Label label{.value = value,
              .name = value,
              .when = equality_text(column, value, dialect_),
              .literals = {literal_text(value, dialect_)}};
  if (holds_content_types(from.table(), column)) {
    const auto type = content_types_.find(value);
    if (type != content_types_.end()) read_content_type(from, column, type->second, label);
  } else {
    label.to = name_index_.of_label(value, from.table());
  }
  if (label.to && (one_line(label.name) != label.name ||
                   !can_refer(*from.columns.front(), *label.to->columns.front())))
    label.to.reset();
  return label;
}

// Each database numbers its content types in its own way, so the condition looks the number up.
void Labels::read_content_type(const graph::End& from, const sql::Column& column,
                               const ContentType& type, Label& label) const {
  label.name = type.app + "." + type.model;
  label.literals = {literal_text(type.app, dialect_), literal_text(type.model, dialect_)};
  label.when = fmt::format("{} IN (SELECT id FROM {} WHERE app_label = {} AND model = {})",
                           condition_name(column), sql_name(*content_type_table_),
                           label.literals[0], label.literals[1]);
  for (const sql::Table* table : schema_.tables()) {
    if (table->schema == content_type_table_->schema && schema_.key(*table).size() == 1 &&
        absl::EqualsIgnoreCase(table->name, type.app + "_" + type.model)) {
      label.to = {{table}, schema_.key(*table)};
      label.is_exact = true;
      return;
    }
  }
  label.to = name_index_.of_label(label.name, from.table());
}

std::optional<Label> Labels::of_table(const graph::End& from, const sql::Column& column,
                                      const sql::Table& table) const {
  std::vector<std::string> values{class_name(table)};
  if (holds_content_types(from.table(), column)) {
    values.clear();
    for (const auto& [id, type] : content_types_) values.push_back(id);
  }
  std::optional<Label> found;
  for (const std::string& value : values) {
    Label label = read(from, column, value);
    if (label.to && &label.to->table() == &table && (!found || label.is_exact))
      found = std::move(label);
  }
  return found;
}

}  // namespace sexton::discovery
