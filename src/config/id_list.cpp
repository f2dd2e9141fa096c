#include "config/id_list.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/spirit/home/x3.hpp>
#include <fstream>
#include <iostream>
#include <system_error>
#include <utility>

#include "base/error.h"
#include "config/source.h"
#include "config/value.h"

namespace sexton::config {
namespace {

constexpr std::size_t max_bytes = std::size_t{32} << 20;

// The header must be within this many lines of the top.
constexpr std::size_t most_title_lines = 50;

// This is more columns than a spreadsheet can have.
constexpr std::size_t most_cells = 20'000;

struct Record {
  std::size_t line = 0;  // where it ends
  std::vector<std::string> cells;
};

using TakeRecord = std::function<void(const Record&)>;

// Reads the file and converts its line ends to LF. Columns other than the ID's may be in any
// encoding that extends ASCII.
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

// Removes the spaces that a spreadsheet leaves, and the marks with which it keeps a number as text.
std::string tidy(absl::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = absl::StripAsciiWhitespace(
        absl::StripSuffix(absl::StripPrefix(cell, "\xC2\xA0"), "\xC2\xA0"));
  }
  if (cell.size() >= 3 && absl::ConsumePrefix(&cell, "=\"")) absl::ConsumeSuffix(&cell, "\"");
  return std::string(cell);
}

Place line_of(const Place& place, std::size_t line) {
  return {fmt::format("{}:{}", place.text, line)};
}

// Removes the rest of a quoted cell from the front of `text`. Returns nothing if it is never
// closed. Only a quote at the cell's end closes it.
std::optional<std::string> take_quoted(absl::string_view& text, char separator) {
  namespace x3 = boost::spirit::x3;
  const auto end = x3::lit(separator) | '\n' | x3::eoi;
  const auto closing = '"' >> *((x3::lit(' ') | '\t') - end) >> &end;
  const char* next = text.data();
  if (!x3::parse(next, next + text.size(), *(x3::lit("\"\"") | (x3::char_ - closing)) >> closing)) {
    return std::nullopt;
  }
  const absl::string_view cell = text.substr(0, std::size_t(next - text.data()));
  text.remove_prefix(cell.size());
  return tidy(absl::StrReplaceAll(cell.substr(0, cell.rfind('"')), {{"\"\"", "\""}}));
}

// Removes a cell from the front of `text`, and leaves the separator or line end that follows it.
std::optional<std::string> take_cell(absl::string_view& text, char separator) {
  const std::array ends{separator, '\n'};
  const absl::string_view cell = text.substr(0, text.find_first_of({ends.data(), ends.size()}));
  const std::size_t start = cell.find_first_not_of(" \t");
  const bool is_quoted = start != absl::string_view::npos && cell[start] == '"';
  text.remove_prefix(is_quoted ? start + 1 : cell.size());
  return is_quoted ? take_quoted(text, separator) : tidy(cell);
}

// A spreadsheet ends each line of one column with the separators of its empty ones.
std::string without_trailing_separators(absl::string_view text) {
  std::string trimmed;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    trimmed.append(line.data(), line.find_last_not_of(",;\t ") + 1) += '\n';
  }
  return trimmed;
}

// Gives `take` each record that has anything in it. With no separator, a line is one cell. Returns
// false if a quote is open at the end.
bool parse(absl::string_view text, char separator, const Place& place, const TakeRecord& take) {
  Record record{.line = 1, .cells = {}};
  for (bool has_more = true; has_more;) {
    const char* const start = text.data();
    std::optional<std::string> cell = take_cell(text, separator);
    if (!cell) return false;
    record.line += std::size_t(std::count(start, text.data(), '\n'));
    record.cells.push_back(std::move(*cell));
    if (record.cells.size() > most_cells) {
      throw line_of(place, record.line)
          .error(fmt::format("this line has over {} cells", most_cells),
                 "put each ID on its own line");
    }
    if (absl::ConsumePrefix(&text, {&separator, 1})) continue;
    while (!record.cells.empty() && record.cells.back().empty()) record.cells.pop_back();
    if (!record.cells.empty()) take(record);
    record.cells.clear();
    ++record.line;
    has_more = absl::ConsumePrefix(&text, "\n");
  }
  return true;
}

void parse_whole(const std::string& text, char separator, const Place& place,
                 const TakeRecord& take) {
  std::size_t last = 0;
  const bool is_whole = parse(text, separator, place, [&](const Record& record) {
    last = record.line;
    take(record);
  });
  if (!is_whole) throw place.error(fmt::format("a quote after line {} is never closed", last));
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
    parse(absl::string_view(text).substr(0, end), separator, place, [&](const Record& record) {
      const bool has_it = std::ranges::count(record.cells, heading(column), heading) > 0;
      if (has_it && record.cells.size() > best.second.cells.size()) best = {separator, record};
    });
  }
  if (!best.second.cells.empty()) return best;
  throw place.error(fmt::format("none of its first {} lines has the heading {}", most_title_lines,
                                quote_input(column)));
}

// Gives `take` records of one cell each.
void read_column(const std::string& text, const std::string& column, const Place& place,
                 const TakeRecord& take) {
  const std::pair<char, Record> found = find_header(text, column, place);
  const Record& header = found.second;
  if (std::ranges::count(header.cells, heading(column), heading) > 1) {
    throw line_of(place, header.line).error("two columns have the heading " + quote_input(column));
  }
  const auto index =
      std::size_t(std::ranges::find(header.cells, heading(column), heading) - header.cells.begin());
  parse_whole(text, found.first, place, [&](const Record& record) {
    if (record.line <= header.line || record.cells == header.cells) return;
    if (record.cells.size() > header.cells.size()) {
      throw line_of(place, record.line)
          .error("this line has more cells than the header, so its columns may have shifted",
                 fmt::format("put quotes around a value that holds '{}'", found.first));
    }
    take({record.line, {index < record.cells.size() ? record.cells[index] : ""}});
  });
}

}  // namespace

void read_ids(const std::string& file, const std::optional<std::string>& column,
              const IdCheck& check, const std::string& setting,
              const std::function<void(const std::string& id, std::size_t line)>& take) {
  const Place place{file == "-" ? "stdin" : quote_path(file)};
  const std::string text = read_text(file, place);
  bool has_any = false;
  const auto take_id = [&](const Record& record) {
    const std::string& id = record.cells.front();
    if (const std::optional<std::string> fault = check(id)) {
      throw line_of(place, record.line)
          .error(fmt::format("the ID {} {}", quote_input(id), *fault),
                 column
                     ? "remove a line that holds no ID, such as a total; if a spreadsheet has "
                       "reformatted the IDs, format their column as text"
                     : "if the file has a header or several columns, name the one with the IDs: " +
                           setting);
    }
    has_any = true;
    take(id, record.line);
  };
  column ? read_column(text, *column, place, take_id)
         : parse_whole(without_trailing_separators(text), '\0', place, take_id);
  if (!has_any) throw place.error("there is no ID in it");
}

}  // namespace sexton::config
