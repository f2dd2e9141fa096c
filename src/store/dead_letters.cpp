#include "store/dead_letters.h"

#include <set>

#include "base/ids.h"
#include "base/seen_version.h"
#include "protocol/events.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

std::string DeadLetter::version() const {
  return version_of(std::to_string(id) + '\n' + place + '\n' + cause);
}

void save_dead_letters(sql::Transaction& tx, const Store& store, const DeadLetters& dead_letters) {
  const Names columns{"digest", "place", "sender", "payload", "cause", "topic", "headers"};
  Values values(columns.size());
  std::set<std::string> digests;
  for (const DeadLetter& each : dead_letters) {
    const std::string payload =
        each.topic.empty() ? each.payload.substr(0, protocol::largest_event + 1) : each.payload;
    const std::string digest = sha256(each.sender + each.topic + each.headers + '\n' + payload);
    if (!digests.insert(digest).second) continue;
    values << digest << each.place << each.sender << bytes(payload) << each.cause << each.topic
           << bytes(each.headers);
  }
  store.insert(tx, "dead_letter", columns, values,
               store.state_dialect().on_conflict({"digest"}, {"cause"}));
}

DeadLetters find_dead_letters(sql::Transaction& tx, const Store& store, const Sql& condition,
                              std::int64_t limit) {
  const sql::Rows rows = tx.query(
      Sql("SELECT id, place, sender, CASE WHEN topic IS NULL THEN payload END, cause, created_at,"
          " topic FROM {} WHERE {} ORDER BY id LIMIT {}",
          store.table("dead_letter"), condition, Sql::number(limit)));
  DeadLetters dead_letters(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    DeadLetter& each = dead_letters[row];
    Fields(rows, row) >> each.id >> each.place >> each.sender >> each.payload >> each.cause >>
        each.created_at >> each.topic;
  }
  return dead_letters;
}

void delete_dead_letter(sql::Transaction& tx, const Store& store, std::int64_t id) {
  tx.execute(Sql("DELETE FROM {} WHERE id = {}", store.table("dead_letter"), Sql::number(id)));
}

DeadLetters find_dead_letter(sql::Transaction& tx, const Store& store, std::int64_t id) {
  const Sql has_id("id = {}", Sql::number(id));
  DeadLetters found = find_dead_letters(tx, store, has_id, 1);
  if (found.empty() || found[0].topic.empty()) return found;
  const sql::Rows rows =
      tx.query(Sql("SELECT payload, headers FROM {} WHERE {}", store.table("dead_letter"), has_id));
  if (rows.empty()) return {};
  Fields(rows, 0) >> found[0].payload >> found[0].headers;
  return found;
}

Ids dead_letter_ids(sql::Transaction& tx, const Store& store, const Ids& wanted) {
  const Sql condition = wanted.empty() ? sql::all_of({}) : Sql("id IN {}", store.list(wanted));
  return numbers_in(tx.query(
      Sql("SELECT id FROM {} WHERE {} ORDER BY id", store.table("dead_letter"), condition)));
}

Ids dead_letters_with_cause(sql::Transaction& tx, const Store& store, const std::string& cause) {
  return numbers_in(tx.query(Sql("SELECT id FROM {} WHERE cause = {} ORDER BY id",
                                 store.table("dead_letter"), sql::Value::text(cause))));
}

std::int64_t count_dead_letters(sql::Transaction& tx, const Store& store) {
  return tx.query(Sql("SELECT count(*) FROM {}", store.table("dead_letter"))).at(0, 0).integer();
}

}  // namespace sexton::store
