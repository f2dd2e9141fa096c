#include "archive/edits.h"

#include <algorithm>

#include "archive/references.h"

namespace sexton::archive {
namespace {

// The text is NULL if the row was archived without a column that the template reads.
sql::Value filled(const graph::Assignment& assignment, const Section& section,
                  const sql::Rows& row) {
  std::string text = assignment.texts.front();
  for (std::size_t i = 0; i < assignment.reads.size(); ++i) {
    const sql::Column& column = *assignment.reads[i];
    const auto place =
        std::size_t(std::ranges::find(section.columns, column.name) - section.columns.begin());
    if (place == row.width() || row.at(0, place).is_null()) return {};
    text += canonical_text(column, row.at(0, place)) + assignment.texts[i + 1];
  }
  return sql::Value::text(text);
}

std::string with_values(const Path& file, const Section& section, const std::string& line,
                        const Edit& edit) {
  sql::Rows before(section.columns.size());
  const std::int64_t copies = read_row(file, section, line, before);
  std::map<std::string, sql::Value> values = edit.values;
  for (const graph::Assignment* each : edit.templates)
    values.try_emplace(each->column->name, filled(*each, section, before));
  sql::Rows after(before.width());
  for (std::size_t i = 0; i < before.width(); ++i) {
    const auto value = values.find(section.columns[i]);
    after.add(value == values.end() ? before.at(0, i) : value->second.cell());
  }
  std::string changed;
  append_row(section, after, 0, copies, changed);
  changed.pop_back();
  return changed;
}

}  // namespace

void for_each_edited(
    const BatchFile& batch, const Edits& edits,
    const std::function<void(std::size_t section, std::int64_t number, std::string line)>& visit) {
  std::int64_t next = 0;
  for_each_line(batch, [&](std::size_t section, std::string line) {
    const std::int64_t number = next++;
    const auto edit = edits.find(number);
    if (edit == edits.end()) return visit(section, number, std::move(line));
    if (edit->second.kind != Edit::Kind::changed) return;
    visit(section, number, with_values(batch.path, batch.sections[section], line, edit->second));
  });
}

}  // namespace sexton::archive
