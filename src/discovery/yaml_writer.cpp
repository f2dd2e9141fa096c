#include "discovery/yaml_writer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <array>

#include "config/source.h"
#include "discovery/words.h"
#include "graph/embedded_ids.h"
#include "sql/embedding_dialect.h"

namespace sexton::discovery {
namespace {

bool is_bare(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char each) {
    return absl::ascii_isalnum(each) || others.find(each) != std::string_view::npos;
  });
}

std::string name_text(const std::string& name) {
  if (is_bare(name, "_")) return name;
  std::string text;
  sql::append_quoted(name, '"', text);
  return text;
}

// The engines reserve few names of several words, and change none that is in lower case.
std::string sql_identifier(const std::string& name) {
  if (is_bare(name, "_") && absl::ascii_islower(name[0]) && absl::AsciiStrToLower(name) == name &&
      (words_of(name).size() > 1 || name == "id"))
    return name;
  std::string text;
  sql::append_quoted(name, '"', text);
  return text;
}

std::string qualified(const sql::Table& table) {
  return (table.on_search_path ? "" : name_text(table.schema) + ".") + name_text(table.name);
}

}  // namespace

bool can_spell(const graph::End& end) {
  return config::is_clean_text(graph::describe(end));
}

std::string scalar(const std::string& text) {
  if (is_bare(text, "_.()") && absl::AsciiStrToLower(text) != "null") return text;
  const bool needs_escapes = one_line(text) != text;
  const bool reads_better =
      text.find('"') == std::string::npos && text.find('\\') == std::string::npos;
  YAML::Emitter out;
  out << (needs_escapes || reads_better ? YAML::DoubleQuoted : YAML::SingleQuoted)
      << absl::StrReplaceAll(text, {{"${", "$${"}});
  return out.c_str();
}

std::string table_text(const sql::Table& table) {
  return scalar(qualified(table));
}

std::string column_text(const sql::Column& column) {
  return scalar(name_text(column.name));
}

std::string end_text(const graph::End& end) {
  std::vector<std::string> names;
  for (const sql::Column* column : end.columns) names.push_back(name_text(column->name));
  return scalar(fmt::format("{}({})", qualified(end.table()), fmt::join(names, ", ")));
}

std::string sql_name(const sql::Table& table) {
  return (table.on_search_path ? "" : sql_identifier(table.schema) + ".") +
         sql_identifier(table.name);
}

std::string condition_name(const sql::Column& column) {
  return sql_identifier(column.name);
}

// The engines differ on what a backslash means.
std::string literal_text(const std::string& value, const sql::Dialect& dialect) {
  std::string text;
  dialect.state_dialect().literal({sql::Storage::text, value}, text);
  return text;
}

std::string equality_text(const sql::Column& column, const std::string& value,
                          const sql::Dialect& dialect) {
  return condition_name(column) + " = " + literal_text(value, dialect);
}

std::string action_text(graph::Action action, const graph::End& from) {
  if (action == graph::Action::nullify && graph::is_list(from)) return "remove";
  constexpr std::array names{"delete", "nullify", "redact", "keep", "restrict"};
  return names.at(std::size_t(action));
}

std::string link_text(const graph::End& from, const graph::End& to, graph::Action action,
                      const std::string& when) {
  const sql::Table& table = to.table();
  std::string target = "to: " + end_text(to);
  if (sql::names_of(to.columns) == table.primary_key) target = "to: " + table_text(table);
  if (table.is_remote) target = "entity: " + scalar(table.name);
  if (table.is_remote && table.columns.size() > 1) {
    const bool has_usual = from.table().column("tenant_id") != nullptr;
    target += has_usual ? ", tenant: tenant_id" : ", tenant: COLUMN";
  }
  if (from.embedded_id) {
    const sql::Embedding& embedding = *from.embedded_id->embedding;
    if (embedding.path) target += ", path: " + scalar(embedding.path->text());
    if (!embedding.prefix.empty()) target += ", prefix: " + scalar(embedding.prefix);
    if (embedding.is_uuid) target += ", match: uuid";
  }
  return fmt::format("{{from: {}, {}{}, on_delete: {}}}", end_text(from), target,
                     when.empty() ? "" : ", when: " + scalar(when), action_text(action, from));
}

std::string one_line(std::string text) {
  std::ranges::replace_if(text, absl::ascii_iscntrl, '?');
  if (!config::is_clean_text(text))
    std::ranges::replace_if(text, std::not_fn(absl::ascii_isascii), '?');
  return text;
}

}  // namespace sexton::discovery
