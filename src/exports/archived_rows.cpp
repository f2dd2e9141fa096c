#include "exports/archived_rows.h"

#include <fmt/core.h>

#include <algorithm>

#include "archive/run_folder.h"
#include "cascade/plan/statements.h"
#include "erasure/archives/search.h"
#include "graph/tenants.h"

namespace sexton::exports {
namespace {

// Ownership assigns rows to deletions, and the export stands for one.
constexpr std::int64_t this_export = 1;

std::set<const sql::Table*> families_of(const archive::ArchivedTables& tables) {
  std::set<const sql::Table*> families;
  for (const archive::ArchivedTable& table : tables) families.insert(table.family);
  return families;
}

// Adds an archived row to `rows`, with NULL for a column that its table has got since.
void add_as_today(const archive::Section& section, const sql::Rows& archived,
                  const sql::Columns& columns, sql::Rows& rows) {
  for (const sql::Column* column : columns) {
    const auto place = std::ranges::find(section.columns, column->name);
    rows.add(place == section.columns.end() ? sql::Cell()
                                            : archived.at(0, place - section.columns.begin()));
  }
}

}  // namespace

ArchivedRows::ArchivedRows(const erasure::Database& database, cascade::PagedReader& reader,
                           const graph::Graph& own, const graph::Entity& entity,
                           archive::ArchivedTables tables)
    : database_(database),
      reader_(reader),
      entities_{entity},
      tables_(std::move(tables)),
      index_(reader, database.catalog, own, entities_, families_of(tables_), false),
      ownership_(reader, index_, own, erasure::policy_tables(database.config, database.catalog),
                 archive::Ownership::Purpose::copy) {
  for (const archive::ArchivedTable& table : tables_) {
    if (const sql::Column* tenant =
            graph::tenant_column_of(*table.family, database.config, database.catalog))
      index_.tenant_columns[table.family] = tenant->name;
  }
  for (const archive::ArchivedTable& table : tables_) {
    for (const archive::Destination& to : table.destinations)
      to.history != nullptr ? index_.add_history(to, *table.family) : add_folder(to);
  }
}

void ArchivedRows::add_folder(const archive::Destination& folder) {
  if (!folders_.insert(std::filesystem::weakly_canonical(folder.dir) / "").second) return;
  if (!std::filesystem::exists(folder.dir)) {
    warnings.insert(folder.describe() +
                    " is not on this machine, so no archived row was read there");
    return;
  }
  locks_.emplace_back(archive::archive_of(folder.dir), archive::FileLock::Mode::shared);
  for (archive::Manifest& run : archive::find_runs(folder.dir)) {
    if (run.engine != reader_.dialect().traits().name) {
      index_.unseen.insert(run.folder.string() + ", whose rows are from " + run.engine);
      continue;
    }
    index_.add_run(folder, run);
    runs_.push_back(std::move(run));
  }
}

void ArchivedRows::add_keys(const graph::End& referred, const sql::Rows& keys) {
  const std::int64_t point = graph::point_id(referred);
  if (!index_.referred.contains(point)) return;
  store::ErasedKeys own;
  for (std::size_t row = 0; row < keys.size(); ++row)
    own.push_back({this_export, point, keys.fingerprint(row, 0, keys.width())});
  ownership_.add_erased(own);
}

void ArchivedRows::copy(const std::optional<std::string>& tenant,
                        const std::function<TableText&(const sql::Table&)>& text_of) {
  ownership_.trace();
  ownership_.include_live_rows();
  if (ownership_.has_earlier_entity()) {
    warnings.emplace(
        "a row with this ID was archived, and may be someone else's; it is left out, with the rows "
        "that were archived with it or before it");
  }
  for (const std::string& each : index_.unseen) warnings.insert("not searched: " + each);
  std::set<std::size_t> sources;
  for (std::size_t source = 0; source < index_.sources.size(); ++source) sources.insert(source);
  auto doubts = ownership_.in_doubt();
  if (tenant) doubts.merge(ownership_.of_other_tenants(sources, {{this_export, *tenant}}));
  if (!doubts.empty()) {
    const archive::RowSource& source = *doubts.begin()->second;
    throw Error(ErrorKind::refused,
                fmt::format("rows of {} in {} may be someone else's, since a key was used twice",
                            source.family->label, source.destination.describe()),
                "nothing was exported; use a config without that archive, and search it by hand");
  }
  for (const archive::Manifest& run : runs_) {
    for (const archive::BatchFile& batch : run.batches) copy_batch(batch, sources, text_of);
  }
  for (const std::size_t source : sources) {
    if (index_.sources[source].destination.history != nullptr)
      copy_history(source, text_of(*index_.sources[source].family));
  }
}

// A column that has been dropped or renamed may be a secret one, so it is left out.
void ArchivedRows::copy_batch(const archive::BatchFile& batch, const std::set<std::size_t>& sources,
                              const std::function<TableText&(const sql::Table&)>& text_of) {
  const archive::Edits own = ownership_.edits_of(batch, sources);
  if (own.empty()) return;
  std::int64_t number = 0;
  TableText* text = nullptr;
  sql::Rows rows;
  archive::for_each_line(batch, [&](std::size_t index, const std::string& line) {
    if (!own.contains(number++)) return;
    const archive::Section& section = batch.sections[index];
    const sql::Table& table = *archive::table_of(database_.catalog, section);
    for (const std::string& name : section.columns) {
      if (table.column(name) != nullptr) continue;
      warnings.insert(fmt::format("archived rows have the former column {}.{}, which is left out",
                                  table.label, name));
    }
    if (text != &text_of(table) || rows.is_full_part()) {
      if (text != nullptr) text->add(rows);
      text = &text_of(table);
      rows = sql::Rows(text->columns().size());
    }
    sql::Rows archived(section.columns.size());
    for (auto copies = archive::read_row(batch.path, section, line, archived); copies > 0; --copies)
      add_as_today(section, archived, text->columns(), rows);
  });
  if (text != nullptr) text->add(rows);
}

void ArchivedRows::copy_history(std::size_t source, TableText& text) {
  const sql::Dialect& dialect = reader_.dialect();
  const archive::RowSource& from = index_.sources[source];
  const sql::Table& history = *from.destination.history;
  std::vector<sql::Sql> selected;
  for (const sql::Column* column : text.columns()) {
    const sql::Column* copy = history.column(column->name);
    selected.push_back(copy == nullptr ? sql::Sql("NULL") : select_for_export(dialect, *copy));
  }
  if (selected.empty()) return;
  ownership_.for_each_in_history(
      source, [&](const graph::Link* /*link*/, const sql::Rows& identities,
                  const std::set<std::string>& /*digests*/, const sql::Rows& /*gone*/) {
        reader_.stream(
            sql::Sql("SELECT {} FROM {} WHERE {}", sql::join(selected),
                     dialect.relation({&history}),
                     cascade::statements::among(dialect, {&history}, from.identity, identities)),
            [&](const sql::Rows& rows) { text.add(rows); });
      });
}

}  // namespace sexton::exports
