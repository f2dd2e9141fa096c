#include "erasure/expiry/large_trees.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.h"
#include "cascade/plan/plan_builder.h"
#include "cascade/plan/statements.h"
#include "cascade/walk/locking.h"
#include "store/deletion_queries.h"
#include "store/root_guards.h"
#include "store/transitions.h"

namespace sexton::erasure {
namespace {

using sql::Sql;

// A run finishes one tombstone before it opens another, unless that one stalls, so few are open.
constexpr std::int64_t open_tombstones_read = 1000;

// These two return texts that fit the tombstone's columns, whatever their characters are.
std::string type_of(const sql::Table& table) {
  return table.label.size() <= 56 ? "row of " + table.label
                                  : "row of " + sha256(table.label).substr(8);
}

std::string id_of(const sql::Rows& key) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < key.width(); ++i) parts.push_back(sql::show(key.at(0, i)));
  const std::string id = fmt::format("{}", fmt::join(parts, ", "));
  return id.size() <= 700 ? id : sha256(id);
}

graph::Link own_key_of(const cascade::Roots& roots) {
  const graph::End key{roots.relation, roots.relation.table->declared_key()};
  return {.place = roots.place, .from = key, .to = key};
}

}  // namespace

bool LargeTreePurge::can_take(const sql::Table& table) {
  return !table.declared_key().empty() && (table.children.empty() || table.partitioned);
}

LargeTreePurge::LargeTreePurge(const cascade::BatchContext& work, sql::Connection& db,
                               Reason reason, const State& purge_state,
                               std::optional<double> max_rate)
    : db_(db),
      reason_(std::move(reason)),
      roots_(reason_.roots),
      purge_state_(purge_state),
      max_rate_(max_rate),
      own_key_(own_key_of(roots_)),
      plan_(plan_for_chunks(work.plan)),
      work_{plan_,         work.run_control, work.counted_rows, work.totals,
            work.archiver, work.settings,    work.dry_run,      work.fence} {}

// Also sets `step_`.
cascade::Plan LargeTreePurge::plan_for_chunks(const cascade::Plan& base) {
  cascade::PlanBuilder builder(base);
  step_ = builder.read_key(roots_.node, own_key_);
  builder.skip_redacted_rows(db_.dialect());
  builder.take_only_given_roots();
  return builder.finish();
}

cascade::RootKeys LargeTreePurge::root_keys_of(sql::Rows key) const {
  return {.node = roots_.node, .step = &step_, .keys = std::move(key), .owners = {0}};
}

std::optional<cascade::Cause> LargeTreePurge::take(const sql::Rows& reference) {
  const sql::Rows own = reference.columns(0, identity().size());
  sql::Rows key;
  work_.run_control.insist([&] {
    key = sql::read(db_, cascade::statements::select(
                             db_.dialect(), sql::match_own(roots_.relation, identity(), own),
                             own_key_.to.columns, roots_.condition, sql::Lock::none));
  });
  if (key.empty()) return std::nullopt;
  if (auto obstacle = cascade::check_large_tree(work_, db_, {root_keys_of(key)})) return obstacle;
  if (work_.dry_run) return std::nullopt;
  if (std::optional<cascade::Cause> cause = purge_state_.guards ? guard(key) : std::nullopt)
    return cause;
  const std::optional<std::int64_t> tombstone = confirm(reference, key);
  return tombstone ? remove(*tombstone, key) : std::nullopt;
}

