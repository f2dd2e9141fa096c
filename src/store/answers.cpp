#include "store/answers.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "protocol/counts_json.h"
#include "store/table_name.h"

namespace sexton::store {
namespace {

using sql::Sql;

const Names answer_columns{"event_id", "service",    "reply",  "reply_number",
                           "detail",   "changed_at", "caveats"};

Sql is_live_notice(const Store& store, const Names& causes) {
  return Sql("n.cause IN {} AND n.word <> {}", store.list(causes),
             value_of(OwnerCommand::withdrawn));
}

}  // namespace

bool has_answers(sql::Transaction& tx, const Store& store) {
  return !tx.query(Sql("SELECT 1 FROM {} LIMIT 1", store.table("answer"))).empty();
}

Answers read_answers(sql::Transaction& tx, const Store& store, const Names& event_ids) {
  Answers answers;
  in_parts(event_ids, list_size, [&](auto part) {
    const sql::Rows rows =
        tx.query(Sql("SELECT {} FROM {} WHERE event_id IN {}", sql::name_list(answer_columns),
                     store.table("answer"), store.list(part)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      Answer& each = answers.emplace_back();
      std::string caveats;
      Fields(rows, row) >> each.event_id >> each.service >> each.reply >> each.number >>
          each.refusal >> each.changed_at >> caveats;
      if (each.reply == Reply::purged) each.purged = read_services(std::exchange(each.refusal, {}));
      if (!caveats.empty())
        each.caveats = protocol::caveats_from(nlohmann::json::parse(caveats), each.service);
    }
  });
  return answers;
}

Names save_later_answers(sql::Transaction& tx, const Store& store, const Answers& answers) {
  // Replies with no number of their own are numbered by their time, which two may share.
  const auto is_later = [](const Answer& a, const Answer& b) {
    return std::tie(a.number, a.reply) > std::tie(b.number, b.reply);
  };
  std::map<std::pair<std::string, std::string>, const Answer*> latest;
  Names ids;
  for (const Answer& each : answers) {
    const Answer*& kept = latest[{each.event_id, each.service}];
    if (kept == nullptr) ids.push_back(each.event_id);
    if (kept == nullptr || is_later(each, *kept)) kept = &each;
  }
  for (const Answer& stored : read_answers(tx, store, ids)) {
    const auto found = latest.find({stored.event_id, stored.service});
    if (found != latest.end() && !is_later(*found->second, stored)) latest.erase(found);
  }
  ids.clear();
  Values values(answer_columns.size());
  for (const auto& [key, each] : latest) {
    values << each->event_id << each->service << each->reply << each->number
           << (each->reply == Reply::purged ? services_text(each->purged) : each->refusal)
           << each->changed_at
           << (each->caveats.empty() ? "" : protocol::dump(protocol::caveats_json(each->caveats)));
    if (ids.empty() || ids.back() != each->event_id) ids.push_back(each->event_id);
  }
  store.insert(tx, "answer", answer_columns, values,
               store.state_dialect().on_conflict(
                   {"event_id", "service"}, {answer_columns.begin() + 2, answer_columns.end()}));
  return ids;
}

std::vector<NoticeCount> count_notices(sql::Transaction& tx, const Store& store,
                                       const Names& causes) {
  const sql::Rows rows =
      tx.query(Sql("SELECT n.cause, n.entity_type, count(*) FROM {} AS n WHERE {} GROUP BY "
                   "n.cause, n.entity_type",
                   store.table("notice"), is_live_notice(store, causes)));
  std::vector<NoticeCount> counts(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    Fields(rows, row) >> counts[row].cause >> counts[row].entity_type >> counts[row].count;
  return counts;
}

std::vector<ReplyCount> count_replies(sql::Transaction& tx, const Store& store,
                                      const Names& causes) {
  const sql::Rows rows =
      tx.query(Sql("SELECT n.cause, n.entity_type, a.service, a.reply, count(*), min(CASE WHEN "
                   "a.reply = {} THEN a.detail END) FROM {} AS n JOIN {} AS a ON a.event_id = "
                   "n.event_id WHERE {} GROUP BY n.cause, n.entity_type, a.service, a.reply",
                   value_of(Reply::refused), store.table("notice"), store.table("answer"),
                   is_live_notice(store, causes)));
  std::vector<ReplyCount> counts(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    ReplyCount& each = counts[row];
    Fields(rows, row) >> each.notices.cause >> each.notices.entity_type >> each.service >>
        each.reply >> each.notices.count >> each.refusal;
  }
  return counts;
}

Answers summarize_answers(sql::Transaction& tx, const Store& store, const Tombstone& tombstone) {
  const sql::Value event = sql::Value::text(tombstone.event_id);
  const sql::Rows rows =
      tx.query(Sql("SELECT service, reply, max(changed_at), max(detail) FROM {} WHERE event_id IN"
                   " (SELECT event_id FROM {} WHERE cause = {}) GROUP BY service, reply",
                   store.table("answer"), store.table("notice"), event));
  Answers answers(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    Answer& each = answers[row];
    Fields(rows, row) >> each.service >> each.reply >> each.changed_at >> each.refusal;
    if (each.reply != Reply::refused) each.refusal.clear();
  }
  for (const auto& [service, vote] : tombstone.protocol_state.votes) {
    if (vote.reply == Reply::none) continue;
    answers.push_back(
        {.service = service, .reply = vote.reply, .refusal = vote.reason, .changed_at = vote.at});
  }
  std::ranges::stable_sort(answers, {}, &Answer::reply);
  return answers;
}

}  // namespace sexton::store
