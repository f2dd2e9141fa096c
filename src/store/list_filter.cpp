#include "store/list_filter.h"

namespace sexton::store {

using sql::Sql;

Sql PageRange::select(const Sql& condition) const {
  return Sql("WHERE {} ORDER BY id {} LIMIT {}",
             sql::all_of({condition, after ? Sql("id > {}", Sql::number(*after)) : Sql(),
                          before ? Sql("id < {}", Sql::number(*before)) : Sql()}),
             after ? Sql("ASC") : Sql("DESC"), Sql::number(limit));
}

// LIKE would need its wildcards escaped, in a different way on each engine.
Sql any_contains(const Names& columns, const std::string& search) {
  if (search.empty()) return {};
  std::vector<Sql> terms;
  for (const std::string& column : columns) {
    const Sql name = sql::name_list({column});
    terms.push_back(Sql("replace(lower({}), lower({}), '') <> lower({})", name,
                        sql::Value::text(search), name));
  }
  return sql::any_of(terms);
}

Sql equals_if_given(sql::Pattern column, const std::string& value) {
  return value.empty() ? Sql() : Sql("{} = {}", Sql(column), sql::Value::text(value));
}

}  // namespace sexton::store
