#include "orphans/parents.h"

#include <algorithm>
#include <set>

#include "base/entity_id.h"
#include "cascade/plan/statements.h"
#include "erasure/mark.h"
#include "erasure/mark_ambiguity.h"
#include "graph/assignments.h"
#include "graph/entity_key.h"
#include "graph/names.h"
#include "orphans/spellings.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using store::ParentState;

constexpr std::size_t keys_at_once = 25'000;

bool reads_claims(const Parent& parent) {
  return !parent.is_marked.empty() || !parent.is_redacted.empty();
}

// The number of each key that has a row. If claims matter: 1 if the row is marked or 2 if it looks
// redacted, and the row's claim.
Sql lookup(const sql::Dialect& dialect, const Parent& parent, const sql::Match& match,
           sql::Lock lock) {
  if (!reads_claims(parent)) return Sql("SELECT sexton_n FROM {}", dialect.join(match));
  return Sql("SELECT sexton_n, CASE WHEN {} THEN 1 WHEN {} THEN 2 END, {} FROM {} {}",
             sql::any_of({parent.is_marked}), sql::any_of({parent.is_redacted}),
             graph::key_text(dialect, parent.marked, parent.marked), dialect.join(match),
             dialect.lock(parent.end.table(), lock));
}

graph::Entity entity_at(const Parent& parent) {
  return {.key = parent.end, .tenant = parent.tenant};
}

// Returns the parent with only its ID column, unless every ID has a tenant to be matched with.
Parent narrowed_to(Parent parent, const store::Names& ids) {
  if (!std::ranges::all_of(ids,
                           [](const std::string& id) { return split_id(id).tenant.has_value(); }))
    parent.end = graph::without_tenant(entity_at(parent)).key;
  return parent;
}

// Returns the other ways to write the ID and, if that is matched too, its tenant.
std::set<std::string> other_spellings(const std::string& id, bool with_tenant) {
  const EntityId parts = split_id(id);
  std::set<std::optional<std::string>> tenants{parts.tenant};
  if (with_tenant && parts.tenant) {
    for (const std::string& other : spellings_of(*parts.tenant)) tenants.insert(other);
  }
  std::set<std::string> all;
  for (const std::optional<std::string>& tenant : tenants) {
    all.insert(EntityId{tenant, parts.id}.qualified());
    for (const std::string& other : spellings_of(parts.id))
      all.insert(EntityId{tenant, other}.qualified());
  }
  all.erase(id);
  return all;
}

std::vector<ParentState> look_for_spelling(sql::Transaction& tx, const store::Store* store,
                                           const Parent& parent, const store::Names& ids) {
  sql::Rows keys;
  const sql::Match match = match_ids(parent, ids, keys);
  sql::Columns sources;
  for (const sql::KeyColumn& column : match.columns) sources.push_back(column.source);
  return look_for_parents(tx, store, parent, sources, keys, sql::Lock::none);
}

void look_for_blobs(sql::Transaction& tx, const Parent& parent, const store::Names& ids,
                    std::vector<ParentState>& parent_states) {
  sql::Rows blobs;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (parent_states[i] != ParentState::missing) continue;
    for (const sql::Value& form : forms_of({sql::Storage::text, split_id(ids[i]).id})) {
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
  const sql::Dialect& dialect = database.db->dialect();
  for (const config::Entity& entity : database.config.entities) {
    if (entity.redact.empty() || !entity.table) continue;
    const sql::Table& table = graph::find_table(database.catalog, *entity.table, entity.place);
    if (!graph::covers({&table}, end.relation)) continue;
    parent.marked = {{&table}, graph::key_of(table, database.config, database.catalog)};
    parent.is_redacted =
        Sql("NOT {}",
            cascade::statements::unredacted(
                dialect, graph::redaction_of(parent.marked, entity.redact, entity.place, dialect)));
  }
  return parent;
}

std::vector<ParentState> look_for_parents(sql::Transaction& tx, const store::Store* store,
                                          const Parent& parent, const sql::Columns& sources,
                                          const sql::Rows& keys, sql::Lock lock) {
  std::vector<ParentState> parent_states(keys.size(), ParentState::missing);
  ClaimCheck claimed(tx, store, reads_claims(parent) ? graph::point_id(parent.marked) : 0);
  std::vector<ParentState*> look_redacted;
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
      if (!reads_claims(parent) || rows.at(row, 1).is_null()) parent_state = ParentState::alive;
      if (parent_state == ParentState::alive) continue;
      parent_state = ParentState::soft_deleted;
      if (rows.at(row, 1).integer() == 2) look_redacted.push_back(&parent_state);
      claimed.ask(rows.at(row, 2).bytes, parent_state);
    }
  }
  claimed.by_row_keys();
  // A living row can have those values too.
  for (ParentState* each : look_redacted) {
    if (*each != ParentState::tombstoned) *each = ParentState::alive;
  }
  return parent_states;
}

sql::Match match_ids(const Parent& parent, const store::Names& ids, sql::Rows& keys) {
  const graph::Entity entity = entity_at(narrowed_to(parent, ids));
  keys = sql::Rows(entity.key.columns.size());
  for (const std::string& id : ids) graph::add_key(entity, id, keys);
  sql::Match match{.relation = parent.end.relation, .keys = &keys};
  for (const sql::Column* key : entity.key.columns) {
    const bool is_untyped = key->type_class == sql::TypeClass::dynamic;
    match.columns.push_back({key, is_untyped ? spelt_for(key) : key, false});
  }
  return match;
}

std::vector<ParentState> look_for_ids(sql::Transaction& tx, const store::Store* store,
                                      const Parent& parent, const store::Names& ids) {
  const Parent sought = narrowed_to(parent, ids);
  std::vector<ParentState> parent_states = look_for_spelling(tx, store, sought, ids);
  const bool has_fractions =
      std::ranges::count(sought.end.columns, sql::TypeClass::decimal, &sql::Column::type_class) > 0;
  store::Names others;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (has_fractions && ids[i].find('.') != std::string::npos)
      parent_states[i] = ParentState::alive;
    if (parent_states[i] != ParentState::missing) continue;
    for (const std::string& other : other_spellings(ids[i], sought.end.columns.size() > 1)) {
      others.push_back(other);
      places.push_back(i);
    }
  }
  const std::vector<ParentState> near =
      look_for_spelling(tx, nullptr, {.end = sought.end, .tenant = sought.tenant}, others);
  for (std::size_t i = 0; i < near.size(); ++i) {
    if (near[i] == ParentState::alive) parent_states[places[i]] = ParentState::alive;
  }
  const graph::End by_id = graph::without_tenant(entity_at(parent)).key;
  if (by_id.columns[0]->type_class == sql::TypeClass::dynamic)
    look_for_blobs(tx, {by_id}, ids, parent_states);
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
