#include "store/claims.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <tuple>

#include "store/entity_columns.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

using ClaimPointers = std::vector<const Claim*>;

// For fewer claims, one upsert is quicker than a look-up and a bulk load.
constexpr std::size_t fewest_looked_up = 200;

const Names primary_key{"deletion", "target", "row_key"};
const Names claim_columns{"deletion",    "target",    "row_key",   "key_value", "is_root",
                          "entity_type", "entity_id", "tenant_id", "revision",  "mark"};

Sql claim_query(const Store& store, const Sql& rest) {
  return Sql("SELECT {} FROM {} WHERE {}", sql::name_list(claim_columns), store.table("claim"),
             rest);
}

void append_claims(const sql::Rows& rows, Claims& claims) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Claim& claim = claims.emplace_back();
    std::int64_t is_root = 0;
    Fields fields(rows, row);
    fields >> claim.deletion >> claim.target >> claim.row_key >> claim.key >> is_root >>
        claim.entity_type;
    claim.entity_id = read_entity_id(fields);
    fields >> claim.revision >> claim.mark;
    claim.is_root = is_root != 0;
  }
}

void select(sql::Transaction& tx, const Store& store, const Sql& rest, Claims& claims) {
  append_claims(tx.query(claim_query(store, rest)), claims);
}

auto identity_of(const Claim* claim) {
  return std::tie(claim->deletion, claim->target, claim->row_key);
}

Sql past_in_deletion(const Store& store, const Claim& last) {
  const sql::Column target{.name = "target", .type_class = sql::TypeClass::integer};
  const sql::Column row_key{.name = "row_key", .type_class = sql::TypeClass::text};
  Values place(2);
  place << last.target << sql::Cell{sql::Storage::text, last.row_key};
  return store.dialect().after({&target, &row_key}, place.rows(), false);
}

Sql past(const Store& store, const Claim& last) {
  const sql::Column deletion{.name = "deletion", .type_class = sql::TypeClass::integer};
  const sql::Column target{.name = "target", .type_class = sql::TypeClass::integer};
  const sql::Column row_key{.name = "row_key", .type_class = sql::TypeClass::text};
  Values place(3);
  place << last.deletion << last.target << sql::Cell{sql::Storage::text, last.row_key};
  return store.dialect().after({&deletion, &target, &row_key}, place.rows(), false);
}

// Claims are written in key order, which suits the index, and each once, which an upsert needs.
ClaimPointers in_key_order(const Claims& claims) {
  ClaimPointers order;
  for (const Claim& claim : claims) order.push_back(&claim);
  std::ranges::stable_sort(order, {}, identity_of);
  order.erase(std::ranges::unique(order, {}, identity_of).begin(), order.end());
  return order;
}

Values values_of(const ClaimPointers& order) {
  Values values(claim_columns.size());
  for (const Claim* claim : order) {
    values << claim->deletion << claim->target << sql::Cell{sql::Storage::text, claim->row_key}
           << bytes(claim->key) << std::int64_t{claim->is_root ? 1 : 0} << claim->entity_type;
    write_entity_id(values, claim->entity_id);
    values << claim->revision << claim->mark;
  }
  return values;
}

// With old statistics, PostgreSQL tests a list against all of a deletion's claims, unless a range
// limits them. Only keys of visible ASCII characters sort here as they do in every database.
Sql span_of(std::span<const std::string> sorted_keys) {
  const auto is_visible = [](char each) { return each > ' ' && each <= '~'; };
  if (!std::ranges::all_of(sorted_keys | std::views::join, is_visible)) return {};
  return Sql("row_key BETWEEN {} AND {}", sql::Value::text(sorted_keys.front()),
             sql::Value::text(sorted_keys.back()));
}

