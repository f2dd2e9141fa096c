#include "orphans/existence_query.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/entity_id.h"
#include "base/ids.h"
#include "cascade/plan/statements.h"
#include "sql/inspector.h"
#include "store/existence_queries.h"

namespace sexton::orphans {
namespace {

using store::Findings;
using store::ParentState;

// The owner drops an older question, such as one that it reads again after a rewind.
constexpr Duration life_of_question = std::chrono::hours(24);

// Further questions wait until these are answered, so that the backlog does not grow with the
// table.
constexpr std::size_t most_open = 32;

// The event's other fields take far less than 4 kB.
constexpr std::size_t bytes_of_ids = protocol::largest_event - 4096;

// The most bytes that an ID can take in JSON.
std::size_t bytes_of(const std::string& id) {
  const auto is_plain = [](char each) { return absl::ascii_isalnum(each) || each == '-'; };
  return (split_id(id).tenant ? 6 : 3) + id.size() * (std::ranges::all_of(id, is_plain) ? 1 : 2);
}

// Whether a hold protects the row of each ID. If there are too many rows to tell, all count as
// held.
std::vector<bool> are_held(sql::Transaction& tx, const erasure::Model& model,
                           const erasure::ClaimPoint& point, const store::Names& ids) {
  const cascade::Node& node = model.plan.nodes[model.root_keys_at(point).node];
  std::vector<bool> held(ids.size());
  if (node.keep_rules.empty() || ids.empty()) return held;
  const sql::Columns& identity = model.plan.family_of(node).identity;
  sql::Rows keys;
  const sql::Match match =
      match_ids({.end = point.end(), .tenant = point.entity->tenant}, ids, keys);
  const sql::Rows rows = tx.query(sql::Sql("SELECT sexton_n, {} FROM {}",
                                           cascade::statements::read_list(tx.dialect(), identity),
                                           tx.dialect().join(match)));
  try {
    for (const cascade::KeepRule* keep_rule : node.keep_rules) {
      const std::vector<bool> kept =
          keep_rule->keeps(tx, identity, rows.columns(1, identity.size()));
      for (std::size_t row = 0; row < kept.size(); ++row) {
        if (kept[row]) held.at(rows.at(row, 0).integer()) = true;
      }
    }
  } catch (const cascade::Overflow&) {
    held.assign(ids.size(), true);
  }
  return held;
}

protocol::Event answer(sql::Transaction& tx, erasure::Run& run, const erasure::ClaimPoint& point,
                       const protocol::Event& question) {
  const graph::Entity& entity = *point.entity;
  Parent parent = parent_at(run.database, entity.key);
  parent.tenant = entity.tenant;
  std::vector<ParentState> parent_states = look_for_ids(tx, &run.store(), parent, question.ids);
  // A captured DELETE may be waiting for a hold to end.
  ClaimCheck claimed(tx, &run.store(), point.id);
  for (std::size_t i = 0; i < parent_states.size(); ++i) {
    if (parent_states[i] != ParentState::missing) continue;
    const std::string& id = question.ids[i];
    claimed.ask(entity.has_tenant_in_key() ? id : split_id(id).id, parent_states[i]);
  }
  claimed.by_ids(entity.name());
  protocol::Event event{.query = protocol::ExistenceQuery::answer,
                        .entity_type = entity.name(),
                        .question = question.id};
  store::Names marked;
  for (std::size_t i = 0; i < parent_states.size(); ++i) {
    if (!store::is_gone(parent_states[i])) continue;
    (parent_states[i] == ParentState::soft_deleted ? marked : event.ids).push_back(question.ids[i]);
  }
  const std::vector<bool> held = are_held(tx, run.model(), point, marked);
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (!held[i]) event.soft_deleted.push_back(marked[i]);
  }
  return event;
}

}  // namespace

Duration patience_of(const config::Orphans& settings) {
  return std::min(settings.every, life_of_question) / 2;
}

store::Names owners_awaited(sql::Transaction& tx, const store::Store& store,
                            const ScannedLink& scanned_link) {
  const store::Names& listed = scanned_link.entity->config->owners;
  return listed.empty() ? store::owners_of(tx, store, scanned_link.entity->name()) : listed;
}

ExistenceQuery::ExistenceQuery(erasure::Database& database, sql::Transaction& tx,
                               const ScannedLink& scanned_link, store::LinkScanState& scan_state,
                               Duration patience)
    : database_(database),
      tx_(tx),
      scanned_link_(scanned_link),
      scan_state_(scan_state),
      finding_store_(tx, database.store, scan_state.link),
      now_(tx.inspector().now()),
      gives_up_(now_ >= scan_state.answered_at + patience),
      owners_(owners_awaited(tx, database.store, scanned_link)) {}

