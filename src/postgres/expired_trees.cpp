#include "postgres/expired_trees.h"

#include <fmt/format.h>

#include <algorithm>

#include "sql/dialect.h"

namespace sexton::sql::postgres {
namespace {

using Effect = Rewriting::Reference::Effect;

// Where rows refer to their own table, each level of their trees takes a pass over it.
constexpr std::size_t most_passes_per_table = 200;

}  // namespace

void prefer_hash_joins(Transaction& tx, bool prefers) {
  for (const Pattern name : {Pattern("enable_nestloop"), Pattern("enable_mergejoin")})
    tx.execute(Sql("SET LOCAL {} TO {}", Sql(name), prefers ? Sql("off") : Sql("DEFAULT")));
}

ExpiredTrees::ExpiredTrees(Session& session, Transaction& tx, const Rewriting& rewriting,
                           std::function<void()> between)
    : tx_(tx), rewriting_(rewriting), between_(std::move(between)), spared_(tx, "spared", 0) {
  for (const Rewriting::Member& member : rewriting.members) {
    doubtful_.emplace_back(tx, "doubtful", survivors_.size());
    survivors_.emplace_back(session, tx, *member.table, *member.table, survivors_.size());
  }
}

bool ExpiredTrees::find() {
  // Every join reads most of both its sides, so a hash is best whatever the statistics say.
  prefer_hash_joins(tx_, true);
  between_();
  spared_.assign(
      Sql("SELECT ctid FROM {}", survivors_[0].rows(Sql("({}) IS NOT TRUE", rewriting_.expired))));
  for (bool is_first = true;; is_first = false) {
    follow_down();
    for (std::size_t member = 0; member < survivors_.size(); ++member) {
      doubtful_[member].clear();
      if (is_first && rewriting_.members[member].keeps) ask_about(member);
    }
    for (const Reference& each : rewriting_.references) {
      if (each.effect != Effect::remove) find_referred(each);
    }
    Places found;
    for (std::size_t member = 0; member < survivors_.size(); ++member) {
      if (doubtful_[member].size() > 0) found.insert(member);
    }
    if (found.empty()) return true;
    follow_up(std::move(found));
    if (!spared_.add(doubtful_[0].select())) return false;
  }
}

Sql ExpiredTrees::survives(std::size_t member) const {
  if (is_listed(member)) return survivors_[member].kept.fetches();
  Places all;
  for (const Reference& each : rewriting_.references) all.insert(each.to);
  return has_no_expired_parent(member, all);
}

// Most rows are in tables that decide nothing about any other. Their survivors need no list,
// because one statement finds and copies them.
bool ExpiredTrees::is_listed(std::size_t member) const {
  return member == 0 || rewriting_.members[member].keeps ||
         std::ranges::any_of(rewriting_.references, [&](const Reference& each) {
           return each.to == member || (each.from == member && each.effect == Effect::restrict);
         });
}

void ExpiredTrees::count_pass() {
  between_();
  if (++passes_ <= most_passes_per_table * survivors_.size()) return;
  throw Failure(Cause::rejected,
                fmt::format("its rows form chains that take more than {} passes over each table",
                            most_passes_per_table));
}

void ExpiredTrees::follow_down() {
  Places known;
  Places todo;
  const auto visit_dependents = [&](std::size_t member) {
    for (const Reference& each : rewriting_.references) {
      if (each.effect == Effect::remove && each.to == member && each.from && is_listed(*each.from))
        todo.insert(*each.from);
    }
  };
  survivors_[0].kept.assign(spared_.select());
  known.insert(0);
  visit_dependents(0);
  while (!todo.empty()) {
    count_pass();
    const std::size_t member = todo.extract(todo.begin()).value();
    Survivors& table = survivors_[member];
    const Sql stays = all_of({known.contains(member) ? table.kept.fetches() : Sql(),
                              has_no_expired_parent(member, known)});
    const bool has_changed = table.kept.assign(Sql("SELECT ctid FROM {}", table.rows(stays)));
    if (known.insert(member).second || has_changed) visit_dependents(member);
  }
}

Sql ExpiredTrees::has_no_expired_parent(std::size_t member, const Places& known) const {
  std::vector<Sql> conditions;
  for (const Reference& each : rewriting_.references) {
    if (each.effect == Effect::remove && each.from == member && known.contains(each.to))
      conditions.push_back(Sql("NOT {}", survivors_[each.to].refers_to_expired(each.rows)));
  }
  return all_of(conditions);
}

void ExpiredTrees::ask_about(std::size_t member) {
  const Rewriting::Member& asked = rewriting_.members[member];
  const Survivors& table = survivors_[member];
  std::vector<Sql> identity;
  for (const Column* each : asked.identity) identity.push_back(column(*each));
  tx_.execute(Sql("DECLARE sexton_expired NO SCROLL CURSOR FOR SELECT ctid, {} FROM {}",
                  join(identity), table.rows(table.kept.lacks())));
  // The rules look up one page of keys at a time, and must not read whole tables for each.
  prefer_hash_joins(tx_, false);
  while (true) {
    between_();
    const Rows rows = tx_.query(Sql("FETCH 10000 FROM sexton_expired"));
    if (rows.empty()) break;
    const std::vector<bool> is_kept = asked.keeps(tx_, rows.columns(1, identity.size()));
    std::vector<std::string_view> addresses;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_kept[row]) addresses.push_back(rows.at(row, 0).bytes);
    }
    if (addresses.empty()) continue;
    const std::string list = fmt::format(R"({{"{}"}})", fmt::join(addresses, R"(",")"));
    doubtful_[member].add(Sql("SELECT unnest({}::tid[])", Value::text(list)));
  }
  tx_.execute(Sql("CLOSE sexton_expired"));
  prefer_hash_joins(tx_, true);
}

void ExpiredTrees::find_referred(const Reference& reference) {
  between_();
  const bool may_go_too = reference.effect == Effect::restrict && reference.from;
  doubt(reference, may_go_too ? survivors_[*reference.from].kept.has() : Sql());
}

// Doubts the expired parents of the rows that meet `referrers`. Returns whether any is new.
bool ExpiredTrees::doubt(const Reference& reference, const Sql& referrers) {
  const Dependents& from = reference.rows;
  const Survivors& parents = survivors_[reference.to];
  const Sql rows("{} WHERE {}", tx_.dialect().relation(from.relation),
                 all_of({referrers, from.when}));
  const Sql is_referred = matches_any(from.referred, from.columns, rows);
  return doubtful_[reference.to].add(
      Sql("SELECT ctid FROM {}", parents.rows(all_of({parents.kept.lacks(), is_referred}))));
}

void ExpiredTrees::follow_up(Places todo) {
  while (!todo.empty()) {
    const std::size_t member = todo.extract(std::prev(todo.end())).value();
    for (const Reference& each : rewriting_.references) {
      if (each.effect != Effect::remove || each.from != member) continue;
      count_pass();
      if (doubt(each, doubtful_[member].has())) todo.insert(each.to);
    }
  }
}

}  // namespace sexton::sql::postgres