// Takes the claims that are not stored yet out of `claims`, and returns them.
ClaimPointers take_new(sql::Transaction& tx, const Store& store, ClaimPointers& claims) {
  std::map<std::int64_t, std::vector<std::string>> row_keys;
  for (const Claim* claim : claims) row_keys[claim->target].push_back(claim->row_key);
  absl::flat_hash_set<std::tuple<std::int64_t, std::int64_t, std::string>> stored;
  for (const auto& [target, keys] : row_keys) {
    const Sql query("SELECT deletion, row_key FROM {} WHERE target = {} AND row_key",
                    store.table("claim"), Sql::number(target));
    const sql::Rows rows = tx.query(store.state_dialect().probe_each(query, store.literals(keys)));
    for (std::size_t row = 0; row < rows.size(); ++row)
      stored.emplace(rows.at(row, 0).integer(), target, rows.at(row, 1).bytes);
  }
  const auto rest = std::ranges::stable_partition(claims, [&](const Claim* claim) {
    return stored.contains({claim->deletion, claim->target, claim->row_key});
  });
  ClaimPointers fresh(rest.begin(), rest.end());
  claims.erase(rest.begin(), rest.end());
  return fresh;
}

}  // namespace

void save_claims(sql::Transaction& tx, const Store& store, const Claims& claims,
                 const Names& updated) {
  ClaimPointers rest = in_key_order(claims);
  if (rest.size() >= fewest_looked_up && store.dialect().traits().loads_in_bulk) {
    store.insert(tx, "claim", claim_columns, values_of(take_new(tx, store, rest)));
    if (updated.empty()) return;
  }
  store.insert(tx, "claim", claim_columns, values_of(rest),
               store.state_dialect().on_conflict(primary_key, updated));
}

void insert_claims(sql::Transaction& tx, const Store& store, const Claims& claims) {
  store.insert(tx, "claim", claim_columns, values_of(in_key_order(claims)));
}

// Each term names whole keys, so that no engine reads or locks another deletion's claims. A long
// list has a statement of its own, since a planner may answer an OR of such lists with a scan.
void delete_claims(sql::Transaction& tx, const Store& store, const Claims& claims) {
  constexpr std::size_t terms_per_statement = 100;
  constexpr std::size_t most_keys_in_term = 50;
  const auto remove = [&](const Sql& condition) {
    tx.execute(Sql("DELETE FROM {} WHERE {}", store.table("claim"), condition));
  };
  std::map<std::pair<std::int64_t, std::int64_t>, std::vector<std::string>> keys;
  for (const Claim* claim : in_key_order(claims))
    keys[{claim->deletion, claim->target}].push_back(claim->row_key);
  std::vector<Sql> terms;
  for (const auto& [owner, row_keys] : keys) {
    const Sql point("deletion = {} AND target = {}", Sql::number(owner.first),
                    Sql::number(owner.second));
    in_parts(row_keys, list_size, [&](auto part) {
      const Sql term("{} AND row_key IN {}", point, store.list(part));
      if (part.size() <= most_keys_in_term) {
        terms.push_back(term);
      } else {
        remove(sql::all_of({term, span_of(part)}));
      }
    });
  }
  in_parts(terms, terms_per_statement,
           [&](auto part) { remove(sql::any_of({part.begin(), part.end()})); });
}

bool delete_some_claims(sql::Transaction& tx, const Store& store, const Ids& deletions,
                        std::int64_t limit) {
  const Sql expires("coalesce(mark, 0) <> {}", Sql::number(Claim::row_was_redacted));
  if (count_claims(tx, store, deletions, limit) < limit) {
    tx.execute(Sql("DELETE FROM {} WHERE {} AND target >= 0 AND {}", store.table("claim"),
                   store.within("deletion", deletions), expires));
    return false;
  }
  const Claims claims = claims_of(tx, store, deletions, {}, limit, expires);
  delete_claims(tx, store, claims);
  return std::ssize(claims) == limit;
}

void forget_root_marks(sql::Transaction& tx, const Store& store, const Ids& deletions) {
  in_parts(deletions, list_size, [&](auto part) {
    tx.execute(Sql("UPDATE {} SET mark = NULL WHERE deletion IN {} AND is_root = 1 AND mark >= 0",
                   store.table("claim"), store.list(part)));
  });
}

