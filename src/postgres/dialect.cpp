#include "postgres/dialect.h"

#include <algorithm>

#include "postgres/embedding_dialect.h"
#include "postgres/keys.h"
#include "postgres/open_transactions.h"
#include "postgres/row_copier.h"
#include "postgres/state_dialect.h"
#include "postgres/trigger_dialect.h"
#include "sql/canonical.h"
#include "sql/embedded_ids.h"

namespace sexton::sql::postgres {
namespace {

// A match's arrays side by side, as a table.
struct KeyTable {
  std::vector<Sql> columns;  // of the matched table
  std::vector<Sql> values;   // what each is to equal
  Sql function;
  Sql names;
};

KeyTable key_table(const std::vector<KeyArray>& arrays) {
  KeyTable table;
  std::vector<Sql> arguments;
  std::vector<Sql> names;
  for (const KeyArray& each : arrays) {
    const Sql name("sexton_{}", Sql::number(names.size()));
    table.columns.push_back(each.column);
    table.values.push_back(each.cast_to ? Sql("{}::{}", name, *each.cast_to) : name);
    arguments.push_back(each.array);
    names.push_back(name);
  }
  table.function = Sql("unnest({})", join(arguments));
  table.names = join(names);
  return table;
}

bool has_period(const Match& match) {
  return match.columns.back().rule == KeyColumn::Rule::overlapping;
}

// Holds where a row matches a row of the keys' table.
Sql matches(const Match& match, KeyTable keys) {
  Sql overlap;
  if (has_period(match)) {
    overlap = Sql(" AND {} && {}", keys.columns.back(), keys.values.back());
    keys.columns.pop_back();
    keys.values.pop_back();
  }
  return Sql("({}) = ({}){}", join(keys.columns), join(keys.values), overlap);
}

std::vector<KeyArray> key_arrays(const Match& match) {
  std::vector<KeyArray> arrays;
  arrays.reserve(match.columns.size());
  for (std::size_t i = 0; i < match.columns.size(); ++i) arrays.push_back(key_array(match, i));
  return arrays;
}

// Whether every table that the relation reads has an index that starts with the column.
bool is_indexed(Relation relation, const Column& column) {
  if (column.expression) return true;
  return std::ranges::all_of(relation.table->members(), [&](const Table* member) {
    return member->partitioned || std::ranges::any_of(member->indexes, [&](const Index& index) {
             return !index.partial && index.columns.front() == column.name;
           });
  });
}

class PostgresDialect final : public Dialect {
 public:
  PostgresDialect(int version, std::string role)
      : hashes_lists_(version >= 140000),
        traits_{.name = "PostgreSQL",
                .delete_returning = true,
                .address_ranges = version >= 140000,
                .prepared_keeps_locks = true,
                .loads_in_bulk = true,
                .batch_time = std::chrono::seconds(1)},
        role_(std::move(role)) {}

  const Traits& traits() const override { return traits_; }
  const RowCopier& copier() const override { return postgres::copier(); }
  const StateDialect& state_dialect() const override { return postgres::state_dialect(); }
  const TriggerDialect& trigger_dialect() const override { return postgres::trigger_dialect(); }
  const EmbeddingDialect& embedding_dialect() const override {
    return postgres::embedding_dialect();
  }
  const OpenTransactions& open_transactions() const override {
    return postgres::open_transactions();
  }

  // A partitioned table holds no rows itself: its partitions are not tables that inherit.
  Sql relation(Relation relation) const override {
    const Sql name = qualified_name(*relation.table);
    return relation.only && !relation.table->partitioned ? Sql("ONLY {}", name) : name;
  }

  Sql read(const Column& column) const override { return sql::column(column); }
  Sql position(const Column& column) const override { return read(column); }

  // Before version 18, `replace` refuses a collation that is not deterministic.
  Sql plain_text(const Column& column) const override {
    return Sql("({} COLLATE \"default\")", Dialect::plain_text(column));
  }

  // Text is sent with no type, and takes the column's.
  Sql value(const Column& column, Cell cell) const override {
    const bool is_number = cell.storage == Storage::integer || cell.storage == Storage::real;
    if (is_number && column.type_class != TypeClass::integer) cell.storage = Storage::text;
    return Value(cell);
  }

