#include "store/notices.h"

#include "store/outbox.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names notice_columns{"event_id",  "cause", "root_event_id", "entity_type",
                           "entity_id", "word",  "stamp",         "changed_at"};

void select(sql::Transaction& tx, const Store& store, const Sql& rest, Notices& notices) {
  const sql::Rows rows = tx.query(Sql("SELECT {} FROM {} WHERE {}", sql::name_list(notice_columns),
                                      store.table("notice"), rest));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Notice& each = notices.emplace_back();
    Fields(rows, row) >> each.event_id >> each.cause >> each.root_event_id >> each.entity_type >>
        each.entity_id >> each.command >> each.stamp >> each.changed_at;
  }
}

// Reads the next `list_size` notices past `after`. The rest of its cause has a query of its own, so
// that every engine seeks to it.
Notices notices_of(sql::Transaction& tx, const Store& store, Names causes,
                   const std::optional<Notice>& after, const Sql& condition = {}) {
  Notices notices;
  const auto add = [&](const Sql& which) {
    select(tx, store,
           Sql("{} ORDER BY cause, event_id LIMIT {}", sql::all_of({which, condition}),
               Sql::number(list_size - notices.size())),
           notices);
  };
  if (after) {
    add(Sql("cause = {} AND event_id > {}", sql::Value::text(after->cause),
            sql::Value::text(after->event_id)));
    std::erase_if(causes, [&](const std::string& cause) { return cause <= after->cause; });
  }
  if (!causes.empty() && notices.size() < list_size) add(Sql("cause IN {}", store.list(causes)));
  return notices;
}

}  // namespace

Notices read_notices(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  Notices notices;
  in_parts(event_ids, list_size,
           [&](auto part) { select(tx, store, Sql("event_id IN {}", store.list(part)), notices); });
  return notices;
}

void for_each_page(sql::Transaction& tx, const Store& store, const Names& causes,
                   const std::function<void(const Notices&)>& take) {
  for (std::optional<Notice> last;;) {
    const Notices page = notices_of(tx, store, causes, last);
    take(page);
    if (page.size() < list_size) return;
    last = page.back();
  }
}

void save_notices(sql::Transaction& tx, const Store& store, const Notices& notices) {
  Values values(notice_columns.size());
  for (const Notice& each : notices) {
    values << each.event_id << each.cause << each.root_event_id << each.entity_type
           << each.entity_id << each.command << each.stamp << each.changed_at;
  }
  store.insert(
      tx, "notice", notice_columns, values,
      store.state_dialect().on_conflict({"event_id"}, {"cause", "word", "stamp", "changed_at"}));
}

protocol::Event command_event(const Notice& notice, const Tombstone& cause, OwnerCommand command) {
  protocol::Event event = command_event(cause, command);
  event.entity_type = notice.entity_type;
  event.entity_id = notice.entity_id;
  event.deletion = notice.event_id;
  event.root_event_id = notice.root_event_id;
  event.intent.causation_id = cause.event_id;
  if (command == OwnerCommand::deleted) event.id = notice.event_id;
  return event;
}

Notices final_notices(sql::Transaction& tx, const Store& store, const std::string& after) {
  Notices notices;
  select(tx, store,
         Sql("event_id > {} AND word >= {} ORDER BY event_id LIMIT {}", sql::Value::text(after),
             value_of(OwnerCommand::withdrawn), Sql::number(list_size)),
         notices);
  return notices;
}

Notices stale_notices(sql::Transaction& tx, const Store& store, const Names& causes,
                      const std::optional<Notice>& after, std::int64_t stamp) {
  return notices_of(
      tx, store, causes, after,
      Sql("stamp <> {} AND word < {}", Sql::number(stamp), value_of(OwnerCommand::withdrawn)));
}

}  // namespace sexton::store
