#include "cascade/fence/fence.h"

#include <fmt/format.h>

#include <algorithm>

#include "cascade/run_control.h"
#include "sql/inspector.h"
#include "store/protection.h"

namespace sexton::cascade {

void write_fenced(sql::Connection& db, const Fence* fence, const FencedWrite& how,
                  const std::function<void(sql::Transaction&)>& work) {
  if (fence != nullptr && !how.is_urgent) fence->follow_holds();
  sql::Transaction tx(db, how.options);
  if (fence != nullptr) fence->enter(tx, how);
  work(tx);
  if (fence != nullptr) fence->leave(tx);
  how.commit ? how.commit(tx) : tx.commit();
}

Fence::Fence(std::vector<Terms> terms, std::optional<std::int64_t> lease,
             const sql::Catalog& catalog, const graph::Relations& touched)
    : terms_(std::move(terms)), lease_(lease), stamp_(catalog.stamp) {
  for (const sql::Relation each : touched) {
    touched_.emplace(each.table->family().schema, each.table->family().name);
  }
  outline_ = outline_of(catalog);
  shortcuts_ = shortcuts_of(catalog);
}

void Fence::follow_holds() const {
  for (const Terms& terms : terms_) {
    if (terms.hold_feed != nullptr) terms.hold_feed->catch_up();
  }
}

void Fence::enter(sql::Transaction& tx, const FencedWrite& how) const {
  for (const Terms& terms : terms_) {
    if (how.is_urgent && !terms.is_own) continue;
    terms.store.open_transactions().lock_batches(tx, terms.store.home(), sql::LockMode::shared);
    std::optional<sql::Transaction> aside;
    if (how.reader != nullptr)
      aside.emplace(*how.reader, sql::TransactionOptions{.read_only = true});
    check(aside ? *aside : tx, terms, how.is_urgent);
    if (terms.is_own) terms.store.trigger_dialect().bypass_guards(tx);
  }
}

void Fence::check(sql::Transaction& tx, const Terms& terms, bool is_urgent) const {
  const store::FenceState state =
      store::read_fence_state(tx, terms.store,
                              {.holds = terms.assumes_no_holds && !is_urgent,
                               .pending = terms.assumes_no_pending && !is_urgent});
  if (terms.is_own && lease_ && state.lease != *lease_) throw Halted(Halt::deposed);
  if (!is_urgent && state.is_paused) throw Halted(Halt::paused);
  if (state.generation != terms.generation) throw Halted(Halt::outdated);
  if (!state.has_protected_rows) return;
  has_met_protected_rows_ = true;
  throw Halted(Halt::outdated);
}

void Fence::check_plan(sql::Transaction& tx) const {
  // Unlike a hold, a deletion does not wait for the transactions that have entered.
  for (const Terms& terms : terms_) {
    if (terms.assumes_no_pending) check(tx, terms, false);
  }
  const std::string stamp = tx.inspector().schema_stamp();
  const std::scoped_lock lock(mutex_);
  if (stamp == stamp_) return;
  const sql::Catalog catalog = tx.inspector().catalog();
  if (outline_of(catalog) != outline_ || !std::ranges::includes(shortcuts_of(catalog), shortcuts_))
    throw Halted(Halt::outdated);
  stamp_ = catalog.stamp;
}

void Fence::leave(sql::Transaction& tx) const {
  for (const Terms& terms : terms_) {
    if (terms.is_own) terms.store.trigger_dialect().end_bypass(tx);
  }
}

bool Fence::fires_captures() const {
  return !terms_.empty() && std::ranges::none_of(terms_, &Terms::is_own);
}

const store::Store& Fence::store() const {
  const auto own = std::ranges::find_if(terms_, &Terms::is_own);
  ensure(own != terms_.end(), "Sexton is installed");
  return own->store;
}

// Lists everything in a catalog that could make the server change rows that the plan does not
// expect.
std::set<std::string> Fence::outline_of(const sql::Catalog& catalog) const {
  const auto name_of = [](const sql::Table& table) {
    return std::pair(table.family().schema, table.family().name);
  };
  std::set<std::string> lines;
  for (const sql::Table& table : catalog.tables) {
    const auto [schema, name] = name_of(table);
    if (name == "sexton_control") lines.insert("an installation in " + schema);
    if (touched_.contains({schema, name})) {
      if (table.delete_triggers) lines.insert(fmt::format("{}.{} on delete", schema, name));
      if (table.update_triggers) lines.insert(fmt::format("{}.{} on update", schema, name));
    }
    for (const sql::ForeignKey& key : table.foreign_keys) {
      if (!touched_.contains(name_of(*key.to))) continue;
      lines.insert(fmt::format("{}.{}({}) {}.{}({}) {}", table.schema, table.name,
                               fmt::join(key.columns, ","), key.to->schema, key.to->name,
                               fmt::join(key.to_columns, ","), int(key.on_delete)));
    }
  }
  return lines;
}

// Lists what a catalog allows a plan to leave to the engine, or to take away from it.
std::set<std::string> Fence::shortcuts_of(const sql::Catalog& catalog) const {
  const auto is_unchecked = [](const sql::Table* member) {
    return member->key_checks == sql::KeyChecks::skipped;
  };
  std::set<std::string> lines;
  for (const sql::Table& table : catalog.tables) {
    if (!touched_.contains({table.schema, table.name})) continue;
    const std::vector<const sql::Table*> members = table.members();
    if (std::ranges::all_of(members, is_unchecked))
      lines.insert(fmt::format("{}.{} unchecked", table.schema, table.name));
    if (std::ranges::all_of(members, &sql::Table::counts_cascades))
      lines.insert(fmt::format("{}.{} counted", table.schema, table.name));
  }
  return lines;
}

}  // namespace sexton::cascade
