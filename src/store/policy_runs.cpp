#include "store/policy_runs.h"

#include "protocol/counts_json.h"
#include "store/table_name.h"
#include "store/tombstones.h"

namespace sexton::store {
namespace {

using sql::Sql;
using std::chrono::milliseconds;

constexpr std::int64_t runs_kept = 100;

const Names run_columns{"policy",  "began_at", "took_ms", "complete",
                        "blocked", "counts",   "fault",   "notes"};

}  // namespace

void save_run(sql::Connection& db, const Store& store, const PolicyRun& run) {
  sql::Transaction tx(db, {.lock_wait = std::chrono::seconds(5)});
  Values row(run_columns.size());
  row << run.policy << run.began_at << std::chrono::ceil<milliseconds>(run.took).count()
      << std::int64_t(run.is_complete) << run.blocked << counts_text(run.tables) << run.fault
      << lines_of(run.notes);
  const Sql own("{} WHERE policy = {}", store.table("run"), sql::Value::text(run.policy));
  if (!run.fault.empty()) {
    tx.execute(Sql("DELETE FROM {} AND fault = {} AND counts = {}", own,
                   sql::Value::text(run.fault), sql::Value::text(counts_text({}))));
  }
  store.insert(tx, "run", run_columns, row);
  for (const std::int64_t id : numbers_in(tx.query(Sql(
           "SELECT id FROM {} ORDER BY id DESC LIMIT 1 OFFSET {}", own, Sql::number(runs_kept))))) {
    tx.execute(Sql("DELETE FROM {} AND id <= {}", own, Sql::number(id)));
  }
  tx.commit();
}

std::vector<PolicyRun> read_runs(sql::Transaction& tx, const Store& store,
                                 const std::string& policy) {
  const sql::Rows rows =
      tx.query(Sql("SELECT {} FROM {} WHERE policy = {} ORDER BY id DESC",
                   sql::name_list(run_columns), store.table("run"), sql::Value::text(policy)));
  std::vector<PolicyRun> runs(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    PolicyRun& run = runs[row];
    std::int64_t took_ms = 0;
    std::int64_t complete = 0;
    std::string counts;
    std::string notes;
    Fields(rows, row) >> run.policy >> run.began_at >> took_ms >> complete >> run.blocked >>
        counts >> run.fault >> notes;
    run.notes = names_in(notes);
    run.took = milliseconds(took_ms);
    run.is_complete = complete != 0;
    if (!counts.empty()) run.tables = protocol::counts_from(nlohmann::json::parse(counts));
  }
  return runs;
}

std::optional<Instant> last_policy_success(sql::Connection& db, const Store& store,
                                           const std::string& policy) {
  const sql::Rows row = sql::read(db, Sql("SELECT last_run FROM {} WHERE policy = {}",
                                          store.table("schedule"), sql::Value::text(policy)));
  std::optional<Instant> last;
  if (!row.empty()) Fields(row, 0) >> last;
  return last;
}

}  // namespace sexton::store
