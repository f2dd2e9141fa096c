#include "sqlite/dialect.h"

#include <algorithm>
#include <numeric>

#include "sql/embedded_ids.h"
#include "sqlite/embedding_dialect.h"
#include "sqlite/keys.h"
#include "sqlite/open_transactions.h"
#include "sqlite/row_copier.h"
#include "sqlite/state_dialect.h"
#include "sqlite/trigger_dialect.h"
#include "sqlite/types.h"

namespace sexton::sql::sqlite {
namespace {

const std::string& collation_of(const KeyColumn& key) {
  return (key.source_is_referred ? key.source : key.column)->collation;
}

// The comparison with a cast converts the text, if all of it is a number, as a foreign key does.
Sql converted(const KeyColumn& key) {
  Sql name = column(*key.column);
  if (!converts_column(key)) return name;
  const Sql number("CAST({} AS NUMERIC)", name);
  return Sql("(CASE WHEN {} = {} THEN {} ELSE {} END)", name, number, number, name);
}

// The matched column, under the collation of the referred one.
Sql collated(const KeyColumn& key) {
  const std::string& collation = collation_of(key);
  if (collation == key.column->collation) return converted(key);
  return Sql("{} COLLATE {}", converted(key), Identifier{collation.empty() ? "BINARY" : collation});
}

Sql key_value(std::size_t index) {
  return Sql("sexton_{}", Sql::number(index));
}

Sql key_table(const Match& match) {
  return Sql("sexton_keys({})", Value::blob(pack(match)));
}

// SQLite judges whether an index suits `(a, b) IN (...)` by the affinity and collation of `a`
// alone. A numeric `a` would rule out an index on a text `b`, so numeric columns go last. An index
// in the wrong collation for `b` would lose rows, so a plus sign keeps such a `b` from any index.
Sql membership(const Match& match, const Sql& keys) {
  std::vector<std::size_t> order(match.columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t index) {
    return affinity_of(match.columns[index].column->type) != Affinity::numeric;
  });
  std::vector<Sql> columns;
  std::vector<Sql> values;
  for (const std::size_t index : order) {
    const KeyColumn& key = match.columns[index];
    const bool indexable = collation_of(key) == collation_of(match.columns[order.front()]);
    columns.push_back(indexable ? collated(key) : Sql("+{}", collated(key)));
    values.push_back(key_value(index));
  }
  const Sql list = Sql::abridged("...", Sql("SELECT {} FROM {}", sql::join(values), keys));
  if (const KeyColumn& only = match.columns.front(); columns.size() == 1) {
    Sql test("{} IN ({})", columns.front(), list);
    if (!converts_column(only) || affinity_of(only.column->type) != Affinity::none) return test;
    // An untyped column seldom holds text. An index finds its numbers, and then what text there is.
    const Sql name = column(*only.column);
    return Sql("({} IN ({}) OR {} BETWEEN '' AND x'' AND {})", name, list, name, test);
  }
  return Sql("({}) IN ({})", sql::join(columns), list);
}

Sql column_list(const Columns& columns) {
  std::vector<Sql> names;
  for (const Column* each : columns) names.push_back(column(*each));
  return sql::join(names);
}

class SqliteDialect final : public Dialect {
 public:
  const Traits& traits() const override { return traits_; }
  const RowCopier& copier() const override { return sqlite::copier(); }
  const StateDialect& state_dialect() const override { return sqlite::state_dialect(); }
  const TriggerDialect& trigger_dialect() const override { return sqlite::trigger_dialect(); }
  const EmbeddingDialect& embedding_dialect() const override { return sqlite::embedding_dialect(); }
  const OpenTransactions& open_transactions() const override { return sqlite::open_transactions(); }

  Sql relation(Relation relation) const override { return Identifier{relation.table->name}; }
  Sql update(const Match& match) const override {
    return Sql("UPDATE OR ABORT {}", relation(match.relation));
  }
  Sql read(const Column& column) const override { return sql::column(column); }
  Sql value(const Column& /*column*/, Cell cell) const override { return Value(cell); }
  Sql position(const Column& column) const override { return read(column); }

