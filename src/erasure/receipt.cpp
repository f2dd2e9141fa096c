#include "erasure/receipt.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "archive/run_folder.h"
#include "archive/traceability.h"
#include "base/entity_id.h"
#include "erasure/archives/plan.h"
#include "erasure/archives/search.h"
#include "erasure/caveats.h"
#include "erasure/remaining_rows.h"
#include "erasure/repeats.h"
#include "sql/inspector.h"
#include "store/answers.h"
#include "store/existence_queries.h"
#include "store/guard_state.h"
#include "store/notices.h"
#include "store/subscribers.h"

namespace sexton::erasure {
namespace {

// Once a deletion's claims have expired, only the entity's own key is known.
void note_links(const Model& model, const ClaimPoint& entity, bool has_claims, Receipt& receipt) {
  const cascade::Plan& plan = model.plan;
  const std::vector<std::size_t> nodes = cascade::reach(plan, model.root_keys_at(entity).node);
  const auto is_reached = [&](const graph::End& end) {
    return std::ranges::any_of(nodes, [&](std::size_t node) {
      return graph::overlaps(plan.nodes[node].relation, end.relation);
    });
  };
  for (const graph::Link& link : plan.graph->links) {
    if (!is_reached(link.to)) continue;
    const bool is_direct = graph::point_id(link.to) == entity.id;
    const std::string name = graph::describe(link.from);
    if (!has_claims && !is_direct) {
      receipt.unchecked.push_back(
          fmt::format("{}, since the keys of its rows of {} have expired with the tombstone", name,
                      link.to.table().label));
    } else {
      receipt.links.push_back(&link);
    }
  }
  for (const targets::Binding& binding : model.bindings) {
    if (is_reached(binding.key)) receipt.target_names.insert(binding.target->name);
  }
}

void note_targets(const config::Config& config, Receipt& receipt) {
  for (const auto& [name, delivered] : receipt.targets) {
    receipt.target_names.insert(name);
    const auto target = std::ranges::find(config::targets_of(config), name, &config::Target::name);
    const bool has_files = target != config::targets_of(config).end() &&
                           std::holds_alternative<config::Files>(target->kind);
    if (has_files || delivered.files != store::FileCounts()) receipt.files[name] = delivered.files;
    if (delivered.unread + delivered.given_up == 0) continue;
    receipt.unchecked.push_back(
        fmt::format("target \"{}\", which was not notified of all of it", name));
  }
}

void search_archives(Run& run, const std::set<const sql::Table*>& removed, Receipt& receipt) {
  ArchiveSearch search(run, removed);
  std::list<archive::FileLock> locks;
  for (const archive::Destination& folder : search.folders()) {
    locks.emplace_back(archive::archive_of(folder.dir), archive::FileLock::Mode::shared);
  }
  search.run({*receipt.entity_status.deletion});
  for (const std::string& each : search.index.unseen) receipt.unchecked.push_back(each);
  for (const auto& [deletion, source] : search.ownership.in_doubt()) {
    receipt.unchecked.push_back(fmt::format("rows of {} in {} that may be its own or another's",
                                            source->family->label, source->destination.describe()));
  }
  for (ArchiveFinding& each : receipt.archives)
    each.is_searched = each.on_erase == config::OnErase::remove;
  for (const std::size_t index : search.sources) {
    const archive::RowSource& source = search.index.sources[index];
    ArchiveFinding found{source.destination.describe(), source.family->label,
                         config::OnErase::remove, true};
    auto finding = std::ranges::find_if(receipt.archives, [&](const ArchiveFinding& each) {
      return each.archive == found.archive && each.table == found.table;
    });
    if (finding == receipt.archives.end()) finding = receipt.archives.insert(finding, found);
    const auto counts = search.ownership.counts_in(index);
    finding->left = counts.affected;
    finding->kept = counts.kept;
  }
}

// An erasure does not reach a table that only a `keep` link leads to, but its archive may have
// rows.
ArchivedTables archives_to_note(const Run& run, const ClaimPoint& entity, const Receipt& receipt) {
  ArchivedTables tables = archives_reached(run.database, run.model(), entity);
  for (ArchivedTable& each : archive::archived_tables(run.database.config, run.database.catalog,
                                                      *run.model().plan.graph)) {
    const auto keeps_it = [&](const graph::Link* link) {
      return link->action == graph::Action::keep && &link->from.table().family() == each.family;
    };
    if (std::ranges::none_of(receipt.links, keeps_it) ||
        std::ranges::count(tables, each.family, &ArchivedTable::family) > 0)
      continue;
    each.on_erase = each.on_erase.value_or(config::OnErase::keep);
    tables.push_back(std::move(each));
  }
  return tables;
}

// Retention may have archived its rows long before, with their own roots or with others.
void note_archives(Run& run, const ClaimPoint& entity, Receipt& receipt) {
  std::set<const sql::Table*> removed;
  for (const ArchivedTable& table : archives_to_note(run, entity, receipt)) {
    if (table.is_removed()) removed.insert(table.family);
    for (const archive::Destination& to : table.destinations) {
      receipt.archives.push_back({to.describe(), table.family->label, table.on_erase});
      if (table.on_erase) continue;
      receipt.unchecked.push_back(
          fmt::format("{} in {}, which has no `on_erase`", table.family->label, to.describe()));
    }
  }
  if (removed.empty()) return;
  for (const archive::WeakLink& weak : archive::find_weak_links(
           run.database.config, run.database.catalog, *run.model().plan.graph)) {
    if (!removed.contains(weak.archived)) continue;
    receipt.unchecked.push_back(fmt::format(
        "archived rows of {} whose parent had changed {} or gone with no copy before the purge",
        weak.archived->label, graph::describe(weak.link->to)));
  }
  receipt.archive_failure = archive_failure([&] { search_archives(run, removed, receipt); });
  if (receipt.archive_failure)
    receipt.unchecked.push_back("its archives: " + *receipt.archive_failure);
}

// A service that has answered a repeat has said all that still applies to it.
void add_deletion(sql::Transaction& tx, const Run& run, const store::Tombstone& tombstone,
                  Receipt& receipt) {
  for (const protocol::Caveat& each : tombstone.protocol_state.caveats) {
    if (each.service != run.database.config.service && !each.service.empty() &&
        !receipt.services.contains(each.service))
      receipt.caveats.insert(each);
  }
  add(receipt.counts, tombstone.counts);
  for (const auto& [name, counts] : tombstone.services) add(receipt.services[name], counts);
  for (const auto& [name, more] : store::read_delivered(tx, run.store(), tombstone.id))
    receipt.targets[name] += more;
}

// A service that joined after the deletion had finished answers for the entities that went with it
// in rows that no review has added up.
void note_late_subscribers(sql::Transaction& tx, const Run& run, const store::Tombstone& tombstone,
                           Receipt& receipt) {
  store::Subscribers late = store::read_subscribers(tx, run.store());
  std::erase_if(late, [&](const auto& each) { return receipt.services.contains(each.first); });
  if (late.empty()) return;
  std::map<std::string, std::int64_t> unanswered;
  store::for_each_page(tx, run.store(), {tombstone.event_id}, [&](const store::Notices& page) {
    store::Names ids;
    for (const store::Notice& notice : page) {
      if (notice.command != store::OwnerCommand::ordered) continue;
      ids.push_back(notice.event_id);
      for (const auto& [name, each] : late)
        unanswered[name] += each.refers_to(notice.entity_type) ? 1 : 0;
    }
    for (const store::Answer& answer : store::read_answers(tx, run.store(), ids)) {
      if (answer.reply != store::Reply::purged || !late.contains(answer.service)) continue;
      --unanswered[answer.service];
      for (const auto& [name, counts] : answer.purged) add(receipt.services[name], counts);
      receipt.caveats.insert(answer.caveats.begin(), answer.caveats.end());
    }
  });
  for (const auto& [name, count] : unanswered) {
    if (count <= 0) continue;
    receipt.unchecked.push_back(
        fmt::format("service {}, which has not reported a purge of all that went with it", name));
  }
}

// A subscriber that misspells an entity waits for events that nobody sends.
void note_subscribers(sql::Transaction& tx, const Run& run, Receipt& receipt) {
  const std::string& type = receipt.entity_status.entity_type;
  for (const auto& [name, subscriber] : store::read_subscribers(tx, run.store())) {
    if (subscriber.refers_to(type)) {
      if (!receipt.services.contains(name))
        receipt.unchecked.push_back(
            fmt::format("service {}, which has not reported a purge", name));
      continue;
    }
    for (const std::string& other : subscriber.entity_types) {
      const ClaimPoint* point = run.model().point_of(other);
      if (point != nullptr || !store::owners_of(tx, run.store(), other).empty()) continue;
      receipt.unchecked.push_back(fmt::format(
          "service {}, which refers to \"{}\" and not to \"{}\"; no known service owns that entity",
          name, other, type));
    }
  }
}

void note_services(Run& run, Receipt& receipt) {
  const store::Tombstone& tombstone = *receipt.entity_status.deletion;
  const Receipt before = receipt;
  run.database.read([&](sql::Transaction& tx) {
    receipt = before;
    add_deletion(tx, run, tombstone, receipt);
    for (const auto& [id, earlier] : repeated_deletions(tx, run.store(), {tombstone})) {
      for (const store::Tombstone& each : earlier) add_deletion(tx, run, each, receipt);
    }
    if (!run.database.config.stream) return;
    note_late_subscribers(tx, run, tombstone, receipt);
    const ClaimPoint* point = run.model().point_of(receipt.entity_status.entity_type);
    if (point != nullptr && point->entity->is_owned()) note_subscribers(tx, run, receipt);
  });
  for (const protocol::Caveat& each : receipt.caveats) {
    if (each.kind != protocol::Caveat::Kind::kept)
      receipt.unchecked.push_back(fmt::format("service {}: {}", each.service, each.text));
  }
}

// Returns whether the deletion still has its claims.
bool look_at_tables(Run& run, const ClaimPoint& entity, Receipt& receipt) {
  const store::Tombstone& tombstone = *receipt.entity_status.deletion;
  cascade::PagedReader paged_reader(*run.database.db, run.run_control());
  paged_reader.look([&](sql::Transaction& tx) { receipt.looked_at = tx.inspector().now(); });
  const auto look_at = [&](const store::Claims& claims) {
    const RemainingRows found = find_remaining_rows(paged_reader, run.model(), claims, true);
    for (const auto& [table, rows] : found.referrers) receipt.left[table] += rows;
    for (const auto& [table, rows] : found.kept) receipt.kept[table] += rows;
    // Any other key may have been given to a new row.
    for (const store::Claim& claim : found.alive) {
      if (claim.is_root || claim.is_redacted())
        ++receipt.left[run.model().point(claim.target)->end().table().family().label];
    }
  };
  bool has_root = false;
  for_each_page(paged_reader, run.store(), {tombstone.id}, [&](const store::Claims& claims) {
    has_root |= std::ranges::any_of(claims, &store::Claim::is_root);
    look_at(claims);
  });
  if (!has_root) look_at({{.target = entity.id, .key = tombstone.key, .is_root = true}});
  // Claims are deleted in batches from the time of expiry on.
  return has_root && !tombstone.is_expired &&
         !(tombstone.expire_at && *tombstone.expire_at <= receipt.looked_at);
}

}  // namespace

const ArchiveFinding* Receipt::left_in_archive() const {
  const auto found =
      std::ranges::find_if(archives, [](const ArchiveFinding& each) { return each.left > 0; });
  return found == archives.end() ? nullptr : &*found;
}

std::optional<std::string> Receipt::unreached() const {
  for (const auto& [name, delivered] : targets) {
    if (delivered.given_up > 0) return name;
  }
  return std::nullopt;
}

Receipt make_receipt(Run& run, const std::string& entity, const std::string& id) {
  Receipt receipt{.entity_status = status_of(run.database, entity, id)};
  const EntityStatus& entity_status = receipt.entity_status;
  if (entity_status.state != "purged") {
    throw Error(ErrorKind::refused,
                fmt::format("{} {} is {}, not purged", entity, describe_id(entity_status.entity_id),
                            entity_status.state),
                entity_status.wait ? "it is waiting for " + entity_status.wait->what : "");
  }
  const store::Tombstone& tombstone = *entity_status.deletion;
  if (tombstone.protocol_state.is_open()) {
    throw Error(ErrorKind::refused,
                fmt::format("{} {} is purged here, but not yet in every service", entity,
                            describe_id(entity_status.entity_id)),
                "it is waiting for " + entity_status.wait->what);
  }
  const Model& model = run.model();
  const ClaimPoint* point = model.point_of(tombstone.entity_type);
  if (point == nullptr)
    throw Error(ErrorKind::usage, "the config has no entity " + tombstone.entity_type);

  receipt.table = graph::describe(point->end());
  if (point->redaction != nullptr) receipt.redacted_table = point->end().table().family().label;
  note_links(model, *point, look_at_tables(run, *point, receipt), receipt);
  std::ranges::copy(unreadable_values(run, *point->entity), std::back_inserter(receipt.unchecked));
  note_archives(run, *point, receipt);
  note_services(run, receipt);
  note_targets(run.database.config, receipt);
  if (!run.database.config.guards || store::guards_are_off(run.database.control)) {
    receipt.unchecked.emplace_back(
        "writes that are under way or still to come, since the guards are off");
  }
  return receipt;
}

}  // namespace sexton::erasure
