#include "cascade/fence/hold_checker.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "base/entity_id.h"
#include "cascade/delete/batch.h"
#include "cascade/fence/lost_holds.h"
#include "cascade/plan/statements.h"
#include "graph/embedded_ids.h"
#include "graph/indexes.h"
#include "sql/embedded_ids.h"
#include "store/control.h"
#include "store/protection.h"

namespace sexton::cascade {
namespace {

using graph::Action;
using sql::Sql;

constexpr std::size_t holds_named = 3;

// Rows of one relation, each with its number in the AncestorWalk.
struct Level {
  sql::Relation relation;
  sql::Columns identity;
  sql::Rows keys;
  std::vector<std::uint32_t> numbers;
};

// The numbers of the rows that have each key.
using RowsByKey = std::map<std::string, std::vector<std::uint32_t>>;

store::Names keys_in(const RowsByKey& by_key) {
  store::Names keys;
  for (const auto& [key, rows] : by_key) keys.push_back(key);
  return keys;
}

// Claims name a table as the installing role did: with its schema, or without.
std::vector<std::int64_t> point_ids_of(const graph::End& key) {
  std::vector<std::int64_t> ids{graph::point_id(key)};
  const sql::Table& table = key.table();
  const sql::Table other{.label = table.label == table.name ? table.schema + '.' + table.name
                                                            : table.name};
  ids.push_back(graph::point_id({{&other, key.relation.only}, key.columns}));
  return ids;
}

}  // namespace

// Finds every row whose deletion would delete the given rows, and which of those are held.
class HoldChecker::AncestorWalk {
 public:
  AncestorWalk(const HoldChecker& hold_checker, sql::Transaction& tx)
      : hold_checker_(hold_checker), tx_(tx) {}

  std::vector<bool> run(Level first) {
    const std::size_t count = first.keys.size();
    // The rows are often each other's parents, as in a thread, and no row need be read twice.
    for (std::size_t row = 0; row < count; ++row) {
      first.numbers.push_back(add_row());
      seen_.try_emplace(
          {&first.relation.table->family(), first.keys.fingerprint(row, 0, first.identity.size())},
          first.numbers.back());
    }
    most_seen_ = hold_checker_.options_.max_rows + std::ssize(seen_);
    has_requests_ = hold_checker_.options_.keeps_pending &&
                    store::has_unread_requests(tx_, hold_checker_.store_);
    for (todo_.push_back(std::move(first)); !todo_.empty();) {
      const Level level = std::move(todo_.front());
      todo_.pop_front();
      visit(level);
    }
    std::vector<bool> held(below_.size());
    while (!held_.empty()) {
      const std::uint32_t row = held_.back();
      held_.pop_back();
      if (held[row]) continue;
      held[row] = true;
      held_.insert(held_.end(), below_[row].begin(), below_[row].end());
    }
    held.resize(count);
    return held;
  }

  std::set<std::string> holds;  // that were met

 private:
  std::uint32_t add_row() {
    below_.emplace_back();
    return std::uint32_t(below_.size() - 1);
  }

  void visit(const Level& level) {
    for (const graph::Entity& entity : hold_checker_.entities_) {
      if (!graph::overlaps(entity.key.relation, level.relation)) continue;
      look_up(level, entity.key, {}, entity);
      check_lost_hold(level, entity);
    }
    for (const graph::End& key : hold_checker_.options_.marked) {
      if (graph::overlaps(key.relation, level.relation)) look_up_marked(level, key);
    }
    for (const graph::Link& link : hold_checker_.graph_.links) {
      if (link.action == Action::remove && graph::overlaps(link.from.relation, level.relation) &&
          hold_checker_.is_reached(link.to.relation)) {
        // The entity's own row may have gone, by a captured DELETE.
        for (const graph::Entity& entity : hold_checker_.entities_) {
          if (graph::same_columns(entity.key, link.to))
            look_up(level, link.from, link.when, entity);
        }
        if (!link.to.table().is_remote) follow(level, {.link = &link, .upward = true});
      }
      if (link.collect && graph::overlaps(link.to.relation, level.relation) &&
          hold_checker_.is_reached(link.from.relation)) {
        follow(level, {.link = &link});
      }
    }
  }

