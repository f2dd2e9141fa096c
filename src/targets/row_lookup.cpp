#include "targets/row_lookup.h"

#include <absl/strings/escaping.h>

#include "cascade/plan/statements.h"

namespace sexton::targets {

sql::Rows rows_with(sql::Transaction& tx, const Binding& binding, const graph::End& end,
                    const sql::Rows& texts, std::int64_t limit) {
  const sql::Column text{.type = "text", .type_class = sql::TypeClass::text};
  sql::Rows keys(texts.width());
  sql::Match match{.relation = end.relation, .keys = &keys};
  for (const sql::Column* column : end.columns) {
    const bool is_binary = column->type_class == sql::TypeClass::binary;
    match.columns.push_back({column, is_binary ? column : &text, false});
  }
  for (std::size_t row = 0; row < texts.size(); ++row) {
    for (std::size_t i = 0; i < texts.width(); ++i) {
      const sql::Cell cell = texts.at(row, i);
      if (cell.is_null() || match.columns[i].source == &text) {
        keys.add(cell);
      } else {
        keys.add({sql::Storage::blob, absl::HexStringToBytes(std::string(cell.bytes))});
      }
    }
  }
  return tx.query(sql::Sql("SELECT sexton_n, {} FROM {} WHERE {} LIMIT {}",
                           cascade::statements::read_list(tx.dialect(), binding.columns()),
                           tx.dialect().join(match), sql::all_of({binding.is_living}),
                           sql::Sql::number(limit)));
}

}  // namespace sexton::targets
