#include "store/hold_requests.h"

#include "store/table_name.h"

namespace sexton::store {
namespace {

const Names hold_request_columns{"origin", "entity_type", "event_id", "open_since", "answered_by"};

}  // namespace

HoldRequests read_hold_requests(sql::Transaction& tx, const Store& store) {
  const sql::Rows rows = tx.query(sql::Sql(
      "SELECT {} FROM {}", sql::name_list(hold_request_columns), store.table("hold_request")));
  HoldRequests requests(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    HoldRequest& request = requests[row];
    std::string answered_by;
    Fields(rows, row) >> request.origin >> request.entity_type >> request.event_id >>
        request.open_since >> answered_by;
    request.answered_by = names_in(answered_by);
  }
  return requests;
}

// `origin` is part of the key, so an empty one is not stored as NULL.
void save_hold_request(sql::Transaction& tx, const Store& store, const HoldRequest& request) {
  Values row(hold_request_columns.size());
  row << sql::Value::text(request.origin).cell() << request.entity_type << request.event_id
      << request.open_since << lines_of(request.answered_by);
  store.insert(tx, "hold_request", hold_request_columns, row,
               store.state_dialect().on_conflict({"origin", "entity_type"},
                                                 {"event_id", "open_since", "answered_by"}));
}

void delete_hold_request(sql::Transaction& tx, const Store& store, const HoldRequest& request) {
  tx.execute(sql::Sql("DELETE FROM {} WHERE origin = {} AND entity_type = {} AND event_id = {}",
                      store.table("hold_request"), sql::Value::text(request.origin),
                      sql::Value::text(request.entity_type), sql::Value::text(request.event_id)));
}

sql::StateTable hold_request_table() {
  using Type = sql::StateColumn::Type;
  return {"sexton_hold_request",
          {{"origin", Type::name, required},
           {"entity_type", Type::name, required},
           {"event_id", Type::name},
           {"open_since", Type::time},
           {"answered_by", Type::text}},
          {"origin", "entity_type"}};
}

}  // namespace sexton::store
