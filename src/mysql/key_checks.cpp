#include "mysql/key_checks.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <set>

#include "mysql/grants.h"
#include "mysql/literals.h"

namespace sexton::sql::mysql {
namespace {

// MariaDB lists a table by its file's name, in which `a-b` is `a@002db`.
Sql referred_name(Maker maker) {
  if (maker != Maker::mariadb) return Sql("ref_name");
  const auto part = [](int place) {
    return Sql(
        "CONVERT(CONVERT(CAST(SUBSTRING_INDEX(ref_name, '/', {}) AS BINARY) USING filename)"
        " USING utf8mb4)",
        Sql::number(place));
  };
  return Sql("CONCAT({}, '/', {})", part(1), part(-1));
}

// A new reference locks the entry of the index that its key refers to, and a locked row has only
// its entry in the primary key locked.
bool waits_for_row_lock(const ForeignKey& key) {
  return key.to_columns == key.to->primary_key;
}

bool compare_plainly(const Column* from, const Column* to) {
  return base_type(*from) == base_type(*to) && from->collation == to->collation &&
         from->type_class != TypeClass::other && from->type_class != TypeClass::real;
}

}  // namespace

std::optional<Rows> InnoDbKeys::select(const Sql& columns) {
  if (!may_read_) may_read_ = Grants(session_.query(Sql("SHOW GRANTS"))).on_schema("PROCESS", "");
  if (!*may_read_) return std::nullopt;
  const Sql list =
      session_.maker() == Maker::mariadb ? Sql("innodb_sys_foreign") : Sql("innodb_foreign");
  try {
    return session_.query(Sql("SELECT {} FROM information_schema.{}", columns, list));
  } catch (const Failure& failure) {
    // A server or a proxy that only speaks MySQL's protocol may not have the list at all.
    if (failure.kind() == ErrorKind::transient) throw;
    may_read_ = false;
    return std::nullopt;
  }
}

std::string InnoDbKeys::stamp() {
  const std::optional<Rows> sum =
      select(Sql("IFNULL(SUM(CRC32(CONCAT_WS(' ', id, for_name, ref_name, n_cols))), 0)"));
  return sum ? std::string(sum->at(0, 0).bytes) : "";
}

// A name that is spelt otherwise in the list, or that two tables share but for case, gives counts
// that differ. The checks then stay on.
void InnoDbKeys::set_key_checks(Catalog& catalog) {
  const std::optional<Rows> keys = select(referred_name(session_.maker()));
  std::map<std::string, int> listed;
  for (std::size_t row = 0; keys && row < keys->size(); ++row)
    ++listed[absl::AsciiStrToLower(std::string(keys->at(row, 0).bytes))];
  std::map<const Table*, int> seen;
  std::set<const Table*> checked;
  for (const Table& table : catalog.tables) {
    for (const ForeignKey& key : table.foreign_keys) {
      ++seen[key.to];
      if (!waits_for_row_lock(key) ||
          !std::ranges::equal(table.columns_named(key.columns),
                              key.to->columns_named(key.to_columns), compare_plainly)) {
        checked.insert(key.to);
      }
    }
  }
  for (Table& table : catalog.tables) {
    if (table.hidden_referrers || checked.contains(&table)) continue;
    if (!keys) {
      table.key_checks = KeyChecks::needs_grant;
    } else if (listed[absl::AsciiStrToLower(table.schema + '/' + table.name)] == seen[&table]) {
      table.key_checks = KeyChecks::skipped;
    }
  }
}

}  // namespace sexton::sql::mysql
