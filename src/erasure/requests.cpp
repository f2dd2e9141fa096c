#include "erasure/requests.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cascade/plan/statements.h"
#include "cascade/walk/batch_rows.h"
#include "cascade/walk/tree_walk.h"
#include "erasure/hourly_limit.h"
#include "erasure/redacted_rows.h"
#include "erasure/soft_deletes.h"
#include "erasure/source_deletions.h"
#include "erasure/tombstone_expiry.h"
#include "store/moves.h"
#include "store/protection.h"
#include "store/requests.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using store::Request;
using store::Source;
using store::Status;

constexpr auto requests_per_batch = std::int64_t(protocol::largest_batch);

// Requests that came at nearly the same time get the same purge time, so that they form a batch.
// That makes a grace period longer by at most a thousandth, and at most by this.
constexpr Duration most_rounding = std::chrono::minutes(1);

std::string qualified_id(const Request& request) {
  return qualify(request.intent.tenant_id, request.entity_id);
}

// Turns one batch of requests into tombstones.
class RequestBatch {
 public:
  RequestBatch(Run& run, sql::Transaction& tx)
      : run_(run),
        tx_(tx),
        writer_(run, tx),
        requests(store::lock_unread_requests(tx, run.store(), requests_per_batch)) {}

  void run() {
    std::map<const graph::Entity*, std::vector<const Request*>> by_entity;
    store::Ids ids;
    const std::set<std::string> replayed = name_events();
    for (const Request& request : requests) {
      ids.push_back(request.id);
      const ClaimPoint* point = run_.model().point_of(request.entity_type);
      if (replayed.contains(event_ids_[request.id])) {
        done_.push_back(request.id);
      } else if (point == nullptr) {
        set_aside(request, "the config has no such entity");
      } else if (!point->entity->is_owned()) {
        set_aside(request, "another service owns that entity");
      } else if (const auto fault = fault_in(*point->entity, qualified_id(request))) {
        set_aside(request, "the ID " + *fault);
      } else {
        by_entity[point->entity].push_back(&request);
      }
    }
    for (const auto& [entity, some] : by_entity) record(*entity, some);
    store::delete_request_claims(tx_, run_.store(), ids);
    store::delete_requests(tx_, run_.store(), done_);
    recorded = writer_.save();
    store::save_claims(tx_, run_.store(), adopted_marks_, {"mark"});
    is_over_cap = writer_.is_over_cap();
  }

 private:
  // A backup may have a request whose deletion is on the stream already, perhaps with its restore.
  // Both must be the same deletion, so the request decides the event's id. Returns the ids that
  // have a tombstone.
  std::set<std::string> name_events() {
    if (!run_.database.config.stream) return {};
    store::Names ids;
    std::map<std::string, std::string> prefixes;
    for (const Request& request : requests) {
      const std::string second = std::to_string(
          request.created_at.value_or(Instant()).time_since_epoch() / std::chrono::seconds(1));
      std::string& prefix = prefixes[second];
      if (prefix.empty())
        prefix = protocol::derived_id(run_.database.control.installation, "request", second);
      event_ids_[request.id] = ids.emplace_back(
          fmt::format("{}{:012x}", prefix.substr(0, prefix.rfind('-') + 1), request.id));
    }
    std::map<std::string, std::string> known;
    for (const store::Tombstone& each : store::lock_by_events(tx_, run_.store(), ids))
      known[each.event_id] = each.entity_type + ' ' + split_id(each.entity_id).id;
    std::set<std::string> replayed;
    for (const Request& request : requests) {
      std::string& id = event_ids_[request.id];
      if (!known.contains(id)) continue;
      if (known[id] == request.entity_type + ' ' + request.entity_id) {
        replayed.insert(id);
      } else {
        id.clear();
      }
    }
    return replayed;
  }

