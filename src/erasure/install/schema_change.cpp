#include "erasure/install/schema_change.h"

namespace sexton::erasure {

void change_schema(Database& database, const std::vector<sql::Sql>& statements,
                   const sql::Definer& definer) {
  const sql::Dialect& dialect = database.db->dialect();
  database.write([&](sql::Transaction& tx) {
    for (const sql::Sql& statement : statements) {
      const std::string text =
          sql::spell(statement, dialect.state_dialect(), dialect.traits().quote);
      tx.execute(sql::Sql::trusted(dialect.trigger_dialect().with_definer(text, definer)));
    }
  });
}

}  // namespace sexton::erasure
