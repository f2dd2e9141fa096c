#include "erasure/restore.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/value.h"
#include "erasure/at_request.h"
#include "erasure/enqueue_deliveries.h"
#include "erasure/missing_rows.h"
#include "erasure/named_entities.h"
#include "erasure/release.h"
#include "erasure/soft_deletes.h"
#include "erasure/source_deletions.h"
#include "store/deletion_queries.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using store::Status;
using store::Tombstone;
using store::Tombstones;

constexpr std::int64_t claims_restored_at_once = 10'000;

// Thrown to roll back a transaction that was only a rehearsal.
struct Rehearsed : std::exception {};

Error refusal(const std::string& name, std::string_view why, std::string hint = {}) {
  return {ErrorKind::refused, fmt::format("{} cannot be restored: {}", name, why), std::move(hint)};
}

void check(const Tombstone& tombstone) {
  if (tombstone.status == Status::purged) throw refusal(tombstone.name(), "it is purged");
  if (tombstone.status == Status::confirmed)
    throw refusal(tombstone.name(), "its purge has started");
  // A row with the deleted row's key may exist again, which `check_rows_remain` finds out.
  if (tombstone.source == store::Source::capture &&
      (is_from_source(tombstone) || tombstone.protocol_state.received == store::OwnerCommand::none))
    return;
  if (tombstone.source == store::Source::capture)
    throw refusal(tombstone.name(), "the application has deleted its row");
  if (tombstone.is_irrevocable()) throw refusal(tombstone.name(), "its purge has been decided");
  if (tombstone.is_managed() && tombstone.is_pending()) {
    throw refusal(tombstone.name(), "another service owns it",
                  "restore it in " + tombstone.protocol_state.origin);
  }
}

Error row_has_gone(const std::string& name) {
  return refusal(name, "its row has gone", "nothing was restored");
}

// A restore that has started is finished all the same, since its other rows are half released.
void check_rows_remain(sql::Transaction& tx, const Run& run, Tombstones tombstones) {
  std::erase_if(tombstones, [](const Tombstone& tombstone) { return !tombstone.is_pending(); });
  const Tombstones gone = without_rows(tx, run, tombstones);
  if (gone.empty()) return;
  if (gone[0].source == store::Source::capture && !is_from_source(gone[0]))
    throw refusal(gone[0].name(), "the application has deleted its row");
  throw row_has_gone(gone[0].name());
}

void check_causes(const NamedEntity& named) {
  for (const Tombstone& cause : named.causes) {
    if (cause.status == Status::confirmed || cause.status == Status::purged) {
      throw refusal(named.name(), "it was purged with " + cause.name());
    }
    if (named.own) continue;
    throw refusal(named.name(), "it went with " + cause.name(),
                  fmt::format("restore {}", cause.name()));
  }
}

// Restores a group of deletions, either in one transaction or in batches.
class Restorer {
 public:
  using Precondition = std::function<void(sql::Transaction&)>;

  Restorer(Run& run, store::Ids ids) : run_(run), store_(run.store()), ids_(std::move(ids)) {
    std::ranges::sort(ids_);
  }

  bool fits_one_transaction() {
    std::int64_t room = run_.database.config.batch.max_tree;
    run_.database.read([&](sql::Transaction& tx) {
      room = run_.database.config.batch.max_tree;
      store::in_parts(ids_, store::list_size, [&](auto part) {
        room -= store::count_claims(tx, store_, part, std::max<std::int64_t>(room, 0) + 1);
      });
    });
    return room >= 0;
  }

  void at_once(const store::Intent& intent, const Precondition& precondition) {
    run_.urgent([&](sql::Transaction& tx) {
      store::AuditLog log = run_.database.audit_log(tx);
      if (precondition) precondition(tx);
      store::Transitions transitions = run_.database.transitions(tx, log);
      Tombstones tombstones = begin(tx, transitions, intent);
      Counts counts;
      for_each_page([&](const Page& page) { add(counts, page(tx)); }, {});
      end(transitions, std::move(tombstones));
      return counts;
    });
  }

