#include "orphans/tasks.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::orphans {
namespace {

using sql::Sql;
using state::OrphanTask;
using state::OrphanTasks;
using Status = OrphanTask::Status;

constexpr std::int64_t closed_tasks_listed = 300;

OrphanTasks find_open(sql::Transaction& tx, const state::Store& store, const state::Ids& ids,
                      sql::Lock lock) {
  if (ids.empty())
    return state::find_tasks(tx, store, Sql("status IN ('waiting', 'approved')"), lock);
  OrphanTasks tasks =
      state::find_tasks(tx, store, Sql("id IN {} AND status <> 'forming'", store.list(ids)), lock);
  for (const std::int64_t id : ids) {
    const auto task = std::ranges::find(tasks, id, &OrphanTask::id);
    if (task == tasks.end()) {
      throw Error(ErrorKind::usage, fmt::format("there is no orphan task {}", id),
                  "`sexton orphans list` shows the tasks");
    }
    if (task->is_open()) continue;
    throw Error(ErrorKind::refused,
                fmt::format("orphan task {} is {} already", id, state::name_of(task->status)));
  }
  return tasks;
}

// The share is that of all the link's orphans, so that many small tasks cannot add up to more.
void check_share(sql::Transaction& tx, const state::Store& store, const Links& links,
                 const Watched& watched) {
  for (const state::OrphanScan& scan : state::last_scans(tx, store, state::of_link(watched.id))) {
    const std::int64_t orphans = scan.census.found.rows - scan.cleaned_since;
    if (const auto share =
            excess(tx, watched, orphans, links.settings.max_share, Rigour::approval)) {
      throw Error(ErrorKind::refused, fmt::format("{}: {}", watched.label, *share),
                  "a wrong database, or a parent table that is empty or half loaded, is more "
                  "likely; if they are orphans, approve with --force");
    }
  }
}

void audit(state::AuditLog& log, const std::string& action, const OrphanTask& task,
           const std::string& more) {
  log.add({.action = action,
           .operator_id = task.operator_id,
           .reason = task.reason,
           .detail = fmt::format("task {}: {} {}; {}", task.id, task.action, task.label, more)});
}

// A task that has that status already is left as it is, so that a second try adds nothing.
OrphanTasks decide(erasure::Site& site, const Decision& decision, Status status) {
  OrphanTasks tasks;
  site.write([&](sql::Transaction& tx) {
    state::AuditLog log = site.audit_log(tx);
    tasks = find_open(tx, site.store, decision.tasks, sql::Lock::wait);
    for (OrphanTask& task : tasks) {
      if (task.status == status) continue;
      task.status = status;
      task.changed_at = log.now();
      task.operator_id = decision.intent.operator_id;
      task.reason = decision.intent.reason;
      task.note.clear();
      state::save_task(tx, site.store, task);
      audit(
          log, "orphans " + state::name_of(status), task,
          fmt::format("{} rows{}{}", task.lot.rows, decision.force ? ", forced" : "",
                      total(task.counts) > 0 ? "; so far " + state::counts_text(task.counts) : ""));
    }
    state::wake_for_orphans(tx, site.store, log.now() + decision.head_start);
    log.save();
  });
  return tasks;
}

}  // namespace

OrphanTasks list_tasks(erasure::Site& site, bool all) {
  const Sql is_open("status IN ('waiting', 'approved', 'rejected')");
  const Sql is_recent("status <> 'forming' AND id > (SELECT max(id) FROM {}) - {}",
                      site.store.table("orphan_task"), Sql::number(closed_tasks_listed));
  OrphanTasks tasks;
  site.read([&](sql::Transaction& tx) {
    tasks = state::find_tasks(tx, site.store, sql::any_of({is_open, all ? is_recent : Sql()}));
  });
  return tasks;
}

OrphanTasks choose_tasks(erasure::Site& site, const Links& links, const Decision& decision) {
  OrphanTasks tasks;
  site.read([&](sql::Transaction& tx) {
    tasks = find_open(tx, site.store, decision.tasks, sql::Lock::none);
    if (decision.tasks.empty())
      std::erase_if(tasks,
                    [&](const OrphanTask& task) { return links.find(task.link) == nullptr; });
    for (const OrphanTask& task : tasks) {
      const Watched* watched = links.find(task.link);
      if (watched == nullptr) {
        throw Error(ErrorKind::refused,
                    fmt::format("the link of orphan task {} has changed or gone", task.id),
                    "scan again");
      }
      if (!decision.force && task.status != Status::approved)
        check_share(tx, site.store, links, *watched);
    }
  });
  return tasks;
}

OrphanTasks approve(erasure::Site& site, const Links& links, const Decision& decision) {
  Decision chosen = decision;
  chosen.tasks.clear();
  for (const OrphanTask& task : choose_tasks(site, links, decision))
    chosen.tasks.push_back(task.id);
  return chosen.tasks.empty() ? OrphanTasks() : decide(site, chosen, Status::approved);
}

OrphanTasks reject(erasure::Site& site, const Decision& decision) {
  return decide(site, decision, Status::rejected);
}

std::int64_t first_approved(sql::Transaction& tx, const state::Store& store,
                            const std::string& link, std::int64_t current) {
  const state::Ids ids = state::numbers_in(
      tx.query(Sql("SELECT id FROM {} WHERE status = 'approved' AND {} ORDER BY id",
                   store.table("orphan_task"), state::of_link(link))));
  if (std::ranges::count(ids, current) > 0) return current;
  return ids.empty() ? 0 : ids.front();
}

void note_progress(erasure::Site& site, sql::Transaction& tx, std::int64_t id,
                   const std::string& note, bool is_last) {
  if (note.empty() && !is_last) return;
  state::AuditLog log = site.audit_log(tx);
  OrphanTask task =
      state::find_tasks(tx, site.store, Sql("id = {}", Sql::number(id)), sql::Lock::wait).at(0);
  if (task.status != Status::approved) return;
  if (!note.empty()) task.note = note;
  if (is_last) {
    task.status = task.note.empty() ? Status::done : Status::waiting;
    task.changed_at = log.now();
    audit(log, "orphans cleaned", task,
          state::counts_text(task.counts) + (task.note.empty() ? "" : "; not finished"));
    log.save();
  }
  state::save_task(tx, site.store, task);
}

}  // namespace sexton::orphans
