#include "discovery/proposals.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "discovery/name_index.h"
#include "discovery/table_roles.h"
#include "discovery/yaml_writer.h"
#include "erasure/mark.h"
#include "erasure/mark_ambiguity.h"
#include "graph/indexes.h"

namespace sexton::discovery {
namespace {

using sql::TypeClass;

constexpr std::size_t most_entities = 8;
constexpr std::size_t most_policies = 5;

// Only this many of the largest tables are searched for a time column.
constexpr std::size_t tables_for_policies = 50;

// The words in a time column's name, best first. A row ages from when its work ended, or else from
// when it was created.
constexpr std::string_view time_words =
    "finished completed ended closed resolved processed expires expired expiry created creation "
    "inserted added occurred logged sent received ts timestamp time date at on updated modified";
constexpr std::string_view never_an_age = "birth born dob deleted removed discarded";

// Tables of migration tools get no policy, because a tool would repeat the migrations that its
// table no longer lists.
constexpr std::string_view bookkeeping =
    "migration migrations schema databasechangelog sequelize alembic";

// Seconds at the start of 2000 and of 2100.
constexpr double earliest_time = 946'684'800;
constexpr double latest_time = 4'102'444'800;

bool can_lose_rows(const sql::Table& table) {
  return !table.unsupported && table.transactional && !table.hides_rows &&
         table.parent == nullptr && can_spell({{&table}, own_columns(table)});
}

// Two schemas may each have their `users`.
std::string fresh_name(const sql::Table& table, bool of_one_row, std::set<std::string>& taken) {
  constexpr std::size_t longest = 56;
  Words words = words_of(one_line(table.name));
  if (of_one_row) words.back() = singular(words.back());
  std::string stem = fmt::format("{}", fmt::join(words, "_"));
  if (stem.size() > longest) stem = of_one_row ? "entity" : "rows";
  std::string name = stem;
  for (int number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}_{}", stem, number);
  return name;
}

// Returns the tenant of a key that consists of a tenant and the table's own ID, or else null. The
// key of a join table, such as (org_id, user_id) in memberships, has no ID of its own.
const sql::Column* tenant_in(const sql::Table& table, const sql::Columns& key) {
  if (key.size() != 2) return nullptr;
  const std::string own = singular(words_of(table.name).back());
  for (const auto& [tenant, id] : {std::pair(key[0], key[1]), std::pair(key[1], key[0])}) {
    const Words words = words_of(id->name);
    const bool is_own = words.front() == own || is_among(joined(words), "id uuid");
    if (is_own && is_named_like_tenant(*tenant)) return tenant;
  }
  return nullptr;
}

std::vector<EntityProposal> entities_in(const Schema& schema, const std::vector<Guess>& guesses) {
  std::map<const sql::Table*, std::set<const sql::Table*>> referrers;
  for (const graph::Link& link : schema.links())
    referrers[&link.to.table().family()].insert(&link.from.table().family());
  for (const Guess& each : guesses) {
    if (each.is_likely) referrers[&each.to.table()].insert(&each.from.table());
  }
  const auto holds_people = [&](const sql::Table* table) {
    return place_among_people(table->name) >= 0 &&
           (words_of(table->name).size() == 1 || !referrers[table].empty());
  };
  const sql::Column any_id{.type_class = TypeClass::id};
  Tables tables;
  for (const sql::Table* table : schema.tables()) {
    const sql::Columns& key = schema.key(*table);
    const auto can_name = [&](const sql::Column* column) { return can_refer(any_id, *column); };
    if (key.size() != 1 && tenant_in(*table, key) == nullptr) continue;
    if (!can_lose_rows(*table) || !std::ranges::all_of(key, can_name)) continue;
    if (is_administrative(*table)) continue;
    if (holds_people(table) || referrers[table].size() > 1) tables.push_back(table);
  }
  std::ranges::stable_sort(tables, std::greater(), [&](const sql::Table* table) {
    return std::pair(holds_people(table), referrers[table].size());
  });
  if (tables.size() > most_entities) tables.resize(most_entities);
  std::vector<EntityProposal> entities;
  std::set<std::string> names;
  for (const sql::Table* table : tables) {
    entities.push_back({fresh_name(*table, true, names),
                        {{table}, schema.key(*table)},
                        tenant_in(*table, schema.key(*table)),
                        fmt::format("{}tables that refer to it: {}",
                                    holds_people(table) ? "its name suggests people; " : "",
                                    referrers[table].size())});
  }
  return entities;
}

// Whether a column's name says that it shows deleted rows, or else, in an entity, living ones.
bool is_named_like_mark(const sql::Column& column, bool is_alive_flag) {
  Words words = words_of(column.name);
  std::erase_if(words, [](const std::string& word) {
    return is_among(word, "is soft flag at on date time ts");
  });
  return is_among(joined(words), is_alive_flag ? "active alive enabled"
                                               : "deleted delete del removed discarded trashed "
                                                 "isdeleted deletedat");
}

std::optional<MarkProposal> mark_in(const sql::Table& table, const sql::Column& column,
                                    Sampler& sampler) {
  const graph::End end{{&table}, {&column}};
  const sql::Rows& rows = sampler.values(end);
  std::vector<std::string> sample;
  const bool is_typed = column.type_class != TypeClass::integer &&
                        column.type_class != TypeClass::text &&
                        !sampler.dialect().traits().loose_types;
  for (std::size_t row = 0; !is_typed && row < rows.size(); ++row)
    sample.emplace_back(rows.at(row, 0).bytes);
  std::ranges::sort(sample);
  const std::optional<erasure::MarkAmbiguity> ambiguity = erasure::find_ambiguity(column, sample);
  if (ambiguity) {
    if (ambiguity->is_partial || column.generated) return std::nullopt;
    return MarkProposal{end, ambiguity->values};
  }
  try {
    const erasure::Mark checked(table, {{column.name, true}}, {}, sampler.dialect());
    return MarkProposal{end, {}};
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<MarkProposal> mark_for(const sql::Table& table, bool is_entity, Sampler& sampler) {
  for (const bool is_alive_flag : {false, true}) {
    for (const sql::Column& column : table.columns) {
      if ((is_alive_flag && !is_entity) || !is_named_like_mark(column, is_alive_flag)) continue;
      if (auto mark = mark_in(table, column, sampler)) return mark;
    }
  }
  return std::nullopt;
}

// Returns a time column's unit, which is empty if it needs none. Returns nothing for other columns.
std::optional<std::string> unit_of(const graph::End& end, Sampler& sampler) {
  const TypeClass type = end.columns.front()->type_class;
  if (type == TypeClass::date || type == TypeClass::civil_time || type == TypeClass::instant)
    return "";
  const bool may_count = type == TypeClass::integer || type == TypeClass::dynamic;
  const bool may_spell = type == TypeClass::text || type == TypeClass::dynamic;
  if (!may_count && !may_spell) return std::nullopt;
  const sql::Rows& values = sampler.values(end);
  if (values.empty()) return std::nullopt;
  const std::string last(values.at(values.size() - 1, 0).bytes);
  if (may_spell && parse_iso_time(last)) return "";
  double number = 0;
  if (!may_count || !absl::SimpleAtod(last, &number)) return std::nullopt;
  for (const char* unit : {"s", "ms", "us", "ns"}) {
    if (number >= earliest_time && number < latest_time) return unit;
    number /= 1000;
  }
  return std::nullopt;
}

std::optional<PolicyProposal> policy_for(const sql::Table& table, Sampler& sampler) {
  std::multimap<int, const sql::Column*> times;
  for (const sql::Column& column : table.columns) {
    const Words words = words_of(column.name);
    if (has_any(words, never_an_age)) continue;
    for (const std::string& word : words) {
      if (const int place = place_among(word, time_words); place >= 0)
        times.emplace(place, &column);
    }
  }
  for (const auto& [place, column] : times) {
    const graph::End time{{&table}, {column}};
    const std::optional<std::string> unit = unit_of(time, sampler);
    if (!unit) continue;
    return PolicyProposal{
        .time = time,
        .unit = *unit,
        .evidence = sampler.count(table).text() +
                    (graph::can_walk(time) ? "" : "; no index on " + column->name)};
  }
  return std::nullopt;
}

std::vector<PolicyProposal> policies_in(const Schema& schema, Sampler& sampler) {
  Tables tables;
  for (const sql::Table* table : schema.tables()) {
    if (has_any(words_of(table->name), bookkeeping) || is_administrative(*table)) continue;
    if (can_lose_rows(*table) && place_among_people(table->name) < 0 &&
        sampler.count(*table).rows > 0)
      tables.push_back(table);
  }
  std::ranges::stable_sort(tables, std::greater(),
                           [&](const sql::Table* table) { return sampler.count(*table).rows; });
  if (tables.size() > tables_for_policies) tables.resize(tables_for_policies);
  std::vector<PolicyProposal> policies;
  std::set<std::string> names;
  for (const sql::Table* table : tables) {
    if (policies.size() == most_policies) break;
    if (std::optional<PolicyProposal> policy = policy_for(*table, sampler)) {
      policy->name = "old_" + fresh_name(*table, false, names);
      policies.push_back(std::move(*policy));
    }
  }
  return policies;
}

void add_marks(Proposals& proposals, const Tables& tables, Sampler& sampler) {
  for (const sql::Table* table : tables) {
    if (!can_lose_rows(*table) || table->declared_key().empty()) continue;
    const bool is_entity = std::ranges::any_of(
        proposals.entities, [&](const EntityProposal& each) { return &each.key.table() == table; });
    if (auto mark = mark_for(*table, is_entity, sampler))
      proposals.marks.push_back(*std::move(mark));
  }
}

}  // namespace

Proposals propose(const Schema& schema, const std::vector<Guess>& guesses, Sampler& sampler) {
  Proposals proposals{.entities = entities_in(schema, guesses),
                      .policies = policies_in(schema, sampler)};
  add_marks(proposals, schema.tables(), sampler);
  return proposals;
}

Proposals propose_entity(const Schema& schema, const sql::Table& table, const TableSet& tree,
                         Sampler& sampler) {
  if (std::ranges::count(schema.tables(), &table) == 0 || !can_lose_rows(table)) {
    throw Error(ErrorKind::usage,
                fmt::format("{} cannot be an entity: {}", table.label,
                            table.unsupported.value_or("Sexton cannot erase its rows one by one")),
                "name one of the application's own tables, and not a partition of it");
  }
  const sql::Column* tenant = tenant_in(table, schema.key(table));
  if (schema.key(table).size() != 1 && tenant == nullptr) {
    throw Error(ErrorKind::usage,
                fmt::format("{} has no key of one column to name its rows by", table.label),
                "write its entry under `entities` yourself; `sexton check` then names the links");
  }
  std::set<std::string> names;
  Proposals proposals{
      .entities = {{fresh_name(table, true, names), {{&table}, schema.key(table)}, tenant}}};
  Tables tables = schema.tables();
  std::erase_if(tables, [&](const sql::Table* each) { return !tree.contains(each); });
  add_marks(proposals, tables, sampler);
  return proposals;
}

}  // namespace sexton::discovery
