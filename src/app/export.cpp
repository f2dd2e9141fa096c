#include "app/export.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "discovery/secret_names.h"
#include "exports/zip_file.h"

namespace sexton::app {
namespace {

using Tables = exports::Export::Tables;

Json row_counts(const Tables& tables) {
  Json counts = Json::object();
  for (const auto& [label, text] : tables) counts[label] = text.rows();
  return counts;
}

void write_tables(const Tables& tables, const exports::Write& write) {
  const char* separator = "\n";
  write("{");
  for (const auto& [label, text] : tables) {
    write(std::exchange(separator, ",\n") + json_text(label, JsonLayout::one_line) + ": ");
    text.write_json(write);
  }
  write("}");
}

// Returns a name that is safe on any file system, and that no earlier table has in any letter case.
std::string file_name(std::string label, std::set<std::string>& taken) {
  for (char& byte : label) {
    const bool is_ascii = absl::ascii_isascii(byte);
    const bool is_dot = byte == '.' && &byte != label.data();
    if (is_ascii && !absl::ascii_isalnum(byte) && byte != '-' && !is_dot) byte = '_';
  }
  std::string name = label;
  for (int number = 2; !taken.insert(absl::AsciiStrToLower(name)).second; ++number)
    name = fmt::format("{}-{}", label, number);
  return name;
}

void add_tables(exports::ZipFile& zip, const std::string& folder, const Tables& tables) {
  std::set<std::string> taken;
  for (const auto& [label, text] : tables) {
    if (text.rows() == 0) continue;
    const std::string name = folder + file_name(label, taken);
    zip.add(name + ".json", text.json_bytes(),
            std::bind_front(&exports::TableText::write_json, &text));
    zip.add(name + ".csv", text.csv_bytes(),
            std::bind_front(&exports::TableText::write_csv, &text));
  }
}

}  // namespace

std::vector<std::string> export_warnings(const exports::Export& exported) {
  std::vector<std::string> warnings = exported.warnings;
  for (const auto& [label, text] : exported.tables) {
    std::vector<std::string> names;
    for (const sql::Column* column : text.columns()) {
      if (text.rows() > 0 && discovery::looks_secret(label, *column)) names.push_back(column->name);
    }
    if (names.empty()) continue;
    warnings.push_back(fmt::format("{}({}) looks secret, and is exported; list it in export.secret",
                                   label, fmt::join(names, ", ")));
  }
  return warnings;
}

Json export_summary(const exports::Export& exported, const config::Config& config) {
  return with_tenant({{"complete", true},
                      {"entity_type", exported.command().entity},
                      {"entity_id", exported.entity_id},
                      {"service", config.service},
                      {"exported_at", time_json(exported.time)},
                      {"rows", row_counts(exported.tables)},
                      {"archived_rows", row_counts(exported.archived)},
                      {"secret_columns", exported.secret_columns},
                      {"services", exported.services},
                      {"targets", exported.targets},
                      {"warnings", export_warnings(exported)}});
}

void write_export_json(const exports::Export& exported, const Json& summary,
                       const exports::Write& write) {
  const std::string head = json_text(summary, JsonLayout::indented);
  write(std::string_view(head).substr(0, head.rfind('\n')));
  write(",\n  \"tables\": ");
  write_tables(exported.tables, write);
  write(",\n  \"archived\": ");
  write_tables(exported.archived, write);
  write("\n}\n");
}

void write_export_zip(const exports::Export& exported, const Json& summary, int descriptor) {
  exports::ZipFile zip(descriptor, exported.time);
  const std::string text = json_text(summary, JsonLayout::indented) + '\n';
  zip.add("export.json", std::ssize(text), [&](const exports::Write& write) { write(text); });
  add_tables(zip, "tables/", exported.tables);
  add_tables(zip, "archived/", exported.archived);
  zip.finish();
}

}  // namespace sexton::app
