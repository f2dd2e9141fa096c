#include "exports/seen_rows.h"

#include <absl/strings/escaping.h>

#include "sql/connect.h"

namespace sexton::exports {
namespace {

// A JSON array is one value however many rows it lists, which keeps the statements short.
sql::Sql name_table(const sql::Rows& identities) {
  std::string list = "[";
  for (std::size_t row = 0; row < identities.size(); ++row) {
    list.append(row == 0 ? "\"" : ",\"")
        .append(absl::Base64Escape(identities.fingerprint(row, 0, identities.width())))
        .append("\"");
  }
  return sql::Sql("json_each({})", sql::Value::text(list + ']'));
}

}  // namespace

SeenRows::SeenRows() : db_(sql::open_scratch()), tx_(*db_) {
  tx_.execute(sql::Sql(
      "CREATE TABLE seen (family INT, name TEXT, query INT, PRIMARY KEY (family, name)) WITHOUT "
      "ROWID"));
}

std::vector<bool> SeenRows::add(std::size_t family, const sql::Rows& identities) {
  std::vector<bool> are_new(identities.size(), true);
  const std::int64_t added = tx_.execute(
      sql::Sql("INSERT OR IGNORE INTO seen SELECT {}, value, {} FROM {}", sql::Sql::number(family),
               sql::Sql::number(query_), name_table(identities)));
  if (added == std::ssize(identities)) return are_new;
  are_new = has(family, identities);
  are_new.flip();
  return are_new;
}

std::vector<bool> SeenRows::has(std::size_t family, const sql::Rows& identities) {
  const sql::Rows found = tx_.query(sql::Sql(
      "SELECT key FROM {} CROSS JOIN seen ON family = {} AND name = value WHERE query < {}",
      name_table(identities), sql::Sql::number(family), sql::Sql::number(query_)));
  std::vector<bool> are_seen(identities.size());
  for (std::size_t row = 0; row < found.size(); ++row)
    are_seen.at(found.at(row, 0).integer()) = true;
  return are_seen;
}

}  // namespace sexton::exports