// Returns why the root cannot be guarded, if so. It then stays whole.
std::optional<cascade::Cause> LargeTreePurge::guard(const sql::Rows& key) {
  const graph::End& end = own_key_.to;
  const store::Store& store = purge_state_.store;
  const auto key_of = [&](const Sql& row) { return graph::key_text(db_.dialect(), end, end, row); };
  sql::Rows text;
  work_.run_control.insist([&] {
    text = sql::read(
        db_, Sql("SELECT {} FROM {} WHERE {}", key_of({}), db_.dialect().relation(end.relation),
                 cascade::statements::among(db_.dialect(), end.relation, end.columns, key)));
  });
  if (text.empty()) return std::nullopt;
  const store::Tombstone root{.entity_type = type_of(end.table()), .entity_id = id_of(key)};
  try {
    sql::Definer definer;
    work_.run_control.insist([&] {
      sql::Transaction tx(db_, {.read_only = true});
      definer = store.trigger_dialect().choose_definer(tx, store.home(), {end.table().name});
    });
    for (const sql::Trigger& each :
         store::root_guards(store, root, end.table(), key_of, text.at(0, 0)))
      change_schema(store.trigger_dialect().create_trigger(store.home(), each), definer);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::transient) throw;
    return cascade::Cause{
        fmt::format("its tree has more than {} rows, and this role cannot create the trigger that "
                    "would keep it "
                    "from being refreshed half-way ({}): run this as the table's owner, or raise "
                    "batch.max_tree",
                    work_.settings.max_tree, error.what())};
  }
  return std::nullopt;
}

void LargeTreePurge::drop_spent_guards() {
  const store::Store& store = purge_state_.store;
  std::vector<sql::InstalledTrigger> spent;
  work_.run_control.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    spent = store.trigger_dialect().triggers(tx, store.home());
    const store::Tombstones open = open_tombstones(tx);
    std::erase_if(spent, [&](const sql::InstalledTrigger& each) {
      return !store::is_root_guard(each.name, type_of(*roots_.relation.table)) ||
             std::ranges::any_of(open,
                                 [&](auto& root) { return store::is_root_guard(each.name, root); });
    });
  });
  try {
    // A table that is busy keeps them until a later run, and they refuse nothing meanwhile.
    for (const sql::InstalledTrigger& each : spent) {
      sql::Transaction tx(db_, {.lock_wait = work_.settings.lock_wait});
      for (const Sql& statement : store.trigger_dialect().drop_trigger(store.home(), each))
        tx.execute(statement);
      tx.commit();
    }
  } catch (const sql::Failure& failure) {
    work_.run_control.detail(fmt::format("a spent trigger stays: {}", failure.what()));
  }
}

void LargeTreePurge::change_schema(const std::vector<Sql>& statements,
                                   const sql::Definer& definer) {
  const sql::Dialect& dialect = db_.dialect();
  work_.run_control.insist([&] {
    sql::Transaction tx(db_, {.lock_wait = work_.settings.lock_wait});
    for (const Sql& each : statements) {
      const std::string text = sql::spell(each, dialect.state_dialect(), dialect.traits().quote);
      tx.execute(Sql::trusted(dialect.trigger_dialect().with_definer(text, definer)));
    }
    tx.commit();
  });
}

void LargeTreePurge::resume() {
  std::vector<std::pair<std::int64_t, sql::Rows>> roots;
  work_.run_control.insist([&] {
    roots.clear();
    sql::Transaction tx(db_, {.read_only = true});
    for (const store::Tombstone& tombstone : open_tombstones(tx)) {
      // Once the root has gone, a row with its key is another one.
      if (tombstone.stage != store::Stage::deleted)
        roots.emplace_back(tombstone.id, key_of(tombstone));
    }
  });
  for (const auto& [tombstone, key] : roots) remove(tombstone, key);
}

sql::Rows LargeTreePurge::key_of(const store::Tombstone& tombstone) const {
  sql::Rows key(own_key_.to.columns.size());
  key.add_fingerprinted(tombstone.key, key.width());
  return key;
}

std::optional<cascade::Cause> LargeTreePurge::remove(std::int64_t tombstone, const sql::Rows& key) {
  cascade::ChunkedPurge chunked_purge{.tombstone = tombstone, .root_keys = {root_keys_of(key)}};
  // A table with one parent has no keep rule of its own, so each chunk asks about the root.
  std::optional<cascade::Cause> held;
  chunked_purge.still_holds = [&](sql::Transaction& tx) {
    for (const cascade::KeepRule* keep_rule : plan_.nodes[roots_.node].keep_rules) {
      const sql::Rows root = keep_rule->outranks_roots() ? find(tx, key) : sql::Rows();
      if (!root.empty() && keep_rule->keeps(tx, identity(), root).front())
        held = {keep_rule->cause()};
    }
    return !held;
  };
  if (purge_state_.publisher != nullptr) {
    chunked_purge.on_deleted = [&](sql::Transaction& tx, const auto& /*tombstone*/,
                                   const auto& batch_rows, const auto& owners) {
      purge_state_.publisher->announce(tx, batch_rows, owners, reason_.reason);
    };
  }
  std::optional<cascade::Cause> cause =
      cascade::delete_in_chunks(work_, db_, chunked_purge, max_rate_);
  if (cause && held) cause = held;
  if (cause) stalled_[tombstone] = cause->text;
  return cause;
}

