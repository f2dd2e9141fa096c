#include "orphans/parents.h"

#include <algorithm>

#include "erasure/mark.h"
#include "erasure/mark_ambiguity.h"
#include "erasure/named_entities.h"
#include "graph/names.h"
#include "orphans/spellings.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using store::ParentState;

constexpr std::size_t keys_at_once = 25'000;

// The number of each key that has a row. With a mark: whether that is set, and the row's claim.
Sql lookup(const sql::Dialect& dialect, const Parent& parent, const sql::Match& match,
           sql::Lock lock) {
  if (parent.is_marked.empty()) return Sql("SELECT sexton_n FROM {}", dialect.join(match));
  return Sql("SELECT sexton_n, CASE WHEN {} THEN 1 END, {} FROM {} {}", parent.is_marked,
             graph::key_text(dialect, parent.marked, parent.marked), dialect.join(match),
             dialect.lock(parent.end.table(), lock));
}

std::vector<ParentState> look_for_spelling(sql::Transaction& tx, const store::Store* store,
                                           const Parent& parent, const store::Names& ids) {
  sql::Rows keys;
  const sql::Match match = match_ids(parent, ids, keys);
  return look_for_parents(tx, store, parent, {match.columns[0].source}, keys, sql::Lock::none);
}

void look_for_blobs(sql::Transaction& tx, const Parent& parent, const store::Names& ids,
                    std::vector<ParentState>& parent_states) {
  sql::Rows blobs;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (parent_states[i] != ParentState::missing) continue;
    for (const sql::Value& form : forms_of({sql::Storage::text, ids[i]})) {
      if (form.cell().storage != sql::Storage::blob) continue;
      blobs.add(form.cell());
      places.push_back(i);
    }
  }
  const std::vector<ParentState> found =
      look_for_parents(tx, nullptr, {parent.end}, parent.end.columns, blobs, sql::Lock::none);
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (found[i] == ParentState::alive) parent_states[places[i]] = ParentState::alive;
  }
}

}  // namespace

Parent parent_at(const erasure::Database& database, const graph::End& end) {
  Parent parent{end};
  for (const config::TableOptions& options : database.config.tables) {
    if (!options.mark) continue;
    const sql::Table& table = graph::find_table(database.catalog, options.table, options.place);
    if (!graph::covers({&table}, end.relation)) continue;
    erasure::expect_unambiguous(table, *options.mark, options.place);
    parent.is_marked = erasure::Mark(table, *options.mark, options.place, database.db->dialect())
                           .is_surely_set(database.env.clock.now());
    parent.marked = {{&table}, graph::key_of(table, database.config, database.catalog)};
  }
  return parent;
}

std::vector<ParentState> look_for_parents(sql::Transaction& tx, const store::Store* store,
                                          const Parent& parent, const sql::Columns& sources,
                                          const sql::Rows& keys, sql::Lock lock) {
  std::vector<ParentState> parent_states(keys.size(), ParentState::missing);
  ClaimCheck claimed(tx, store, parent.is_marked.empty() ? 0 : graph::point_id(parent.marked));
  for (std::size_t first = 0; first < keys.size(); first += keys_at_once) {
    const sql::Rows some = keys.slice(first, std::min(keys_at_once, keys.size() - first));
    sql::Match match{.relation = parent.end.relation, .keys = &some};
    for (std::size_t i = 0; i < sources.size(); ++i) {
      const auto rule = parent.link == nullptr ? sql::KeyColumn::Rule::equal : parent.link->rule(i);
      match.columns.push_back({parent.end.columns[i], sources[i], false, rule});
    }
    const sql::Rows rows = tx.query(lookup(tx.dialect(), parent, match, lock));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      ParentState& parent_state = parent_states.at(first + rows.at(row, 0).integer());
      // Where several rows have the key, one living row is enough.
      if (parent.is_marked.empty() || rows.at(row, 1).is_null()) parent_state = ParentState::alive;
      if (parent_state == ParentState::alive) continue;
      parent_state = ParentState::soft_deleted;
      claimed.ask(rows.at(row, 2).bytes, parent_state);
    }
  }
  claimed.by_row_keys();
  return parent_states;
}

sql::Match match_ids(const Parent& parent, const store::Names& ids, sql::Rows& keys) {
  const graph::Entity entity{.key = parent.end};
  const sql::Column& key = entity.column();
  for (const std::string& id : ids)
    keys.add(erasure::key_for(entity, id).value_or(sql::Value()).cell());
  const bool is_untyped = key.type_class == sql::TypeClass::dynamic;
  return {parent.end.relation, {{&key, is_untyped ? spelt_for(&key) : &key, false}}, &keys};
}

std::vector<ParentState> look_for_ids(sql::Transaction& tx, const store::Store* store,
                                      const Parent& parent, const store::Names& ids) {
  std::vector<ParentState> parent_states = look_for_spelling(tx, store, parent, ids);
  const bool has_fractions = parent.end.columns[0]->type_class == sql::TypeClass::decimal;
  store::Names others;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (has_fractions && ids[i].find('.') != std::string::npos)
      parent_states[i] = ParentState::alive;
    if (parent_states[i] != ParentState::missing) continue;
    for (std::string& other : spellings_of(ids[i])) {
      if (other == ids[i] || (!others.empty() && others.back() == other && places.back() == i))
        continue;
      others.push_back(std::move(other));
      places.push_back(i);
    }
  }
  const std::vector<ParentState> near = look_for_spelling(tx, nullptr, {parent.end}, others);
  for (std::size_t i = 0; i < near.size(); ++i) {
    if (near[i] == ParentState::alive) parent_states[places[i]] = ParentState::alive;
  }
  if (parent.end.columns[0]->type_class == sql::TypeClass::dynamic)
    look_for_blobs(tx, parent, ids, parent_states);
  return parent_states;
}

ClaimCheck::ClaimCheck(sql::Transaction& tx, const store::Store* store, std::int64_t point_id)
    : tx_(tx), store_(store), point_id_(point_id) {}

void ClaimCheck::ask(std::string_view key, ParentState& parent_state) {
  if (!has_claims_) {
    has_claims_ = store_ != nullptr && store::has_claims_at(tx_, *store_, point_id_);
  }
  if (*has_claims_) asked_.emplace(key, &parent_state);
}

void ClaimCheck::by_row_keys() {
  if (!asked_.empty()) correct(store::claimed_row_keys(tx_, *store_, point_id_, asked_keys()));
}

void ClaimCheck::by_ids(const std::string& entity_type) {
  if (!asked_.empty()) correct(store::claimed_entity_ids(tx_, *store_, entity_type, asked_keys()));
}

store::Names ClaimCheck::asked_keys() const {
  store::Names keys;
  for (const auto& [key, parent_state] : asked_) keys.push_back(key);
  return keys;
}

void ClaimCheck::correct(const std::vector<store::ClaimedKey>& claims) {
  for (const store::ClaimedKey& claim : claims) {
    for (auto [each, end] = asked_.equal_range(claim.key); each != end; ++each) {
      ParentState& parent_state = *each->second;
      if (parent_state != ParentState::alive)
        parent_state = claim.is_purged ? ParentState::tombstoned : ParentState::alive;
    }
  }
}

}  // namespace sexton::orphans
