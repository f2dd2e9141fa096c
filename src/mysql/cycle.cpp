#include "mysql/cycle.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/components.h"
#include "mysql/literals.h"

namespace sexton::sql::mysql {
namespace {

using Members = std::vector<CycleMember>;
using Order = std::vector<std::size_t>;

bool is_referred_to(const Table& table, const Column& column, const Members& members) {
  return std::ranges::any_of(members, [&](const CycleMember& member) {
    return std::ranges::any_of(member.relation.table->foreign_keys, [&](const ForeignKey& key) {
      return key.to == &table && std::ranges::count(key.to_columns, column.name) > 0;
    });
  });
}

// Returns a column that breaks this foreign key's reference when it is set to NULL. A table without
// a key has no such column, because its rows are identified by their content.
const Column* clearable(const Table& table, const Columns& key, const Members& members) {
  if (table.key().empty()) return nullptr;
  const auto found = std::ranges::find_if(key, [&](const Column* column) {
    return column->nullable && !column->generated && !is_referred_to(table, *column, members);
  });
  return found == key.end() ? nullptr : *found;
}

bool still_refers(const CycleMember& from, const Table& to, const Members& members) {
  const Table& table = *from.relation.table;
  return std::ranges::any_of(from.cyclic_keys, [&](const Columns& columns) {
    const auto leads_there = [&](const ForeignKey& key) {
      return key.to == &to && key.columns == names_of(columns);
    };
    return clearable(table, columns, members) == nullptr &&
           std::ranges::any_of(table.foreign_keys, leads_there);
  });
}

// Orders the tables with referrers first, assuming that every nullable reference is NULL. Returns
// nothing if a cycle remains even then.
std::optional<Order> order_after_clearing(const Members& members) {
  Adjacency referrers(members.size());
  std::vector<std::uint32_t> all;
  for (std::uint32_t to = 0; to < members.size(); ++to) {
    all.push_back(to);
    for (std::uint32_t from = 0; from < members.size(); ++from) {
      if (!still_refers(members[from], *members[to].relation.table, members)) continue;
      if (from == to) return std::nullopt;
      referrers[to].push_back(from);
    }
  }
  Order order;
  for_each_component(referrers, all, [&](auto tables) { order.push_back(tables.front()); });
  return order.size() == members.size() ? std::optional(order) : std::nullopt;
}

void clear_links(Transaction& tx, const CycleMember& member, const Members& members) {
  const Table& table = *member.relation.table;
  std::vector<Sql> assignments;
  for (const Columns& key : member.cyclic_keys) {
    if (const Column* link = clearable(table, key, members)) {
      assignments.push_back(Sql("{} = NULL", column(*link)));
    }
  }
  if (assignments.empty()) return;
  // An ON UPDATE column would otherwise make the rows look young to the filter.
  for (const Column& each : table.columns) {
    if (each.touched_on_update) assignments.push_back(Sql("{} = {}", column(each), column(each)));
  }
  tx.execute(Sql("UPDATE {} SET {} WHERE {}", qualified(table), join(assignments), member.filter));
}

std::int64_t remove(Transaction& tx, const CycleMember& member) {
  return tx.execute(tx.dialect().remove(member.relation, member.filter, 0));
}

// The session turns the checks on again itself if this transaction fails.
std::vector<std::int64_t> delete_unchecked(Transaction& tx, const Members& members) {
  std::vector<std::int64_t> counts;
  counts.reserve(members.size());
  tx.execute(Sql("SET foreign_key_checks = 0"));
  for (const CycleMember& member : members) counts.push_back(remove(tx, member));
  tx.execute(Sql("SET foreign_key_checks = 1"));
  return counts;
}

}  // namespace

std::vector<std::int64_t> delete_cycle(Transaction& tx, const Members& members) {
  const auto doubtful = std::ranges::find_if(
      members, [](const CycleMember& member) { return member.relation.table->hidden_referrers; });
  const bool may_skip_checks = doubtful == members.end();
  // A trigger would see an update that the application never made, and then delete an altered row.
  const bool watched = std::ranges::any_of(members, [](const CycleMember& member) {
    return member.relation.table->update_triggers || member.relation.table->delete_triggers;
  });
  const std::optional<Order> order = order_after_clearing(members);
  if (may_skip_checks && (watched || !order)) return delete_unchecked(tx, members);
  if (!order) {
    const Table& table = *doubtful->relation.table;
    throw Failure(Cause::denied,
                  fmt::format("rows of {} form a cycle that only goes with foreign key checks off, "
                              "and this user may not see every table that refers to them",
                              table.label),
                  Sql("GRANT SELECT ON {}.* TO this user", Identifier{table.schema}).show('`'));
  }
  try {
    for (const CycleMember& member : members) clear_links(tx, member, members);
  } catch (const Failure& failure) {
    // A CHECK or a unique index may forbid the NULL. Only that statement is undone.
    const bool is_refusal =
        failure.cause() == Cause::rejected || failure.cause() == Cause::duplicate;
    if (!is_refusal || !may_skip_checks) throw;
    return delete_unchecked(tx, members);
  }
  std::vector<std::int64_t> counts(members.size());
  for (const std::size_t i : *order) counts[i] = remove(tx, members[i]);
  return counts;
}

}  // namespace sexton::sql::mysql
