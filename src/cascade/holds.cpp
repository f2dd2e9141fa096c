#include "cascade/holds.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "cascade/batch.h"
#include "cascade/statements.h"
#include "state/control.h"

namespace sexton::cascade {
namespace {

using graph::Action;
using sql::Sql;

constexpr std::size_t holds_named = 3;

// Rows of one relation, each with its number in the climb.
struct Level {
  sql::Relation relation;
  sql::Columns identity;
  sql::Rows keys;
  std::vector<std::uint32_t> numbers;
};

}  // namespace

// One question: finds every row that would take the given ones along, and which of those are held.
class Shield::Climb {
 public:
  Climb(const Shield& shield, sql::Transaction& tx) : shield_(shield), tx_(tx) {}

  std::vector<bool> run(Level first) {
    const std::size_t count = first.keys.size();
    for (std::size_t row = 0; row < count; ++row) first.numbers.push_back(add_row());
    for (todo_.push_back(std::move(first)); !todo_.empty();) {
      const Level level = std::move(todo_.front());
      todo_.pop_front();
      climb(level);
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

  void climb(const Level& level) {
    for (const graph::Entity& entity : shield_.entities_) {
      if (graph::overlaps(entity.key.relation, level.relation))
        look_up(level, entity.key, {}, entity);
    }
    for (const graph::Link& link : shield_.graph_.links) {
      if (link.action == Action::remove && graph::overlaps(link.from.relation, level.relation) &&
          shield_.is_reached(link.to.relation)) {
        // The entity's own row may have gone, by a captured DELETE.
        for (const graph::Entity& entity : shield_.entities_) {
          if (graph::same_columns(entity.key, link.to))
            look_up(level, link.from, link.when, entity);
        }
        if (!link.to.table().is_remote) follow(level, {.link = &link, .upward = true});
      }
      if (link.collect && graph::overlaps(link.to.relation, level.relation) &&
          shield_.is_reached(link.from.relation)) {
        follow(level, {.link = &link});
      }
    }
  }

  // Each row's place in the level, and then `list`.
  sql::Rows read(const Level& level, const graph::End& end, const Sql& list, const Sql& condition) {
    const sql::Relation narrower =
        graph::covers(end.relation, level.relation) ? level.relation : end.relation;
    return tx_.query(Sql("SELECT sexton_n, {} FROM {} WHERE {}", list,
                         tx_.dialect().join(sql::match_own(narrower, level.identity, level.keys)),
                         sql::all_of({condition})));
  }

  void look_up(const Level& level, const graph::End& end, const Sql& condition,
               const graph::Entity& entity) {
    const sql::Rows rows =
        read(level, end, graph::key_text(tx_.dialect(), end, entity.key), condition);
    std::map<std::string, std::vector<std::uint32_t>> by_key;
    std::vector<std::string> keys;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows.at(row, 1).is_null()) continue;
      const auto [entry, is_new] = by_key.try_emplace(std::string(rows.at(row, 1).bytes));
      entry->second.push_back(level.numbers.at(rows.at(row, 0).integer()));
      if (is_new) keys.push_back(entry->first);
    }
    for (const state::Hold& hold : state::holds_on(tx_, shield_.store_, entity.name(), keys)) {
      std::ranges::copy(by_key[hold.row_key], std::back_inserter(held_));
      if (holds.size() < holds_named) holds.insert(hold.describe());
    }
    if (!shield_.keeps_restorable_) return;
    for (const std::string& key : restorable(entity, keys)) {
      std::ranges::copy(by_key[key], std::back_inserter(held_));
      holds.insert("a deletion that can be undone");
    }
  }

  state::Names restorable(const graph::Entity& entity, const state::Names& keys) {
    const state::Store& store = shield_.store_;
    state::Names found;
    state::in_parts(keys, state::list_size, [&](auto part) {
      const Sql claimed(
          "SELECT c.row_key FROM {} AS c JOIN {} AS t ON t.id = c.deletion WHERE c.target = {} AND "
          "c.row_key IN {} AND {}",
          store.table("claim"), store.table("tombstone"), Sql::number(graph::point_id(entity.key)),
          store.list(part), is_restorable());
      std::ranges::copy(state::texts_in(tx_.query(claimed)), std::back_inserter(found));
    });
    return found;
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
                                     shield_.max_rows_ + 1, sql::Lock::none));
    if (std::ssize(far) > shield_.max_rows_ || std::ssize(seen_) > shield_.max_rows_)
      throw Overflow();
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

  const Shield& shield_;
  sql::Transaction& tx_;
  std::deque<Level> todo_;
  absl::flat_hash_map<std::pair<const sql::Table*, std::string>, std::uint32_t> seen_;
  std::vector<std::vector<std::uint32_t>> below_;  // for each row, those that it would take
  std::vector<std::uint32_t> held_;
};

class Shield::TableKeeper final : public Keeper {
 public:
  TableKeeper(const Shield& shield, const sql::Table& table) : shield_(shield), table_(table) {}

  sql::Relation relation() const override { return {&table_}; }
  bool outranks_roots() const override { return true; }

  std::string cause() const override {
    const std::scoped_lock lock(mutex_);
    return fmt::format("{} shields a row of {}", fmt::join(last_met_, " or "), table_.label);
  }

  std::vector<bool> keeps(sql::Transaction& tx, const sql::Columns& identity,
                          const sql::Rows& keys) const override {
    Climb climb(shield_, tx);
    std::vector<bool> held = climb.run({relation(), identity, keys});
    const std::scoped_lock lock(mutex_);
    if (!climb.holds.empty()) last_met_ = std::move(climb.holds);
    return held;
  }

 private:
  const Shield& shield_;
  const sql::Table& table_;
  mutable std::mutex mutex_;
  mutable std::set<std::string> last_met_;
};

Shield::Shield(const state::Store& store, graph::Graph graph, std::vector<graph::Entity> entities,
               std::int64_t max_rows, bool keeps_restorable)
    : store_(store),
      graph_(std::move(graph)),
      entities_(std::move(entities)),
      max_rows_(max_rows),
      keeps_restorable_(keeps_restorable) {
  const auto reach = [&](sql::Relation relation) {
    if (std::ranges::count(reached_, relation) == 0) reached_.push_back(relation);
  };
  for (const graph::Entity& entity : entities_) reach(entity.key.relation);
  std::set<const sql::Table*> families;
  for (std::size_t next = 0; next < reached_.size();) {
    const sql::Relation relation = reached_[next++];
    for (const graph::Link& link : graph_.links) {
      const bool takes = link.action == Action::remove;
      if (takes && graph::overlaps(link.to.relation, relation)) reach(link.from.relation);
      if (link.collect && graph::overlaps(link.from.relation, relation)) reach(link.to.relation);
    }
    const sql::Table& family = relation.table->family();
    if (families.insert(&family).second)
      keepers_.push_back(std::make_unique<TableKeeper>(*this, family));
  }
}

Shield::~Shield() = default;

Sql Shield::is_restorable() {
  return Sql("status IN ('pending', 'blocked', 'restoring')");
}

std::vector<const Keeper*> Shield::keepers() const {
  std::vector<const Keeper*> all;
  for (const auto& keeper : keepers_) all.push_back(keeper.get());
  return all;
}

bool Shield::is_reached(sql::Relation relation) const {
  return std::ranges::any_of(reached_,
                             [&](sql::Relation each) { return graph::overlaps(each, relation); });
}

}  // namespace sexton::cascade
