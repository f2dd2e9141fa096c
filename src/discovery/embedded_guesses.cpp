#include "discovery/embedded_guesses.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "config/source.h"
#include "graph/embedded_ids.h"
#include "sql/canonical.h"
#include "sql/embedding_dialect.h"

namespace sexton::discovery {
namespace {

constexpr std::size_t longest_sampled_id = 100;
constexpr std::size_t most_sampled_ids = 100;
constexpr std::size_t deepest_guessed_path = 6;
constexpr std::size_t uuid_length = 36;

// These bound the search in a column whose JSON has data for its members' names.
constexpr std::size_t most_places = 200;
constexpr std::size_t most_lookups = 2000;

// Nearly all of the sampled IDs must be keys, and this many if no name points to the table.
constexpr double convincing_share = 0.9;
constexpr std::int64_t convincing_count = 3;

bool is_any_uuid(const std::string& text) {
  return !sql::canonical_uuid(text).empty();
}

bool holds_only_text(const sql::Column& column) {
  return column.type_class == sql::TypeClass::text || column.type_class == sql::TypeClass::dynamic;
}

// The IDs that may be inside one column's sampled values, by their path and prefix.
class SampledIds {
 public:
  using Texts = std::set<std::string>;

  void add_value(const sql::Column& column, const std::string& text) {
    if (column.type_class == sql::TypeClass::other && column.type.ends_with("[]")) {
      for (const auto element : absl::StrSplit(text, absl::ByAnyChar("{,\"}"), absl::SkipEmpty()))
        add_text("$[*]", std::string(element));
    } else if (const auto json = nlohmann::json::parse(text, nullptr, false);
               json.is_structured()) {
      add_json({}, json);
    } else if (!column.is_container) {
      add_text("", text);
    }
  }

  std::map<std::pair<std::string, std::string>, Texts> by_place;

 private:
  // NOLINTNEXTLINE(misc-no-recursion): the depth is bounded
  void add_json(const JsonPath& path, const nlohmann::json& json) {
    if (json.is_string()) add_text(path.text(), json.get<std::string>());
    if (json.is_number_integer()) add_text(path.text(), json.dump());
    const std::size_t depth = path.steps.size() + (path.in_element ? path.in_element->size() : 0);
    if (!json.is_structured() || depth == deepest_guessed_path) return;
    if (json.is_array() && path.in_element) return;
    for (const auto& item : json.items()) {
      JsonPath inner = path;
      if (json.is_array()) {
        inner.in_element = JsonPath::Steps();
      } else {
        (inner.in_element ? *inner.in_element : inner.steps).emplace_back(item.key());
      }
      add_json(inner, item.value());
    }
  }

  void add_text(const std::string& path, const std::string& text) {
    if (text.size() > longest_sampled_id || !config::is_clean_text(text)) return;
    if (!path.empty() || is_any_uuid(text)) add(path, "", text);
    if (is_any_uuid(text)) return;
    std::size_t end = text.find_last_of(":/|#=");
    if (text.size() > uuid_length && is_any_uuid(text.substr(text.size() - uuid_length)))
      end = text.size() - uuid_length - 1;
    if (end == std::string::npos) end = text.find_last_of("_-.");
    if (end != std::string::npos) add(path, text.substr(0, end + 1), text.substr(end + 1));
  }

  void add(const std::string& path, const std::string& prefix, const std::string& id) {
    if (id.empty() || (by_place.size() == most_places && !by_place.contains({path, prefix})))
      return;
    Texts& ids = by_place[{path, prefix}];
    if (ids.size() < most_sampled_ids) ids.insert(id);
  }
};

// The name that a column with only this ID might have: `user_id` for `$.user.id` or `user_ids`.
std::string name_for(const sql::Column& holder, const config::Embedding& embedding) {
  const std::string& place = embedding.prefix.empty() ? embedding.path : embedding.prefix;
  Words words = std::ranges::any_of(place, absl::ascii_isalpha) ? words_of(place) : Words();
  const auto is_id = [](const std::string& word) { return is_among(word, "id ids uuid uuids"); };
  std::erase_if(words, is_id);
  if (words.empty()) words = words_of(holder.name);
  std::erase_if(words, is_id);
  if (!words.empty()) words.back() = singular(words.back());
  words.emplace_back("id");
  return absl::StrJoin(words, "_");
}

class EmbeddedIdGuesser {
 public:
  EmbeddedIdGuesser(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
                    Guesses& guesses)
      : schema_(schema), name_index_(name_index), sampler_(sampler), guesses_(guesses) {}

