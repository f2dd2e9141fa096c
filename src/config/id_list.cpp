#include "config/id_list.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iostream>
#include <system_error>

#include "base/error.h"
#include "config/source.h"
#include "config/value.h"

namespace sexton::config {
namespace {

constexpr std::size_t max_bytes = std::size_t{32} << 20;

// How far down a header is looked for.
constexpr std::size_t most_title_lines = 50;

struct Record {
  std::size_t line = 0;  // where it ends
  std::vector<std::string> cells;
};

// With LF line ends. Other columns may be in any encoding that extends ASCII.
std::string read_text(const std::string& file, const Place& place) {
  std::ifstream opened;
  if (file != "-") opened.open(file, std::ios::binary);
  std::istream& in = file == "-" ? std::cin : opened;
  std::string bytes;
  std::string block(std::size_t{1} << 16, '\0');
  while (bytes.size() <= max_bytes && in.read(block.data(), std::ssize(block)).gcount() > 0) {
    bytes.append(block, 0, std::size_t(in.gcount()));
  }
  if (bytes.size() > max_bytes) throw place.error("the list is larger than 32 MiB");
  if (!in.eof()) throw place.error("cannot read it: " + std::generic_category().message(errno));
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    Decoded decoded = decode(std::move(bytes), "UTF-16");
    if (!decoded.whole) throw place.error("it is cut short, or is not UTF-16");
    bytes = std::move(decoded.text);
  }
  if (bytes.find('\0') != std::string::npos) {
    throw place.error("it is not a text file", "save it as CSV in UTF-8");
  }
  return absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}, {"\xEF\xBB\xBF", ""}});
}

// Without the spaces that a spreadsheet leaves, and its way of keeping a number as text.
std::string tidy(absl::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = absl::StripAsciiWhitespace(
        absl::StripSuffix(absl::StripPrefix(cell, "\xC2\xA0"), "\xC2\xA0"));
  }
  if (cell.size() >= 3 && absl::ConsumePrefix(&cell, "=\"")) absl::ConsumeSuffix(&cell, "\"");
  return std::string(cell);
}

// Those with anything in them. An open quote at the end is an error.
std::vector<Record> parse(const std::string& text, char separator, const Place& place) {
  struct Reading {
    std::vector<Record> records;
    Record record;
  } reading;
  const auto on_cell = [](void* bytes, std::size_t size, void* state) {
    static_cast<Reading*>(state)->record.cells.push_back(
        tidy({static_cast<const char*>(bytes), size}));
  };
  const auto on_record = [](int /*ending*/, void* state) {
    auto& [records, record] = *static_cast<Reading*>(state);
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (!record.cells.empty()) records.push_back(record);
    record.cells.clear();
  };
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++reading.record.line;
    csv_parse(&parser, line.data(), line.size(), on_cell, on_record, &reading);
    csv_parse(&parser, "\n", 1, on_cell, on_record, &reading);
  }
  const std::size_t whole = reading.records.size();
  csv_fini(&parser, on_cell, on_record, &reading);
  csv_free(&parser);
  if (reading.records.size() > whole && !place.text.empty()) {
    throw place.error(fmt::format("a quote after line {} is never closed",
                                  whole == 0 ? 0 : reading.records[whole - 1].line));
  }
  return std::move(reading.records);
}

std::string heading(const std::string& cell) {
  std::string text =
      absl::AsciiStrToLower(absl::StrReplaceAll(cell, {{"_", " "}, {"\xC2\xA0", " "}}));
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// The header is the widest line near the top that has the heading, by any separator.
std::pair<char, Record> find_header(const std::string& text, const std::string& column,
                                    const Place& place) {
  std::size_t end = 0;
  for (std::size_t lines = 0; lines < most_title_lines && end < text.size(); ++lines) {
    end = std::min(text.find('\n', end), text.size()) + 1;
  }
  std::pair<char, Record> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    for (const Record& record : parse(text.substr(0, end), separator, {})) {
      const bool has_it = std::ranges::count(record.cells, heading(column), heading) > 0;
      if (has_it && record.cells.size() > best.second.cells.size()) best = {separator, record};
    }
  }
  if (!best.second.cells.empty()) return best;
  throw place.error(fmt::format("none of its first {} lines has the heading {}", most_title_lines,
                                quote_input(column)));
}

// Records of one cell each.
std::vector<Record> read_column(const std::string& text, const std::string& column,
                                const Place& place) {
  const auto [separator, header] = find_header(text, column, place);
  const auto at = [&](std::size_t line) { return Place{fmt::format("{}:{}", place.text, line)}; };
  if (std::ranges::count(header.cells, heading(column), heading) > 1) {
    throw at(header.line).error("two columns have the heading " + quote_input(column));
  }
  const auto index =
      std::size_t(std::ranges::find(header.cells, heading(column), heading) - header.cells.begin());
  std::vector<Record> ids;
  for (const Record& record : parse(text, separator, place)) {
    if (record.line <= header.line || record.cells == header.cells) continue;
    if (record.cells.size() > header.cells.size()) {
      throw at(record.line)
          .error("this line has more cells than the header, so its columns may have shifted",
                 fmt::format("put quotes around a value that holds '{}'", separator));
    }
    ids.push_back({record.line, {index < record.cells.size() ? record.cells[index] : ""}});
  }
  return ids;
}

// A spreadsheet ends each line of one column with the separators of its empty ones.
std::vector<Record> read_lines(const std::string& text, const Place& place) {
  std::string bare;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    bare.append(line.data(), line.find_last_not_of(",;\t ") + 1).append("\n");
  }
  return parse(bare, '\0', place);
}

}  // namespace

std::vector<std::string> read_ids(const std::string& file, const std::optional<std::string>& column,
                                  const IdCheck& check, const std::string& setting) {
  const Place place{file == "-" ? "stdin" : quote_path(file)};
  const std::string text = read_text(file, place);
  std::vector<std::string> ids;
  for (const Record& record :
       column ? read_column(text, *column, place) : read_lines(text, place)) {
    const std::string& id = ids.emplace_back(record.cells.front());
    if (const std::optional<std::string> fault = check(id)) {
      throw Place{fmt::format("{}:{}", place.text, record.line)}.error(
          fmt::format("the ID {} {}", quote_input(id), *fault),
          column ? "a spreadsheet may reformat long numbers: format the column as text"
                 : "if the file has a header or several columns, name the one with the IDs: " +
                       setting);
    }
  }
  if (ids.empty()) throw place.error("there is no ID in it");
  return ids;
}

}  // namespace sexton::config
