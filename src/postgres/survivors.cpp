#include "postgres/survivors.h"

#include <fmt/core.h>

#include <algorithm>

#include "postgres/dialect.h"
#include "postgres/members.h"
#include "sql/dialect.h"

namespace sexton::sql::postgres {
namespace {

// The server reads pg_stat_activity once in a transaction, unless it is told to forget it.
Sql current_snapshots(Transaction& tx) {
  tx.query(Sql("SELECT pg_stat_clear_snapshot()"));
  return Sql(R"((SELECT holder, age(oldest), holder || ':' || oldest::text AS id FROM (
    SELECT 'process ' || pid, backend_xmin FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND (datname = current_database() OR datid IS NULL)
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum)
    UNION ALL SELECT 'the replication slot ' || slot_name, xmin FROM pg_replication_slots
    ) found (holder, oldest) WHERE oldest IS NOT NULL) snapshots)");
}

// With this encoding the server converts no text, so every byte comes back as it was.
Sql unconverted() {
  return Sql("ENCODING 'SQL_ASCII'");
}

}  // namespace

// COPY takes no parameters, so the name is written into the statements.
AddressSet::AddressSet(Transaction& tx, std::string_view name, std::size_t number)
    : tx_(tx), name_(Sql::trusted(fmt::format("'sexton.{}_{}'", name, number))) {}

bool AddressSet::assign(const Sql& query) {
  const std::int64_t before = size_;
  size_ = tx_.query(Sql("SELECT count(*), length(set_config({}, array_agg(address)::text, true))"
                        " FROM ({}) sexton_found (address)",
                        name_, query))
              .at(0, 0)
              .integer();
  return size_ != before;
}

bool AddressSet::add(const Sql& query) {
  return assign(Sql("{} UNION {}", select(), query));
}

Sql AddressSet::array() const {
  return size_ == 0 ? Sql("ARRAY[]::tid[]") : Sql("current_setting({})::tid[]", name_);
}

Sql AddressSet::select() const {
  return Sql("SELECT unnest({})", array());
}

Sql AddressSet::fetches() const {
  return Sql("ctid = ANY ((SELECT {})::tid[])", array());
}

Sql AddressSet::has() const {
  return Sql("EXISTS (SELECT FROM unnest({}) sexton_kept WHERE sexton_kept = ctid)", array());
}

Sql AddressSet::lacks() const {
  return size_ == 0 ? Sql("true") : Sql("NOT {}", has());
}

Sql select_keys(const Columns& columns, const Sql& rows) {
  std::vector<Sql> keys;
  for (const Column* each : columns) {
    keys.push_back(Sql("{} AS sexton_k{}", column(*each), Sql::number(keys.size())));
  }
  return Sql("(SELECT {} FROM {}) sexton_keys", join(keys), rows);
}

Sql equals_keys(const Columns& columns) {
  std::vector<Sql> equal;
  for (const Column* each : columns) {
    equal.push_back(Sql("sexton_k{} = {}", Sql::number(equal.size()), column(*each)));
  }
  return all_of(equal);
}

Sql matches_any(const Columns& own, const Columns& other, const Sql& rows, const Sql& when) {
  return Sql("EXISTS (SELECT FROM {} WHERE {})", select_keys(other, rows),
             all_of({equals_keys(own), when}));
}

std::string list_snapshots(Transaction& tx) {
  const Rows found = tx.query(Sql("SELECT array_agg(id)::text FROM {}", current_snapshots(tx)));
  return std::string(found.at(0, 0).bytes);
}

Survivors::Survivors(Session& session, Transaction& tx, const Table& member, const Table& table,
                     std::size_t number)
    : kept(tx, "kept", number), session_(session), tx_(tx), member_(member), table_(table) {}

Sql Survivors::rows() const {
  return member_rows(member_, table_);
}

Sql Survivors::rows(const Sql& condition) const {
  return Sql("{} WHERE {}", rows(), condition);
}

Sql Survivors::refers_to_expired(const Dependents& dependents) const {
  return matches_any(dependents.columns, dependents.referred, rows(kept.lacks()), dependents.when);
}

void Survivors::count_all() {
  all_ = tx_.query(Sql("SELECT count(*) FROM {}", rows())).at(0, 0).integer();
}

// The columns are read under the lock, so that one added since the plan is not lost.
void Survivors::copy_out(const Sql& survives) {
  const Rows names =
      tx_.query(Sql("SELECT attname FROM pg_attribute WHERE attrelid = {} AND attnum > 0"
                    " AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
                    oid_of(member_)));
  std::vector<Sql> columns;
  for (std::size_t row = 0; row < names.size(); ++row) {
    columns.emplace_back(Identifier{std::string(names.at(row, 0).bytes)});
  }
  columns_ = join(columns);
  surviving_ = session_.copy_out(
      Sql("COPY (SELECT {} FROM {}) TO STDOUT ({})", columns_, rows(survives), unconverted()),
      [&](std::string_view row) { spool_.append(row); });
  spool_.check();
}

std::optional<std::string> Survivors::older_snapshot(const std::string& listed,
                                                     const Sql& survives) const {
  if (listed.empty() || surviving_ == 0) return std::nullopt;
  const Rows oldest = tx_.query(
      Sql("SELECT holder, age FROM {} WHERE id = ANY ({}::text[]) ORDER BY 2 DESC LIMIT 1",
          current_snapshots(tx_), Value::text(listed)));
  if (oldest.empty()) return std::nullopt;
  const Rows last_change =
      tx_.query(Sql("SELECT min(age(xmin)) FILTER (WHERE age(xmin) >= 0) FROM {}", rows(survives)));
  if (last_change.at(0, 0).is_null() || last_change.at(0, 0).integer() > oldest.at(0, 1).integer())
    return std::nullopt;
  return std::string(oldest.at(0, 0).bytes);
}

// TRUNCATE hides the rows from older snapshots too, unless they come back frozen.
Cleared::Emptied Survivors::put_back() {
  const auto bytes = [&] {
    return tx_.query(Sql("SELECT pg_total_relation_size({})", oid_of(member_))).at(0, 0).integer();
  };
  const std::int64_t before = bytes();
  tx_.execute(Sql("TRUNCATE ONLY {}", qualified_name(member_)));
  if (surviving_ > 0) {
    tx_.execute(Sql("SET LOCAL array_nulls = on"));
    const Sql copy("COPY {} ({}) FROM STDIN (FREEZE, {})", qualified_name(member_), columns_,
                   unconverted());
    const std::int64_t back = session_.copy_in(copy, [&] { return spool_.read(); });
    spool_.check();
    ensure(back == surviving_, "every survivor is back");
  }
  return {&member_, member_.label, expired(), surviving_,
          std::max<std::int64_t>(before - bytes(), 0)};
}

}  // namespace sexton::sql::postgres
