#include "targets/retention_deliveries.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "cascade/plan/statements.h"
#include "graph/names.h"
#include "store/claims.h"
#include "targets/binding.h"
#include "targets/delivery_queue.h"
#include "targets/redaction.h"

namespace sexton::targets {
namespace {

// Wraps an archiver, which may be null, and also queues deliveries for the rows that it sees.
class DeliveringArchiver final : public cascade::Archiver {
 public:
  DeliveringArchiver(std::unique_ptr<cascade::Archiver> archiver, std::deque<Binding> bindings,
                     store::Store store)
      : archiver_(std::move(archiver)), bindings_(std::move(bindings)), store_(std::move(store)) {}

  bool covers(const sql::Table& family) const override {
    return is_archived(family) || std::ranges::any_of(bindings_, [&](const Binding& each) {
             return &each.key.table() == &family;
           });
  }

  std::unique_ptr<cascade::Copy> store(sql::Transaction& tx,
                                       const std::vector<cascade::RowsToDelete>& rows,
                                       std::unique_ptr<cascade::Copy> earlier) override {
    std::vector<cascade::RowsToDelete> archived;
    for (const cascade::RowsToDelete& to_delete : rows) {
      const sql::Table& family = to_delete.relation.table->family();
      if (is_archived(family)) archived.push_back(to_delete);
      for (const Binding& binding : bindings_) {
        if (&binding.key.table() == &family) queue_purges(tx, binding, to_delete);
      }
    }
    return archived.empty() ? std::move(earlier)
                            : archiver_->store(tx, archived, std::move(earlier));
  }

  void before_update(sql::Transaction& tx, const cascade::Changing& changing) override {
    queue_redactions(tx, store_, bindings_, changing);
  }

 private:
  bool is_archived(const sql::Table& family) const {
    return archiver_ && archiver_->covers(family);
  }

  // Finds the unfinished deletion that claims each row, if any. That deletion must not count as
  // purged until the row's delivery is sent.
  std::map<std::string, std::int64_t, std::less<>> deletions_of(
      sql::Transaction& tx, const Binding& binding, const store::Names& row_keys) const {
    const store::Claims claims =
        store::claims_on(tx, store_, graph::point_id(binding.key), row_keys);
    store::Ids ids;
    for (const store::Claim& claim : claims) ids.push_back(claim.deletion);
    const store::Tombstones tombstones = store::read_tombstones(tx, store_, ids, sql::Lock::none);
    std::map<std::string, std::int64_t, std::less<>> open;
    for (const store::Claim& claim : claims) {
      const auto tombstone =
          std::ranges::lower_bound(tombstones, claim.deletion, {}, &store::Tombstone::id);
      if (tombstone != tombstones.end() && tombstone->id == claim.deletion &&
          tombstone->status != store::Status::purged)
        open.emplace(claim.row_key, claim.deletion);
    }
    return open;
  }

  void queue_purges(sql::Transaction& tx, const Binding& binding,
                    const cascade::RowsToDelete& to_delete) const {
    const sql::Rows rows = tx.query(sql::Sql(
        "SELECT {}, {} FROM {} WHERE {}", graph::key_text(tx.dialect(), binding.key, binding.key),
        cascade::statements::read_list(tx.dialect(), binding.columns()),
        tx.dialect().relation(to_delete.relation), to_delete.filter));
    const auto deletions = deletions_of(tx, binding, store::texts_in(rows));
    DeliveryQueue queue(tx, store_);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      store::Delivery delivery = binding.delivery(store::DeliveryStep::purge,
                                                  rows.slice(row, 1).columns(1, rows.width() - 1));
      if (const auto found = deletions.find(rows.at(row, 0).bytes); found != deletions.end())
        delivery.deletion = found->second;
      queue.add(std::move(delivery));
    }
    queue.save();
  }

  std::unique_ptr<cascade::Archiver> archiver_;
  std::deque<Binding> bindings_;
  store::Store store_;
};

const config::Target* first_target(const config::Config& config, const sql::Catalog& catalog,
                                   const sql::Table& table) {
  for (const config::Target& target : config::targets_of(config)) {
    const std::optional<config::TableName>& name =
        target.table
            ? target.table
            : std::ranges::find(config.entities, *target.entity, &config::Entity::name)->table;
    if (name && &graph::find_table(catalog, *name, target.place).family() == &table.family())
      return &target;
  }
  return nullptr;
}

}  // namespace

bool has_targets(const config::Config& config, const sql::Catalog& catalog,
                 const sql::Table& table) {
  return first_target(config, catalog, table) != nullptr;
}

std::unique_ptr<cascade::Archiver> plan_deliveries(std::unique_ptr<cascade::Archiver> archiver,
                                                   const config::Config& config,
                                                   const sql::Catalog& catalog,
                                                   cascade::PlanBuilder& builder,
                                                   const store::Store* store, bool dry_run) {
  const cascade::Plan& plan = builder.draft();
  std::vector<std::size_t> covered;
  bool has_any = false;
  for (std::size_t i = 0; i < plan.families.size(); ++i) {
    const cascade::Family& family = plan.families[i];
    const config::Target* target = first_target(config, catalog, *family.table);
    if ((!family.deleted && !family.updated) || target == nullptr) continue;
    if (store == nullptr && !dry_run) {
      throw target->place.error(
          fmt::format("it must be notified of rows of {}, and that needs Sexton's tables",
                      family.table->label),
          "run `sexton install` first");
    }
    has_any = true;
    if (family.deleted) covered.push_back(i);
  }
  if (!has_any) return archiver;
  if (!covered.empty()) builder.archive_families(covered);
  if (store == nullptr) return archiver;
  return std::make_unique<DeliveringArchiver>(std::move(archiver),
                                              bind(config, catalog, store->dialect()), *store);
}

}  // namespace sexton::targets
