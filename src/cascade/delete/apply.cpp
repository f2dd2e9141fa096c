#include "cascade/delete/apply.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "cascade/delete/added_dependents.h"
#include "cascade/delete/changing.h"
#include "cascade/delete/leaves.h"
#include "cascade/plan/statements.h"

namespace sexton::cascade {
namespace {

using Links = std::vector<const graph::Link*>;

// Deleting a history row may write another. These bound a trigger that would go on for ever.
constexpr int most_checks_for_added_rows = 4;
constexpr int most_nested_appliers = 2;

// Locked rows of one relation, by their handles.
struct LockedRows {
  sql::Relation relation;
  std::size_t family = 0;
  sql::Sql filter;
  std::int64_t count = 0;
};

// Surviving rows that the same links change.
struct RowsToUpdate {
  sql::Rows handles;
  sql::Rows identities;
  std::vector<std::uint32_t> owners;
  graph::GoneKeys gone;  // that they refer to by links that edit a value
};

// The links that change one row, and for those that edit a value, the numbers of the keys found.
struct RowChanges {
  Links links;
  std::vector<std::pair<const Found*, std::size_t>> keys;

  void add(const Found& found, std::size_t row) {
    const graph::Link* link = found.step->link;
    if (std::ranges::count(links, link) == 0) links.push_back(link);
    if (link->edits_value) keys.emplace_back(&found, found.rows.at(row, 0).integer());
  }

  void add_keys_to(graph::GoneKeys& gone) const {
    for (const auto& [found, key] : keys) {
      const std::size_t width = found->keys.width();
      gone.try_emplace(found->step->link, width).first->second.add(found->keys, key, 0, width);
    }
  }
};

sql::Failure kept_by_database(const Family& family) {
  return {sql::Cause::rejected,
          fmt::format("a trigger or rule kept a row of {} as it was", family.table->label)};
}

class Applier {
 public:
  Applier(const Batch& batch, const BatchRows& batch_rows, const Resolution& resolution,
          Outcome& outcome)
      : batch_(batch),
        plan_(batch.plan),
        batch_rows_(batch_rows),
        resolution_(resolution),
        outcome_(outcome),
        room_(batch_rows.room()),
        is_removed_(plan_.families.size()),
        checked_after_(plan_.nodes.size()) {}

  void run() {
    if (batch_.shares || batch_.on_deleted) owners_ = owners_of(batch_rows_.row_graph, resolution_);
    if (batch_.shares) outcome_.shares.resize(batch_rows_.row_graph.roots.size());
    change_rows();
  }

