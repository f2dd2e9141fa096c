#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "erasure/model.h"
#include "store/guard_sql.h"

namespace sexton::erasure::guards {

namespace guard_sql = store::guard_sql;
using sql::Check;
using sql::Sql;
using Event = sql::Trigger::Event;

inline constexpr bool before = true;
inline constexpr bool after = false;

inline const Sql new_row("NEW.");
inline const Sql old_row("OLD.");

// A column of NEW or OLD.
Sql value_in(const Sql& row, const sql::Column& column);

// Whether the engine computes a column's value only after the BEFORE triggers.
bool is_computed_late(const sql::Column* column);

// Whether a column has a type, such as an extension's, whose equality is not built into the engine.
bool has_foreign_type(const sql::Columns& columns);

sql::Columns both(sql::Columns columns, const sql::Columns& more);

// Returns the check with one more condition on its claims.
Check narrowed(Check check, const Sql& condition);

// Collects the checks for a model into triggers, and writes the conditions that checks share.
class TriggerSet {
 public:
  TriggerSet(const Model& guarded, const store::Store& state)
      : model(guarded), store(state), state_dialect(state.state_dialect()) {}

  // A table's checks share a trigger for each timing and event, as far as the engine allows.
  sql::Trigger& add(const std::string& schema, const std::string& table, bool timing, Event event,
                    Check check);

  // Partitions take on their parent's triggers, but tables that inherit do not.
  void add(sql::Relation relation, bool timing, Event event, const Check& check);

  // Adds a check of the values that a write leaves in `columns`. Before the write, it comes ahead
  // of the errors of foreign and unique keys. After it, it sees what later triggers have filled in;
  // it then passes over unread requests, since one of those triggers may have just made one.
  void add_for_values(sql::Relation relation, Event event, const sql::Columns& columns,
                      const Check& check, const Sql& only_before = {});

  // Adds a check that needs to come ahead of no other error, with one trigger where the engine can.
  void add_for_inserts(sql::Relation relation, const sql::Columns& columns, const Check& check,
                       const Sql& only_before);

  // Returns the condition that the table has a row with NEW's values in these columns. Before an
  // insert, that means an upsert or an error. The row is `sexton_r` in `condition`.
  Sql has_row(const sql::Table& table, const sql::Columns& columns,
              const Sql& condition = {}) const;

  // The condition that a claim is on a row that NEW refers to by the link.
  Sql claims_on_parents(const ClaimPoint& point, const graph::Link& link) const;

  // The condition that `row` refers by the link to the row of the claim at hand.
  Sql refers_to_claimed(const graph::Link& link, const Sql& row) const;

  // The claim key of the row that `row` refers to by the columns of `end`.
  Sql key_in(const Sql& row, const graph::End& end, const graph::End& referred) const;
  guard_sql::EntityTexts texts_of(const graph::Entity& entity, const Sql& row) const;
  Sql own_key(const ClaimPoint& point, const Sql& row) const;

  // The condition that an update changes any of the columns.
  Sql changed(const sql::Columns& columns) const;

  // Unlike `changed`, this treats two spellings of one key as the same.
  Sql has_new_key(const ClaimPoint& point) const;

  std::vector<sql::Trigger> take() { return std::move(triggers_); }

  const Model& model;
  const store::Store& store;
  const sql::StateDialect& state_dialect;

 private:
  std::vector<sql::Trigger> triggers_;
  std::map<std::tuple<std::string, std::string, bool, Event>, std::size_t> shared_;
};

}  // namespace sexton::erasure::guards
