#include "store/requests.h"

#include "store/entity_columns.h"
#include "store/table_name.h"

namespace sexton::store {

using sql::Sql;

std::int64_t count_unread_requests(sql::Transaction& tx, const Store& store) {
  return store.count(tx, "request", Sql("status = 'new'"));
}

std::int64_t count_rejected_requests(sql::Transaction& tx, const Store& store) {
  return store.count(tx, "request", Sql("status = 'rejected'"));
}

std::vector<Request> lock_unread_requests(sql::Transaction& tx, const Store& store,
                                          std::int64_t limit) {
  // With only a LIMIT, a planner that has no statistics yet would sort the whole backlog each time.
  const Ids first = numbers_in(tx.query(
      Sql("SELECT coalesce(min(id), 0) FROM {} WHERE status = 'new'", store.table("request"))));
  const sql::Rows rows = tx.query(
      Sql("SELECT id, entity_type, entity_id, operator_id, causation_id, tenant_id, reason, source,"
          " created_at FROM {} WHERE status = 'new' AND id BETWEEN {} AND {} ORDER BY id {}",
          store.table("request"), Sql::number(first[0]), Sql::number(first[0] + limit - 1),
          store.dialect().lock(sql::Table{.name = "sexton_request"}, sql::Lock::skip)));
  std::vector<Request> requests(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Request& request = requests[row];
    Intent& intent = request.intent;
    std::string source;
    Fields(rows, row) >> request.id >> request.entity_type >> request.entity_id >>
        intent.operator_id >> intent.causation_id >> intent.tenant_id >> intent.reason >> source >>
        request.created_at;
    if (source == name_of(Source::capture)) request.source = Source::capture;
    request.was_live = source == "mark";
    if (request.was_live || source == "mark_over") request.source = Source::mark;
  }
  return requests;
}

std::vector<Request> unread_requests_after(sql::Transaction& tx, const Store& store,
                                           const std::string& entity_type, std::int64_t after,
                                           std::int64_t limit) {
  const sql::Rows rows =
      tx.query(Sql("SELECT id, entity_id, tenant_id FROM {} WHERE status = 'new' AND entity_type = "
                   "{} AND id > {}"
                   " ORDER BY id LIMIT {}",
                   store.table("request"), sql::Value::text(entity_type), Sql::number(after),
                   Sql::number(limit)));
  std::vector<Request> requests(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Fields(rows, row) >> requests[row].id >> requests[row].entity_id >>
        requests[row].intent.tenant_id;
  }
  return requests;
}

std::optional<Instant> first_requested_at(sql::Transaction& tx, const Store& store,
                                          const std::string& entity_type,
                                          const std::string& entity_id) {
  const sql::Rows row =
      tx.query(Sql("SELECT min(created_at) FROM {} WHERE {} AND status = 'new'",
                   store.table("request"), may_have_ids(store, entity_type, {entity_id})));
  std::optional<Instant> at;
  Fields(row, 0) >> at;
  return at;
}

std::vector<RejectedRequest> latest_rejected_requests(sql::Transaction& tx, const Store& store,
                                                      std::int64_t limit) {
  const sql::Rows rows =
      tx.query(Sql("SELECT id, entity_type, entity_id, error FROM {} WHERE status = 'rejected'"
                   " ORDER BY id DESC LIMIT {}",
                   store.table("request"), Sql::number(limit)));
  std::vector<RejectedRequest> requests(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    RejectedRequest& request = requests[row];
    Fields(rows, row) >> request.id >> request.entity_type >> request.entity_id >> request.error;
  }
  return requests;
}

void reject_request(sql::Transaction& tx, const Store& store, std::int64_t id,
                    const std::string& error) {
  tx.execute(Sql("UPDATE {} SET status = 'rejected', error = {} WHERE id = {}",
                 store.table("request"), sql::Value::text(error), Sql::number(id)));
}

void delete_request_claims(sql::Transaction& tx, const Store& store, Ids requests) {
  for (std::int64_t& id : requests) id = -id;
  tx.execute(
      Sql("DELETE FROM {} WHERE {}", store.table("claim"), store.within("deletion", requests)));
}

void delete_requests(sql::Transaction& tx, const Store& store, const Ids& requests) {
  tx.execute(Sql("DELETE FROM {} WHERE {}", store.table("request"), store.within("id", requests)));
}

bool delete_rejected_requests(sql::Transaction& tx, const Store& store, Instant before) {
  const Ids ids = numbers_in(
      tx.query(Sql("SELECT id FROM {} WHERE status = 'rejected' AND created_at < {} LIMIT {}",
                   store.table("request"), value_of(before), Sql::number(list_size))));
  delete_requests(tx, store, ids);
  return !ids.empty();
}

}  // namespace sexton::store