Claims claims_on(sql::Transaction& tx, const Store& store, std::int64_t target,
                 const std::vector<std::string>& row_keys, sql::Lock lock) {
  Claims claims;
  const Sql query = claim_query(store, Sql("target = {} AND row_key", Sql::number(target)));
  in_parts(row_keys, list_size, [&](auto part) {
    const Sql keys = store.literals(part);
    append_claims(tx.query(lock == sql::Lock::none
                               ? store.state_dialect().probe_each(query, keys)
                               : Sql("{} IN ({}){}", query, keys, store.for_update("claim"))),
                  claims);
  });
  return claims;
}

Claims claims_of(sql::Transaction& tx, const Store& store, const Ids& deletions,
                 const std::optional<Claim>& after, std::int64_t limit, const Sql& condition) {
  // A planner that expects few claims to meet the condition sorts all of them for each page. With
  // no statistics, it takes this form to be true of nearly all.
  const Sql filter =
      condition.empty() ? Sql() : Sql("CASE WHEN {} THEN 1 ELSE 0 END <> 0", condition);
  return claim_rows_of(tx, store, deletions, after, limit,
                       sql::all_of({Sql("target >= 0"), filter}));
}

Claims claim_rows_of(sql::Transaction& tx, const Store& store, const Ids& deletions,
                     const std::optional<Claim>& after, std::int64_t limit, const Sql& condition) {
  Claims claims;
  const auto fill_page = [&](const Ids& ids, const Sql& start) {
    if (ids.empty() || std::ssize(claims) == limit) return;
    select(tx, store,
           Sql("{} ORDER BY {} {}", sql::all_of({store.among("deletion", ids), start, condition}),
               sql::name_list(primary_key),
               store.state_dialect().page_limit(limit - std::ssize(claims))),
           claims);
  };
  Ids rest = deletions;
  if (after) {
    // Given a list of deletions, PostgreSQL would start each page at a deletion's first claim.
    if (std::ranges::count(deletions, after->deletion) > 0)
      fill_page({after->deletion}, past_in_deletion(store, *after));
    std::erase_if(rest, [&](std::int64_t id) { return id <= after->deletion; });
  }
  fill_page(rest, {});
  return claims;
}

Claims restorable_marks_at(sql::Transaction& tx, const Store& store, std::int64_t target,
                           const std::optional<Claim>& after, std::int64_t limit) {
  const Sql wanted(
      "target = {} AND mark >= 0 AND deletion IN"
      " (SELECT id FROM {} WHERE status IN ('pending', 'blocked', 'restoring'))",
      Sql::number(target), store.table("tombstone"));
  Claims claims;
  select(tx, store,
         Sql("{} ORDER BY {} LIMIT {}", sql::all_of({wanted, after ? past(store, *after) : Sql()}),
             sql::name_list(primary_key), Sql::number(limit)),
         claims);
  return claims;
}

Claims claims_of_missing_rows(sql::Transaction& tx, const Store& store, std::int64_t target,
                              const Ids& deletions) {
  Claims claims;
  in_parts(deletions, list_size, [&](auto part) {
    select(tx, store,
           Sql("{} AND target = {} AND is_root = 1 AND mark < 0", store.among("deletion", part),
               Sql::number(target)),
           claims);
  });
  return claims;
}

std::int64_t count_claims(sql::Transaction& tx, const Store& store,
                          std::span<const std::int64_t> deletions, std::int64_t limit) {
  const Sql query("SELECT count(*) FROM (SELECT 1 AS one FROM {} WHERE {} LIMIT {}) c",
                  store.table("claim"), store.among("deletion", deletions), Sql::number(limit));
  return tx.query(query).at(0, 0).integer();
}

Sql is_root_claim() {
  return Sql("is_root = 1");
}

Sql is_dependent_claim() {
  return Sql("is_root = 0");
}

Sql is_unmarked_root_claim() {
  return Sql("is_root = 1 AND revision = 0");
}

Sql is_early_claim() {
  return Sql("is_root = 0 AND revision = {}", Sql::number(Claim::last_revision));
}

Sql is_stale_claim(std::int64_t revision) {
  return Sql("is_root = 0 AND revision < {}", Sql::number(revision));
}

}  // namespace sexton::store
