#include "cascade/walk/batch_walk.h"

#include <utility>

#include "cascade/plan/statements.h"
#include "cascade/walk/blocked_rows.h"
#include "cascade/walk/locking.h"
#include "cascade/walk/shared_rows.h"
#include "cascade/walk/traversal.h"

namespace sexton::cascade {
namespace {

// How far a batch follows a chain of roots that restrict each other. The rest of a longer chain is
// left to the run's next round.
constexpr int max_recruiting_depth = 32;

// Locks the rows that it reads, and holds them in memory up to the batch's limit.
class LockingStore final : public RowStore {
 public:
  LockingStore(const Batch& batch, BatchRows& batch_rows)
      : batch_(batch),
        plan_(batch.plan),
        batch_rows_(batch_rows),
        shared_rows_(batch, batch_rows),
        visited_(plan_.nodes.size()) {}

  bool visit_new_rows(const VisitPage& visit) override {
    bool any = false;
    for (std::size_t node = 0; node < plan_.nodes.size(); ++node) {
      const std::size_t end = batch_rows_.rows(node).size();
      if (visited_[node] == end) continue;
      if (visited_[node] == 0) lock_definition(plan_.nodes[node]);
      revisit_rows(node, std::exchange(visited_[node], end), visit);
      any = true;
    }
    return any;
  }

  void revisit_rows(std::size_t node, std::size_t skip, const VisitPage& visit) override {
    is_root_.resize(batch_rows_.size());
    for (; roots_seen_ < batch_rows_.row_graph.roots.size(); ++roots_seen_) {
      is_root_[batch_rows_.row_graph.roots[roots_seen_]] = true;
    }
    const auto ids = batch_rows_.ids(node).subspan(skip);
    visit({node, batch_rows_.rows(node), skip, {ids.begin(), ids.end()}});
  }

  void visit_redacted(const Step& step, const std::function<void(const Keys&)>& visit) override {
    Keys redacted{sql::Rows(plan_.families[step.family].identity.size())};
    for (const Found& found : batch_rows_.updates) {
      for (std::size_t row = 0; found.step == &step && row < found.rows.size(); ++row) {
        redacted.values.add(found.rows, row, 1, redacted.values.width());
        redacted.owners.push_back(found.owner(row));
      }
    }
    visit(redacted);
  }

  RowState state_of(RowId row) override {
    return {.is_root = is_root_[row],
            .is_absent = batch_rows_.is_absent(row),
            .is_restricted = batch_rows_.is_restricted(row),
            .is_stopped = batch_rows_.is_stopped(row)};
  }

  void follow(const Step& step, Keys keys) override {
    switch (effect_of(step)) {
      case Effect::remove:
        if (!batch_.leaves_unread(step)) add_dependents(step, std::move(keys));
        break;
      case Effect::nullify:
      case Effect::redact:
        add_updates(step, std::move(keys));
        break;
      case Effect::restrict:
        add_restricting(step, std::move(keys));
        break;
      case Effect::collect:
        shared_rows_.offer(step, std::move(keys));
        break;
    }
  }

  sql::Rows count_by_key(const Step& step, const sql::Rows& keys) override {
    return batch_.tx.query(statements::count_by_key(batch_.dialect(), step, keys));
  }

  std::vector<bool> ask(const KeepRule& keep_rule, const sql::Columns& identity,
                        const sql::Rows& keys) override {
    return keep_rule.keeps(batch_.tx, identity, keys);
  }

  void stop(std::span<const RowId> rows, const Cause& cause) override {
    const CauseId id = batch_rows_.intern(cause);
    for (const RowId row : rows) batch_rows_.stop(row, id);
  }

  bool collect() override { return shared_rows_.collect(); }

  // A restricting row that the batch has reached may still stay, so `resolve` decides about those.
  void settle_restrictions() override {
    for (const Found& found : restrictions_) {
      const CauseId cause = batch_rows_.intern(restriction_by(plan_, *found.step));
      for (std::size_t row = 0; row < found.rows.size(); ++row) {
        if (const auto referrer = find_in_batch(found, row)) {
          batch_rows_.row_graph.restricts.push_back({*referrer, found.owner(row), cause});
        } else {
          batch_rows_.stop(found.owner(row), cause);
        }
      }
    }
  }

