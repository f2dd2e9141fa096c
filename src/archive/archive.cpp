#include "archive/archive.h"

#include <fmt/core.h>

#include <unistd.h>
#include <algorithm>
#include <ranges>

#include "archive/destinations.h"
#include "archive/history.h"
#include "archive/presence.h"
#include "archive/run_folder.h"
#include "archive/tables.h"
#include "archive/traceability.h"
#include "sql/inspector.h"

namespace sexton::archive {
namespace {

void check_writable(const Destination& to) {
  Path existing = to.dir;
  std::error_code ignored;
  while (!std::filesystem::exists(existing, ignored)) existing = existing.parent_path();
  if (::access((existing / ".").c_str(), W_OK | X_OK) == 0) return;
  throw Error(ErrorKind::failed,
              fmt::format("{}: cannot write the archive in {}: {}", to.place.text,
                          existing.string(), std::generic_category().message(errno)));
}

void rehearse_history(sql::Transaction& tx, sql::Relation relation, const Destination& to) {
  const sql::Dialect& dialect = tx.dialect();
  try {
    tx.inspector().rehearse(copy_to_history(dialect, relation, sql::any_of({}), *to.history));
  } catch (const sql::Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    throw to.place.error(
        fmt::format("cannot archive to {}: {}", to.history->label, failure.what()),
        failure.cause() == sql::Cause::denied ? dialect.grant("INSERT", *to.history) : "");
  }
}

// Rows are removed from a history table only after the purge can no longer be undone.
void rehearse_removal(sql::Connection& db, const Destination& from) {
  sql::Transaction tx(db, {.read_only = true});
  const sql::Dialect& dialect = tx.dialect();
  try {
    tx.inspector().rehearse(sql::Sql("SELECT * FROM {}", dialect.relation({from.history})));
    tx.inspector().rehearse(dialect.remove({from.history}, sql::any_of({}), 0));
  } catch (const sql::Failure& failure) {
    if (failure.kind() == ErrorKind::transient) throw;
    throw from.place.error(
        fmt::format("cannot remove erased rows from {}: {}", from.history->label, failure.what()),
        failure.cause() == sql::Cause::denied ? dialect.grant("SELECT, DELETE", *from.history)
                                              : "");
  }
}

Section section_of(const Layout& layout) {
  const sql::Table& table = *layout.table;
  return {.table = table.label,
          .schema = table.label == table.name ? "" : table.schema,
          .name = table.name,
          .columns = sql::names_of(layout.columns)};
}

// Gives each transaction of a run a later time than the one before. Its files share that time,
// which tells the rows that went together from later ones with the same keys. Thread-safe.
class BatchClock {
 public:
  Instant next(Instant now) {
    const std::scoped_lock lock(mutex_);
    return latest_ = std::max(now, latest_ + Duration(1));
  }

 private:
  std::mutex mutex_;
  Instant latest_;
};

// One transaction's files: one for each folder.
class FileCopy final : public cascade::Copy {
 public:
  explicit FileCopy(BatchClock& clock) : clock_(clock) {}

  std::int64_t write(sql::Transaction& tx, sql::Relation relation, const sql::Sql& filter,
                     RunFolder& run) {
    const sql::Table& home = home_of(*relation.table);
    const Layout layout{&home, all_columns(home)};
    std::int64_t count = 0;
    read_in_chunks(tx, relation, filter, layout.columns, [&](const sql::Rows& rows) {
      writers_.try_emplace(&run, run).first->second.add(section_of(layout), rows,
                                                        copies_of(tx, layout, rows));
      count += std::ssize(rows);
    });
    return count;
  }

  void commit(sql::Transaction& tx) override {
    const Instant time = writers_.empty() ? Instant() : clock_.next(tx.inspector().now());
    for (auto& [run, writer] : writers_) writer.seal(time);
    tx.commit();
    for (auto& [run, writer] : writers_) writer.record_committed();
  }

 private:
  // With no key, only this count tells identical rows from one row that was archived twice.
  static std::vector<std::int64_t> copies_of(sql::Transaction& tx, const Layout& layout,
                                             const sql::Rows& rows) {
    std::vector<std::int64_t> copies(rows.size(), 1);
    const std::vector<std::size_t> key = layout.key();
    const auto keyed = [&](std::size_t row) { return is_keyed(key, rows, row); };
    if (std::ranges::all_of(std::views::iota(std::size_t{0}, rows.size()), keyed)) return copies;
    const std::vector<Presence> found = look_up(tx, layout, rows);
    for (std::size_t row = 0; row < rows.size(); ++row) copies[row] = found[row].identical;
    return copies;
  }

