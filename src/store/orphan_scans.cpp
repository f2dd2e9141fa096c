#include "store/orphan_scans.h"

#include <algorithm>

#include <fmt/core.h>
#include "base/seen_version.h"
#include "protocol/counts_json.h"
#include "store/existence_queries.h"
#include "store/schema.h"
#include "store/table_name.h"
#include "store/tombstones.h"

namespace sexton::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OrphanSummary::Sample, key, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OrphanSummary, rows, parents, soft_deleted, tombstoned, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScanCounts, found, observed, cleared, unanswered)

namespace {

using nlohmann::json;
using sql::Sql;
using sql::StateTable;
using Type = sql::StateColumn::Type;

// In the order of OrphanTask::Status.
const Names task_statuses{"forming", "waiting", "approved", "rejected", "done", "cleared"};

// Each table's first column is its key.
StateTable scan_state_table() {
  return {"sexton_orphan_watch",
          {{"link", Type::name, required},
           {"revision", Type::integer, required},
           {"is_due", Type::integer, required},
           {"due_since", Type::time, required},
           {"step", Type::integer, required},
           {"approved", Type::integer, required},
           {"began_at", Type::time, required},
           {"as_of", Type::time, required},
           {"heard_at", Type::time, required},
           {"place", Type::bytes},
           {"bucket", Type::integer, required},
           {"forming", Type::integer, required},
           {"census", Type::text, required},
           {"lots", Type::text, required}},
          {"link"}};
}

StateTable scan_table() {
  return {"sexton_orphan_scan",
          {{"link", Type::name, required},
           {"label", Type::text, required},
           {"finished_at", Type::time, required},
           {"found", Type::integer, required},
           {"cleaned", Type::integer, required},
           {"cleaned_since", Type::integer, required},
           {"trend", Type::integer},
           {"fault", Type::text},
           {"caution", Type::text},
           {"census", Type::text, required}},
          {"link"}};
}

StateTable task_table() {
  return {"sexton_orphan_task",
          {{"id", Type::integer, required},
           {"link", Type::name, required},
           {"label", Type::text, required},
           {"action", Type::name, required},
           {"status", Type::name, required},
           {"created_at", Type::time, required},
           {"changed_at", Type::time, required},
           {"operator_id", Type::text},
           {"reason", Type::text},
           {"note", Type::text},
           {"lot", Type::text, required},
           {"counts", Type::text, required}},
          {"id"},
          {{{"status", "link"}}}};
}

StateTable alarm_table() {
  return {"sexton_orphan_alarm",
          {{"id", Type::integer, required}, {"due_at", Type::time, required}},
          {"id"}};
}

Names columns_of(const StateTable& table) {
  Names names;
  for (const sql::StateColumn& column : table.columns) names.push_back(column.name);
  return names;
}

std::string short_name(const StateTable& table) {
  return table.name.substr(std::string_view("sexton_").size());
}

sql::Rows select(sql::Transaction& tx, const Store& store, const StateTable& table,
                 const Sql& condition, sql::Lock lock = sql::Lock::none) {
  const std::string name = short_name(table);
  return tx.query(Sql("SELECT {} FROM {} WHERE {} ORDER BY 1{}", sql::name_list(columns_of(table)),
                      store.table(name), sql::all_of({condition}),
                      lock == sql::Lock::none ? Sql() : store.for_update(name)));
}

void save(sql::Transaction& tx, const Store& store, const StateTable& table, const Values& row) {
  const Names columns = columns_of(table);
  store.insert(
      tx, short_name(table), columns, row,
      store.state_dialect().on_conflict(table.primary_key, {columns.begin() + 1, columns.end()}));
}

}  // namespace

std::vector<StateTable> orphan_tables() {
  std::vector<StateTable> tables = existence_query_tables();
  tables.insert(tables.end(),
                {findings_table(), scan_state_table(), scan_table(), task_table(), alarm_table()});
  return tables;
}

std::map<std::string, LinkScanState> read_scan_states(sql::Transaction& tx, const Store& store,
                                                      const Sql& condition) {
  const sql::Rows rows = select(tx, store, scan_state_table(), condition);
  std::map<std::string, LinkScanState> scan_states;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    LinkScanState& scan_state = scan_states[std::string(rows.at(row, 0).bytes)];
    std::int64_t is_due = 0;
    std::string counts;
    std::string task_summaries;
    Fields(rows, row) >> scan_state.link >> scan_state.revision >> is_due >> scan_state.due_since >>
        scan_state.step >> scan_state.approved >> scan_state.began_at >> scan_state.as_of >>
        scan_state.answered_at >> scan_state.cursor >> scan_state.bucket >> scan_state.forming >>
        counts >> task_summaries;
    scan_state.is_due = is_due != 0;
    json::parse(counts).get_to(scan_state.counts);
    json::parse(task_summaries).get_to(scan_state.task_summaries);
  }
  return scan_states;
}

void save_scan_state(sql::Transaction& tx, const Store& store, LinkScanState scan_state) {
  const StateTable table = scan_state_table();
  Values row(table.columns.size());
  row << scan_state.link << ++scan_state.revision << std::int64_t(scan_state.is_due)
      << scan_state.due_since << scan_state.step << scan_state.approved << scan_state.began_at
      << scan_state.as_of << scan_state.answered_at
      << (scan_state.cursor.empty() ? sql::Cell() : bytes(scan_state.cursor)) << scan_state.bucket
      << scan_state.forming << protocol::dump(scan_state.counts)
      << protocol::dump(scan_state.task_summaries);
  save(tx, store, table, row);
}