  void rehearse() {
    for_each_page(
        [&](const Page& page) {
          try {
            run_.urgent([&](sql::Transaction& tx) -> Counts {
              page(tx);
              throw Rehearsed();
            });
          } catch (const Rehearsed&) {
            return;
          }
        },
        {});
  }

  void start(const store::Intent& intent, const Precondition& precondition) {
    run_.urgent([&](sql::Transaction& tx) {
      store::AuditLog log = run_.database.audit_log(tx);
      if (precondition) precondition(tx);
      store::Transitions transitions = run_.database.transitions(tx, log);
      begin(tx, transitions, intent);
      transitions.save();
      return Counts();
    });
  }

  // The entities themselves come last, so that they stay guarded while rows of theirs are hidden.
  void finish() {
    for_each_page([&](const Page& page) { run_.urgent(page); }, store::is_dependent_claim());
    run_.urgent([&](sql::Transaction& tx) {
      store::Transitions transitions(tx, store_);
      Tombstones tombstones = transitions.lock(ids_);
      std::erase_if(tombstones, [](const Tombstone& tombstone) {
        return tombstone.status != Status::restoring;
      });
      Counts counts;
      Restorer(run_, store::ids_of(tombstones))
          .for_each_page([&](const Page& page) { add(counts, page(tx)); }, {});
      end(transitions, std::move(tombstones));
      return counts;
    });
  }

 private:
  using Page = std::function<Counts(sql::Transaction&)>;

  // This lock decides between a restore and a purge.
  Tombstones begin(sql::Transaction& tx, store::Transitions& transitions,
                   const store::Intent& intent) const {
    Tombstones tombstones = transitions.lock(ids_);
    std::erase_if(tombstones,
                  [](const Tombstone& tombstone) { return tombstone.status == Status::restored; });
    check_rows_remain(tx, run_, tombstones);
    for (Tombstone& tombstone : tombstones) {
      check(tombstone);
      transitions.apply(tombstone, store::input::RestoreStarted(), {.intent = &intent});
    }
    return tombstones;
  }

  void end(store::Transitions& transitions, Tombstones tombstones) const {
    for (Tombstone& each : tombstones)
      transitions.apply(each, store::input::RestoreFinished{run_.database.config.tombstone_ttl});
    transitions.save();
  }

  // Calls `run` for each page of claims, with a function that releases that page.
  void for_each_page(const std::function<void(const Page&)>& run, const Sql& condition) const {
    store::in_parts(ids_, store::list_size, [&](auto part) {
      for (std::optional<store::Claim> last;;) {
        store::Claims claims;
        run([&](sql::Transaction& tx) {
          claims = store::claims_of(tx, store_, {part.begin(), part.end()}, last,
                                    claims_restored_at_once, condition);
          return release(tx, store_, run_.model(), claims);
        });
        if (std::ssize(claims) < claims_restored_at_once) return;
        last = claims.back();
      }
    });
  }

  Run& run_;
  const store::Store& store_;
  store::Ids ids_;
};

// Says what the restore of these deletions has not brought back.
void warn_of_losses(Run& run, const store::Ids& deletions) {
  warn_of_lost_documents(run, deletions);
  std::vector<std::string> lines;
  run.database.read([&](sql::Transaction& tx) {
    const Tombstones tombstones =
        store::read_tombstones(tx, run.store(), deletions, sql::Lock::none);
    lines = describe_losses(tombstones);
    for (const Tombstone& each : still_soft_deleted(tx, run.model(), tombstones))
      lines.push_back(each.name() +
                      " keeps the mark that the application set, since it was not live before");
  });
  std::ranges::move(lines, std::back_inserter(run.summary.warnings));
}

void note_refusal(Run& run, const Tombstone& tombstone, const std::string& cause) {
  run.summary.blocked.push_back({tombstone.name(), cause});
  if (tombstone.note == cause) return;
  run.urgent([&](sql::Transaction& tx) {
    store::Transitions transitions(tx, run.store());
    transitions.apply_to({tombstone.id}, store::input::RestoreRefused{cause});
    transitions.save();
    return Counts();
  });
}