  BatchClock& clock_;
  std::map<RunFolder*, BatchWriter> writers_;
};

class Archive final : public cascade::Archiver {
 public:
  Archive(sql::Transaction& tx, Destinations destinations, bool dry_run)
      : destinations_(std::move(destinations)) {
    const Instant start = tx.inspector().now();
    for (const auto& [family, to] : destinations_) {
      for (const sql::Relation part : split_by_home({family})) {
        definitions_.try_emplace(part.table, tx, *part.table);
        if (to.history == nullptr) continue;
        check_history(tx.dialect(), *part.table, to);
        if (!dry_run) rehearse_history(tx, part, to);
        definitions_.try_emplace(to.history, tx, *to.history);
      }
      if (to.history != nullptr) continue;
      if (!dry_run) check_writable(to);
      runs_.try_emplace(to.dir / "", to.dir, tx.dialect().traits().name, start);
    }
  }

  bool covers(const sql::Table& family) const override { return destinations_.contains(&family); }

  std::unique_ptr<cascade::Copy> store(sql::Transaction& tx,
                                       const std::vector<cascade::RowsToDelete>& rows,
                                       std::unique_ptr<cascade::Copy> earlier) override {
    std::unique_ptr<cascade::Copy> copy =
        earlier ? std::move(earlier) : std::make_unique<FileCopy>(clock_);
    for (const cascade::RowsToDelete& to_delete : rows) {
      const std::string& label = to_delete.relation.table->label;
      try {
        const std::int64_t copied = store(tx, to_delete, dynamic_cast<FileCopy&>(*copy));
        if (copied == to_delete.count) continue;
        throw Error(ErrorKind::failed,
                    fmt::format("cannot archive {}: {} of {} rows were copied", label, copied,
                                to_delete.count),
                    "this batch was not deleted; look for a trigger or rule that drops rows");
      } catch (const sql::Failure& failure) {
        if (failure.kind() == ErrorKind::transient) throw;
        throw Error(ErrorKind::failed, fmt::format("cannot archive {}: {}", label, failure.what()),
                    "no row is deleted without its copy; put that right and run again");
      }
    }
    return copy;
  }

 private:
  std::int64_t store(sql::Transaction& tx, const cascade::RowsToDelete& to_delete,
                     FileCopy& files) {
    const Destination& to = destinations_.at(&to_delete.relation.table->family());
    std::int64_t copied = 0;
    for (const sql::Relation part : split_by_home(to_delete.relation)) {
      definitions_.at(&home_of(*part.table)).check(tx);
      copied +=
          to.history == nullptr
              ? files.write(tx, part, to_delete.filter, runs_.at(to.dir / ""))
              : tx.execute(copy_to_history(tx.dialect(), part, to_delete.filter, *to.history));
    }
    // The definition is checked after the INSERT, which is what locks the history table.
    if (to.history != nullptr) definitions_.at(to.history).check(tx);
    return copied;
  }

  Destinations destinations_;
  std::map<const sql::Table*, Definition> definitions_;
  BatchClock clock_;
  std::map<Path, RunFolder> runs_;  // by the archive's folder, with a closing slash
};

}  // namespace

std::unique_ptr<cascade::Archiver> plan_archive(sql::Connection& db, const config::Config& config,
                                                const sql::Catalog& catalog,
                                                cascade::PlanBuilder& builder, bool dry_run,
                                                Deleter deleter) {
  const cascade::Plan& plan = builder.draft();
  Sources sources{config, catalog, *plan.graph};
  for (const cascade::Family& family : plan.families) {
    if (family.deleted) sources.deleted.push_back(family.table);
  }
  Destinations destinations = find_destinations(sources);
  if (deleter == Deleter::retention) check_parents_are_archived(sources);
  if (deleter == Deleter::erasure) {
    for (const ArchivedTable& each : archived_tables(config, catalog, *plan.graph)) {
      if (!each.is_removed() || destinations.erase(each.family) == 0) continue;
      const Destination& own = each.destinations.front();
      if (own.history != nullptr && !dry_run) rehearse_removal(db, own);
    }
  }
  std::vector<std::size_t> covered;
  for (std::size_t i = 0; i < plan.families.size(); ++i) {
    if (destinations.contains(plan.families[i].table)) covered.push_back(i);
  }
  builder.archive_families(covered);
  // A history table's new rows, or its triggers' rows, may refer to those that are deleted.
  if (std::ranges::any_of(destinations, [](auto& each) { return each.second.history != nullptr; }))
    builder.keep_foreign_key_checks();
  if (destinations.empty()) return nullptr;
  sql::Transaction tx(db, {.read_only = true});
  return std::make_unique<Archive>(tx, std::move(destinations), dry_run);
}

}  // namespace sexton::archive
