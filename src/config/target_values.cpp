#include <set>

#include "config/targets.h"

namespace sexton::config {

Template::Template(const Value& value) {
  const std::string& text = value.text();
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char each = text[at];
    const bool is_brace = each == '{' || each == '}';
    if (!is_brace || text[at + 1] == each) {
      texts_.back() += each;
      if (is_brace) ++at;
      continue;
    }
    const std::size_t end = text.find_first_of("{}\n", at + 1);
    if (each == '}' || end == std::string::npos || text[end] != '}' || end == at + 1) {
      throw value.error("has a brace that is not around a column's name",
                        "write {column}, and {{ or }} for a brace itself");
    }
    columns_.push_back(text.substr(at + 1, end - at - 1));
    texts_.emplace_back();
    at = end;
  }
  if (columns_.empty())
    throw value.error("names no column, so it is the same for every row", "add one, as in {id}");
}

std::optional<std::string> Template::fill(
    const std::function<std::optional<std::string>(const std::string& column)>& value_of) const {
  std::string text = texts_.front();
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::optional<std::string> value = value_of(columns_[i]);
    if (!value) return std::nullopt;
    text.append(*value).append(texts_[i + 1]);
  }
  return text;
}

std::optional<std::vector<Template::Values>> Template::split(std::string_view text,
                                                             const ValueTest& is_possible) const {
  constexpr int most_tries = 5000;
  std::vector<Values> ways;
  std::vector<std::pair<Values, std::string_view>> begun;  // some values, and the text after them
  if (text.starts_with(prefix())) begun.emplace_back(Values(), text.substr(prefix().size()));
  for (int tries = 0; !begun.empty();) {
    const auto [values, rest] = std::move(begun.back());
    begun.pop_back();
    const std::string& after = texts_[values.size() + 1];
    const bool is_last = values.size() + 1 == columns_.size();
    if (rest.size() <= after.size()) continue;
    for (std::size_t end = rest.find(after, is_last ? rest.size() - after.size() : 1);
         end != std::string_view::npos; end = rest.find(after, end + 1)) {
      if (++tries > most_tries) return std::nullopt;
      if (!is_possible(values.size(), rest.substr(0, end))) continue;
      Values longer = values;
      longer.push_back(rest.substr(0, end));
      if (is_last) {
        ways.push_back(std::move(longer));
      } else {
        begun.emplace_back(std::move(longer), rest.substr(end + after.size()));
      }
    }
  }
  return ways;
}

std::vector<std::string> Target::columns() const {
  std::set<std::string> names;
  const auto add = [&](const std::vector<std::string>& some) {
    names.insert(some.begin(), some.end());
  };
  if (const auto* redis = std::get_if<Redis>(&kind)) {
    for (const Template& key : redis->keys) add(key.columns());
  } else if (const auto* search = std::get_if<Search>(&kind)) {
    add(search->value.columns());
    if (search->routing) add(search->routing->columns());
  } else if (const auto* files = std::get_if<Files>(&kind)) {
    for (const Template& key : files->keys) add(key.columns());
  } else {
    add(std::get<Webhook>(kind).data);
  }
  return {names.begin(), names.end()};
}

bool Target::deletes_at_mark() const {
  const auto* search = std::get_if<Search>(&kind);
  return search != nullptr && !search->flag && receives_marks;
}

const std::vector<Target>& targets_of(const Config& config) {
  static const std::vector<Target> none;
  return config.targets ? config.targets->list : none;
}

}  // namespace sexton::config