  Sql after(const Columns& columns, const Rows& last, bool descending) const override {
    std::vector<Sql> names;
    std::vector<Sql> values;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      names.push_back(as_base_type(*columns[i]));
      values.push_back(value(*columns[i], last.at(0, i)));
    }
    const Sql past = descending ? Sql("<") : Sql(">");
    if (columns.size() == 1) return Sql("{} {} {}", names.front(), past, values.front());
    return Sql("({}) {} ({})", sql::join(names), past, sql::join(values));
  }

  // `= ANY` can become a bitmap scan, which visits each page once and in order. But with neither an
  // index nor a hash it searches the whole list for every row, where a semi-join does not.
  Sql filter(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_filter(*this, match);
    const std::vector<KeyArray> arrays = key_arrays(match);
    const KeyArray& first = arrays.front();
    const bool quick = (hashes_lists_ && first.hashable) ||
                       (first.indexable && is_indexed(match.relation, *match.columns[0].column));
    if (arrays.size() == 1 && quick && !first.cast_to) {
      return Sql("{} = ANY ({}){}", first.column, first.array, within_pages(match));
    }
    const KeyTable keys = key_table(arrays);
    if (has_period(match)) {
      return Sql("EXISTS (SELECT FROM {} AS sexton_keys ({}) WHERE {})", keys.function, keys.names,
                 matches(match, keys));
    }
    const Sql list("SELECT {} FROM {} AS sexton_keys ({})", sql::join(keys.values), keys.function,
                   keys.names);
    return Sql("({}) IN ({}){}", sql::join(keys.columns), Sql::abridged("...", list),
               within_pages(match));
  }

  // JOIN would hide the bare names `ctid` and `tableoid`. The planner makes this the same join.
  Sql join(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_join(*this, match);
    const KeyTable keys = key_table(key_arrays(match));
    const Sql list(
        "SELECT (sexton_place - 1) / {} AS sexton_n FROM {} WITH ORDINALITY AS sexton_keys ({}, "
        "sexton_place)",
        Sql::number(match.forms), sql::join({match.elements, keys.function}), keys.names);
    return Sql("{}, LATERAL ({} WHERE {}{}) AS sexton_keys", relation(match.relation),
               Sql::abridged("...", list), all_of({matches(match, keys), match.condition}),
               within_pages(match));
  }

  Sql lock(const Table& table, Lock lock) const override {
    if (lock == Lock::none) return {};
    return Sql("FOR UPDATE OF {}{}", Identifier{table.name},
               lock == Lock::skip ? Sql(" SKIP LOCKED") : Sql());
  }

  Sql remove(Relation from, const Sql& filter, std::int64_t /*limit*/) const override {
    return Sql("DELETE FROM {} WHERE {}", relation(from), filter);
  }

  Sql remove_and_count(Relation from, const Sql& filter, const Column& by) const override {
    return Sql(
        "WITH sexton_gone AS ({} RETURNING {} AS sexton_key)"
        " SELECT sexton_key, count(*) FROM sexton_gone GROUP BY 1",
        remove(from, filter, 0), read(by));
  }

  // Foreign keys are checked, and cascade, only when the whole statement ends.
  std::vector<std::int64_t> remove_cycle(Transaction& tx,
                                         const std::vector<CycleMember>& members) const override {
    if (members.empty()) return {};
    if (members.size() == 1) return {tx.execute(remove(members[0].relation, members[0].filter, 0))};
    std::vector<Sql> deletes;
    std::vector<Sql> counts;
    for (const CycleMember& member : members) {
      const Sql name("sexton_gone_{}", Sql::number(deletes.size()));
      deletes.push_back(
          Sql("{} AS ({} RETURNING 1)", name, remove(member.relation, member.filter, 0)));
      counts.push_back(Sql("(SELECT count(*) FROM {})", name));
    }
    const Rows row = tx.query(Sql("WITH {} SELECT {}", sql::join(deletes), sql::join(counts)));
    std::vector<std::int64_t> deleted(members.size());
    for (std::size_t i = 0; i < deleted.size(); ++i) deleted[i] = row.at(0, i).integer();
    return deleted;
  }

