#include "store/hold_replies.h"

#include <tuple>

#include "base/ids.h"
#include "store/shared_holds.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using protocol::HoldEvent;
using sql::Sql;

// A confirmation has an entity type. A report from a service that passed the hold on has none.
const Names hold_reply_columns{"id",           "hold_id",      "service",    "entity_type",
                               "reply_number", "confirmed_by", "waiting_for"};

std::string subject_of(const HoldEvent& reply) {
  return SharedHold{
      .hold_id = reply.hold_id, .entity_type = reply.entity_type, .entity_id = reply.entity_id}
      .id();
}

bool is_latest_report(sql::Transaction& tx, const Store& store, const std::string& id,
                      const HoldEvent& report) {
  return tx
      .query(Sql("SELECT 1 FROM {} WHERE id = {} AND reply_number > {}", store.table("hold_reply"),
                 sql::Value::text(id), Sql::number(report.number)))
      .empty();
}

void add_reach(sql::Transaction& tx, const Store& store, const Sql& hold_ids,
               const Audience& audience, std::map<std::string, HoldReach>& reach) {
  std::map<std::tuple<std::string, std::string, std::string>, std::int64_t> confirmed;
  const sql::Rows replies =
      tx.query(Sql("SELECT hold_id, entity_type, service, count(*), max(confirmed_by),"
                   " max(waiting_for) FROM {} WHERE hold_id IN {}"
                   " GROUP BY hold_id, entity_type, service",
                   store.table("hold_reply"), hold_ids));
  for (std::size_t row = 0; row < replies.size(); ++row) {
    std::string hold_id;
    std::string type;
    std::string service;
    std::string confirmed_by;
    std::string waiting_for;
    std::int64_t count = 0;
    Fields(replies, row) >> hold_id >> type >> service >> count >> confirmed_by >> waiting_for;
    confirmed[{hold_id, type, service}] = count;
    for (const std::string& name : names_in(confirmed_by)) reach[hold_id].confirmed_by.insert(name);
    for (const std::string& name : names_in(waiting_for)) reach[hold_id].waiting_for.insert(name);
  }
  const sql::Rows published = tx.query(
      Sql("SELECT hold_id, entity_type, count(*) FROM {} WHERE hold_id IN {} AND origin IS"
          " NULL AND is_local IS NULL AND is_released IS NULL GROUP BY hold_id, entity_type",
          store.table("shared_hold"), hold_ids));
  for (std::size_t row = 0; row < published.size(); ++row) {
    std::string hold_id;
    std::string type;
    std::int64_t count = 0;
    Fields(published, row) >> hold_id >> type >> count;
    for (const std::string& service : audience(type)) {
      const bool has_all = confirmed[{hold_id, type, service}] >= count;
      (has_all ? reach[hold_id].confirmed_by : reach[hold_id].waiting_for).insert(service);
    }
  }
}

}  // namespace

Names save_hold_replies(sql::Transaction& tx, const Store& store,
                        const std::vector<HoldEvent>& replies) {
  Names subjects;
  Names hold_ids;
  for (const HoldEvent& reply : replies) {
    subjects.push_back(subject_of(reply));
    hold_ids.push_back(reply.hold_id);
  }
  const std::map<std::string, SharedHold> published = shared_holds_by_id(tx, store, subjects);
  const std::set<std::string> placed = holds_placed_here(tx, store, hold_ids);
  std::map<std::string, const HoldEvent*> kept;
  std::set<std::string> confirmed;
  for (std::size_t i = 0; i < replies.size(); ++i) {
    const HoldEvent& reply = replies[i];
    const std::string id = sha256(subjects[i] + reply.service);
    if (reply.kind == HoldEvent::Kind::confirmed) {
      if (!published.contains(subjects[i]) || published.at(subjects[i]).is_released) continue;
      confirmed.insert(reply.hold_id);
    } else if (!placed.contains(reply.hold_id) || !is_latest_report(tx, store, id, reply)) {
      continue;
    }
    if (!kept.contains(id) || kept[id]->number <= reply.number) kept[id] = &reply;
  }
  Values values(hold_reply_columns.size());
  for (const auto& [id, reply] : kept) {
    values << id << reply->hold_id << reply->service << reply->entity_type << reply->number
           << lines_of(reply->confirmed_by)
           << (reply->kind == HoldEvent::Kind::confirmed ? "" : lines_of(reply->waiting_for));
  }
  store.insert(
      tx, "hold_reply", hold_reply_columns, values,
      store.state_dialect().on_conflict({"id"}, {"reply_number", "confirmed_by", "waiting_for"}));
  return {confirmed.begin(), confirmed.end()};
}

void delete_hold_replies(sql::Transaction& tx, const Store& store, const Names& hold_ids) {
  tx.execute(
      Sql("DELETE FROM {} WHERE hold_id IN {}", store.table("hold_reply"), store.list(hold_ids)));
}

std::map<std::string, HoldReach> read_hold_reach(sql::Transaction& tx, const Store& store,
                                                 const Names& hold_ids, const Audience& audience) {
  std::map<std::string, HoldReach> reach;
  in_parts(hold_ids, list_size,
           [&](auto part) { add_reach(tx, store, store.list(part), audience, reach); });
  for (auto& [hold_id, each] : reach) {
    for (const std::string& service : each.waiting_for) each.confirmed_by.erase(service);
  }
  return reach;
}

std::set<std::string> holds_placed_here(sql::Transaction& tx, const Store& store,
                                        const Names& hold_ids) {
  std::set<std::string> placed;
  in_parts(hold_ids, list_size, [&](auto part) {
    const Names some = texts_in(tx.query(
        Sql("SELECT hold_id FROM {} WHERE hold_id IN {} AND origin IS NULL AND root IS NULL",
            store.table("shared_hold"), store.list(part))));
    placed.insert(some.begin(), some.end());
  });
  return placed;
}

sql::StateTable hold_reply_table() {
  using Type = sql::StateColumn::Type;
  return {"sexton_hold_reply",
          {{"id", Type::name, required},
           {"hold_id", Type::name, required},
           {"service", Type::name, required},
           {"entity_type", Type::name},
           {"reply_number", Type::integer, required},
           {"confirmed_by", Type::text},
           {"waiting_for", Type::text}},
          {"id"},
          {{{"hold_id"}}}};
}

}  // namespace sexton::store
