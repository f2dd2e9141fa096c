#include "erasure/archives/entity_rows.h"

#include <algorithm>
#include <set>

#include "archive/references.h"
#include "archive/run_folder.h"
#include "graph/reach.h"

namespace sexton::erasure {
namespace {

std::vector<std::string> texts_in(const archive::Section& section, const sql::Rows& row,
                                  const sql::Columns& columns) {
  std::vector<std::string> texts(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == nullptr) continue;
    const auto place =
        std::size_t(std::ranges::find(section.columns, columns[i]->name) - section.columns.begin());
    if (place < row.width() && !row.at(0, place).is_null())
      texts[i] = archive::canonical_text(*columns[i], row.at(0, place));
  }
  return texts;
}

}  // namespace

std::vector<archive::Destination> archives_of(const Database& database, const sql::Table& table,
                                              bool with_kept) {
  std::vector<archive::Destination> archives;
  std::set<archive::Path> folders;
  for (const config::TableOptions& options : database.config.tables) {
    if (!options.archive) continue;
    const config::Archive& to = *options.archive;
    if (!with_kept && to.on_erase == config::OnErase::keep) continue;
    if (to.dir && std::filesystem::exists(*to.dir) && folders.insert(*to.dir).second)
      archives.push_back({options.place, nullptr, *to.dir});
    const sql::Table* source = graph::look_for_table(database.catalog, options.table);
    if (!to.table || source == nullptr || &source->family() != &table.family()) continue;
    if (const sql::Table* history = graph::look_for_table(database.catalog, *to.table))
      archives.push_back({options.place, history, {}});
  }
  return archives;
}

void for_each_archived_row(const Database& database, const archive::Destination& folder,
                           const sql::Table& table, const sql::Columns& columns,
                           const std::function<void(const std::vector<std::string>&)>& visit) {
  const auto is_of_table = [&](const archive::Section& section) {
    const sql::Table* own = archive::table_of(database.catalog, section);
    return own != nullptr && &own->family() == &table.family();
  };
  const archive::FileLock lock(archive::archive_of(folder.dir), archive::FileLock::Mode::shared);
  for (const archive::Manifest& run : archive::find_runs(folder.dir)) {
    for (const archive::BatchFile& batch : run.batches) {
      std::vector<bool> are_wanted;
      for (const archive::Section& each : batch.sections) are_wanted.push_back(is_of_table(each));
      if (std::ranges::count(are_wanted, true) == 0) continue;
      archive::for_each_line(batch, [&](std::size_t index, const std::string& line) {
        if (!are_wanted[index]) return;
        const archive::Section& section = batch.sections[index];
        sql::Rows row(section.columns.size());
        archive::read_row(batch.path, section, line, row);
        visit(texts_in(section, row, columns));
      });
    }
  }
}

}  // namespace sexton::erasure