  // A foreign key is a set of triggers, which do not fire for a replica's changes.
  Sql set_key_checks(bool on) const override {
    return Sql("SET LOCAL session_replication_role = {}", on ? Sql("DEFAULT") : Sql("replica"));
  }

  // A DELETE takes the same lock, but SELECT FOR UPDATE takes a weaker one.
  Sql lock_definitions(const std::vector<Relation>& relations) const override {
    std::vector<Sql> names;
    names.reserve(relations.size());
    for (const Relation each : relations) names.push_back(relation(each));
    return Sql("LOCK TABLE {} IN ROW EXCLUSIVE MODE", sql::join(names));
  }

  Sql rows_deleted(const Table& table) const override {
    const Sql id("{}::regclass", Value::text(qualified_name(table).show('"')));
    if (!table.partitioned) return Sql("pg_stat_get_xact_tuples_deleted({})", id);
    return Sql(
        "(SELECT sum(pg_stat_get_xact_tuples_deleted(relid))::bigint FROM pg_partition_tree({}))",
        id);
  }

  Sql time(const Column& column, Instant time) const override {
    const std::string text = format_sql_time(time);
    if (column.type_class != TypeClass::instant) return Sql("{}::timestamp", Value::text(text));
    return Sql("{}::timestamptz", Value::text(text + "+00"));
  }

  // The cast would round the fraction, so that is read apart. The session's zone is UTC.
  Sql text_time(const Column& column, Duration offset) const override {
    const Sql text("({}::text COLLATE \"C\")", read(column));
    const Sql pattern = Sql::trusted("'^" + std::string(iso_time_pattern()) + "$'");
    Sql microseconds(
        "date_part('epoch', regexp_replace({}, '[.][0-9]+|(?<= [+-][0-9]{4}) .*', '', 'g')"
        "::timestamptz)::bigint * 1000000"
        " + rpad(coalesce(substring({} FROM '^.{19}[.]([0-9]+)'), ''), 6, '0')::bigint",
        text, text);
    if (offset != Duration::zero()) {
      microseconds += Sql(" - CASE WHEN substr({}, 17) ~ '[Zz+-]' THEN 0 ELSE {} END", text,
                          Sql::number(offset.count()));
    }
    return Sql("(CASE WHEN {} ~ {} THEN {} END)", text, Sql::abridged("'<ISO 8601>'", pattern),
               Sql::abridged("<its microseconds>", microseconds));
  }

  // `-infinity` is before every cutoff and `infinity` after, as the server orders them.
  Sql not_a_time(const Column& /*column*/) const override { return {}; }

  // A partitioned table cannot be indexed concurrently.
  std::string create_index(const Table& table, const Columns& columns) const override {
    std::vector<Sql> names;
    for (const Column* each : columns) names.push_back(column(*each));
    return Sql("CREATE INDEX {}ON {} ({});", table.partitioned ? Sql() : Sql("CONCURRENTLY "),
               qualified_name(table), sql::join(names))
        .show(traits_.quote);
  }

  std::string grant(Pattern privileges, const Table& table) const override {
    return Sql("GRANT {} ON {} TO {};", Sql(privileges), qualified_name(table), Identifier{role_})
        .show(traits_.quote);
  }

  std::string grant_to_skip_key_checks() const override {
    return Sql("GRANT SET ON PARAMETER session_replication_role TO {};", Identifier{role_})
        .show(traits_.quote);
  }

 private:
  // If the planner prefers a scan to fetching each address, it then scans only those pages.
  Sql within_pages(const Match& match) const {
    Sql bounds;
    for (std::size_t i = 0; traits_.address_ranges && i < match.columns.size(); ++i) {
      const Sql range = address_range(match, i);
      if (!range.empty()) bounds += Sql::abridged("", Sql(" AND {}", range));
    }
    return bounds;
  }

  bool hashes_lists_;
  Traits traits_;
  std::string role_;
};

}  // namespace

std::unique_ptr<Dialect> make_dialect(int version, std::string role) {
  return std::make_unique<PostgresDialect>(version, std::move(role));
}

Sql qualified_name(const Table& table) {
  return Sql("{}.{}", Identifier{table.schema}, Identifier{table.name});
}

}  // namespace sexton::sql::postgres
