#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/tombstones.h"

// The queue of deliveries to targets. A delivery commits with the change that it reports, and is
// deleted once its target has accepted it.
namespace sexton::store {

// The numbers are stored. `redact` stands for `nullify` too.
enum class DeliveryStep : std::uint8_t { mark, restore, purge, redact };

std::string name_of(DeliveryStep step);

// What a target of files saw when it came to delete them.
struct FileCounts {
  std::int64_t deleted = 0;
  std::int64_t not_found = 0;
  std::int64_t kept = 0;  // another row still named them

  FileCounts& operator+=(const FileCounts& more);
  bool operator==(const FileCounts&) const = default;
};

// One change to one row, of which one target must be notified.
struct Delivery {
  std::int64_t id = 0;
  std::string target;
  DeliveryStep step = DeliveryStep::purge;
  std::string line;  // deliveries of one line go one at a time, by rising id

  std::optional<std::int64_t> deletion;  // nothing for retention and orphans
  std::string delete_event_id;
  std::string event_id;

  std::string table;
  std::string entity_type;  // if the row is an entity
  std::string entity_id;
  Names columns;  // the key's, and then those that the target reads
  std::int64_t key_size = 0;
  sql::Rows values;        // one row
  bool is_unread = false;  // the row had gone, so columns besides its key are NULL

  Instant created_at;
  std::int64_t attempts = 0;
  std::optional<Instant> tried_at;
  Instant next_try;
  std::string error;
  FileCounts files;  // not stored in the queue: the sender's, for `close_deliveries` to count

  // Nothing for a column that was not read.
  std::optional<sql::Cell> cell(const std::string& column) const;

  // `user 42`, or `lines eu, 7`
  std::string row_name() const;
};

using Deliveries = std::vector<Delivery>;

// Inserts the deliveries, which get their ids and creation time here.
void queue_deliveries(sql::Transaction& tx, const Store& store, const Deliveries& deliveries);

// `rest` is a condition on the table as `d`, and then what orders and limits the rows.
Deliveries find_deliveries(sql::Transaction& tx, const Store& store, const sql::Sql& rest);

// Keeps in `due` only the first delivery of each line. The others take on the back-off and error of
// their line's first, unless that is in `due` too, so that later queries need not skip them.
void keep_first_of_lines(sql::Transaction& tx, const Store& store, Deliveries& due);

// Those of these lines that have a purge queued.
Names lines_with_purge(sql::Transaction& tx, const Store& store, const Names& lines);

// Drops the marks of one deletion on these lines that have not been sent.
void withdraw_marks(sql::Transaction& tx, const Store& store, std::int64_t deletion,
                    const Names& lines);

// What has become of one deletion's deliveries to one target.
struct Delivered {
  std::int64_t marks = 0;
  std::int64_t purges = 0;    // here and below, a redaction counts as one
  std::int64_t unread = 0;    // purges of rows that had gone before their columns were read
  std::int64_t given_up = 0;  // purges
  FileCounts files;

  Delivered& operator+=(const Delivered& more);
};

std::map<std::string, Delivered> read_delivered(sql::Transaction& tx, const Store& store,
                                                std::int64_t deletion);

// Those of these deletions that have a delivery which was discarded or could not be made, or a file
// that was kept.
Ids with_missed_deliveries(sql::Transaction& tx, const Store& store, const Ids& deletions);

bool has_delivered_marks(sql::Transaction& tx, const Store& store, const Ids& deletions,
                         const std::string& target);

// Removes one target's deliveries from the queue, and counts them for their deletions. Deletions
// that owe another service a reply get a review. The caller has locked the TargetState.
void close_deliveries(sql::Transaction& tx, const Store& store, const Deliveries& deliveries,
                      bool is_given_up);

// A target's lease and back-off, which are its row of sexton_route.
struct TargetState {
  std::string target;
  std::string holder;  // the one run that may send to it now
  std::optional<Instant> held_until;
  std::int64_t failures = 0;  // in a row, of the target as a whole
  std::optional<Instant> tried_at;
  std::optional<Instant> next_try;
  std::string error;
};

TargetState lock_target_state(sql::Transaction& tx, const Store& store, const std::string& target);
void save_target_state(sql::Transaction& tx, const Store& store, const TargetState& state);

}  // namespace sexton::store
