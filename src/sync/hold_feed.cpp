#include "sync/hold_feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "erasure/holds.h"
#include "store/stream_state.h"
#include "sync/hold_receiver.h"
#include "sync/missed_holds.h"
#include "sync/name_check.h"

namespace sexton::sync {
namespace {

// The last install has recorded where the stream is, but not the options, which may hold secrets.
config::Config config_with_stream(const cascade::HoldFeed::Request& request) {
  config::Config config = request.config;
  if (config.stream && config.service == request.installed.service) return config;
  config.service = request.installed.service;
  config.stream = request.installed.stream;
  return config;
}

// A run's tables may be governed by other installations than its own.
erasure::Database& with_store(erasure::Database& database, const store::Store& store) {
  database.store = {database.db->dialect(), store.home(), store.is_off_path()};
  database.read(
      [&](sql::Transaction& tx) { database.control = store::read_control(tx, database.store); });
  return database;
}

class StreamHoldFeed final : public cascade::HoldFeed {
 public:
  StreamHoldFeed(const Request& request, const cascade::Env& env, const StreamOpener& open_stream)
      : config_(config_with_stream(request)),
        dry_run_(request.dry_run),
        database_(config_, env),
        installed_(with_store(database_, request.store)),
        stream_(open_stream(config_)),
        scan_(*stream_) {}

  void catch_up() override {
    const std::scoped_lock lock(mutex_);
    try {
      read_new_events();
    } catch (const transport::Unavailable& failure) {
      throw Error(ErrorKind::transient, doubt(failure.what()),
                  failure.hint().empty()
                      ? "nothing that such a hold could protect is deleted until "
                        "the stream can be read; other policies can run by name"
                      : failure.hint());
    } catch (const sql::Failure& failure) {
      if (failure.cause() != sql::Cause::denied) throw;
      throw Error(ErrorKind::usage, doubt(failure.what()),
                  "grant this role SELECT on sexton_position, sexton_stream, sexton_name_claim, "
                  "sexton_owner, sexton_shared_hold and sexton_hold_request; if it has that, the "
                  "agent has yet to read a new hold");
    }
  }

 private:
  static std::string doubt(const std::string& cause) {
    return "cannot tell which holds other services have placed: " + cause;
  }

  void read_new_events() {
    if (dry_run_ && !stream_->exists()) return;
    const transport::Extents extents = stream_->extents();
    const auto has_same_end = [](const auto& a, const auto& b) {
      return a.first == b.first && a.second.end == b.second.end;
    };
    if (extents_ && std::ranges::equal(*extents_, extents, has_same_end)) return;
    store::Positions positions;
    store::NameClaims holders;
    database_.read([&](sql::Transaction& tx) {
      positions = store::read_positions(tx, database_.store);
      holders = store::read_name_claims(tx, database_.store);
      if (may_have_missed_holds(tx, database_, installed_.entities(), positions)) positions.clear();
      expect_nothing_missed(tx, positions, extents);
    });
    scan_.read(positions, extents, [&](store::DeadLetters& page) {
      std::erase_if(page, [](const store::DeadLetter& each) {
        return !protocol::may_be_hold_event(each.payload);
      });
      note_senders(holders, config_.service, page);
      HoldReceiver receiver(database_, installed_.entities(), page);
      // Releases alone are left to the agent, so that a role that only reads can go on.
      has_met_hold_ = has_met_hold_ || receiver.has_new_hold();
      if (!has_met_hold_) return;
      if (dry_run_) throw transport::Unavailable("the agent has yet to read a new hold");
      receiver.apply_holds();
    });
    database_.read([&](sql::Transaction& tx) { expect_tenants(tx); });
    extents_ = extents;
  }

  void expect_tenants(sql::Transaction& tx) const {
    for (const graph::Entity& entity : installed_.entities()) {
      if (!entity.has_tenant_in_key()) continue;
      for (const auto& hold : store::unmatched_holds(tx, database_.store, entity.name())) {
        if (!lacks_tenant(entity, hold.entity_id)) continue;
        throw transport::Unavailable(
            fmt::format("{} holds {} {} without naming its tenant", hold.origin, entity.name(),
                        hold.entity_id),
            "that service must release the hold, and place it with a tenant");
      }
    }
  }

  void expect_nothing_missed(sql::Transaction& tx, const store::Positions& positions,
                             const transport::Extents& extents) const {
    constexpr const char* hint = "the agents must run first; see `sexton status`";
    const std::string alert = store::read_stream_alert(tx, database_.store);
    if (!alert.empty()) throw transport::Unavailable(alert, "see `sexton stream rewind --help`");
    for (const auto& [partition, extent] : extents) {
      const std::int64_t next = positions.contains(partition) ? positions.at(partition).next : 0;
      if (next < extent.first || next > extent.end)
        throw transport::Unavailable("the stream has lost events that were not read here", hint);
    }
    if (const auto awaited = awaited_holds(tx, database_, installed_.entities()))
      throw transport::Unavailable(*awaited, hint);
  }

  config::Config config_;
  bool dry_run_;
  erasure::Database database_;
  erasure::Installed installed_;
  std::unique_ptr<transport::Stream> stream_;
  StreamScan scan_;
  std::optional<transport::Extents> extents_;  // as far as the holds have been applied
  bool has_met_hold_ = false;
  std::mutex mutex_;
};

}  // namespace

cascade::Env with_hold_feed(cascade::Env env, StreamOpener open_stream) {
  env.open_hold_feed = [plain = env, open = std::move(open_stream)](const auto& request) {
    return std::make_unique<StreamHoldFeed>(request, plain, open);
  };
  return env;
}

}  // namespace sexton::sync