void finish_some(Run& run, std::span<const Tombstone> tombstones) {
  try {
    Restorer(run, store::ids_of({tombstones.begin(), tombstones.end()})).finish();
    run.summary.restored += std::ssize(tombstones);
    warn_of_losses(run, store::ids_of({tombstones.begin(), tombstones.end()}));
  } catch (const sql::Failure& failure) {
    if (!failure.is_refusal()) throw;
    if (tombstones.size() == 1) {
      return note_refusal(run, tombstones[0],
                          fmt::format("its restore is refused: {}", failure.what()));
    }
    finish_some(run, tombstones.first(tombstones.size() / 2));
    finish_some(run, tombstones.subspan(tombstones.size() / 2));
  }
}

}  // namespace

Tombstones restorable(Run& run, const std::string& entity, const std::vector<std::string>& ids) {
  std::vector<NamedEntity> named_entities;
  run.database.read([&](sql::Transaction& tx) {
    named_entities = look_up(tx, &run.store(), entity_named(run.entities(), entity), ids);
  });
  drop_repeats(named_entities);
  Tombstones tombstones;
  for (const NamedEntity& named : named_entities) {
    if (named.own) check(tombstones.emplace_back(*named.own));
    check_causes(named);
    if (named.own && !named.causes.empty()) {
      run.summary.warnings.push_back(
          fmt::format("{} still goes with {}", named.name(), named.causes[0].name()));
    }
    named.expect_tenant();
    if (named.own) continue;
    if (!named.past) throw refusal(named.name(), "it is not deleted");
    check(*named.past);
    if (!named.exists && !named.entity->key.table().is_remote) throw row_has_gone(named.name());
  }
  run.database.read([&](sql::Transaction& tx) { check_rows_remain(tx, run, tombstones); });
  return tombstones;
}

Tombstones restorable(Run& run, const std::string& request_id) {
  Tombstones tombstones;
  run.database.read([&](sql::Transaction& tx) {
    tombstones = store::find_by_request(tx, run.store(), request_id, config::most_entities);
  });
  if (tombstones.empty()) {
    throw Error(ErrorKind::refused,
                "no tombstone is from the request " + config::quote_input(request_id),
                "`sexton status ENTITY ID` shows a deletion's request");
  }
  std::erase_if(tombstones,
                [](const Tombstone& tombstone) { return tombstone.status == Status::restored; });
  std::map<std::string, std::vector<std::string>> ids;
  for (const Tombstone& tombstone : tombstones) {
    check(tombstone);
    ids[tombstone.entity_type].push_back(tombstone.entity_id);
  }
  for (const auto& [entity, some] : ids) restorable(run, entity, some);
  return tombstones;
}

void restore(Run& run, const store::Ids& deletions, const store::Intent& intent,
             const std::function<void(sql::Transaction&)>& precondition) {
  Restorer restorer(run, deletions);
  const bool is_small = restorer.fits_one_transaction();
  try {
    is_small ? restorer.at_once(intent, precondition) : restorer.rehearse();
  } catch (const sql::Failure& failure) {
    if (!failure.is_refusal()) throw;
    throw Error(ErrorKind::refused,
                fmt::format("the database refuses to clear a mark: {}", failure.what()),
                "nothing was restored; a newer row may have taken a unique value");
  }
  if (!is_small) {
    restorer.start(intent, precondition);
    restorer.finish();
  }
  run.summary.restored += std::ssize(deletions);
  warn_of_losses(run, deletions);
}

void finish_restores(Run& run) {
  for (std::int64_t last = 0;;) {
    Tombstones tombstones;
    run.database.read(
        [&](sql::Transaction& tx) { tombstones = store::find_restoring(tx, run.store(), last); });
    if (tombstones.empty()) return;
    last = tombstones.back().id;
    finish_some(run, tombstones);
  }
}

}  // namespace sexton::erasure