  Sql after(const Columns& columns, const Rows& last, bool descending) const override {
    std::vector<Sql> values;
    values.reserve(columns.size());
    for (std::size_t i = 0; i < columns.size(); ++i) values.emplace_back(Value(last.at(0, i)));
    const Sql past = descending ? Sql("<") : Sql(">");
    if (columns.size() == 1) return Sql("{} {} {}", column_list(columns), past, values.front());
    return Sql("({}) {} ({})", column_list(columns), past, sql::join(values));
  }

  Sql filter(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_filter(*this, match);
    return membership(match, key_table(match));
  }

  // The table is the outer loop and has its usual filter, so no choice of index can make the join
  // quadratic. Each of its rows then finds its keys by hash.
  Sql join(const Match& match) const override {
    if (has_embedded_id(match)) return embedded_join(*this, match);
    const Sql keys = key_table(match);
    std::vector<Sql> conditions;
    conditions.reserve(match.columns.size());
    for (std::size_t i = 0; i < match.columns.size(); ++i) {
      conditions.push_back(Sql("{} = {}", collated(match.columns[i]), key_value(i)));
    }
    // In FROM, the elements' columns would hide the table's own `id`, `key`, `type` and others.
    if (!match.elements.empty()) {
      conditions.back() = Sql("{} IN (SELECT {} FROM {})", key_value(conditions.size() - 1),
                              column(*match.columns.back().column), match.elements);
    }
    const Sql filter = match.elements.empty() ? membership(match, keys) : match.condition;
    return Sql("{} CROSS JOIN {} ON {}{}", relation(match.relation),
               Sql::abridged("sexton_keys(...)", keys), all_of(conditions),
               Sql::abridged("", Sql(" AND {}", filter)));
  }

  // A transaction that writes has locked the whole database.
  Sql lock(const Table& /*table*/, Lock /*lock*/) const override { return {}; }

  // DELETE itself takes a LIMIT only in some builds of SQLite.
  Sql remove(Relation from, const Sql& filter, std::int64_t limit) const override {
    const Table& table = *from.table;
    if (limit == 0) return Sql("DELETE FROM {} WHERE {}", relation(from), filter);
    const bool has_rowid = table.address.kind == Address::Kind::stable;
    const Sql identity = has_rowid ? column(table.address.column) : column_list(table.key());
    return Sql("DELETE FROM {} WHERE ({}) IN (SELECT {} FROM {} WHERE {} LIMIT {})", relation(from),
               identity, identity, relation(from), filter, Sql::number(limit));
  }

  // Foreign keys are off or deferred, so any order will do.
  std::vector<std::int64_t> remove_cycle(Transaction& tx,
                                         const std::vector<CycleMember>& members) const override {
    std::vector<std::int64_t> counts;
    counts.reserve(members.size());
    for (const CycleMember& member : members) {
      counts.push_back(tx.execute(remove(member.relation, member.filter, 0)));
    }
    return counts;
  }

  Sql time(const Column& /*column*/, Instant time) const override {
    return Value::text(format_sql_time(time));
  }

  Sql text_time(const Column& column, Duration offset) const override {
    return Sql("sexton_time({}, {})", read(column), Sql::number(offset.count()));
  }

  Sql not_a_time(const Column& column) const override {
    if (column.type_class == TypeClass::text) return {};
    return Sql("typeof({}) IN ('text', 'blob')", read(column));
  }

  std::string create_index(const Table& table, const Columns& columns) const override {
    std::string name = table.name;
    for (const Column* each : columns) name += "_" + each->name;
    return Sql("CREATE INDEX {} ON {} ({});", Identifier{name + "_idx"}, Identifier{table.name},
               column_list(columns))
        .show(traits_.quote);
  }

  std::string grant(Pattern /*privileges*/, const Table& /*table*/) const override {
    return "make the database file and its folder writable";
  }

 private:
  // An application that wants to write waits for a whole batch.
  Traits traits_{.name = "SQLite",
                 .delete_returning = true,
                 .loose_types = true,
                 .single_writer = true,
                 .batch_time = std::chrono::milliseconds(500)};
};

}  // namespace

const Dialect& dialect() {
  static const SqliteDialect instance;
  return instance;
}

}  // namespace sexton::sql::sqlite
