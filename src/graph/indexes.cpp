#include "graph/indexes.h"

#include <algorithm>
#include "graph/embedded_ids.h"
#include "sql/embedded_ids.h"

namespace sexton::graph {
namespace {

bool has(const End& end, const std::string& name) {
  return std::ranges::find(end.columns, name, &sql::Column::name) != end.columns.end();
}

bool leads_with(const sql::Index& index, const End& end, std::size_t count) {
  return !index.partial && index.columns.size() >= count &&
         std::all_of(index.columns.begin(), index.columns.begin() + std::ptrdiff_t(count),
                     [&](const std::string& name) { return has(end, name); });
}

template <typename Test>
bool each_member_has(sql::Relation relation, Test suits) {
  const auto members = relation.only ? std::vector{relation.table} : relation.table->members();
  return std::ranges::all_of(members, [&](const sql::Table* member) {
    return member->partitioned || std::ranges::any_of(member->indexes, suits);
  });
}

const sql::Embedding* needing_inner_index(const End& end) {
  const sql::Embedding* embedding = end.embedded_id ? end.embedded_id->embedding.get() : nullptr;
  const bool is_plain =
      embedding == nullptr || embedding->lookup == sql::Embedding::Lookup::by_column;
  return is_plain ? nullptr : embedding;
}

}  // namespace

bool can_look_up(const End& end) {
  if (const sql::Embedding* embedding = needing_inner_index(end)) {
    const auto has_index = [&](const sql::Table* table) {
      return sql::inner_index_for(*table, *embedding) != nullptr;
    };
    return end.table().partitioned ? has_index(&end.table())
                                   : std::ranges::all_of(end.table().members(), has_index);
  }
  return each_member_has(end.relation, [&](const sql::Index& index) {
    return leads_with(index, end, std::min(end.columns.size(), index.columns.size()));
  });
}

std::string index_for(const sql::Dialect& dialect, const End& end) {
  if (const sql::Embedding* embedding = needing_inner_index(end))
    return sql::create_inner_index(dialect, end.table(), *embedding);
  return dialect.create_index(end.table(), holders_of(end));
}

bool can_walk(const End& end) {
  if (end.embedded_id) return false;
  const std::size_t count = end.columns.size();
  return each_member_has(end.relation, [&](const sql::Index& index) {
    return index.ordered && leads_with(index, end, count) &&
           index.columns[count - 1] == end.columns.back()->name;
  });
}

bool is_unique(const End& end) {
  const sql::Table& table = end.table();
  if (!table.children.empty() && !table.partitioned && !end.relation.only) return false;
  return std::ranges::any_of(table.indexes, [&](const sql::Index& index) {
    return index.unique && leads_with(index, end, index.columns.size());
  });
}

}  // namespace sexton::graph
