#include "cli/render/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/encoding.h"
#include "config/source.h"

namespace sexton::cli {
namespace {

// A byte that starts no valid character stands alone.
std::string_view first_character(std::string_view text) {
  constexpr std::size_t longest = 4;
  for (std::size_t size = 2;
       !absl::ascii_isascii(text.front()) && size <= std::min(longest, text.size()); ++size) {
    if (decode(std::string(text.substr(0, size)), "UTF-8").whole) return text.substr(0, size);
  }
  return text.substr(0, 1);
}

// Comparing the bytes works because UTF-8 sorts in the order of its code points.
bool is_harmless(std::string_view character) {
  if (character.size() == 1) return character >= " " && character <= "~";
  const bool control = character <= "\xC2\x9F";
  const bool reorders = (character >= "\xE2\x80\xA8" && character <= "\xE2\x80\xAE") ||
                        (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
  return !control && !reorders && config::is_clean_text(character);
}

// fmt pads by display width, so the width is what it leaves unpadded. No character is wider than
// its UTF-8 is long.
std::size_t width_of(const std::string& text) {
  return text.empty() ? 0 : 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

}  // namespace

void append(Page& page, const Page& more) {
  page.insert(page.end(), more.begin(), more.end());
}

void append_message(Page& page, std::string_view lead, std::string_view message, Style style) {
  for (const std::string& line : std::vector<std::string>(
           absl::StrSplit(std::string(message), '\n', absl::SkipWhitespace()))) {
    page.push_back({fmt::format("{}{}", lead, line), style});
    lead = "  ";
  }
}

Page tabulate(const std::vector<std::vector<std::string>>& rows, std::string_view alignment) {
  std::vector<std::size_t> widths(alignment.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), width_of(printable(row[i])));
    }
  }
  Page page;
  for (const auto& row : rows) {
    std::string text;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - width_of(cell), ' ');
      text += "  " + (alignment[i] == 'r' ? padding + cell : cell + padding);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    page.push_back({text, page.empty() ? Style::faint : Style::plain});
  }
  return page;
}

std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    text.remove_prefix(character.size());
    if (is_harmless(character)) {
      out += character;
      continue;
    }
    for (const char byte : character)
      out += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return out;
}

// No character is wider than its UTF-8 is long.
std::string fit(const std::string& text, std::size_t columns) {
  if (text.size() <= columns) return text;
  return decode(text.substr(0, columns), "UTF-8").text;
}

}  // namespace sexton::cli