  void read(const sql::Table& table) {
    sql::Columns columns = own_columns(table);
    std::erase_if(columns, [&](const sql::Column* each) { return !is_open({{&table}, {each}}); });
    if (columns.empty()) return;
    const sql::Rows rows = sampler_.texts({{&table}, columns});
    for (std::size_t i = 0; i < columns.size(); ++i) {
      SampledIds sampled;
      for (std::size_t row = 0; row < rows.size(); ++row)
        sampled.add_value(*columns[i], std::string(rows.at(row, i).bytes));
      for (const auto& [place, ids] : sampled.by_place) {
        if (!place.first.empty() && !JsonPath::parse(place.first)) continue;
        read({{&table}, {columns[i]}}, {.path = place.first, .prefix = place.second}, ids);
      }
    }
  }

 private:
  // Whether the column can have an ID inside it, and no link takes its whole value for one.
  bool is_open(const graph::End& holder) const {
    const sql::Column& column = *holder.columns.front();
    const bool has_elements = column.type.starts_with("json") ? !column.type.ends_with("[]")
                                                              : column.type.ends_with("[]");
    const bool is_uuid = column.type_class == sql::TypeClass::uuid || column.type == "binary(16)";
    if (is_uuid && schema_.key(holder.table()) == holder.columns) return false;
    const auto has_own_link = [&](const graph::Link& link) {
      return link.from.embedded_id && graph::holders_of(link.from).back() == &column;
    };
    return (holds_only_text(column) || has_elements || is_uuid) &&
           (!schema_.is_linked(holder) || std::ranges::any_of(schema_.links(), has_own_link));
  }

  // A UUID is matched in any spelling only where that finds more.
  std::optional<std::pair<graph::End, Overlap>> match(const graph::End& holder,
                                                      config::Embedding embedding,
                                                      const SampledIds::Texts& ids,
                                                      const graph::End& to) {
    if (++lookups_ > most_lookups) return std::nullopt;
    const auto look_up = [&] {
      sql::Rows keys;
      for (const std::string& id : ids)
        keys.add({sql::Storage::text, embedding.is_uuid ? sql::canonical_uuid(id) : id});
      graph::End from = graph::with_embedding(holder, embedding, sampler_.dialect());
      const Overlap overlap = sampler_.look_up(keys, from, to);
      return std::pair(std::move(from), overlap);
    };
    const bool is_whole = embedding == config::Embedding();
    const bool is_to_bytes = to.columns.front()->type_class == sql::TypeClass::binary;
    if (is_whole && is_to_bytes && holder.columns.front()->type_class == sql::TypeClass::binary)
      return std::nullopt;
    auto exact = is_to_bytes ? std::pair(holder, Overlap()) : look_up();
    embedding.is_uuid = std::ranges::all_of(ids, is_any_uuid);
    if (embedding.is_uuid && exact.second.found < std::ssize(ids)) {
      if (auto any = look_up(); any.second.found > exact.second.found) return any;
    }
    if (is_whole || exact.second.found == 0) return std::nullopt;
    return exact;
  }