const sql::Columns& LargeTreePurge::identity() const {
  return plan_.family_of(plan_.nodes[roots_.node]).identity;
}

// The root's identity, if it is there.
sql::Rows LargeTreePurge::find(sql::Transaction& tx, const sql::Rows& key) const {
  const graph::End& end = own_key_.to;
  return tx.query(cascade::statements::select(tx.dialect(),
                                              sql::match_own(end.relation, end.columns, key),
                                              identity(), {}, sql::Lock::none));
}

void LargeTreePurge::write(const std::function<void(sql::Transaction&)>& work) {
  work_.run_control.insist([&] {
    cascade::write_fenced(db_, work_.fence, {{.lock_wait = work_.settings.lock_wait}}, work);
  });
}

store::Tombstones LargeTreePurge::open_tombstones(sql::Transaction& tx) const {
  return store::find_large_trees(tx, purge_state_.store, type_of(*roots_.relation.table),
                                 open_tombstones_read);
}

// Checks the policy again under the root's lock.
std::optional<std::int64_t> LargeTreePurge::confirm(const sql::Rows& reference,
                                                    const sql::Rows& key) {
  const std::string fingerprint = key.fingerprint(0, 0, key.width());
  std::optional<std::int64_t> id;
  write([&](sql::Transaction& tx) {
    id.reset();
    store::AuditLog log(tx, purge_state_.store, purge_state_.config_hash);
    const cascade::Batch batch{tx, plan_, work_.counted_rows, nullptr, work_.settings.max_tree};
    if (cascade::lock_roots(batch, roots_, reference).rows.empty()) return;
    for (const store::Tombstone& tombstone : open_tombstones(tx)) {
      if (tombstone.key == fingerprint) id = tombstone.id;
    }
    if (id) return;
    store::Transitions transitions(tx, purge_state_.store, log);
    id = transitions
             .create({.entity_type = type_of(*roots_.relation.table),
                      .entity_id = id_of(key),
                      .key = fingerprint,
                      .intent = {.reason = reason_.reason}},
                     {.source = store::Source::retention, .purge_at = log.now()})
             .id;
    transitions.save();
  });
  return id;
}

std::vector<std::string> LargeTreePurge::close_tombstones() {
  store::Ids ids;
  work_.run_control.insist([&] {
    sql::Transaction tx(db_, {.read_only = true});
    ids = store::ids_of(open_tombstones(tx));
  });
  std::vector<std::string> warnings;
  const auto close = [&](sql::Transaction& tx) {
    warnings.clear();
    store::AuditLog log(tx, purge_state_.store, purge_state_.config_hash);
    store::Transitions transitions(tx, purge_state_.store, log);
    for (store::Tombstone& tombstone : transitions.lock(ids)) {
      if (tombstone.stage == store::Stage::deleted) {
        transitions.apply(tombstone, store::input::PurgeFinished{purge_state_.tombstone_ttl},
                          {store::counts_text(tombstone.counts)});
      } else if (stalled_.contains(tombstone.id)) {  // otherwise another run is at work on it
        transitions.apply(tombstone,
                          store::input::Obstructed{"its tree is partly deleted, and now " +
                                                   stalled_.at(tombstone.id)});
        warnings.push_back(fmt::format("{}: {}", tombstone.name(), tombstone.note));
      }
    }
    transitions.save();
  };
  if (!ids.empty()) write(close);
  drop_spent_guards();
  return warnings;
}

}  // namespace sexton::erasure
