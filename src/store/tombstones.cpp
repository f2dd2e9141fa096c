#include "store/tombstones.h"

#include <algorithm>
#include <iterator>

#include "protocol/counts_json.h"
#include "protocol/events.h"
#include "store/batches.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

Sql is_in(Era era) {
  return era == Era::both ? Sql() : Sql("expired = {}", Sql::number(era == Era::history ? 1 : 0));
}

// The ids of a batch's events are consecutive, so they are neighbours in the index.
Sql has_event_in(const Store& store, std::span<const std::string> sorted) {
  constexpr std::size_t shortest_range = 50;
  std::vector<Sql> terms;
  Names others;
  for (std::size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
    while (last + 1 < sorted.size() && sorted[last + 1] == protocol::next_event_id(sorted[last]))
      ++last;
    if (last - first < shortest_range) {
      std::ranges::copy(sorted.subspan(first, last + 1 - first), std::back_inserter(others));
      continue;
    }
    terms.push_back(Sql("delete_event_id BETWEEN {} AND {}", sql::Value::text(sorted[first]),
                        sql::Value::text(sorted[last])));
  }
  if (!others.empty()) terms.push_back(Sql("delete_event_id IN {}", store.list(others)));
  return sql::any_of(terms);
}

// Leaves out the tombstones whose batch is not among `batches`.
void join_states(const Batches& batches, Tombstones& tombstones) {
  std::erase_if(tombstones, [&](const Tombstone& each) { return !batch_of(batches, each.id); });
  for (Tombstone& tombstone : tombstones) batch_of(batches, tombstone.id)->fill(tombstone);
}

Tombstones with_states(sql::Transaction& tx, const Store& store, Tombstones tombstones, Era era,
                       sql::Lock lock) {
  join_states(read_batches_of(tx, store, tombstones, lock), tombstones);
  std::erase_if(tombstones, [&](const Tombstone& each) {
    return era != Era::both && each.is_expired != (era == Era::history);
  });
  return tombstones;
}

Tombstones read_identities_by_id(sql::Transaction& tx, const Store& store, const Ids& sorted) {
  Tombstones found;
  in_parts(sorted, list_size,
           [&](auto part) { read_identities(tx, store, store.among("id", part), found); });
  return found;
}

}  // namespace

Ids ids_of(const Tombstones& tombstones) {
  Ids ids;
  for (const Tombstone& tombstone : tombstones) ids.push_back(tombstone.id);
  return ids;
}

std::string counts_text(const Counts& counts) {
  return counts.empty() ? "{}" : protocol::dump(protocol::counts_json(counts));
}

std::string services_text(const ServiceCounts& services) {
  return services.empty() ? "" : protocol::dump(protocol::services_json(services));
}

ServiceCounts read_services(const std::string& text) {
  return text.empty() ? ServiceCounts() : protocol::services_from(nlohmann::json::parse(text));
}

Ids ids_in_batches(sql::Transaction& tx, const Store& store, const Sql& condition, const Sql& order,
                   std::int64_t least, std::int64_t after) {
  const sql::Rows rows = tx.query(
      Sql("SELECT first_id, last_id FROM {} WHERE {} AND last_id > {} ORDER BY {} LIMIT {}",
          store.table("batch"), condition, Sql::number(after), order, Sql::number(least)));
  Ids ids;
  for (std::size_t row = 0; row < rows.size() && std::ssize(ids) < least; ++row) {
    const std::int64_t last = rows.at(row, 1).integer();
    for (std::int64_t id = std::max(after + 1, rows.at(row, 0).integer()); id <= last; ++id)
      ids.push_back(id);
  }
  return ids;
}

// The condition is checked again as the states are read, since they may have changed in between.
Tombstones find_by_state(sql::Transaction& tx, const Store& store, const Sql& condition,
                         std::int64_t limit, std::int64_t after, Era era) {
  // A batch starts less than `largest_batch` before any of its ids, which bounds an index scan.
  const Sql wanted = sql::all_of(
      {condition, is_in(era),
       after > 0 ? Sql("batch > {}", Sql::number(after - std::int64_t(protocol::largest_batch)))
                 : Sql()});
  Ids ids = ids_in_batches(tx, store, wanted, Sql("batch, first_id"), limit, after);
  ids.resize(std::min<std::size_t>(ids.size(), limit));
  Tombstones found = read_identities_by_id(tx, store, ids);
  join_states(read_batches(tx, store, found, wanted, sql::Lock::none), found);
  return found;
}

Tombstones find_by_identity(sql::Transaction& tx, const Store& store, const Sql& condition, Era era,
                            sql::Lock lock) {
  Tombstones found;
  read_identities(tx, store, condition, found);
  return with_states(tx, store, std::move(found), era, lock);
}

std::int64_t count_by_state(sql::Transaction& tx, const Store& store, const Sql& condition) {
  return tx
      .query(Sql("SELECT coalesce(sum(last_id - first_id + 1), 0) FROM {} WHERE {} AND {}",
                 store.table("batch"), condition, is_in(Era::current)))
      .at(0, 0)
      .integer();
}

Tombstones read_tombstones(sql::Transaction& tx, const Store& store, Ids ids, sql::Lock lock,
                           Era era) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return with_states(tx, store, read_identities_by_id(tx, store, ids), era, lock);
}

Tombstones lock_by_events(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  Names sorted = event_ids;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  Tombstones found;
  in_parts(sorted, list_size,
           [&](auto part) { read_identities(tx, store, has_event_in(store, part), found); });
  if (!std::ranges::is_sorted(found, {}, &Tombstone::id))
    std::ranges::sort(found, {}, &Tombstone::id);
  return with_states(tx, store, std::move(found), Era::both, sql::Lock::wait);
}

}  // namespace sexton::store
