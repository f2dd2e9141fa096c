#include "cascade/archive/format.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace sexton::cascade::archive {
namespace {

using Json = nlohmann::json;
using sql::Storage;

constexpr const char* format_name = "sexton-archive";
constexpr int format_version = 1;

// Any integer with this many characters is exact even for a reader that has only doubles.
constexpr std::size_t longest_plain_integer = 15;

std::string base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::string text_value(std::string_view bytes) {
  try {
    return Json(bytes).dump();
  } catch (const Json::type_error&) {
    return fmt::format(R"({{"text":"{}"}})", base64(bytes));  // it is not UTF-8
  }
}

std::string value_of(sql::Cell cell) {
  switch (cell.storage) {
    case Storage::null:
      return "null";
    case Storage::integer:
      if (cell.bytes.size() <= longest_plain_integer) return std::string(cell.bytes);
      return fmt::format(R"({{"integer":"{}"}})", cell.bytes);
    case Storage::real:
      return fmt::format(R"({{"real":"{}"}})", cell.bytes);
    case Storage::blob:
      return fmt::format(R"({{"blob":"{}"}})", base64(cell.bytes));
    default:
      return text_value(cell.bytes);
  }
}

void add_value(const Json& value, sql::Rows& rows) {
  if (value.is_null()) return rows.add({});
  if (value.is_number_integer()) return rows.add({Storage::integer, value.dump()});
  if (!value.is_object()) return rows.add({Storage::text, value.get_ref<const std::string&>()});
  if (value.contains("integer")) {
    return rows.add({Storage::integer, value["integer"].get<std::string>()});
  }
  if (value.contains("real")) return rows.add({Storage::real, value["real"].get<std::string>()});
  const bool blob = value.contains("blob");
  std::string bytes;
  if (!absl::Base64Unescape(value.at(blob ? "blob" : "text").get<std::string>(), &bytes)) {
    throw std::invalid_argument("a value is not base64");
  }
  rows.add({blob ? Storage::blob : Storage::text, bytes});
}

BatchFile batch_of(const Json& line, const Path& folder) {
  const Path name = line.at("file").get<std::string>();
  const std::optional<IsoTime> time = parse_iso_time(line.at("time").get<std::string>());
  if (name != name.filename() || !time) throw std::invalid_argument("bad file name or time");
  BatchFile batch{folder / name, line.at("bytes"), line.at("sha256"), time->civil};
  for (const Json& each : line.at("tables")) {
    batch.sections.push_back({each.at("table"), each.at("schema"), each.at("name"),
                              each.at("columns"), each.at("rows")});
    if (batch.sections.back().columns.empty()) throw std::invalid_argument("no columns");
  }
  return batch;
}

void read_header(const Json& line, Manifest& manifest) {
  if (line.at("format") != format_name) throw std::invalid_argument("it is no Sexton manifest");
  if (line.at("version") != format_version) {
    throw Error(ErrorKind::failed,
                fmt::format("{} has version {} of the archive format, and this Sexton reads {}",
                            manifest.folder.string(), line["version"].dump(), format_version),
                "use a newer Sexton");
  }
  manifest.engine = line.at("engine");
}

void read_entry(const Json& line, Manifest& manifest) {
  if (!line.contains("committed"))
    return manifest.batches.push_back(batch_of(line, manifest.folder));
  const Path path = manifest.folder / line["committed"].get<std::string>();
  const auto batch =
      std::ranges::find(manifest.batches.rbegin(), manifest.batches.rend(), path, &BatchFile::path);
  if (batch == manifest.batches.rend()) throw std::invalid_argument("it commits an unlisted file");
  batch->committed = true;
}

}  // namespace

std::string header_line(const std::string& engine) {
  return Json{{"format", format_name}, {"version", format_version}, {"engine", engine}}.dump() +
         '\n';
}

std::string batch_line(const BatchFile& batch) {
  Json tables = Json::array();
  for (const Section& each : batch.sections) {
    tables.push_back({{"table", each.table},
                      {"schema", each.schema},
                      {"name", each.name},
                      {"columns", each.columns},
                      {"rows", each.rows}});
  }
  const Json line{{"file", batch.path.filename().string()},
                  {"bytes", batch.bytes},
                  {"sha256", batch.sha256},
                  {"time", format_instant(batch.time)},
                  {"tables", tables}};
  return line.dump() + '\n';
}

std::string committed_line(const BatchFile& batch) {
  return Json{{"committed", batch.path.filename().string()}}.dump() + '\n';
}

Manifest read_manifest(const Path& folder) {
  const Path path = folder / manifest_name;
  std::ifstream file(path);
  Manifest manifest{.folder = folder};
  std::string line;
  for (int number = 1; std::getline(file, line) && !file.eof(); ++number) {
    try {
      (number == 1 ? read_header : read_entry)(Json::parse(line), manifest);
    } catch (const Error&) {
      throw;
    } catch (const std::exception& problem) {
      throw damaged(path, fmt::format("line {}: {}", number, problem.what()));
    }
  }
  if (!file.eof()) throw Error(ErrorKind::failed, "cannot read " + path.string());
  return manifest;
}

void append_row(const Section& section, const sql::Rows& rows, std::size_t row, std::int64_t copies,
                std::string& out) {
  out.append(R"({"table":)").append(Json(section.table).dump()).append(R"(,"row":{)");
  for (std::size_t i = 0; i < rows.width(); ++i) {
    out.append(i == 0 ? "" : ",").append(Json(section.columns[i]).dump()).append(":");
    out += value_of(rows.at(row, i));
  }
  out += copies > 1 ? fmt::format("}},\"copies\":{}}}\n", copies) : "}}\n";
}

std::int64_t read_row(const Path& file, const Section& section, std::string_view line,
                      sql::Rows& rows) {
  try {
    const Json parsed = Json::parse(line);
    const Json& row = parsed.at("row");
    if (parsed.at("table") != section.table || row.size() != section.columns.size()) {
      throw std::invalid_argument("its rows are not those that the manifest lists");
    }
    for (const std::string& column : section.columns) add_value(row.at(column), rows);
    return parsed.value("copies", std::int64_t{1});
  } catch (const std::exception& problem) {
    throw damaged(file, problem.what());
  }
}

Error damaged(const Path& file, std::string_view how) {
  return {ErrorKind::failed, fmt::format("{} is damaged: {}", file.string(), how),
          "put back a good copy of it, or restore the other runs' folders one by one"};
}

}  // namespace sexton::cascade::archive
