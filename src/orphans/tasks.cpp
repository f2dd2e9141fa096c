#include "orphans/tasks.h"

#include "store/orphan_tasks.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::orphans {
namespace {

using store::OrphanTask;
using store::OrphanTasks;
using Status = OrphanTask::Status;

OrphanTasks find_open(sql::Transaction& tx, const store::Store& store, const store::Ids& ids,
                      sql::Lock lock) {
  OrphanTasks tasks = store::find_tasks_to_decide(tx, store, ids, lock);
  for (const std::int64_t id : ids) {
    const auto task = std::ranges::find(tasks, id, &OrphanTask::id);
    if (task == tasks.end()) {
      throw Error(ErrorKind::usage, fmt::format("there is no orphan task {}", id),
                  "`sexton orphans list` shows the tasks");
    }
    if (task->is_open()) continue;
    throw Error(ErrorKind::refused,
                fmt::format("orphan task {} is {} already", id, store::name_of(task->status)));
  }
  return tasks;
}

// The share is that of all the link's orphans, so that many small tasks cannot add up to more.
void check_share(sql::Transaction& tx, const store::Store& store, const Links& links,
                 const ScannedLink& scanned_link) {
  if (const auto scan = store::last_scan_of(tx, store, scanned_link.id)) {
    const std::int64_t orphans = scan->counts.found.rows - scan->cleaned_since;
    if (const auto share =
            excess(tx, scanned_link, orphans, links.settings.max_share, ShareCheck::approval)) {
      throw Error(ErrorKind::refused, fmt::format("{}: {}", scanned_link.label, *share),
                  "a wrong database, or a parent table that is empty or half loaded, is more "
                  "likely; if they are orphans, approve with --force");
    }
  }
}

void audit(store::AuditLog& log, const std::string& action, const OrphanTask& task,
           const std::string& more) {
  log.add({.action = action,
           .operator_id = task.operator_id,
           .reason = task.reason,
           .detail = fmt::format("task {}: {} {}; {}", task.id, task.action, task.label, more)});
}

// A task that has that status already is left as it is, so that a second try adds nothing.
OrphanTasks decide(erasure::Database& database, const Decision& decision, Status status) {
  OrphanTasks tasks;
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    tasks = find_open(tx, database.store, decision.tasks, sql::Lock::wait);
    for (OrphanTask& task : tasks) {
      const bool is_second_try = task.status == status &&
                                 task.operator_id == decision.intent.operator_id &&
                                 task.reason == decision.intent.reason;
      if (!is_second_try)
        decision.seen.expect(task.version(), fmt::format("orphan task {}", task.id));
      if (task.status == status) continue;
      task.status = status;
      task.changed_at = log.now();
      task.operator_id = decision.intent.operator_id;
      task.reason = decision.intent.reason;
      task.note.clear();
      store::save_task(tx, database.store, task);
      audit(
          log, "orphans " + store::name_of(status), task,
          fmt::format("{} rows{}{}", task.summary.rows, decision.force ? ", forced" : "",
                      total(task.counts) > 0 ? "; so far " + store::counts_text(task.counts) : ""));
    }
    store::wake_for_orphans(tx, database.store, log.now() + decision.head_start);
    log.save();
  });
  return tasks;
}

}  // namespace

OrphanTasks list_tasks(erasure::Database& database, bool all) {
  OrphanTasks tasks;
  database.read(
      [&](sql::Transaction& tx) { tasks = store::list_orphan_tasks(tx, database.store, all); });
  return tasks;
}

OrphanTasks choose_tasks(erasure::Database& database, const Links& links,
                         const Decision& decision) {
  OrphanTasks tasks;
  database.read([&](sql::Transaction& tx) {
    tasks = find_open(tx, database.store, decision.tasks, sql::Lock::none);
    if (decision.tasks.empty())
      std::erase_if(tasks,
                    [&](const OrphanTask& task) { return links.find(task.link) == nullptr; });
    for (const OrphanTask& task : tasks) {
      const ScannedLink* scanned_link = links.find(task.link);
      if (scanned_link == nullptr) {
        throw Error(ErrorKind::refused,
                    fmt::format("the link of orphan task {} has changed or gone", task.id),
                    "scan again");
      }
      if (!decision.force && task.status != Status::approved)
        check_share(tx, database.store, links, *scanned_link);
    }
  });
  return tasks;
}

OrphanTasks approve(erasure::Database& database, const Links& links, const Decision& decision) {
  Decision chosen = decision;
  chosen.tasks.clear();
  for (const OrphanTask& task : choose_tasks(database, links, decision))
    chosen.tasks.push_back(task.id);
  return chosen.tasks.empty() ? OrphanTasks() : decide(database, chosen, Status::approved);
}

OrphanTasks reject(erasure::Database& database, const Decision& decision) {
  return decide(database, decision, Status::rejected);
}

void note_progress(erasure::Database& database, sql::Transaction& tx, std::int64_t id,
                   const std::string& note, bool is_last) {
  if (note.empty() && !is_last) return;
  store::AuditLog log = database.audit_log(tx);
  OrphanTask task = store::lock_task(tx, database.store, id);
  if (task.status != Status::approved) return;
  if (!note.empty()) task.note = note;
  if (is_last) {
    task.status = task.note.empty() ? Status::done : Status::waiting;
    task.changed_at = log.now();
    audit(log, "orphans cleaned", task,
          store::counts_text(task.counts) + (task.note.empty() ? "" : "; not finished"));
    log.save();
  }
  store::save_task(tx, database.store, task);
}

}  // namespace sexton::orphans
