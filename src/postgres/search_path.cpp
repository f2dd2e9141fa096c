#include "postgres/search_path.h"

#include "postgres/state_dialect.h"

namespace sexton::sql::postgres {

Sql with_search_path(const std::string& home, const Sql& statement) {
  const Sql block(
      "DECLARE sexton_path text := current_setting('search_path');\nBEGIN\n"
      "PERFORM set_config('search_path', string_agg(quote_ident(part), ', '), true) FROM "
      "unnest(\n"
      "  'pg_catalog'::name || current_schemas(false) || {}::name || ARRAY(\n"
      "    SELECT DISTINCT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = "
      "extnamespace)\n"
      "  || 'pg_temp'::name) part;\n"
      "{};\nPERFORM set_config('search_path', sexton_path, true);\nEND",
      Value::text(home), statement);
  return Sql("DO {}", dollar_quoted(block));
}

}  // namespace sexton::sql::postgres