  // Each row's place in the level, and then `list`.
  sql::Rows read(const Level& level, const graph::End& end, const Sql& list, const Sql& condition) {
    const sql::Relation narrower =
        graph::covers(end.relation, level.relation) ? level.relation : end.relation;
    const Sql rows("{} WHERE {}",
                   tx_.dialect().join(sql::match_own(narrower, level.identity, level.keys)),
                   sql::all_of({condition}));
    return tx_.query(Sql("SELECT sexton_n, {} FROM {}", list,
                         graph::each_reference(tx_.dialect(), end, Sql("sexton_n"), rows)));
  }

  RowsByKey read_keys(const Level& level, const graph::End& end, const Sql& key,
                      const Sql& condition) {
    const sql::Rows rows = read(level, end, key, condition);
    RowsByKey by_key;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t i = 1; i < rows.width(); ++i) {
        if (rows.at(row, i).is_null()) continue;
        by_key[std::string(rows.at(row, i).bytes)].push_back(
            level.numbers.at(rows.at(row, 0).integer()));
      }
    }
    return by_key;
  }

  void look_up(const Level& level, const graph::End& end, const Sql& condition,
               const graph::Entity& entity) {
    RowsByKey by_key = read_keys(
        level, end, sql::join(graph::key_texts(tx_.dialect(), end, entity.key)), condition);
    const store::Names keys = keys_in(by_key);
    for (const store::Hold& hold :
         store::holds_on(tx_, hold_checker_.store_, entity.name(), keys)) {
      std::ranges::copy(by_key[hold.row_key], std::back_inserter(held_));
      if (holds.size() < holds_named) holds.insert(hold.describe());
    }
    if (!hold_checker_.options_.keeps_pending) return;
    keep_pending(by_key, claimed(entity.key, keys));
    if (has_requests_) look_up_requests(level, end, condition, entity);
  }

  void check_lost_hold(const Level& level, const graph::Entity& entity) {
    const auto [entry, is_new] = lost_holds_.try_emplace(&entity);
    if (is_new) entry->second = find_lost_hold(tx_, hold_checker_.store_, entity);
    if (!entry->second) return;
    std::ranges::copy(level.numbers, std::back_inserter(held_));
    holds.insert(*entry->second);
  }

  void look_up_marked(const Level& level, const graph::End& key) {
    const RowsByKey by_key = read_keys(level, key, graph::key_text(tx_.dialect(), key, key), {});
    keep_pending(by_key, claimed(key, keys_in(by_key)));
  }

  // With no guards, a request that no run has read has no claim.
  void look_up_requests(const Level& level, const graph::End& end, const Sql& condition,
                        const graph::Entity& entity) {
    const store::Store& store = hold_checker_.store_;
    const auto text_at = [&](std::size_t place) {
      const sql::Column& column = *end.columns.at(place);
      return store.state_dialect().text_of(column, sql::column(column));
    };
    const std::size_t id_at = entity.key.columns.front() == entity.tenant ? 1 : 0;
    const Sql tenant = entity.has_tenant_in_key() ? text_at(1 - id_at) : Sql("NULL");
    std::vector<Sql> ids{text_at(id_at)};
    if (const auto& embedding = end.columns.at(id_at)->embedding)
      ids = sql::spellings_of(*embedding, entity.column(), ids.front());
    const sql::Rows rows = read(level, end, Sql("{}, {}", tenant, sql::join(ids)), condition);
    RowsByKey by_id;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t i = 2; i < rows.width() && !rows.at(row, i).is_null(); ++i) {
        by_id[qualify(std::string(rows.at(row, 1).bytes), std::string(rows.at(row, i).bytes))]
            .push_back(level.numbers.at(rows.at(row, 0).integer()));
      }
    }
    keep_pending(by_id, store::named_by_unread_requests(tx_, store, entity.name(), keys_in(by_id)));
  }

  void keep_pending(const RowsByKey& by_key, const store::Names& keys) {
    for (const std::string& key : keys) {
      const auto found = by_key.find(key);
      if (found == by_key.end()) continue;
      std::ranges::copy(found->second, std::back_inserter(held_));
      holds.insert("a pending deletion that can be undone");
    }
  }

  store::Names claimed(const graph::End& key, const store::Names& keys) {
    return store::claimed_restorably(tx_, hold_checker_.store_, point_ids_of(key), keys);
  }

  void follow(const Level& level, const Step& step) {
    const sql::Dialect& dialect = tx_.dialect();
    const sql::Rows near =
        read(level, step.near(), statements::read_list(dialect, step.near().columns),
             step.upward ? step.link->when : Sql());
    if (near.empty()) return;
    const sql::Table& family = step.far().table().family();
    const sql::Columns identity = identify(family).identity;
    const sql::Rows far =
        tx_.query(statements::follow(dialect, step, near.columns(1, near.width() - 1), identity,
                                     most_seen_ + 1, sql::Lock::none));
    if (std::ssize(far) > most_seen_ || std::ssize(seen_) > most_seen_) throw Overflow();
    Level next{step.far().relation, identity, sql::Rows(identity.size())};
    for (std::size_t row = 0; row < far.size(); ++row) {
      const auto [entry, is_new] =
          seen_.try_emplace(std::pair(&family, far.fingerprint(row, 1, identity.size())));
      if (is_new) {
        entry->second = add_row();
        next.keys.add(far, row, 1, identity.size());
        next.numbers.push_back(entry->second);
      }
      const std::int64_t place = near.at(far.at(row, 0).integer(), 0).integer();
      below_[entry->second].push_back(level.numbers.at(place));
    }
    if (!next.keys.empty()) todo_.push_back(std::move(next));
  }

  const HoldChecker& hold_checker_;
  sql::Transaction& tx_;
  std::int64_t most_seen_ = 0;
  bool has_requests_ = false;
  std::map<const graph::Entity*, std::optional<std::string>> lost_holds_;
  std::deque<Level> todo_;
  absl::flat_hash_map<std::pair<const sql::Table*, std::string>, std::uint32_t> seen_;
  std::vector<std::vector<std::uint32_t>> below_;  // for each row, those that it would take
  std::vector<std::uint32_t> held_;
};