  // An earlier batch's block is ignored if deleting other rows can lift it.
  void stop_known(const Page& page) override {
    const std::size_t family = plan_.nodes[page.node].family;
    if (batch_.blocked == nullptr || family != batch_.blocked_family) return;
    const std::size_t width = plan_.families[family].identity.size();
    for (std::size_t i = 0; i < page.ids.size(); ++i) {
      const auto cause = batch_.blocked->find(page.rows.fingerprint(page.first + i, 0, width));
      if (cause && !cause->may_lift) batch_rows_.stop(page.ids[i], batch_rows_.intern(*cause));
    }
  }

  // A restricting row that is a root in its own right joins the batch. Without that, roots that
  // restrict each other could never be deleted.
  bool recruit() override {
    if (!plan_.recruits || recruiting_depth_++ >= max_recruiting_depth) return false;
    const std::size_t size = batch_rows_.size();
    for (; recruited_ < restrictions_.size(); ++recruited_) {
      const Found& found = restrictions_[recruited_];
      sql::Rows outside(found.rows.width() - 1);
      for (std::size_t row = 0; row < found.rows.size(); ++row) {
        if (!find_in_batch(found, row)) outside.add(found.rows, row, 1, outside.width());
      }
      for (const Roots& roots : plan_.roots) {
        if (outside.empty() || roots.redaction != nullptr ||
            !graph::overlaps(roots.relation, found.step->far().relation))
          continue;
        add_roots(batch_rows_, roots, lock_roots(batch_, roots, outside).rows);
      }
    }
    return batch_rows_.size() > size;
  }

  void end_level() override {
    if (batch_.max_depth && ++levels_ > *batch_.max_depth) throw Overflow();
    if (batch_.between_levels) batch_.between_levels();
  }

 private:
  // Without this, a partition full of referrers could be attached after they were looked for.
  void lock_definition(const Node& node) {
    if (batch_.dry_run || plan_.family_of(node).key_checks != sql::KeyChecks::skipped) return;
    const sql::Sql lock = batch_.dialect().lock_definitions({node.relation});
    if (!lock.empty()) batch_.tx.execute(lock);
  }

  void add_dependents(const Step& step, Keys keys) {
    const Found found =
        lock_linked(batch_, batch_rows_, step, std::move(keys), plan_.nodes[*step.node].columns);
    for (std::size_t row = 0; row < found.rows.size(); ++row) {
      batch_rows_.row_graph.takes.push_back(
          {found.owner(row), batch_rows_.add(*step.node, found.rows, row, 1)});
    }
  }

  void add_updates(const Step& step, Keys keys) {
    Found found = lock_linked(batch_, batch_rows_, step, std::move(keys),
                              plan_.families[step.family].reference());
    hold_in_memory(found);
    batch_rows_.updates.push_back(std::move(found));
  }

  void add_restricting(const Step& step, Keys keys) {
    Found found{&step, sql::Rows(), std::move(keys.owners)};
    found.rows = batch_.tx.query(statements::follow(batch_.dialect(), step, keys.values,
                                                    plan_.families[step.family].reference(),
                                                    batch_.max_rows + 1, sql::Lock::none));
    hold_in_memory(found);
    found.rows = batch_.counted_rows.present(step.family, std::move(found.rows), 1);
    restrictions_.push_back(std::move(found));
  }

  void hold_in_memory(const Found& found) {
    referrers_held_ += std::ssize(found.rows);
    if (referrers_held_ > batch_.max_rows) throw Overflow();
  }

  std::optional<RowId> find_in_batch(const Found& found, std::size_t row) const {
    const std::size_t family = found.step->family;
    return batch_rows_.find(family,
                            found.rows.fingerprint(row, 1, plan_.families[family].identity.size()));
  }

  const Batch& batch_;
  const Plan& plan_;
  BatchRows& batch_rows_;
  SharedRows shared_rows_;
  std::vector<std::size_t> visited_;  // for each node, how many of its rows have been visited
  std::vector<bool> is_root_;
  std::size_t roots_seen_ = 0;
  std::vector<Found> restrictions_;  // by rows that the plan can delete
  std::size_t recruited_ = 0;
  int recruiting_depth_ = 0;
  int levels_ = 0;
  std::int64_t referrers_held_ = 0;
};

}  // namespace

void add_roots(BatchRows& batch_rows, const Roots& roots, const sql::Rows& rows) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const std::size_t size = batch_rows.size();
    if (batch_rows.add(roots.node, rows, row, 0) == size)
      batch_rows.row_graph.roots.push_back(RowId(size));
  }
}

void walk_batch(const Batch& batch, BatchRows& batch_rows) {
  LockingStore store(batch, batch_rows);
  traverse(batch.plan, store, {.asks_early = true});
}

}  // namespace sexton::cascade
