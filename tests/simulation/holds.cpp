#include "simulation/holds.h"

#include <fmt/format.h>

#include <algorithm>

#include "app/holds.h"
#include "base/entity_id.h"
#include "sync/hold_publisher.h"

namespace sexton::simulation {
namespace {

using sql::Sql;

// The rows of one of Sexton's tables, with the columns by which the model numbers rows.
Sql entities_in(sql::Pattern table, const Sql& condition) {
  return Sql("(SELECT entity_id + 0 AS id, tenant_id + 0 AS tenant FROM {} WHERE {})", Sql(table),
             condition);
}

std::vector<app::HoldStatus> listed(Host& host) {
  std::vector<app::HoldStatus> holds;
  host.run_command(false, [&](erasure::Run& run, sync::SyncLoop& /*sync_loop*/) {
    holds = app::list_holds(run.database);
  });
  std::erase_if(holds, [](const app::HoldStatus& each) { return !each.hold.origin.empty(); });
  return holds;
}

}  // namespace

std::string Holds::id_of(int user) const {
  return qualify(naming_.label(user), std::to_string(naming_.id(user)));
}

std::set<int> Holds::numbers(Host& host, const Sql& from) const {
  const sql::Rows rows = host.read(Sql("SELECT {} FROM {}", naming_.number(), from));
  std::set<int> all;
  for (std::size_t row = 0; row < rows.size(); ++row) all.insert(int(rows.at(row, 0).integer()));
  return all;
}

std::set<int> Holds::held(Host& host, const std::string& type) const {
  return numbers(host, entities_in("sexton_hold", Sql("entity_type = {}", sql::Value::text(type))));
}

std::string Holds::toggle(int user, bool may_crash) {
  const std::string id = id_of(user);
  const bool was_held = hold_ids_.contains(user);
  const bool has_started =
      numbers(accounts_,
              entities_in("sexton_tombstone",
                          Sql("entity_type = 'user' AND status IN ('confirmed', 'purged')")))
          .contains(user);
  accounts_.run_command(may_crash, [&](erasure::Run& run, sync::SyncLoop& sync_loop) {
    was_held ? erasure::release_hold(run.database, "user", id, {})
             : erasure::add_hold(run.database, "user", id, {});
    sync::publish_holds(run);
    sync_loop.send(run);
  });
  const std::vector<app::HoldStatus> holds = listed(accounts_);
  const auto found = std::ranges::find_if(
      holds, [&](const app::HoldStatus& each) { return each.hold.entity_id == id; });
  if (found == holds.end()) {
    hold_ids_.erase(user);
    in_time_.erase(user);
    in_shipping_.erase(user);
    return fmt::format("user {} is not held", user);
  }
  hold_ids_[user] = found->hold.hold_id;
  if (!was_held && !has_started) in_time_.insert(user);
  return fmt::format("user {} is held", user);
}

bool Holds::is_on_stream(int user) const {
  const auto hold_id = hold_ids_.find(user);
  return hold_id != hold_ids_.end() &&
         std::ranges::any_of(network_.partitions, [&](const std::vector<std::string>& payloads) {
           return std::ranges::any_of(payloads, [&](const std::string& payload) {
             const auto event = protocol::decode_hold_event(payload);
             return event && event->hold_id == hold_id->second;
           });
         });
}

std::string Holds::retain(bool in_orders, const std::map<int, int>& users_of_orders,
                          bool may_crash) {
  for (const auto& [hold, reach] : listed(accounts_)) {
    for (const int user : in_time_) {
      if (hold_ids_.at(user) == hold.hold_id && reach.waiting_for.empty())
        in_shipping_.insert(user);
    }
  }
  Host& host = in_orders ? orders_ : shipping_;
  std::set<int> kept;
  for (const auto& [order, user] : users_of_orders) {
    const int parent = in_orders ? user : order;
    if (host.write(Sql("INSERT INTO notes VALUES ({}, '2020-01-01')", naming_.key(parent))) &&
        (in_orders ? is_on_stream(user) : in_shipping_.contains(user)))
      kept.insert(parent);
  }
  const bool has_ended = host.run_retention(may_crash);
  expect(std::ranges::includes(numbers(host, Sql("notes")), kept),
         "retention has deleted a held note");
  return fmt::format("retention in {} {}", in_orders ? "orders" : "shipping",
                     has_ended ? "runs" : "is cut short");
}

void Holds::check_agreement() {
  std::set<int> users;
  for (const auto& [user, hold_id] : hold_ids_) users.insert(user);
  expect(held(accounts_, "user") == users, "the owner has the wrong holds");
  expect(held(orders_, "user") == users, "orders has the wrong holds");
  const std::set<int> orders = held(shipping_, "order");
  const Sql of_held(
      "orders WHERE (parent, tenant) IN (SELECT entity_id + 0, coalesce(tenant_id + 0, 0) FROM "
      "sexton_hold)");
  expect(users.empty() ? orders.empty() && held(accounts_, "order").empty()
                       : std::ranges::includes(orders, numbers(orders_, of_held)),
         "the holds on orders are wrong");
  for (const auto& [hold, reach] : listed(accounts_)) {
    expect(reach.confirmed_by.contains("orders") && reach.waiting_for.empty(),
           fmt::format("the hold on user {} waits for {}", describe_id(hold.entity_id),
                       fmt::join(reach.waiting_for, ", ")));
  }
}

void Holds::release_all() {
  while (!hold_ids_.empty()) toggle(hold_ids_.begin()->first, false);
}

}  // namespace sexton::simulation