  void record(const graph::Entity& entity, const std::vector<const Request*>& some) {
    std::vector<std::string> ids;
    for (const Request* request : some) ids.push_back(qualified_id(*request));
    std::vector<NamedEntity> named_entities =
        look_up(tx_, &run_.store(), entity, ids, Traces::of_missing_rows);
    const std::vector<MarkState> marks = read_marks(entity, named_entities);
    for (std::size_t i = 0; i < some.size(); ++i) {
      NamedEntity& named = named_entities[i];
      named.is_requested = false;
      const bool is_captured = some[i]->source == Source::capture;
      if (named.has_wrong_tenant) {
        set_aside(*some[i], some[i]->intent.tenant_id.empty() ? "that entity needs a tenant_id"
                                                              : "that ID is not this tenant's");
        continue;
      }
      if (named.has_duplicates) {
        set_aside(*some[i], "several rows have that ID");
        continue;
      }
      // A tombstone for a mistyped ID would refuse the row that is given it one day. But the
      // application may have deleted the row itself in the transaction that asked.
      if (!is_captured && !named.is_known() && !is_referred_to(tx_, run_.model(), named)) {
        set_aside(*some[i], "there is no such row, and nothing refers to it");
        continue;
      }
      add(named, *some[i], marks[i]);
    }
  }

  // The rows are not locked, since the application's trigger may be waiting for their requests.
  std::vector<MarkState> read_marks(const graph::Entity& entity,
                                    const std::vector<NamedEntity>& named_entities) const {
    const ClaimPoint& point = *run_.model().point_of(entity.name());
    std::vector<MarkState> states(named_entities.size(), MarkState::no_row);
    if (!point.mark || std::ranges::count(requests, Source::mark, &Request::source) == 0)
      return states;
    sql::Rows keys(entity.key.columns.size());
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < named_entities.size(); ++i) {
      if (!named_entities[i].exists) continue;
      keys.add_fingerprinted(named_entities[i].key, keys.width());
      places.push_back(i);
    }
    const auto found = read_mark_states(tx_, run_.model(), point, keys, sql::Lock::none);
    for (std::size_t i = 0; i < places.size(); ++i) states[places[i]] = found[i];
    return states;
  }

  void add(const NamedEntity& named, const Request& request, MarkState mark) {
    const bool is_soft_delete = request.source == Source::mark;
    if (is_soft_delete && !run_.model().point_of(request.entity_type)->mark)
      return set_aside(request, "the config gives that entity no mark");
    if (is_soft_delete && mark == MarkState::in_doubt)
      return set_aside(request, "its mark is not a time that has passed");
    done_.push_back(request.id);
    if (is_soft_delete && mark == MarkState::not_set) return;
    const auto id = writer_.add(named, {.source = request.source,
                                        .intent = request.intent,
                                        .at = request.created_at,
                                        .event_id = event_ids_[request.id]});
    const bool is_own = !named.own || named.own->id != id || named.own->source == Source::mark;
    if (!id || !request.was_live || mark != MarkState::set || !is_own) return;
    adopted_marks_.push_back(adopted_mark(named, *id));
  }

  void set_aside(const Request& request, const std::string& why) {
    store::reject_request(tx_, run_.store(), request.id, why);
    warnings.push_back(fmt::format("request {} is set aside: {}", request.id, why));
  }

  Run& run_;
  sql::Transaction& tx_;
  TombstoneWriter writer_;
  store::Ids done_;
  std::map<std::int64_t, std::string> event_ids_;  // by request
  store::Claims adopted_marks_;                    // which `sexton restore` will clear

 public:
  std::vector<Request> requests;
  std::vector<std::string> warnings;
  std::int64_t recorded = 0;
  bool is_over_cap = false;
};

// A repeated deletion may tell that a missing row was deleted, or that the row which has taken the
// entity's key is to go.
store::Claims corrected_root_claims(sql::Transaction& tx, const store::Store& store,
                                    const NamedEntity& named, Source source, bool missing_ok) {
  const bool is_deleted = !named.exists && (missing_ok || source != Source::command);
  const bool is_meant = named.exists && source == Source::command;
  store::Claims corrected;
  if (!named.own || (!is_deleted && !is_meant)) return corrected;
  for (store::Claim& claim :
       store::claims_on(tx, store, graph::point_id(named.entity->key), {named.row_key})) {
    if (claim.deletion != named.own->id) continue;
    const bool is_missing = claim.mark.value_or(0) < 0;
    if (is_meant && is_missing) {
      claim.mark.reset();
      store::ask_to_mark_again(tx, store);
    } else if (is_deleted && (!is_missing || claim.mark == store::Claim::row_was_lost)) {
      claim.mark = store::Claim::row_was_deleted;
    } else {
      continue;
    }
    corrected.push_back(std::move(claim));
  }
  return corrected;
}

}  // namespace

