#include "store/stream_state.h"

#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

Announcement read_announcement(sql::Transaction& tx, const Store& store) {
  Announcement last;
  Fields(tx.query(Sql("SELECT interests, announced_at FROM {}", store.table("stream"))), 0) >>
      last.interests >> last.at;
  return last;
}

void save_announcement(sql::Transaction& tx, const Store& store, const std::string& interests,
                       Instant at, bool is_changed) {
  tx.execute(Sql("UPDATE {} SET interests = {}, announced_at = {}, changes = changes + {}",
                 store.table("stream"), sql::Value::text(interests), value_of(at),
                 Sql::number(is_changed ? 1 : 0)));
}

void expire_announcement(sql::Transaction& tx, const Store& store) {
  tx.execute(Sql("UPDATE {} SET announced_at = NULL", store.table("stream")));
}

void drop_unsent_announcements(sql::Transaction& tx, const Store& store) {
  tx.execute(Sql("DELETE FROM {} WHERE event_type = 'SubscriberAnnounced'", store.table("outbox")));
  expire_announcement(tx, store);
}

std::int64_t count_membership_changes(sql::Transaction& tx, const Store& store) {
  return tx.query(Sql("SELECT changes FROM {}", store.table("stream"))).at(0, 0).integer();
}

void clear_membership_changes(sql::Transaction& tx, const Store& store, std::int64_t changes) {
  tx.execute(Sql("UPDATE {} SET changes = 0 WHERE changes = {}", store.table("stream"),
                 Sql::number(changes)));
}

void request_resend(sql::Transaction& tx, const Store& store) {
  tx.execute(
      Sql("UPDATE {} SET changes = changes + 1, announced_at = NULL", store.table("stream")));
}

std::string read_stream_alert(sql::Transaction& tx, const Store& store) {
  return std::string(tx.query(Sql("SELECT alert FROM {}", store.table("stream"))).at(0, 0).bytes);
}

void save_stream_alert(sql::Transaction& tx, const Store& store, const std::string& alert) {
  tx.execute(Sql("UPDATE {} SET alert = {}", store.table("stream"),
                 alert.empty() ? Sql("NULL") : Sql(sql::Value::text(alert))));
}

void rewind_unless_alerted(sql::Transaction& tx, const Store& store) {
  tx.execute(Sql("DELETE FROM {} WHERE NOT EXISTS (SELECT 1 FROM {} WHERE alert IS NOT NULL)",
                 store.table("position"), store.table("stream")));
}

void rewind_stream(sql::Transaction& tx, const Store& store) {
  tx.execute(Sql("DELETE FROM {}", store.table("position")));
  tx.execute(
      Sql("UPDATE {} SET changes = changes + 1, announced_at = NULL, interests = NULL,"
          " alert = NULL",
          store.table("stream")));
}

}  // namespace sexton::store