  // With no name to go by, a UUID may be of any table, and anything else only of a table of people.
  Candidates candidates_for(const graph::End& holder, const config::Embedding& embedding,
                            const SampledIds::Texts& ids) const {
    const sql::Column named{.name = name_for(*holder.columns.front(), embedding),
                            .type_class = sql::TypeClass::id};
    Candidates found = name_index_.of_column(holder.table(), named);
    const bool are_uuids = std::ranges::all_of(ids, is_any_uuid);
    const bool is_of_people =
        embedding.prefix.ends_with(':') || embedding.prefix.ends_with('/') ||
        has_any(words_of(named.name), "member participant subscriber watcher viewer mention");
    for (const sql::Table* table : schema_.tables()) {
      const sql::Columns& key = schema_.key(*table);
      if (key.size() != 1 || key == holder.columns || !can_refer(named, *key.front())) continue;
      const bool fits = are_uuids ? key.front()->type_class != sql::TypeClass::integer
                                  : is_of_people && place_among_people(table->name) >= 0;
      if (fits) found.push_back({.to = {{table}, key}, .is_firm = false});
    }
    return found;
  }

  // Returns whether the column has guesses, or a label, that say what its whole value refers to.
  bool respell_guesses(const graph::End& holder, const SampledIds::Texts& ids) {
    bool is_known = std::ranges::any_of(guesses_.unresolved, [&](const UnresolvedColumn& each) {
      return each.label != nullptr && each.from.columns == holder.columns;
    });
    for (Guess& each : guesses_.links) {
      if (each.from.columns != holder.columns) continue;
      is_known = true;
      if (auto found = match(holder, {}, ids, each.to)) {
        each.from = std::move(found->first);
        each.is_likely = each.has_values = true;
        each.evidence += fmt::format(", but {} in another spelling", found->second.found);
      }
    }
    return is_known;
  }

  void read(const graph::End& holder, const config::Embedding& embedding,
            const SampledIds::Texts& ids) {
    if (embedding == config::Embedding() && respell_guesses(holder, ids)) return;
    const bool are_numbers = std::ranges::all_of(ids, sql::is_canonical_integer);
    for (const Candidate& candidate : candidates_for(holder, embedding, ids)) {
      const bool is_named = !candidate.reason.empty();
      if (!is_named && ids.size() < 2 && !is_any_uuid(*ids.begin())) continue;
      const auto found = match(holder, embedding, ids, candidate.to);
      if (!found || found->second.share() < (is_named ? 0.5 : convincing_share)) continue;
      const auto& [from, overlap] = *found;
      const bool are_telling = overlap.found >= convincing_count && (is_named || !are_numbers);
      const bool lets_go =
          graph::is_list(from) ||
          (candidate.has_role && (!embedding.path.empty() || holder.columns.front()->nullable));
      return add(
          {.from = from,
           .to = candidate.to,
           .action = lets_go ? graph::Action::nullify : graph::Action::remove,
           .is_likely = overlap.share() >= convincing_share && (candidate.is_firm || are_telling),
           .evidence = fmt::format("{} of {} sampled IDs{} are there", overlap.found,
                                   overlap.sampled, graph::describe_embedding(from)),
           .has_values = true});
    }
  }

  void add(Guess guess) {
    const sql::Columns holder = graph::holders_of(guess.from);
    const sql::Embedding& embedding = *guess.from.embedded_id->embedding;
    const auto has_it = [&](const graph::Link& link) {
      if (!link.from.embedded_id || graph::holders_of(link.from).back() != holder.front())
        return false;
      const sql::Embedding& own = *link.from.embedded_id->embedding;
      return own.path == embedding.path && own.prefix == embedding.prefix;
    };
    if (std::ranges::any_of(schema_.links(), has_it)) return;
    std::erase_if(guesses_.links, [&](const Guess& each) {
      return each.from.columns == holder && !each.has_values && each.when.empty();
    });
    std::erase_if(guesses_.unresolved, [&](const UnresolvedColumn& each) {
      return each.label == nullptr && each.from.columns == holder;
    });
    guesses_.links.push_back(std::move(guess));
  }

  const Schema& schema_;
  const NameIndex& name_index_;
  Sampler& sampler_;
  Guesses& guesses_;
  std::size_t lookups_ = 0;
};

}  // namespace

void guess_embedded_ids(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
                        Guesses& guesses) {
  EmbeddedIdGuesser guesser(schema, name_index, sampler, guesses);
  for (const sql::Table* table : schema.tables()) guesser.read(*table);
}

}  // namespace sexton::discovery
