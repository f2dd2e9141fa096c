#include "orphans/parents.h"

#include <algorithm>

#include "erasure/subjects.h"
#include "graph/names.h"

namespace sexton::orphans {
namespace {

using sql::Sql;
using state::Standing;

constexpr std::size_t keys_at_once = 25'000;

// The number of each key that has a row. With a mark: whether that is clear, and the row's claim.
Sql lookup(const sql::Dialect& dialect, const Parent& parent, const sql::Match& match,
           sql::Lock lock) {
  if (!parent.mark) return Sql("SELECT sexton_n FROM {}", dialect.join(match));
  return Sql("SELECT sexton_n, CASE WHEN {} THEN 1 END, {} FROM {} {}", parent.mark->is_clear(),
             graph::key_text(dialect, parent.marked, parent.marked), dialect.join(match),
             dialect.lock(parent.end.table(), lock));
}

}  // namespace

Parent parent_at(const graph::End& end, const config::Config& config, const sql::Catalog& catalog) {
  Parent parent{end};
  for (const config::TableOptions& options : config.tables) {
    if (!options.mark) continue;
    const sql::Table& table = graph::find_table(catalog, options.table, options.place);
    if (!graph::covers({&table}, end.relation)) continue;
    parent.mark.emplace(table, graph::find_column(table, *options.mark, options.place),
                        options.place);
    parent.marked = {{&table}, graph::key_of(table, config, catalog)};
  }
  return parent;
}

std::vector<Standing> look_for_parents(sql::Transaction& tx, const state::Store* store,
                                       const Parent& parent, const sql::Columns& sources,
                                       const sql::Rows& keys, sql::Lock lock) {
  std::vector<Standing> standings(keys.size(), Standing::missing);
  Claimed claimed(tx, store, parent.mark ? graph::point_id(parent.marked) : 0);
  for (std::size_t first = 0; first < keys.size(); first += keys_at_once) {
    const sql::Rows some = keys.slice(first, std::min(keys_at_once, keys.size() - first));
    sql::Match match{.relation = parent.end.relation, .keys = &some};
    for (std::size_t i = 0; i < sources.size(); ++i)
      match.columns.push_back({parent.end.columns[i], sources[i], false});
    const sql::Rows rows = tx.query(lookup(tx.dialect(), parent, match, lock));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Standing& standing = standings.at(first + rows.at(row, 0).integer());
      // Where several rows have the key, one living row is enough.
      if (!parent.mark || !rows.at(row, 1).is_null()) standing = Standing::alive;
      if (standing == Standing::alive) continue;
      standing = Standing::soft_deleted;
      claimed.ask(rows.at(row, 2).bytes, standing);
    }
  }
  claimed.by_row_keys();
  return standings;
}

std::vector<Standing> look_for_ids(sql::Transaction& tx, const state::Store* store,
                                   const Parent& parent, const state::Names& ids) {
  const graph::Entity entity{.key = parent.end};
  sql::Rows keys;
  for (const std::string& id : ids)
    keys.add(erasure::key_for(entity, id).value_or(sql::Value()).cell());
  const sql::Column text{.type = "text", .type_class = sql::TypeClass::text};
  const bool is_untyped = entity.column().type_class == sql::TypeClass::dynamic;
  return look_for_parents(tx, store, parent, {is_untyped ? &text : &entity.column()}, keys,
                          sql::Lock::none);
}

Claimed::Claimed(sql::Transaction& tx, const state::Store* store, std::int64_t target)
    : tx_(tx), store_(store), target_(target) {}

void Claimed::ask(std::string_view key, Standing& standing) {
  if (!has_claims_) {
    has_claims_ = store_ != nullptr && !tx_.query(Sql("SELECT 1 FROM {} WHERE target = {} LIMIT 1",
                                                      store_->table("claim"), Sql::number(target_)))
                                            .empty();
  }
  if (*has_claims_) asked_.emplace(key, &standing);
}

void Claimed::by_row_keys() {
  correct("c.row_key", Sql("c.target = {}", Sql::number(target_)));
}

void Claimed::by_ids(const std::string& entity_type) {
  correct("c.entity_id", Sql("c.entity_type = {}", sql::Value::text(entity_type)));
}

// A claim with no tombstone is that of a request which nobody has read yet.
void Claimed::correct(sql::Pattern column, const Sql& condition) {
  state::Names keys;
  for (const auto& [key, standing] : asked_) keys.push_back(key);
  state::in_parts(keys, state::list_size, [&](auto part) {
    const sql::Rows rows = tx_.query(
        Sql("SELECT {}, t.status FROM {} AS c LEFT JOIN {} AS t ON t.id = c.deletion WHERE {} AND "
            "{} IN {}",
            Sql(column), store_->table("claim"), store_->table("tombstone"), condition, Sql(column),
            store_->list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool is_purged = rows.at(row, 1).bytes == "purged";
      for (auto [each, end] = asked_.equal_range(rows.at(row, 0).bytes); each != end; ++each) {
        Standing& standing = *each->second;
        if (standing != Standing::alive)
          standing = is_purged ? Standing::tombstoned : Standing::alive;
      }
    }
  });
}

}  // namespace sexton::orphans