bool lock_scan_state(sql::Transaction& tx, const Store& store, const LinkScanState& scan_state) {
  const sql::Rows row =
      select(tx, store, scan_state_table(), of_link(scan_state.link), sql::Lock::wait);
  return (row.empty() ? 0 : row.at(0, 1).integer()) == scan_state.revision;
}

std::vector<OrphanScan> last_scans(sql::Transaction& tx, const Store& store, const Sql& condition) {
  const sql::Rows rows = select(tx, store, scan_table(), condition);
  std::vector<OrphanScan> scans(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    OrphanScan& scan = scans[row];
    std::string counts;
    Fields(rows, row) >> scan.link >> scan.label >> scan.finished_at >> scan.counts.found.rows >>
        scan.cleaned >> scan.cleaned_since >> scan.trend >> scan.fault >> scan.caution >> counts;
    json::parse(counts).get_to(scan.counts);
  }
  std::ranges::stable_sort(scans, {}, &OrphanScan::label);
  return scans;
}

void save_scan(sql::Transaction& tx, const Store& store, const OrphanScan& scan) {
  const StateTable table = scan_table();
  Values row(table.columns.size());
  row << scan.link << scan.label << scan.finished_at << scan.counts.found.rows << scan.cleaned
      << scan.cleaned_since << scan.trend << scan.fault << scan.caution
      << protocol::dump(scan.counts);
  save(tx, store, table, row);
}

void count_cleaned(sql::Transaction& tx, const Store& store, const std::string& link,
                   std::int64_t rows) {
  tx.execute(Sql("UPDATE {} SET cleaned_since = cleaned_since + {} WHERE {}",
                 store.table("orphan_scan"), Sql::number(rows), of_link(link)));
}

std::string name_of(OrphanTask::Status status) {
  return task_statuses.at(std::size_t(status));
}

std::string OrphanTask::version() const {
  return version_of(
      fmt::format("{} {} {} {}", id, name_of(status), format_sql_time(changed_at), summary.rows));
}

OrphanTasks find_tasks(sql::Transaction& tx, const Store& store, const Sql& condition,
                       sql::Lock lock) {
  const sql::Rows rows = select(tx, store, task_table(), condition, lock);
  OrphanTasks tasks(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    OrphanTask& task = tasks[row];
    std::string status;
    std::string summary;
    std::string counts;
    Fields(rows, row) >> task.id >> task.link >> task.label >> task.action >> status >>
        task.created_at >> task.changed_at >> task.operator_id >> task.reason >> task.note >>
        summary >> counts;
    task.status =
        OrphanTask::Status(std::ranges::find(task_statuses, status) - task_statuses.begin());
    json::parse(summary).get_to(task.summary);
    task.counts = protocol::counts_from(json::parse(counts));
  }
  return tasks;
}

void save_task(sql::Transaction& tx, const Store& store, const OrphanTask& task) {
  const StateTable table = task_table();
  Values row(table.columns.size());
  row << task.id << task.link << task.label << task.action << name_of(task.status)
      << task.created_at << task.changed_at << task.operator_id << task.reason << task.note
      << protocol::dump(task.summary) << counts_text(task.counts);
  save(tx, store, table, row);
}

void wake_for_orphans(sql::Transaction& tx, const Store& store, Instant at) {
  Values row(2);
  row << std::int64_t{1} << at;
  save(tx, store, alarm_table(), row);
}

Sql of_link(const std::string& link) {
  return Sql("link = {}", sql::Value::text(link));
}

LinkScanState read_scan_state(sql::Transaction& tx, const Store& store, const std::string& link) {
  return read_scan_states(tx, store, of_link(link))[link];
}

Names links_awaiting_answers(sql::Transaction& tx, const Store& store) {
  Names links;
  for (const auto& entry :
       read_scan_states(tx, store, Sql("step = {}", value_of(LinkScanState::Step::asking))))
    links.push_back(entry.first);
  return links;
}

std::optional<OrphanScan> last_scan_of(sql::Transaction& tx, const Store& store,
                                       const std::string& link) {
  const std::vector<OrphanScan> last = last_scans(tx, store, of_link(link));
  return last.empty() ? std::nullopt : std::optional(last.front());
}

void forget_link(sql::Transaction& tx, const Store& store, const std::string& link) {
  close_questions(tx, store, open_questions(tx, store, link));
  for (const char* table : {"orphan", "orphan_watch", "orphan_scan"})
    tx.execute(Sql("DELETE FROM {} WHERE {}", store.table(table), of_link(link)));
  tx.execute(
      Sql("UPDATE {} SET status = 'cleared', note = 'its link has changed or gone' WHERE {} AND "
          "status <> 'done'",
          store.table("orphan_task"), of_link(link)));
}

void replace_orphan_alarm(sql::Transaction& tx, const Store& store, Instant current,
                          std::optional<Instant> next) {
  const Sql table = store.table("orphan_alarm");
  const Sql is_current("due_at = {}", value_of(current));
  tx.execute(next ? Sql("UPDATE {} SET due_at = {} WHERE {}", table, value_of(*next), is_current)
                  : Sql("DELETE FROM {} WHERE {}", table, is_current));
}

}  // namespace sexton::store
