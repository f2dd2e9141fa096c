#include "sql/dialect.h"

namespace sexton::sql {

Match match_own(Relation relation, const Columns& columns, const Rows& keys) {
  Match match{.relation = relation, .keys = &keys};
  for (const Column* column : columns) match.columns.push_back({column, column});
  return match;
}

Sql column(const Column& column) {
  return column.expression ? *column.expression : Sql(Identifier{column.name});
}

}  // namespace sexton::sql
