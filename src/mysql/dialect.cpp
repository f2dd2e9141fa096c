#include "mysql/dialect.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "mysql/cycle.h"
#include "mysql/embedding_dialect.h"
#include "mysql/keys.h"
#include "mysql/literals.h"
#include "mysql/open_transactions.h"
#include "mysql/row_copier.h"
#include "mysql/state_dialect.h"
#include "mysql/trigger_dialect.h"
#include "sql/canonical.h"
#include "sql/embedded_ids.h"

namespace sexton::sql::mysql {
namespace {

constexpr std::size_t longest_name = 64;

// Enough of a TEXT or BLOB for an index to be selective, and short enough for any row format.
constexpr int indexed_prefix = 100;

bool sorts_by_position(const Column& column) {
  return base_type(column) == "enum" || base_type(column) == "set";
}

Sql index_names(const Table& table) {
  std::vector<Sql> names;
  for (const auto* indexes : {&table.indexes, &table.inner_indexes}) {
    for (const Index& index : *indexes) names.emplace_back(Identifier{index.name});
  }
  return join(names);
}

// A DELETE waits for every row that it reads, so it must read by an index even where a scan is
// cheaper. Oracle's MySQL takes a hint to that effect.
Sql oracle_delete(const Table& table, const Sql& filter, const Sql& limit) {
  const bool hinted = !table.indexes.empty() && table.name.find("*/") == std::string::npos;
  const Sql hint = hinted ? Sql("/*+ INDEX({}) */ ", Identifier{table.name}) : Sql();
  return Sql("DELETE {}FROM {} WHERE {}{}", hint, qualified(table), filter, limit);
}

// MariaDB takes index hints only in the form for several tables, which takes no LIMIT.
Sql mariadb_joined_delete(const Table& table, const Sql& filter, const Sql& limit) {
  const Sql name = qualified(table);
  const Sql forced("{} FORCE INDEX ({})", name, index_names(table));
  if (limit.empty()) return Sql("DELETE {} FROM {} WHERE {}", name, forced, filter);
  std::vector<Sql> keys;
  std::vector<Sql> equal;
  for (const Column* key : table.key()) {
    const Sql alias("sexton_k{}", Sql::number(keys.size()));
    keys.push_back(Sql("{} AS {}", column(*key), alias));
    equal.push_back(Sql("{} = {}", column(*key), alias));
  }
  return Sql(
      "DELETE {} FROM (SELECT {} FROM {} WHERE {}{}) AS sexton_keys"
      " STRAIGHT_JOIN {} ON {} WHERE {}",
      name, join(keys), forced, filter, limit, forced, all_of(equal), filter);
}

// Safe-update mode forces an index too, and with a LIMIT it refuses nothing. But it would bind the
// statements of triggers as well.
Sql mariadb_delete(const Table& table, const Sql& filter, const Sql& limit) {
  const Sql plain("DELETE FROM {} WHERE {}{}", qualified(table), filter, limit);
  if (!table.delete_triggers) {
    const Sql no_limit(" LIMIT {}", Sql::number(std::numeric_limits<std::int64_t>::max()));
    return Sql("{}{}{}", Sql::abridged("", Sql("SET STATEMENT sql_safe_updates = 1 FOR ")), plain,
               limit.empty() ? Sql::abridged("", no_limit) : Sql());
  }
  const bool can_join = limit.empty() ? !table.indexes.empty() : !table.key().empty();
  return can_join ? mariadb_joined_delete(table, filter, limit) : plain;
}

// An index serves `=` on an ENUM's position, but not `<` or `>`.
Sql later_members(const Column& column, std::int64_t position, bool descending) {
  const std::int64_t at_most = std::ranges::count(column.type, ',') + 1;
  std::vector<Sql> members;
  for (std::int64_t i = 0; i <= at_most; ++i) {
    if (descending ? i < position : i > position) members.push_back(Sql::number(i));
  }
  return members.empty() ? Sql("FALSE") : Sql("{} IN ({})", sql::column(column), join(members));
}

class MySqlDialect final : public Dialect {
 public:
  MySqlDialect(Maker maker, std::string_view account)
      : maker_(maker),
        traits_{.name = maker == Maker::mariadb ? "MariaDB" : "MySQL",
                .quote = '`',
                .delete_returning = maker == Maker::mariadb,
                .clustered_by_key = true,
                .batch_time = std::chrono::milliseconds(500)} {
    const std::size_t at = account.rfind('@');
    append_text(account.substr(0, at), grantee_);
    grantee_ += '@';
    append_text(account.substr(at + 1), grantee_);
  }

  const Traits& traits() const override { return traits_; }
  const RowCopier& copier() const override { return mysql::copier(); }
  const StateDialect& state_dialect() const override { return mysql::state_dialect(); }
  const TriggerDialect& trigger_dialect() const override { return mysql::trigger_dialect(); }
  const EmbeddingDialect& embedding_dialect() const override {
    return mysql::embedding_dialect(maker_);
  }
  const OpenTransactions& open_transactions() const override { return mysql::open_transactions(); }

  Sql relation(Relation relation) const override { return qualified(*relation.table); }
  Sql indexed(const Match& match) const override { return match_relation(match); }

  Sql read(const Column& column) const override { return read_exactly(column); }

  Sql value(const Column& column, Cell cell) const override {
    std::string literal;
    append_value(column, cell, literal);
    return Sql::trusted(std::move(literal));
  }

  Sql position(const Column& column) const override {
    return sorts_by_position(column) ? Sql("CAST({} AS UNSIGNED)", sql::column(column))
                                     : read(column);
  }