 private:
  void change_rows() {
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node)
      to_delete_.push_back(gather(node));
    if (batch_.archiver != nullptr && !batch_.dry_run) archive();
    for (std::size_t family = 0; family < plan_.families.size(); ++family) update(family);
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) remove_leaves(node);
    for (const Group& group : plan_.order) {
      for (const std::size_t node : group.nodes) apply_to_added_rows(node);
      for (const std::size_t node : group.nodes) redact(node);
      remove(group);
    }
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) apply_to_added_rows(node);
    if (batch_.on_deleted) batch_.on_deleted(batch_rows_, owners_);
  }

  // A trigger may have added rows that refer to the node's. They follow their links as the others
  // did, before a foreign key can refuse the node's DELETE.
  void apply_to_added_rows(std::size_t node) {
    if (batch_.dry_run || depth_ == most_nested_appliers) return;
    const auto is_handled = [&](const Step& step, const std::string& fingerprint) {
      const auto known = batch_rows_.find(step.family, fingerprint);
      if (known && resolution_.to_delete[*known])
        return !is_removed_[step.family] || kept_.contains(*known);
      return step.node ? known.has_value() : updated_.contains({step.family, fingerprint});
    };
    for (int looks = 0; looks < most_checks_for_added_rows && checked_after_[node] < fired_;
         ++looks) {
      checked_after_[node] = fired_;
      const auto added = find_added_dependents(batch_, batch_rows_, resolution_, node, room_,
                                               deferred_, is_handled);
      if (!added) return;
      const Resolution resolution = resolve(added->batch_rows.row_graph);
      Applier nested(batch_, added->batch_rows, resolution, outcome_);
      nested.depth_ = depth_ + 1;
      if (!owners_.empty()) nested.owners_ = owners_of(added->batch_rows.row_graph, resolution);
      for (std::uint32_t& owner : nested.owners_) {
        if (owner != no_owner) owner = owners_[added->parents[owner]];
      }
      nested.change_rows();
      room_ = nested.room_;
      fired_ += nested.fired_;
      updated_.merge(nested.updated_);
    }
  }

  TableCounts& share(RowId row, std::size_t family) {
    return outcome_.shares[owners_[row]][plan_.families[family].table->label];
  }

  TableCounts& counts(std::size_t family) {
    return outcome_.counts[plan_.families[family].table->label];
  }

  void note(std::size_t family, std::string fingerprint, std::uint8_t changes) {
    outcome_.entries.push_back({family, std::move(fingerprint), changes});
  }

  std::int64_t count_rows(const LockedRows& target) const {
    const sql::Sql count = statements::count(batch_.dialect(), target.relation, target.filter,
                                             std::numeric_limits<std::int32_t>::max());
    return batch_.tx.query(count).at(0, 0).integer();
  }

  LockedRows target(sql::Relation relation, std::size_t index, const sql::Rows& handles) const {
    const Family& family = plan_.families[index];
    LockedRows rows{relation, index};
    if (handles.empty()) return rows;
    rows.filter = statements::among(batch_.dialect(), relation, family.handle, handles);
    // Identical rows share an address of this kind.
    const bool twins = family.address == sql::Address::Kind::content;
    rows.count = twins ? count_rows(rows) : std::ssize(handles);
    return rows;
  }

  LockedRows gather(std::size_t index) {
    const Node& node = plan_.nodes[index];
    const Family& family = plan_.family_of(node);
    const sql::Rows& rows = batch_rows_.rows(index);
    const bool noted = batch_.counted_rows.follows(node.family);
    sql::Rows handles(family.handle.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const RowId id = batch_rows_.ids(index)[row];
      if (!resolution_.to_delete[id] || batch_rows_.is_absent(id)) continue;
      if (noted && !node.only_redacts)
        note(node.family, rows.fingerprint(row, 0, family.identity.size()), deleted);
      if (node.redaction != nullptr) {
        kept_[id].links = {node.redaction};
        continue;
      }
      if (batch_.shares) ++share(id, node.family).deleted;
      handles.add(rows, row, family.handle_at(), handles.width());
    }
    return target(node.relation, node.family, handles);
  }

  void archive() {
    std::vector<RowsToDelete> copies;
    for (const Group& group : std::views::reverse(plan_.order)) {
      for (const std::size_t node : std::views::reverse(group.nodes)) {
        const LockedRows& rows = to_delete_[node];
        if (rows.count == 0 || !plan_.families[rows.family].archived) continue;
        copies.push_back({rows.relation, rows.filter, rows.count});
      }
    }
    if (!copies.empty())
      outcome_.copy = batch_.archiver->store(batch_.tx, copies, std::move(outcome_.copy));
  }

  // Groups a family's surviving rows that refer to deleted ones by the links through which they
  // refer. Each row is then updated only once, since an update may change its handle.
  std::map<Links, RowsToUpdate> rows_to_update(std::size_t index) {
    const Family& family = plan_.families[index];
    struct Hit : RowChanges {
      const sql::Rows* rows;
      std::size_t row;
      RowId owner;
    };
    std::map<std::string, Hit> hits;
    for (const Found& found : batch_rows_.updates) {
      for (std::size_t row = 0; found.step->family == index && row < found.rows.size(); ++row) {
        std::string fingerprint = found.rows.fingerprint(row, 1, family.identity.size());
        const auto self = batch_rows_.find(index, fingerprint);
        if (!resolution_.to_delete[found.owner(row)]) continue;
        if (self && kept_.contains(*self)) kept_[*self].add(found, row);
        if (self && resolution_.to_delete[*self]) continue;
        hits.try_emplace(std::move(fingerprint), Hit{{}, &found.rows, row, found.owner(row)})
            .first->second.add(found, row);
      }
    }
    std::map<Links, RowsToUpdate> groups;
    const RowsToUpdate none{sql::Rows(family.handle.size()), sql::Rows(family.identity.size())};
    for (auto& [fingerprint, hit] : hits) {
      std::ranges::sort(hit.links);
      if (!plan_.keys_handled) updated_.emplace(index, fingerprint);
      RowsToUpdate& group = groups.try_emplace(hit.links, none).first->second;
      group.handles.add(*hit.rows, hit.row, 1 + family.handle_at(), family.handle.size());
      group.identities.add(*hit.rows, hit.row, 1, family.identity.size());
      hit.add_keys_to(group.gone);
      if (!owners_.empty()) group.owners.push_back(owners_[hit.owner]);
      if (batch_.counted_rows.follows(index)) note(index, fingerprint, changes_by(hit.links));
      if (!batch_.shares) continue;
      if ((changes_by(hit.links) & nullified) != 0) ++share(hit.owner, index).nullified;
      if ((changes_by(hit.links) & redacted) != 0) ++share(hit.owner, index).redacted;
    }
    return groups;
  }

  static std::uint8_t changes_by(const Links& links) {
    std::uint8_t changes = 0;
    for (const graph::Link* link : links) {
      changes |= link->action == graph::Action::redact ? redacted : nullified;
    }
    return changes;
  }

  void update(std::size_t index) {
    const Family& family = plan_.families[index];
    if (!family.updated) return;
    std::vector<std::pair<sql::Sql, std::int64_t>> updates;
    for (const auto& [links, group] : rows_to_update(index)) {
      const sql::Relation relation = links.front()->from.relation;
      const std::int64_t count = target(relation, index, group.handles).count;
      room_ -= count;
      if (room_ < 0) throw Overflow();
      if ((changes_by(links) & nullified) != 0) counts(index).nullified += count;
      if ((changes_by(links) & redacted) != 0) counts(index).redacted += count;
      batch_.before_update({.rows = sql::match_own(relation, family.identity, group.identities),
                            .links = links,
                            .owners = group.owners});
      updates.emplace_back(
          statements::update(batch_.dialect(), links, family.handle, group.handles, group.gone),
          count);
    }
    for (const auto& [statement, count] : updates) {
      if (!batch_.dry_run && batch_.tx.execute(statement) < count) throw kept_by_database(family);
      if (family.has_triggers) ++fired_;
    }
  }

  // Redacts a node's rows at the point where they would be deleted: after the rows that refer to
  // them, and before those that they refer to.
  void redact(std::size_t index) {
    const Node& node = plan_.nodes[index];
    if (node.redaction == nullptr) return;
    const Family& family = plan_.family_of(node);
    const RowsToUpdate none{sql::Rows(family.handle.size()), sql::Rows(family.identity.size())};
    std::map<Links, RowsToUpdate> groups;
    const sql::Rows& rows = batch_rows_.rows(index);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto kept = kept_.find(batch_rows_.ids(index)[row]);
      if (kept == kept_.end()) continue;
      RowsToUpdate& group = groups.try_emplace(kept->second.links, none).first->second;
      kept->second.add_keys_to(group.gone);
      group.handles.add(rows, row, family.handle_at(), family.handle.size());
      group.identities.add(rows, row, 0, family.identity.size());
      if (batch_.shares) ++share(kept->first, node.family).redacted;
    }
    for (const auto& [links, group] : groups) {
      const std::int64_t count = target(node.relation, node.family, group.handles).count;
      counts(node.family).redacted += count;
      if (batch_.dry_run) {
        // The count includes identical rows of later batches, which a real run would not find
        // again.
        for (std::size_t row = 0; count > std::ssize(group.handles) && row < group.handles.size();
             ++row)
          note(node.family, group.identities.fingerprint(row, 0, family.identity.size()), deleted);
        continue;
      }
      // Targets are told that an erased row is deleted, and not that it has changed.
      if (node.only_redacts) {
        batch_.before_update(
            {sql::match_own(node.relation, family.identity, group.identities), links});
      }
      const sql::Sql update =
          statements::update(batch_.dialect(), links, family.handle, group.handles, group.gone);
      if (batch_.tx.execute(update) < count) throw kept_by_database(family);
      if (family.has_triggers) ++fired_;
    }
  }

  void remove_leaves(std::size_t index) {
    const Node& node = plan_.nodes[index];
    LeafDeleter leaves(batch_, outcome_.counts, room_);
    for (const Step& step : node.steps) {
      if (!batch_.leaves_unread(step)) continue;
      const Keys keys = keys_of(node, step, batch_rows_.rows(index), batch_rows_.ids(index), 0,
                                [&](RowId row) { return resolution_.to_delete[row]; });
      if (!keys.values.empty() && batch_.defers && batch_.defers(step, keys.values)) {
        deferred_.insert(&step);
      } else if (batch_.shares) {
        const std::int64_t rows = share_out_leaves(step, keys);
        counts(step.family).deleted += rows;
        room_ -= rows;
      } else {
        leaves.add(step, keys.values);
      }
    }
    leaves.flush();
  }

  std::int64_t share_out_leaves(const Step& step, const Keys& keys) {
    const std::vector<std::int64_t> rows = delete_leaves_by_key(batch_, step, keys.values, room_);
    std::int64_t all = 0;
    for (std::size_t key = 0; key < rows.size(); ++key) {
      if (rows[key] > 0) share(keys.owners[key], step.family).deleted += rows[key];
      all += rows[key];
    }
    return all;
  }

  void remove(const Group& group) {
    std::vector<const LockedRows*> targets;
    for (const std::size_t node : group.nodes) {
      is_removed_[to_delete_[node].family] = true;
      if (to_delete_[node].count == 0) continue;
      if (plan_.families[to_delete_[node].family].has_triggers) ++fired_;
      targets.push_back(&to_delete_[node]);
      counts(to_delete_[node].family).deleted += to_delete_[node].count;
    }
    if (batch_.dry_run || targets.empty()) return;
    const auto remove_each = [&] {
      for (const LockedRows* rows : targets) {
        verify(*rows, batch_.tx.execute(batch_.dialect().remove(rows->relation, rows->filter, 0)));
      }
    };
    if (skips_key_checks(targets)) return batch_.without_key_checks(remove_each);
    if (!group.cyclic) return remove_each();
    std::vector<sql::CycleMember> members;
    members.reserve(targets.size());
    for (const LockedRows* rows : targets) {
      members.push_back({rows->relation, rows->filter, cyclic_keys(rows->relation, group)});
    }
    const std::vector<std::int64_t> removed = batch_.dialect().remove_cycle(batch_.tx, members);
    for (std::size_t i = 0; i < targets.size(); ++i) verify(*targets[i], removed[i]);
  }

  // A batch that passes over locked rows cannot see those that others have yet to commit.
  bool skips_key_checks(const std::vector<const LockedRows*>& targets) const {
    return batch_.mode != BatchMode::skip_locked &&
           std::ranges::all_of(targets, [&](const LockedRows* rows) {
             return plan_.families[rows->family].key_checks == sql::KeyChecks::skipped;
           });
  }

  std::vector<sql::Columns> cyclic_keys(sql::Relation relation, const Group& group) const {
    std::vector<sql::Columns> keys;
    for (const graph::Constraint& key : plan_.graph->constraints) {
      const auto leads_to = [&](std::size_t node) {
        return graph::overlaps(key.to.relation, plan_.nodes[node].relation);
      };
      if (graph::overlaps(key.from.relation, relation) &&
          std::ranges::any_of(group.nodes, leads_to)) {
        keys.push_back(key.from.columns);
      }
    }
    return keys;
  }

  // Deleting fewer rows than expected is fine if a trigger or a native cascade deleted the rest. A
  // row that is known only by its address or content may have been updated instead, so there it is
  // not.
  void verify(const LockedRows& rows, std::int64_t removed) const {
    const Family& family = plan_.families[rows.family];
    ensure(removed <= rows.count || family.address == sql::Address::Kind::content,
           "a DELETE takes only the rows that were locked for it");
    if (removed >= rows.count && !family.has_triggers) return;
    const bool can_look_again =
        family.handle == family.identity && (family.address == sql::Address::Kind::none ||
                                             family.address == sql::Address::Kind::stable);
    if (can_look_again ? count_rows(rows) > 0 : removed < rows.count)
      throw kept_by_database(family);
  }

  const Batch& batch_;
  const Plan& plan_;
  const BatchRows& batch_rows_;
  const Resolution& resolution_;
  Outcome& outcome_;
  std::int64_t room_;
  std::vector<std::uint32_t> owners_;
  std::vector<LockedRows> to_delete_;  // for each node
  std::map<RowId, RowChanges> kept_;   // the rows that are redacted instead

  // For finding the rows that triggers add.
  int depth_ = 0;
  std::set<const Step*> deferred_;
  std::int64_t fired_ = 0;                   // statements that may have fired a trigger
  std::vector<bool> is_removed_;             // for each family
  std::vector<std::int64_t> checked_after_;  // for each node: `fired_` at the last check
  std::set<std::pair<std::size_t, std::string>> updated_;  // by family and identity
};

}  // namespace

void apply(const Batch& batch, const BatchRows& batch_rows, const Resolution& resolution,
           Outcome& outcome) {
  Applier(batch, batch_rows, resolution, outcome).run();
}

}  // namespace sexton::cascade
