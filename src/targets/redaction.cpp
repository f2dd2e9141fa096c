#include "targets/redaction.h"

#include <algorithm>
#include <set>

#include "cascade/plan/statements.h"
#include "targets/delivery_queue.h"

namespace sexton::targets {
namespace {

// The delivery holds the list as one more value, under this name.
constexpr const char* changed_list = "sexton_changed";

store::Names list_changes(const cascade::Changing& changing) {
  std::set<std::string> names;
  for (const graph::Link* link : changing.links) {
    for (const graph::Assignment& each : link->set) names.insert(each.column->name);
  }
  return {names.begin(), names.end()};
}

// A target of files is told only of its own columns, as its templates spell them. A generated
// column may follow from any other; if it has not changed, its row still names the file.
store::Names changes_for(const Binding& binding, const store::Names& changes) {
  if (!std::holds_alternative<config::Files>(binding.target->kind)) return changes;
  store::Names own = binding.target->columns();
  std::erase_if(own, [&](const std::string& name) {
    const sql::Column& column = *binding.end_of({name}).columns.front();
    return !column.generated && std::ranges::count(changes, column.name) == 0;
  });
  return own;
}

}  // namespace

void queue_redactions(sql::Transaction& tx, const store::Store& store,
                      const std::deque<Binding>& bindings, const cascade::Changing& changing,
                      const std::function<const store::Tombstone&(std::size_t)>& deletion_of) {
  const sql::Dialect& dialect = tx.dialect();
  const sql::Table& table = *changing.rows.relation.table;
  for (const Binding& binding : bindings) {
    if (&binding.key.table() != &table.family()) continue;
    const store::Names changed = changes_for(binding, list_changes(changing));
    if (changed.empty()) continue;
    const std::string changes = store::lines_of(changed);
    const sql::Rows rows = tx.query(sql::Sql(
        "SELECT sexton_n, {} FROM {} WHERE {} {}",
        cascade::statements::read_list(dialect, binding.columns()), dialect.join(changing.rows),
        sql::all_of({changing.condition}), dialect.lock(table, changing.lock)));
    DeliveryQueue queue(tx, store);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      sql::Rows values(rows.width());
      values.add(rows, row, 1, rows.width() - 1);
      values.add({sql::Storage::text, changes});
      store::Delivery made = binding.delivery(store::DeliveryStep::redact, std::move(values));
      made.columns.emplace_back(changed_list);
      if (deletion_of) {
        queue.add(binding, std::move(made), deletion_of(std::size_t(rows.at(row, 0).integer())));
      } else {
        queue.add(std::move(made));
      }
    }
    queue.save();
  }
}

store::Names changed_columns(const store::Delivery& delivery) {
  const std::optional<sql::Cell> list = delivery.cell(changed_list);
  return list ? store::names_in(std::string(list->bytes)) : store::Names();
}

}  // namespace sexton::targets