bool is_referred_to(sql::Transaction& tx, const Model& model, const NamedEntity& named) {
  cascade::RootKeys root_keys = model.root_keys_at(*model.point_of(named.entity->name()));
  root_keys.keys.add_fingerprinted(named.key, root_keys.keys.width());
  return std::ranges::any_of(
      model.plan.nodes[root_keys.node].steps, [&](const cascade::Step& step) {
        if (step.key != root_keys.step->key || step.link->action == graph::Action::restrict)
          return false;
        const Sql linked = cascade::statements::linked(
            tx.dialect(), past_redacted_rows(step, model.plan, tx.dialect()), root_keys.keys);
        return tx.query(cascade::statements::count(tx.dialect(), step.far().relation, linked, 1))
                   .at(0, 0)
                   .integer() > 0;
      });
}

store::Claim adopted_mark(const NamedEntity& named, std::int64_t deletion) {
  return {.deletion = deletion,
          .target = graph::point_id(named.entity->key),
          .row_key = named.row_key,
          .key = named.key,
          .is_root = true,
          .mark = Mark::set_by_application};
}

TombstoneWriter::TombstoneWriter(Run& run, sql::Transaction& tx)
    : run_(run),
      tx_(tx),
      log_(run.database.audit_log(tx)),
      transitions_(run.database.transitions(tx, log_)),
      subscribers_(run.database.config.stream ? store::read_subscribers(tx, run.store())
                                              : store::Subscribers()) {}

// With no guards, or after the TTL, a purged ID can have a row or dependents again.
bool TombstoneWriter::is_erased_already(const NamedEntity& named, const Options& options) const {
  const auto is_over = [](const store::Tombstone& cause) { return !cause.is_pending(); };
  const bool was_erased = named.own || std::ranges::any_of(named.causes, is_over) ||
                          (named.past && named.past->status == Status::purged);
  return was_erased && !named.exists && options.source != Source::capture;
}

Instant TombstoneWriter::purge_time(const NamedEntity& named, const Options& options) const {
  // Until its purge, such an ID keeps the table from taking new rows.
  const bool is_in_the_way = !named.exists && named.entity->key.table().reuses_ids;
  if (options.waives_grace || (is_in_the_way && options.source != Source::command))
    return log_.now();
  const Duration grace = named.entity->config->grace;
  const Instant due = options.at.value_or(log_.now()) + grace;
  const Duration step = std::clamp(grace / 1000, Duration(1), most_rounding);
  return std::clamp(due + step - due.time_since_epoch() % step, log_.now(), log_.now() + grace);
}

std::optional<std::int64_t> TombstoneWriter::add(const NamedEntity& named, const Options& options) {
  const graph::Entity& entity = *named.entity;
  const std::int64_t target = graph::point_id(entity.key);
  if (named.own && named.own->status == Status::restoring) {
    throw sql::Failure(sql::Cause::contended, named.name() + " is being restored");
  }
  if (named.own && named.own->status != Status::purged) {
    std::ranges::move(
        corrected_root_claims(tx_, run_.store(), named, options.source, options.missing_ok),
        std::back_inserter(corrected_));
    if (options.waives_grace || options.source == Source::capture ||
        named.own->source == Source::mark)
      repeated_[named.own->id] = options;
    return named.own->id;
  }
  bool is_repeat = false;
  if (is_erased_already(named, options)) {
    const auto is_open = [](const store::Tombstone& each) { return each.protocol_state.is_open(); };
    const bool is_settled =
        !(named.own && is_open(*named.own)) && std::ranges::none_of(named.causes, is_open);
    is_repeat = (options.source == Source::command || options.waives_grace) &&
                (!entity.is_owned() || (is_settled && !subscribers_.empty()));
    if (!is_repeat && !is_referred_to(tx_, run_.model(), named))
      return named.own && !is_settled ? std::optional(named.own->id) : std::nullopt;
    // A restore would make the redacted row look alive.
    is_repeat |= named.was_redacted;
  }
  if (named.own) retired_.push_back({named.own->id, target, named.row_key});

  const auto [entry, is_new] = recorded_.try_emplace({entity.name(), named.row_key}, new_.size());
  if (!is_new) {
    store::Tombstone& first = new_[entry->second];
    transitions_.apply(
        first, store::input::Repeated{options.source == Source::capture, false, options.source});
    return first.id;
  }
  const bool has_stream = run_.database.config.stream.has_value();
  const store::Tombstone& tombstone = new_.emplace_back(transitions_.create(
      {.entity_type = entity.name(),
       .entity_id = named.id,
       .key = named.key,
       .intent = options.intent,
       .event_id = options.event_id,
       .request_id = options.request_id,
       .at = options.at},
      {.source = is_repeat ? Source::repeat : options.source,
       .purge_at = is_repeat ? log_.now() : purge_time(named, options),
       .needs_marking = !has_stream || run_.model().point_of(entity.name())->needs_marking},
      "by " + store::name_of(options.source)));
  claims_.push_back(store::root_claim(tombstone, target, named.row_key));
  // A row that has the key of a captured DELETE was written afterwards, while no guard worked.
  if (named.was_redacted && !named.exists) {
    claims_.back().mark = store::Claim::row_was_redacted;
  } else if (!named.exists || (options.source == Source::capture && !is_from_source(tombstone))) {
    const bool is_unknown = options.source == Source::command && !named.is_known();
    claims_.back().mark = is_unknown ? store::Claim::never_had_row : store::Claim::row_was_deleted;
  }
  return tombstone.id;
}

