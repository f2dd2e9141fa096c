#include "cascade/plan/statements.h"

#include <set>

namespace sexton::cascade::statements {
namespace {

using sql::Sql;

sql::Match match_of(const Step& step, const sql::Rows& keys) {
  sql::Match match{.relation = step.far().relation, .keys = &keys};
  for (std::size_t i = 0; i < step.far().columns.size(); ++i) {
    match.columns.push_back(
        {step.far().columns[i], step.near().columns[i], !step.upward, step.link->rule(i)});
  }
  return match;
}

// `when` is a condition on the referring row. An upward step leaves it to the check of the
// referrers.
Sql joined(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys) {
  const Sql from = dialect.join(match_of(step, keys));
  const Sql condition = sql::join({step.link->when, step.unfinished}, " AND ");
  return step.upward || condition.empty() ? from : Sql("{} WHERE {}", from, condition);
}

Sql locking(const sql::Dialect& dialect, const Sql& select, const sql::Table& table,
            sql::Lock lock) {
  return sql::join({select, dialect.lock(table, lock)}, " ");
}

}  // namespace

Sql read_list(const sql::Dialect& dialect, const sql::Columns& columns) {
  std::vector<Sql> reads;
  for (const sql::Column* column : columns) reads.push_back(dialect.read(*column));
  return sql::join(reads);
}

Sql among(const sql::Dialect& dialect, sql::Relation relation, const sql::Columns& columns,
          const sql::Rows& keys) {
  return dialect.filter(sql::match_own(relation, columns, keys));
}

Sql linked(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys) {
  return sql::all_of({dialect.filter(match_of(step, keys)), step.upward ? Sql() : step.link->when,
                      step.unfinished});
}

Sql select(const sql::Dialect& dialect, const sql::Match& match, const sql::Columns& columns,
           const Sql& condition, sql::Lock lock) {
  const Sql select("SELECT {} FROM {} WHERE {}", read_list(dialect, columns),
                   dialect.indexed(match), sql::all_of({dialect.filter(match), condition}));
  return locking(dialect, select, *match.relation.table, lock);
}

Sql count(const sql::Dialect& dialect, sql::Relation relation, const Sql& filter,
          std::int64_t limit) {
  return Sql("SELECT count(*) FROM (SELECT 1 AS one FROM {} WHERE {} LIMIT {}) sexton_found",
             dialect.relation(relation), filter, Sql::number(limit));
}

Sql follow(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys,
           const sql::Columns& columns, std::int64_t limit, sql::Lock lock) {
  const Sql select("SELECT sexton_n, {} FROM {} LIMIT {}", read_list(dialect, columns),
                   joined(dialect, step, keys), Sql::number(limit));
  return locking(dialect, select, step.far().table(), lock);
}

Sql count_by_key(const sql::Dialect& dialect, const Step& step, const sql::Rows& keys) {
  return Sql("SELECT sexton_n, count(*) FROM {} GROUP BY sexton_n", joined(dialect, step, keys));
}

Sql remove_returning(const sql::Dialect& dialect, sql::Relation relation, const Sql& filter,
                     const sql::Columns& columns) {
  const Sql remove = dialect.remove(relation, filter, 0);
  return columns.empty() ? remove : Sql("{} RETURNING {}", remove, read_list(dialect, columns));
}

Sql untouched(const sql::Table& table, const std::set<std::string>& written) {
  std::vector<Sql> assignments;
  for (const sql::Column& each : table.columns) {
    if (!each.touched_on_update || written.contains(each.name)) continue;
    assignments.push_back(Sql("{} = {}", sql::column(each), sql::column(each)));
  }
  return sql::join(assignments);
}

Sql unredacted(const sql::Dialect& dialect, const graph::Link& link) {
  std::vector<Sql> others;
  others.reserve(link.set.size());
  for (const graph::Assignment& each : link.set)
    others.push_back(
        dialect.state_dialect().differs(*each.column, sql::column(*each.column), each.value));
  return sql::any_of(others);
}

Sql update(const sql::Dialect& dialect, const std::vector<const graph::Link*>& links,
           const sql::Columns& columns, const sql::Rows& keys, const graph::GoneKeys& gone) {
  // Relations that share a row are nested, and the narrowest has every column.
  sql::Relation relation = links.front()->from.relation;
  std::set<std::string> written;
  std::vector<Sql> assignments;
  for (const graph::Link* link : links) {
    if (graph::covers(relation, link->from.relation)) relation = link->from.relation;
    if (link->edits_value) continue;
    for (const graph::Assignment& each : link->set) {
      const Sql assignment("{} = {}", sql::column(*each.column), each.value);
      if (written.insert(each.column->name).second) assignments.push_back(assignment);
    }
  }
  for (const graph::Link* link : links) {
    if (!link->edits_value || !written.insert(link->set.front().column->name).second) continue;
    const sql::Column& holder = *link->set.front().column;
    assignments.emplace_back(Sql("{} = {}", sql::column(holder),
                                 graph::edited_value(dialect, relation, holder, links, gone)));
  }
  assignments.push_back(untouched(*relation.table, written));
  return Sql("{} SET {} WHERE {}", dialect.update(sql::match_own(relation, columns, keys)),
             sql::join(assignments), among(dialect, relation, columns, keys));
}

}  // namespace sexton::cascade::statements
