#include "discovery/name_index.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>

#include "graph/entity_key.h"

namespace sexton::discovery {
namespace {

using Rule = Candidate::Rule;

constexpr std::array id_words{"id", "uuid", "guid", "fk", "pk", "ref"};
constexpr std::string_view people = "user account member person employee staff customer";
constexpr std::string_view roles =
    "author owner creator sender recipient receiver assignee reporter reviewer approver editor "
    "uploader buyer seller follower followee friend inviter moderator manager supervisor";
constexpr std::string_view kin = "parent previous prev next reply";

// Many tables have a column of such a name, for a purpose of their own.
constexpr std::string_view common_names =
    "id uuid guid oid pk key code name no num number seq slug token type kind status version "
    "value hash url path email date day time lock tag label title";

// Each way to write the name of one row, from the word at `first` on. The likeliest is first.
Words names_of(const Words& words, std::size_t first) {
  Words names = singulars(words.back());
  const std::string lead = joined(std::span(words).subspan(first, words.size() - first - 1));
  for (std::string& name : names) name.insert(0, lead);
  return names;
}

// Tables of one module share a schema, or the start of their names.
int shared_words(const sql::Table& from, const sql::Table& to) {
  const Words ours = words_of(from.name);
  const Words theirs = words_of(to.name);
  return int(std::ranges::mismatch(ours, theirs, {}, singular, singular).in1 - ours.begin());
}

int nearness(const sql::Table& from, const sql::Table& to) {
  return (from.schema == to.schema ? 100 : 0) + shared_words(from, to);
}

// Partitioning by time puts the time in the key, and references do without it.
sql::Columns without_times(const sql::Columns& key) {
  sql::Columns rest = key;
  std::erase_if(rest, [](const sql::Column* each) {
    using enum sql::TypeClass;
    return each->type_class == date || each->type_class == civil_time ||
           each->type_class == instant;
  });
  return rest.size() == 1 && words_of(rest.front()->name).back() == "id" ? rest : key;
}

// A name that is not quite the table's needs a proper key, or a table of the same module.
bool is_firm(Rule rule, const sql::Table& from, const graph::End& to) {
  if (rule != Rule::key_name && rule != Rule::short_name) return rule == Rule::table_name;
  const bool is_primary = sql::names_of(to.columns) == to.table().primary_key;
  return shared_words(from, to.table()) > 0 ||
         (is_primary && (rule == Rule::key_name || words_of(to.table().name).size() == 2));
}

void rank(Candidates& all) {
  std::ranges::stable_sort(
      all, {}, [](const Candidate& each) { return std::pair(each.rule, -each.nearness); });
  Candidates kept;
  for (Candidate& each : all) {
    const auto is_same = [&](const Candidate& other) {
      return other.to.columns == each.to.columns;
    };
    const auto same = std::ranges::find_if(kept, is_same);
    if (same == kept.end()) {
      kept.push_back(std::move(each));
    } else {
      same->is_firm |= each.is_firm;
    }
  }
  all = std::move(kept);
}

// `order_no` or `no` for the part `no` of the key of orders. Sets `names_table` for the first.
const sql::Column* part_in(const sql::Table& table, const sql::Column& part, const Words& names,
                           bool& names_table) {
  const std::string plain = joined(words_of(part.name));
  const sql::Column* same = nullptr;
  for (const sql::Column& column : table.columns) {
    if (!can_refer(column, part)) continue;
    const std::string own = joined(words_of(column.name));
    const auto is_named = [&](const std::string& name) {
      return own == name + plain || (own == plain && own == name + "id");
    };
    if (std::ranges::any_of(names, is_named)) {
      names_table = true;
      return &column;
    }
    if (own == plain && plain != "id") same = &column;
    if (same == nullptr && is_named_like_tenant(part) && is_named_like_tenant(column))
      same = &column;
  }
  return same;
}

}  // namespace

int place_among_people(const std::string& name) {
  return place_among(singular(words_of(name).back()), people);
}

bool is_named_like_id(const sql::Column& column) {
  const Words words = words_of(column.name);
  return words.size() > 1 && std::ranges::count(id_words, words.back()) > 0;
}

bool is_named_like_tenant(const sql::Column& column) {
  const Words words = words_of(column.name);
  return (words.size() == 1 || (words.size() == 2 && is_named_like_id(column))) &&
         is_among(words.front(),
                  "tenant org organization organisation account company workspace team realm site "
                  "shop store");
}

NameIndex::NameIndex(const Schema& schema) : schema_(schema) {
  for (const graph::Entity& entity : schema.entities()) {
    // A link to another service's entity has only the ID in `from`.
    const graph::End key =
        entity.key.table().is_remote ? graph::without_tenant(entity).key : entity.key;
    add_name(joined(words_of(entity.name())),
             {key, Rule::table_name, "it is named after entity " + entity.name()});
    if (const int place = place_among_people(entity.name()); place >= 0)
      people_.emplace_back(key, 2 * place);
  }
  for (const sql::Table* table : schema.tables()) add_table(*table);
  for (const graph::Link& link : schema.links()) add_precedent(link);
}

void NameIndex::add(const std::string& spelling, const Entry& entry) {
  entries_[spelling].push_back(entry);
}

void NameIndex::add_name(const std::string& name, const Entry& entry) {
  for (const sql::Column* part : entry.to.columns) add(name + joined(words_of(part->name)), entry);
  for (const char* word : id_words) add(name + word, entry);
  for (const char* word : {"id", "fk"}) add(word + name, entry);
}

void NameIndex::add_table(const sql::Table& table) {
  const graph::End key{{&table}, without_times(schema_.key(table))};
  if (key.columns.empty() || table.unsupported) return;
  const Words words = words_of(table.name);
  const std::string reason = "it is named after " + table.label;
  for (const std::string& name : names_of(words, 0)) {
    add_name(name, {key, Rule::table_name, reason});
    if (key.columns.size() == 1 && name != joined(words)) add(name, {key, Rule::bare_name, reason});
    for (const sql::Index& index : table.indexes) {
      if (!index.unique || index.columns.size() != 1) continue;
      const graph::End other{{&table}, table.columns_named(index.columns)};
      add(name + joined(words_of(index.columns.front())), {other, Rule::other_key, reason});
    }
  }
  if (key.columns.size() != 1) return;
  if (singular(words.back()) == words.back()) add(joined(words), {key, Rule::bare_name, reason});
  const std::string own = joined(words_of(key.columns.front()->name));
  for (std::size_t first = 1; first < words.size(); ++first) {
    for (const std::string& name : names_of(words, first)) {
      // If its key is `user_id`, a table such as `trusted_devices` describes users, not devices.
      if (!is_among(own, common_names) && own.find(name) == std::string::npos) continue;
      add_name(name, {key, Rule::short_name, "it is named after the end of " + table.label});
    }
  }
  if (!is_among(own, common_names)) {
    add(own, {key, Rule::key_name, "it is named as the key of " + table.label});
  }
  if (const int place = place_among_people(table.name); place >= 0 && words.size() <= 2)
    people_.emplace_back(key, 2 * place + int(words.size()) - 1);
}

// `parent_id` sets no precedent, because it refers to a different table wherever it appears.
void NameIndex::add_precedent(const graph::Link& link) {
  if (link.from.columns.size() != 1 || !link.when.empty() || link.from.embedded_id) return;
  const Words words = words_of(link.from.columns.front()->name);
  if (has_any(words, kin) || is_among(joined(words), common_names)) return;
  if (words == words_of(link.to.columns.front()->name)) return;
  std::vector<Entry>& entries = entries_[joined(words)];
  const auto is_known = [&](const Entry& each) {
    return each.rule <= Rule::precedent && each.to.columns == link.to.columns;
  };
  if (std::ranges::any_of(entries, is_known)) return;
  entries.push_back({{{link.to.relation.table}, link.to.columns},
                     Rule::precedent,
                     fmt::format("{} refers there too", graph::describe(link.from))});
}

Candidates NameIndex::look_up(const graph::End& from, std::span<const std::string> words) const {
  Candidates found;
  const auto entries = entries_.find(joined(words));
  if (entries == entries_.end()) return found;
  const bool names_a_table = std::ranges::any_of(entries->second, [](const Entry& each) {
    return each.rule == Rule::table_name && each.to.columns.size() > 1;
  });
  for (const Entry& entry : entries->second) {
    if (names_a_table && entry.rule > Rule::precedent) continue;
    if (entry.to.columns.size() != 1 || !can_refer(*from.columns[0], *entry.to.columns[0]))
      continue;
    found.push_back({.from = from,
                     .to = entry.to,
                     .rule = entry.rule,
                     .nearness = nearness(from.table(), entry.to.table()),
                     .is_firm = is_firm(entry.rule, from.table(), entry.to),
                     .reason = entry.reason});
  }
  return found;
}

// The longest suffix of the name that matches a table decides.
Candidates NameIndex::by_name(const graph::End& from, const Words& words) const {
  Candidates found = look_up(from, words);
  for (std::size_t first = 1; first < words.size() && found.empty(); ++first) {
    found = look_up(from, std::span(words).subspan(first));
    // `max_user` and `unit_price` are seldom references.
    const bool is_kin = is_among(words[first - 1], kin);
    std::erase_if(found, [&](auto& each) { return each.rule == Rule::bare_name && !is_kin; });
    for (Candidate& each : found) {
      each.has_role = true;
      each.is_firm &= each.rule != Rule::key_name && each.rule != Rule::short_name;
    }
  }
  return found;
}

Candidates NameIndex::by_role(const graph::End& from, const Words& words) const {
  const sql::Table& table = from.table();
  const sql::Column& column = *from.columns.front();
  const bool named_like_id = is_named_like_id(column);
  const std::string& last = words[words.size() - (named_like_id ? 2 : 1)];
  const graph::End own{{&table}, schema_.key(table)};
  Candidates found;
  const auto offer = [&](const graph::End& to, Rule rule, int near, bool firm) {
    if (to.columns.size() != 1 || !can_refer(column, *to.columns.front())) return;
    found.push_back({from, to, rule, near, true, firm,
                     rule == Rule::itself ? "its name suggests a row of the same table"
                                          : "its name suggests a person"});
  };
  const bool points = words.size() > 1 && is_among(last, "by to");
  if (is_among(last, kin) || (points && has_any(words, kin))) {
    offer(own, Rule::itself, 0, named_like_id && last == "parent");
  } else if (points || is_among(last, roles)) {
    for (const auto& [key, place] : people_) {
      // People who manage or report to others are mostly of one table.
      const int near = &key.table() == &table && last != "by" ? 1 : -place;
      offer(key, Rule::person, near + (key.table().schema == table.schema ? 100 : 0),
            named_like_id || last == "by");
    }
  }
  return found;
}

Candidates NameIndex::of_column(const sql::Table& table, const sql::Column& column) const {
  const graph::End from{{&table}, {&column}};
  Words words = words_of(column.name);
  Candidates found = by_name(from, words);
  const auto is_number = [](const std::string& word) { return absl::ascii_isdigit(word[0]); };
  if (found.empty() && !std::ranges::all_of(words, is_number) &&
      std::erase_if(words, is_number) > 0)
    found = by_name(from, words);
  const auto is_precedent = [](const Candidate& each) { return each.rule == Rule::precedent; };
  if (std::ranges::all_of(found, is_precedent))
    std::ranges::move(by_role(from, words), std::back_inserter(found));
  rank(found);
  const auto is_itself = [&](const Candidate& each) { return each.to.columns == from.columns; };
  const auto itself = std::ranges::find_if(found, is_itself);
  // That two tables have keys of one name does not say which of them depends on the other.
  if (itself != found.end()) {
    const Rule rule = std::min(itself->rule, Rule::key_name);
    std::erase_if(found, [&](const Candidate& each) { return each.rule >= rule; });
  }
  // `orders.order_id` beside an `id` is the order's public number.
  std::erase_if(found, [&](const Candidate& each) {
    return &each.to.table() == &table && !each.has_role && each.rule != Rule::precedent;
  });
  return found;
}

Candidates NameIndex::of_table(const sql::Table& table) const {
  Candidates found;
  for (const sql::Column* column : own_columns(table)) {
    const auto entries = entries_.find(joined(words_of(column->name)));
    if (entries == entries_.end()) continue;
    for (const Entry& entry : entries->second) {
      if (entry.to.columns.size() == 1 || &entry.to.table() == &table) continue;
      const Words names = names_of(words_of(entry.to.table().name), 0);
      Candidate candidate{.from = {{&table}}, .to = entry.to};
      bool names_table = false;
      for (const sql::Column* part : entry.to.columns) {
        const sql::Column* own = part_in(table, *part, names, names_table);
        if (own != nullptr && std::ranges::count(candidate.from.columns, own) == 0)
          candidate.from.columns.push_back(own);
      }
      if (!names_table || candidate.from.columns.size() != entry.to.columns.size()) continue;
      candidate.reason = "they are named after the key of " + entry.to.table().label;
      found.push_back(std::move(candidate));
    }
  }
  rank(found);
  return found;
}

std::optional<graph::End> NameIndex::of_label(const std::string& label,
                                              const sql::Table& from) const {
  const sql::Column any{.type_class = sql::TypeClass::id};
  for (const std::string& name : {label, label.substr(label.find_last_of(":\\./") + 1)}) {
    Candidates found = look_up({{&from}, {&any}}, Words{joined(words_of(name)), "id"});
    std::erase_if(found, [](const Candidate& each) { return each.rule == Rule::key_name; });
    rank(found);
    if (found.empty()) continue;
    const bool is_tied = found.size() > 1 && found[1].rule == found[0].rule &&
                         found[1].nearness == found[0].nearness;
    if (!is_tied) return found.front().to;
  }
  return std::nullopt;
}

}  // namespace sexton::discovery