ExistenceQuery::Result ExistenceQuery::turn() {
  const store::Names open = store::open_questions(tx_, database_.store, scan_state_.link);
  store::Names closed;
  for (const std::string& question : open) {
    if (std::ssize(judged_) < store::findings_at_once && take_answers(question))
      closed.push_back(question);
  }
  store::close_questions(tx_, database_.store, closed);
  const bool has_more = scan_state_.bucket < store::bucket_count;
  const bool has_room = has_more && open.size() - closed.size() < most_open;
  if (has_room) {
    const Findings findings = next_findings();
    const bool is_silent = gives_up_ && scan_state_.answered_at != now_;
    is_silent ? conclude(findings) : ask(findings);
  }
  finding_store_.add(store::FindingSet::judged, judged_, scan_state_.revision);
  if (!has_more && closed.size() == open.size()) return Result::ended;
  return has_room || !closed.empty() ? Result::goes_on : Result::waits;
}

// An ID is gone only if every owner says so, since each shard knows only its own.
bool ExistenceQuery::take_answers(const std::string& question) {
  std::vector<protocol::Event> answers = store::answers_to(tx_, database_.store, question);
  const bool is_complete =
      !owners_.empty() && std::ranges::all_of(owners_, [&](const std::string& owner) {
        return std::ranges::count(answers, owner, &protocol::Event::service) > 0;
      });
  if (!is_complete && !gives_up_) return false;
  if (is_complete) scan_state_.answered_at = now_;
  Findings findings = store::findings_asked(tx_, database_.store, question);
  for (const protocol::Event& each : answers) {
    absl::flat_hash_map<std::string_view, ParentState> gone;
    for (const std::string& id : each.ids) gone[id] = ParentState::missing;
    for (const std::string& id : each.soft_deleted) gone[id] = ParentState::soft_deleted;
    // An answer that gives no tenants speaks for all of them.
    const auto answer_to = [&](const store::Finding& asked) {
      const auto found = gone.find(asked.key);
      return found != gone.end() ? found : gone.find(split_id(asked.key).id);
    };
    std::erase_if(findings,
                  [&](const store::Finding& asked) { return answer_to(asked) == gone.end(); });
    for (store::Finding& asked : findings) {
      if (is_complete) asked.parent_state = std::max(asked.parent_state, answer_to(asked)->second);
    }
  }
  conclude(std::move(findings));
  return true;
}

Findings ExistenceQuery::next_findings() {
  const store::Buckets buckets = finding_store_.next(scan_state_.bucket);
  scan_state_.bucket = buckets.end;
  if (scan_state_.approved == 0) {
    Findings findings = finding_store_.read(store::FindingSet::unasked, buckets);
    finding_store_.clear(store::FindingSet::unasked, buckets);
    return findings;
  }
  Findings findings = finding_store_.read(store::FindingSet::settled, buckets);
  std::erase_if(findings,
                [&](const store::Finding& each) { return each.task != scan_state_.approved; });
  for (store::Finding& each : findings) each.parent_state = ParentState::unknown;
  return findings;
}

void ExistenceQuery::ask(const Findings& findings) {
  store::Outbox outbox = database_.outbox(tx_, now_);
  for (auto next = findings.begin(); next != findings.end();) {
    store::Question question{random_uuid()};
    protocol::Event event{.query = protocol::ExistenceQuery::question,
                          .id = question.event_id,
                          .entity_type = scanned_link_.entity->name()};
    for (std::size_t bytes = 0;
         next != findings.end() && (bytes += bytes_of(next->key)) <= bytes_of_ids; ++next) {
      event.ids.push_back(question.findings.emplace_back(*next).key);
    }
    store::save_question(tx_, database_.store, scan_state_.link, question);
    outbox.add(std::move(event));
  }
  outbox.save();
}

void ExistenceQuery::conclude(Findings findings) {
  consult_tombstones(tx_, &database_.store, scanned_link_, findings);
  for (store::Finding& finding : findings) {
    if (finding.parent_state != ParentState::alive) judged_.push_back(std::move(finding));
  }
}

void answer_questions(erasure::Run& run) {
  erasure::Database& database = run.database;
  while (database.config.stream) {
    std::vector<protocol::Event> questions;
    database.read(
        [&](sql::Transaction& tx) { questions = store::received_questions(tx, database.store); });
    if (questions.empty()) return;
    for (const protocol::Event& question : questions) {
      const erasure::ClaimPoint* point = run.model().point_of(question.entity_type);
      run.batch([&](sql::Transaction& tx) {
        const Instant now = tx.inspector().now();
        if (point != nullptr && point->entity->is_owned() &&
            question.occurred_at + life_of_question > now) {
          store::Outbox outbox = database.outbox(tx, now);
          outbox.add(answer(tx, run, *point, question));
          outbox.save();
        }
        store::delete_received_question(tx, database.store, question.id);
        return Counts();
      });
    }
  }
}

}  // namespace sexton::orphans
