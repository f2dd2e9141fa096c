#include "erasure/enqueue_deliveries.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "cascade/plan/statements.h"
#include "erasure/release.h"
#include "sql/inspector.h"
#include "targets/binding.h"
#include "targets/delivery_queue.h"
#include "targets/redaction.h"

namespace sexton::erasure {
namespace {

using store::Claim;
using store::Claims;
using store::DeliveryStep;
using store::Tombstone;
using targets::Binding;

bool receives_marks(const Binding* binding) {
  return binding->target->receives_marks;
}

bool deletes_at_mark(const Binding* binding) {
  return binding->target->deletes_at_mark();
}

// Locks the rows of some claims. Returns each claim's index, then the columns that the target
// reads.
sql::Rows lock_rows(sql::Transaction& tx, const Model& model, const ClaimPoint& point,
                    const Claims& claims, const Binding& binding) {
  if (point.end().table().is_remote) return sql::Rows();
  const cascade::Step& own = *model.root_keys_at(point).step;
  return tx.query(cascade::statements::follow(
      tx.dialect(), own, keys_of(point, claims), binding.columns(),
      std::numeric_limits<std::int32_t>::max(),
      model.plan.families[own.family].lockable ? sql::Lock::wait : sql::Lock::none));
}

std::map<std::int64_t, Tombstone> tombstones_of(sql::Transaction& tx, const store::Store& store,
                                                const Claims& claims) {
  store::Ids ids;
  for (const Claim& claim : claims) ids.push_back(claim.deletion);
  std::map<std::int64_t, Tombstone> tombstones;
  for (const Tombstone& tombstone : store::read_tombstones(tx, store, ids, sql::Lock::none))
    tombstones.emplace(tombstone.id, tombstone);
  return tombstones;
}

// Queues `step` for each claim's row. If the application has deleted a dependent meanwhile,
// updating the target is its own job.
void enqueue(sql::Transaction& tx, const store::Store& store, const Model& model,
             const ClaimPoint& point, const Claims& claims, DeliveryStep step,
             bool (*is_wanted)(const Binding*) = receives_marks) {
  if (claims.empty() || std::ranges::none_of(point.targets, is_wanted)) return;
  const std::map<std::int64_t, Tombstone> tombstones = tombstones_of(tx, store, claims);
  targets::DeliveryQueue queue(tx, store);
  for (const Binding* binding : point.targets) {
    if (!is_wanted(binding)) continue;
    const auto add = [&](store::Delivery delivery, const Claim& claim) {
      const Tombstone& tombstone = tombstones.at(claim.deletion);
      if (claim.is_root && step == DeliveryStep::mark && !delivery.event_id.empty())
        delivery.event_id = tombstone.event_id;
      queue.add(*binding, std::move(delivery), tombstone);
    };
    const sql::Rows rows = lock_rows(tx, model, point, claims, *binding);
    std::vector<bool> has_row(claims.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::int64_t number = rows.at(row, 0).integer();
      has_row.at(number) = true;
      add(binding->delivery(step, rows.slice(row, 1).columns(1, rows.width() - 1)), claims[number]);
    }
    for (std::size_t i = 0; i < claims.size(); ++i) {
      if (!has_row[i] && claims[i].is_root)
        add(binding->delivery(step, claims[i].entity_id), claims[i]);
    }
  }
  queue.save();
}

Claims claims_beside(sql::Transaction& tx, const store::Store& store, const ClaimPoint& point,
                     const Claims& claims) {
  std::set<std::string> row_keys;
  for (const Claim& claim : claims) row_keys.insert(claim.row_key);
  return store::claims_on(tx, store, point.id, {row_keys.begin(), row_keys.end()});
}

}  // namespace

// An entity's own claim exists from its request on, and has revision 0 until it is marked.
void enqueue_marked(sql::Transaction& tx, const store::Store& store, const Model& model,
                    const ClaimPoint& point, const Claims& claims) {
  if (std::ranges::none_of(point.targets, receives_marks)) return;
  std::map<std::pair<std::int64_t, std::string>, Claim> unseen;
  for (const Claim& claim : claims) unseen.try_emplace({claim.deletion, claim.row_key}, claim);
  for (const Claim& saved : claims_beside(tx, store, point, claims)) {
    const auto found = unseen.find({saved.deletion, saved.row_key});
    if (found == unseen.end()) continue;
    found->second.is_root = saved.is_root;
    if (saved.revision > 0) unseen.erase(found);
  }
  Claims first_marked;
  for (const auto& [key, claim] : unseen) first_marked.push_back(claim);
  enqueue(tx, store, model, point, first_marked, DeliveryStep::mark);
}

void enqueue_marked_absent(sql::Transaction& tx, const store::Store& store, const Model& model,
                           const store::Tombstones& tombstones) {
  store::Ids ids;
  for (const Tombstone& tombstone : tombstones) {
    if (std::ranges::any_of(model.point_of(tombstone.entity_type)->targets, receives_marks))
      ids.push_back(tombstone.id);
  }
  if (ids.empty()) return;
  Claims unseen =
      store::claims_of(tx, store, ids, {}, std::ssize(ids), store::is_unmarked_root_claim());
  for (const auto& [point, some] : by_point(model, unseen))
    enqueue(tx, store, model, *point, some, DeliveryStep::mark);
  for (Claim& claim : unseen) claim.revision = 1;
  store::save_claims(tx, store, unseen, {"revision"});
}

void enqueue_released(sql::Transaction& tx, const store::Store& store, const Model& model,
                      const ClaimPoint& point, const Claims& claims) {
  if (std::ranges::none_of(point.targets, receives_marks)) return;
  // Without this lock, two concurrent restores would each leave the row to the other.
  lock_rows(tx, model, point, claims, *point.targets.front());
  std::set<std::pair<std::int64_t, std::string>> going;
  for (const Claim& claim : claims) going.emplace(claim.deletion, claim.row_key);
  const Claims saved = claims_beside(tx, store, point, claims);
  const std::map<std::int64_t, Tombstone> tombstones = tombstones_of(tx, store, saved);
  Claims released;
  std::set<std::string> taken;  // rows that another deletion claims, or already in `freed`
  for (const Claim& claim : saved) {
    const auto tombstone = tombstones.find(claim.deletion);
    if (tombstone == tombstones.end()) continue;
    if (going.contains({claim.deletion, claim.row_key})) {
      released.push_back(claim);
    } else if (tombstone->second.status != store::Status::purged) {
      taken.insert(claim.row_key);
    }
  }
  Claims freed;
  Claims others;
  for (const Claim& claim : released)
    (taken.insert(claim.row_key).second ? freed : others).push_back(claim);
  enqueue(tx, store, model, point, freed, DeliveryStep::restore);
  // Each deletion withdraws its own marks, whoever else has the row.
  enqueue(tx, store, model, point, others, DeliveryStep::restore, deletes_at_mark);
}

void enqueue_purged(sql::Transaction& tx, const store::Store& store, const Model& model,
                    std::span<const Tombstone> tombstones, const cascade::BatchRows& batch_rows,
                    const std::vector<std::uint32_t>& owners) {
  targets::DeliveryQueue queue(tx, store);
  for (const TargetColumns& each : model.target_columns) {
    const Binding& binding = *each.binding;
    const auto ids = batch_rows.ids(each.node);
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::uint32_t owner = owners[ids[row]];
      if (owner == cascade::no_owner) continue;
      const Tombstone& tombstone = tombstones[tombstones.size() == 1 ? 0 : owner];
      if (!batch_rows.is_absent(ids[row])) {
        sql::Rows values(each.columns.size());
        for (const std::size_t column : each.columns)
          values.add(batch_rows.rows(each.node).at(row, column));
        queue.add(binding, binding.delivery(DeliveryStep::purge, std::move(values)), tombstone);
      } else if (tombstone.stage < store::Stage::deleted &&
                 tombstone.entity_type == binding.entity_type) {
        // The search for late rows starts from rows whose deliveries are queued already.
        queue.add(binding, binding.delivery(DeliveryStep::purge, tombstone.entity_id), tombstone);
      }
    }
  }
  queue.save();
}

void enqueue_redacted(sql::Transaction& tx, const store::Store& store, const Model& model,
                      std::span<const Tombstone> tombstones, const cascade::Changing& changing) {
  targets::queue_redactions(
      tx, store, model.bindings, changing, [&](std::size_t key) -> const Tombstone& {
        return tombstones[tombstones.size() == 1 ? 0 : changing.owners.at(key)];
      });
}

void warn_of_lost_documents(Run& run, const store::Ids& deletions) {
  for (const config::Target& target : config::targets_of(run.database.config)) {
    if (!target.deletes_at_mark()) continue;
    bool has_deleted = false;
    run.database.read([&](sql::Transaction& tx) {
      has_deleted = store::has_delivered_marks(tx, run.store(), deletions, target.name);
    });
    const std::string warning = fmt::format(
        "target \"{}\" deleted documents at the mark, and Sexton cannot rebuild them: "
        "index the restored rows again",
        target.name);
    if (has_deleted && std::ranges::count(run.summary.warnings, warning) == 0)
      run.summary.warnings.push_back(warning);
  }
}

}  // namespace sexton::erasure