class HoldChecker::TableRule final : public KeepRule {
 public:
  TableRule(const HoldChecker& hold_checker, const sql::Table& table)
      : hold_checker_(hold_checker), table_(table) {}

  sql::Relation relation() const override { return {&table_}; }
  bool outranks_roots() const override { return true; }

  std::string cause() const override {
    const std::scoped_lock lock(mutex_);
    return fmt::format("{} protects a row of {}", fmt::join(last_met_, " or "), table_.label);
  }

  std::vector<bool> keeps(sql::Transaction& tx, const sql::Columns& identity,
                          const sql::Rows& keys) const override {
    AncestorWalk walk(hold_checker_, tx);
    std::vector<bool> held = walk.run({relation(), identity, keys});
    const std::scoped_lock lock(mutex_);
    if (!walk.holds.empty()) last_met_ = std::move(walk.holds);
    return held;
  }

 private:
  const HoldChecker& hold_checker_;
  const sql::Table& table_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> last_met_;
};

HoldChecker::HoldChecker(store::Store store, graph::Graph graph,
                         std::vector<graph::Entity> entities, Options options)
    : store_(std::move(store)),
      graph_(std::move(graph)),
      entities_(std::move(entities)),
      options_(std::move(options)) {
  for (const graph::Entity& entity : entities_) reached_.push_back(entity.key.relation);
  reached_ = graph::deleted_with(graph_, reached_);
  std::set<const sql::Table*> families;
  for (const sql::Relation relation : reached_) {
    const sql::Table& family = relation.table->family();
    if (families.insert(&family).second && !follows_one_parent(family))
      keep_rules_.push_back(std::make_unique<TableRule>(*this, family));
  }
}

HoldChecker::~HoldChecker() = default;

std::vector<const KeepRule*> HoldChecker::keep_rules() const {
  std::vector<const KeepRule*> all;
  for (const auto& keep_rule : keep_rules_) all.push_back(keep_rule.get());
  return all;
}

// Such a row is protected only if its parent is, and the run has asked about the parent first.
bool HoldChecker::follows_one_parent(const sql::Table& family) const {
  const auto is_own = [&](const graph::End& end) {
    return graph::overlaps(end.relation, {&family});
  };
  if (!options_.roots || graph::is_among(*options_.roots, {&family}) ||
      std::ranges::any_of(entities_, is_own, &graph::Entity::key) ||
      std::ranges::any_of(options_.marked, is_own)) {
    return false;
  }
  int parents = 0;
  for (const graph::Link& link : graph_.links) {
    if (link.collect && is_own(link.to)) return false;
    if (link.action == Action::redact && is_own(link.from)) return false;
    if (link.action != Action::remove || !is_own(link.from)) continue;
    // A row with two parents that share a key is protected by either.
    parents += graph::is_unique(link.to) && !link.from.embedded_id ? 1 : 2;
  }
  return parents == 1;
}

}  // namespace sexton::cascade
