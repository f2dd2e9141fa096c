#include "discovery/words.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

namespace sexton::discovery {
namespace {

struct Ending {
  std::string_view plural;
  std::string_view singular;
};

// The first that fits is the likeliest.
constexpr auto endings = std::to_array<Ending>({
    {"people", "person"},
    {"children", "child"},
    {"indices", "index"},
    {"matrices", "matrix"},
    {"vertices", "vertex"},
    {"criteria", "criterion"},
    {"analyses", "analysis"},
    {"movies", "movie"},
    {"series", "series"},
    {"aliases", "alias"},
    {"tuses", "tus"},
    {"zzes", "z"},
    {"sses", "ss"},
    {"shes", "sh"},
    {"ches", "ch"},
    {"xes", "x"},
    {"ies", "y"},
    {"ss", "ss"},
    {"us", "us"},
    {"is", "is"},
    {"s", ""},
    {"", ""},
    {"es", ""},
    {"ves", "f"},
    {"ves", "fe"},
    {"ses", "sis"},
    {"men", "man"},
    {"a", "um"},
});

// Any byte past ASCII belongs to a letter.
bool is_letter(char c) {
  return absl::ascii_isalpha(c) || !absl::ascii_isascii(c);
}

// In `HTTPServer`, the word starts at the last capital.
bool starts_word(std::string_view name, std::size_t at) {
  const char before = name[at - 1];
  if (is_letter(before) != is_letter(name[at])) return true;
  if (!absl::ascii_isupper(name[at])) return false;
  return absl::ascii_islower(before) || (at + 1 < name.size() && absl::ascii_islower(name[at + 1]));
}

}  // namespace

Words words_of(std::string_view name) {
  Words words;
  bool in_word = false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool counts = is_letter(name[at]) || absl::ascii_isdigit(name[at]);
    if (counts && (!in_word || starts_word(name, at))) words.emplace_back();
    if (counts) words.back() += absl::ascii_tolower(name[at]);
    in_word = counts;
  }
  if (words.empty()) words.emplace_back(name);
  return words;
}

std::string joined(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += word;
  return text;
}

std::string singular(const std::string& word) {
  return singulars(word).front();
}

Words singulars(const std::string& word) {
  Words all;
  for (const Ending& ending : endings) {
    if (!word.ends_with(ending.plural)) continue;
    std::string form = word.substr(0, word.size() - ending.plural.size());
    form += ending.singular;
    if (!form.empty() && std::ranges::count(all, form) == 0) all.push_back(std::move(form));
  }
  if (all.empty()) all.push_back(word);
  return all;
}

int place_among(std::string_view word, std::string_view list) {
  for (int place = 0; !list.empty(); ++place) {
    const std::string_view first = list.substr(0, list.find(' '));
    if (first == word) return place;
    list.remove_prefix(std::min(list.size(), first.size() + 1));
  }
  return -1;
}

bool is_among(std::string_view word, std::string_view list) {
  return place_among(word, list) >= 0;
}

bool has_any(std::span<const std::string> words, std::string_view list) {
  return std::ranges::any_of(words, [&](const std::string& word) { return is_among(word, list); });
}

}  // namespace sexton::discovery