  // Spelt out, since neither server starts an index range from a comparison of rows.
  Sql after(const Columns& columns, const Rows& last, bool descending) const override {
    Sql rest;
    for (std::size_t i = columns.size(); i-- > 0;) {
      const Column& each = *columns[i];
      const Sql past = beyond(each, last.at(0, i), descending);
      rest = rest.empty() ? past
                          : Sql("({} OR ({} = {} AND {}))", past, column(each),
                                place(each, last.at(0, i)), rest);
    }
    return rest;
  }

  Sql filter(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_filter(*this, match);
    return match_filter(match);
  }

  Sql join(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_join(*this, match);
    return match_join(match, maker_);
  }

  Sql lock(const Table& table, Lock lock) const override {
    if (lock == Lock::none) return {};
    const bool skip = lock == Lock::skip && table.transactional;
    return skip ? Sql(" FOR UPDATE SKIP LOCKED") : Sql(" FOR UPDATE");
  }

  Sql remove(Relation relation, const Sql& filter, std::int64_t limit) const override {
    const Sql clause = limit > 0 ? Sql(" LIMIT {}", Sql::number(limit)) : Sql();
    return maker_ == Maker::oracle ? oracle_delete(*relation.table, filter, clause)
                                   : mariadb_delete(*relation.table, filter, clause);
  }

  std::vector<std::int64_t> remove_cycle(Transaction& tx,
                                         const std::vector<CycleMember>& members) const override {
    return delete_cycle(tx, members);
  }

  // The session turns the checks on again itself if the transaction fails.
  Sql set_key_checks(bool on) const override {
    return Sql("SET foreign_key_checks = {}", Sql::number(on ? 1 : 0));
  }

  Sql time(const Column& /*column*/, Instant time) const override {
    return Sql("TIMESTAMP {}", Value::text(format_sql_time(time)));
  }

  // Only text that fits the pattern is parsed, since a warning would fail a DELETE.
  Sql text_time(const Column& column, Duration offset) const override {
    const Sql text("CONVERT({} USING utf8mb4)", sql::column(column));
    const Sql clock(
        "IF(CHAR_LENGTH({}) = 10, '00:00', "
        "REGEXP_SUBSTR(SUBSTRING({}, 12, 15), '^[0-9:.]+'))",
        text, text);
    const Sql civil("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', CONCAT(LEFT({}, 10), ' ', {}))", text,
                    clock);
    const Sql zone("NULLIF(REGEXP_SUBSTR(UPPER(SUBSTRING({}, 17)), '[Z+-][0-9:]*'), '')", text);
    const Sql hhmm("CAST(RPAD(REPLACE(REPLACE({}, 'Z', '+'), ':', ''), 5, '0') AS SIGNED)", zone);
    const Sql east("IFNULL(({} DIV 100 * 60 + {} MOD 100) * 60000000, {})", hhmm, hhmm,
                   Sql::number(offset.count()));
    const Value pattern = Value::text(fmt::format("^{}\\z", iso_time_pattern()));
    return Sql("(CASE WHEN {} REGEXP {} THEN {} END)", text, Sql::abridged("'...'", pattern),
               Sql::abridged("...", Sql("{} - {}", civil, east)));
  }

  Sql not_a_time(const Column& column) const override {
    const Sql name = sql::column(column);
    if (column.type_class == TypeClass::instant) return Sql("{} = 0", name);
    if (column.type_class != TypeClass::date && column.type_class != TypeClass::civil_time) {
      return {};
    }
    return Sql("(YEAR({}) = 0 OR MONTH({}) = 0 OR DAYOFMONTH({}) = 0)", name, name, name);
  }

  std::string create_index(const Table& table, const Columns& columns) const override {
    std::string name = table.name;
    std::vector<Sql> parts;
    for (const Column* each : columns) {
      name += '_' + each->name;
      const bool large = each->type.ends_with("text") || each->type.ends_with("blob");
      parts.push_back(large ? Sql("{}({})", column(*each), Sql::number(indexed_prefix))
                            : column(*each));
    }
    if (name.size() > longest_name) name = columns.front()->name;
    return Sql("CREATE INDEX {} ON {} ({}){};", Identifier{name}, qualified(table),
               sql::join(parts), table.transactional ? Sql(" LOCK = NONE") : Sql())
        .show('`');
  }

  std::string grant(Pattern privileges, const Table& table) const override {
    return fmt::format("GRANT {} ON {} TO {};", privileges.text, qualified(table).show('`'),
                       grantee_);
  }

  // Any user may turn the checks off, but only one with PROCESS can see every foreign key.
  std::string grant_to_skip_key_checks() const override {
    return fmt::format("GRANT PROCESS ON *.* TO {};", grantee_);
  }

 private:
  Sql place(const Column& column, Cell position) const {
    return sorts_by_position(column) ? Sql(Value(Cell{Storage::integer, position.bytes}))
                                     : value(column, position);
  }

  Sql beyond(const Column& column, Cell last, bool descending) const {
    if (base_type(column) == "enum") return later_members(column, last.integer(), descending);
    return Sql("{} {} {}", sorts_by_position(column) ? position(column) : sql::column(column),
               descending ? Sql("<") : Sql(">"), place(column, last));
  }

  Maker maker_;
  Traits traits_;
  std::string grantee_;
};

}  // namespace

std::unique_ptr<Dialect> make_dialect(Maker maker, std::string_view account) {
  return std::make_unique<MySqlDialect>(maker, account);
}

}  // namespace sexton::sql::mysql