void TombstoneWriter::announce() {
  const Model& model = run_.model();
  std::map<std::string, store::input::Any> inputs;
  for (const ClaimPoint& point : model.points) {
    if (point.entity == nullptr) continue;
    const std::string& type = point.entity->name();
    inputs[type] = store::input::Announced{
        .subscribers = store::audience_of(subscribers_, type, point.entity->config->require),
        .may_cascade = point.takes_entities,
        .can_be_blocked = cascade::can_be_blocked(model.plan),
        .is_owned = point.entity->is_owned()};
  }
  for (store::Tombstone& each : new_) transitions_.apply(each, inputs.at(each.entity_type));
}

std::int64_t TombstoneWriter::save() {
  const store::Store& store = run_.store();
  store::Ids ids;
  for (const auto& [id, options] : repeated_) ids.push_back(id);
  for (store::Tombstone& tombstone : transitions_.lock(ids)) {
    const Options& options = repeated_.at(tombstone.id);
    const Duration grace = run_.model().point_of(tombstone.entity_type)->entity->config->grace;
    transitions_.apply(tombstone,
                       store::input::Repeated{
                           options.source == Source::capture, options.waives_grace, options.source,
                           std::min(options.at.value_or(log_.now()), log_.now()) + grace},
                       {.intent = &options.intent});
  }
  if (run_.database.config.stream && !new_.empty()) announce();
  const auto is_unattended = [](const store::Tombstone& each) {
    return each.source != Source::command && each.source != Source::repeat;
  };
  is_over_cap_ =
      pause_if_over_limit(run_.database, tx_, log_, std::ranges::count_if(new_, is_unattended));
  transitions_.save();
  store::delete_claims(tx_, store, retired_);
  store::insert_claims(tx_, store, claims_);
  store::save_claims(tx_, store, corrected_, {"mark"});
  return std::ssize(new_);
}

void read_requests(Run& run) {
  note_reused_ids(run);
  bool more = false;
  run.database.read(
      [&](sql::Transaction& tx) { more = store::has_unread_requests(tx, run.store()); });
  while (more) {
    std::int64_t recorded = 0;
    bool is_over_cap = false;
    std::vector<std::string> warnings;
    run.urgent([&](sql::Transaction& tx) {
      RequestBatch batch(run, tx);
      batch.run();
      more = !batch.requests.empty() && store::has_unread_requests(tx, run.store());
      recorded = batch.recorded;
      is_over_cap |= batch.is_over_cap;
      warnings = batch.warnings;
      return Counts();
    });
    run.summary.requested += recorded;
    run.summary.set_aside += std::ssize(warnings);
    for (const std::string& each : warnings) run.run_control().notice(each);
    if (is_over_cap) throw cascade::Halted(cascade::Halt::paused);
  }
}

}  // namespace sexton::erasure
