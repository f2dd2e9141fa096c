#include "store/batches.h"

#include <algorithm>
#include <deque>
#include <set>

#include "protocol/counts_json.h"
#include "store/batch_rows.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using protocol::DeletionState;
using sql::Sql;
using Members = std::vector<const Tombstone*>;

// A locking read misses the rows that a transaction adds while the read waits for it. Each further
// read sees them, unless yet another transaction has got in between.
constexpr int most_reads = 100;

bool may_share_row(const Tombstone& a, const Tombstone& b) {
  return a.id + 1 == b.id && a.batch == b.batch &&
         static_cast<const DeletionState&>(a) == static_cast<const DeletionState&>(b);
}

// Makes one row for each run of consecutive deletions that have the same state.
Batches rows_for(const Members& members) {
  Batches rows;
  for (std::size_t first = 0, last = 0; first < members.size(); first = ++last) {
    while (last + 1 < members.size() && may_share_row(*members[last], *members[last + 1])) ++last;
    std::vector<const Counts*> counts;
    std::vector<const ServiceCounts*> reported;
    std::vector<const ServiceCounts*> services;
    for (std::size_t i = first; i <= last; ++i) {
      counts.push_back(&members[i]->counts);
      reported.push_back(&members[i]->reported);
      services.push_back(&members[i]->services);
    }
    const DeletionState& state = *members[first];
    rows.push_back({members[first]->batch, members[first]->id, members[last]->id, state,
                    protocol::counts_json(counts), protocol::services_json(reported),
                    protocol::services_json(services)});
  }
  return rows;
}

void insert_identities(sql::Transaction& tx, const Store& store, std::span<Tombstone> tombstones) {
  Values values(identity_columns().size());
  const Tombstone* previous = nullptr;
  for (Tombstone& each : tombstones) {
    if (each.batch != 0) continue;
    if (previous != nullptr && each.id - previous->batch < std::int64_t(protocol::largest_batch))
      each.batch = previous->batch;
    if (previous == nullptr || !may_share_row(*previous, each)) each.batch = each.id;
    write_identity(values, each);
    previous = &each;
  }
  store.insert(tx, "deletion", identity_columns(), values);
}

// Deletes the rows whose deletions have joined the row before them.
void delete_merged(sql::Transaction& tx, const Store& store, const std::set<const Batch*>& before,
                   const Batches& after) {
  Ids batches;
  Ids firsts;
  for (const Batch* row : before) {
    if (batch_of(after, row->first_id)->first_id == row->first_id) continue;
    batches.push_back(row->batch);
    firsts.push_back(row->first_id);
  }
  if (firsts.empty()) return;
  tx.execute(Sql("DELETE FROM {} WHERE batch IN {} AND first_id IN {}", store.table("batch"),
                 store.list(batches), store.list(firsts)));
}

}  // namespace

void Batch::fill(Tombstone& tombstone) const {
  const auto index = std::size_t(tombstone.id - first_id);
  static_cast<DeletionState&>(tombstone) = state;
  tombstone.counts = protocol::counts_from(counts, index);
  tombstone.reported = protocol::services_from(reported, index);
  tombstone.services = protocol::services_from(services, index);
}

const Batch* batch_of(const Batches& batches, std::int64_t id) {
  const auto found = std::ranges::lower_bound(batches, id, {}, &Batch::last_id);
  return found != batches.end() && found->first_id <= id ? &*found : nullptr;
}

void read_identities(sql::Transaction& tx, const Store& store, const Sql& condition,
                     Tombstones& found) {
  const sql::Rows rows =
      tx.query(Sql("SELECT {} FROM {} WHERE {} ORDER BY id", sql::name_list(identity_columns()),
                   store.table("deletion"), condition));
  if (found.empty()) found.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    read_identity({rows, row}, found.emplace_back());
}

Batches read_batches(sql::Transaction& tx, const Store& store, const Tombstones& tombstones,
                     const Sql& condition, sql::Lock lock) {
  Ids numbers;
  for (const Tombstone& each : tombstones) {
    if (each.batch != 0 && (numbers.empty() || numbers.back() != each.batch))
      numbers.push_back(each.batch);
  }
  Batches batches;
  in_parts(numbers, list_size, [&](auto part) {
    const Sql wanted("batch IN {} AND first_id <= {} AND last_id >= {}", store.list(part),
                     Sql::number(tombstones.back().id), Sql::number(tombstones.front().id));
    const sql::Rows rows = tx.query(
        Sql("SELECT {} FROM {} WHERE {} ORDER BY batch, first_id{}",
            sql::name_list(batch_columns()), store.table("batch"), sql::all_of({wanted, condition}),
            lock == sql::Lock::none ? Sql() : store.for_update("batch")));
    for (std::size_t row = 0; row < rows.size(); ++row) batches.push_back(read_batch({rows, row}));
  });
  return batches;
}

Batches read_batches_of(sql::Transaction& tx, const Store& store, const Tombstones& tombstones,
                        sql::Lock lock) {
  for (int reads = 1;; ++reads) {
    Batches batches = read_batches(tx, store, tombstones, {}, lock);
    if (std::ranges::all_of(tombstones, [&](const Tombstone& each) {
          return each.batch == 0 || batch_of(batches, each.id) != nullptr;
        }))
      return batches;
    ensure(reads < most_reads, "each deletion is in a row of sexton_batch");
  }
}

void save_tombstones(sql::Transaction& tx, const Store& store, Tombstones tombstones) {
  const Batches stored = read_batches_of(tx, store, tombstones, sql::Lock::wait);
  insert_identities(tx, store, tombstones);

  // The other deletions of a row that changes are written again with it.
  Members members;
  std::set<const Batch*> changed;
  for (const Tombstone& each : tombstones) {
    members.push_back(&each);
    if (const Batch* row = batch_of(stored, each.id)) changed.insert(row);
  }
  std::deque<Tombstone> others;
  for (const Batch* row : changed) {
    for (std::int64_t id = row->first_id; id <= row->last_id; ++id) {
      if (std::ranges::binary_search(tombstones, id, {}, &Tombstone::id)) continue;
      Tombstone& other = others.emplace_back();
      other.id = id;
      other.batch = row->batch;
      row->fill(other);
      members.push_back(&other);
    }
  }
  std::ranges::sort(members, {}, &Tombstone::id);

  const Batches rows = rows_for(members);
  delete_merged(tx, store, changed, rows);
  Values values(batch_columns().size());
  for (const Batch& row : rows) write_batch(values, row);
  store.insert(tx, "batch", batch_columns(), values,
               store.state_dialect().on_conflict(
                   {"batch", "first_id"}, {batch_columns().begin() + 2, batch_columns().end()}));
}

}  // namespace sexton::store
