// Drives three services' real agents and commands through a storm, and checks them against a model.
//
//   simulate FOLDER FIRST_SEED LAST_SEED
//
// Users have orders, and orders have parcels. An unpaid loan refuses its user's deletion. Some
// users refer to their own first order, which makes a cycle between services. In half of the
// storms, two tenants have the same IDs for their users, orders and parcels. Users are held
// and released, and each database is copied, restored from a backup, and moved.

#include <fmt/format.h>

#include <deque>
#include <map>

#include "erasure/operations.h"
#include "erasure/restore.h"
#include "simulation/holds.h"
#include "sync/name_check.h"

namespace sexton::simulation {
namespace {

using namespace std::chrono_literals;
using sql::Sql;

constexpr int users = 4;
constexpr int steps = 60;
constexpr Duration grace = 1h;

// Each service has one table that goes with users, with these names.
enum Part : std::uint8_t { accounts, orders, shipping };
constexpr std::array<sql::Pattern, 3> tables{"users", "orders", "parcels"};

struct Row {
  int user = 0;
  int gone = 0;  // as the application has set it
};
using Rows = std::map<int, Row>;

struct UserModel {
  std::optional<Instant> due;  // set while the user is erased
  bool owes = false;
};

class World {
 public:
  World(const std::filesystem::path& parent_folder, std::uint64_t seed) : naming_{seed % 2 == 1} {
    const std::filesystem::path folder =
        parent_folder / (naming_.has_tenants ? "tenants" : "plain");
    std::filesystem::create_directories(folder);
    // With a small max_tree, purges and restores run in chunks.
    const std::string batch = seed % 3 == 0 ? "\nbatch: {max_tree: 2}" : "";
    const std::string notes = "CREATE TABLE notes (tenant INT, id INT, written DATE)";
    const std::string policy =
        "\nretention: [{name: old, table: notes, time: written, older_than: 1d}]";
    hosts_.emplace_back(
        folder, "accounts",
        naming_.config("entities: {user: {table: users@, grace: 1h, require: [orders, shipping]}}\n"
                       "tables: {users: {mark: gone}}\n"
                       "links: [{from: users(parent), entity: order@}]" +
                       batch),
        std::vector{naming_.table("users")}, network_);
    hosts_.emplace_back(folder, "orders",
                        naming_.config("entities: {order: {table: orders@, require: [shipping]}}\n"
                                       "tables: {orders: {mark: gone}}\n"
                                       "links: [{from: orders(parent), entity: user@},"
                                       " {from: notes(id), entity: user@}]" +
                                       policy + batch),
                        std::vector{naming_.table("orders"), notes}, network_);
    hosts_.emplace_back(
        folder, "shipping",
        naming_.config(
            "tables: {parcels: {mark: gone}}\nlinks: [{from: parcels(parent), entity: order@},"
            " {from: loans(id), entity: user@, on_delete: restrict, when: repaid = 0},"
            " {from: notes(id), entity: order@}]" +
            policy + batch),
        std::vector<std::string>{
            naming_.table("parcels"), notes,
            "CREATE TABLE loans (tenant INT, id INT, repaid INT, PRIMARY KEY (tenant, id))"},
        network_);
    holds_ = std::make_unique<Holds>(hosts_[accounts], hosts_[orders], hosts_[shipping], network_,
                                     naming_);
    begin(seed);
    has_rewinds_ = one_in(2);
    fill();
  }

  void run() {
    network_.is_stormy = true;
    for (int step = 0; step < steps; ++step) {
      take_step();
      check_rows(false);
    }
    calm_down();
    check_rows(false);
    holds_->check_agreement();
    holds_->release_all();
    calm_down();
    holds_->check_agreement();
    check_rows(true);
    check_endings();
  }

  std::vector<std::string> history;

 private:
  void fill() {
    for (int user = 0; user < users; ++user) {
      const int first = next_number(user);
      for (std::size_t count = 1 + below(3); count > 0; --count) {
        const int order = next_number(user);
        add(orders, user, {user, one_in(4) ? 1 : 0});
        old_orders_[order] = user;
        add(shipping, order, {user, one_in(4) ? 1 : 0});
      }
      add(accounts, one_in(2) ? std::optional(first) : std::nullopt, {user}, user);
      model_.at(user).owes = one_in(4);
      if (model_.at(user).owes)
        hosts_[shipping].write(Sql("INSERT INTO loans VALUES ({}, 0)", naming_.key(user)));
    }
    for (const Part part : {accounts, orders, shipping}) back_up(part);
  }

  // A row is in its user's tenant.
  int& next_number(int user) { return next_numbers_.at(user % 2); }

  bool add(Part part, std::optional<int> parent, Row row, std::optional<int> number = {}) {
    if (!number) number = std::exchange(next_number(row.user), next_number(row.user) + 2);
    const bool is_added = hosts_[part].write(
        Sql("INSERT INTO {} VALUES ({}, {}, {})", Sql(tables.at(part)), naming_.key(*number),
            parent ? Sql::number(naming_.id(*parent)) : Sql("NULL"), Sql::number(row.gone)));
    if (is_added) rows_.at(part)[*number] = row;
    return is_added;
  }

  void take_step() {
    const auto part = Part(below(3));
    const int user = int(below(users));
    const bool may_crash = one_in(4);
    const std::size_t kind = below(26);
    system_clock().sleep(std::chrono::seconds(below(10)));
    if (kind < 8) return run_agent(part, may_crash);
    if (kind < 11) return erase(user, one_in(3), may_crash);
    if (kind < 13) return restore(user, may_crash);
    if (kind < 15) return write_late(user);
    if (kind < 17) return stir_network();
    if (kind < 18) return one_in(2) ? repay(user) : wait(grace * 2 / 3);
    if (kind < 20) return toggle_hold(user, may_crash);
    if (kind < 22) return history.push_back(holds_->retain(one_in(2), old_orders_, may_crash));
    if (kind < 24) return use_copy(part, user);
    if (has_rewinds_) kind < 25 ? back_up(part) : rewind(part);
  }

  void toggle_hold(int user, bool may_crash) {
    if (!is_owner_behind_) history.push_back(holds_->toggle(user, may_crash));
  }

  // Whether it is a fresh copy or the database that one has replaced, it must send nothing, and
  // start no purge of its own.
  void use_copy(Part part, int user) {
    std::unique_ptr<Host>& copy = copies_.at(part);
    if (!copy || one_in(2)) {
      copy.reset();
      copy = std::make_unique<Host>(hosts_[part], ".copy");
      if (one_in(3)) return move(part);
    }
    history.push_back(fmt::format("a copy of {} runs", tables.at(part).text));
    const auto sent = [&] { return network_.size() + network_.delayed.size(); };
    const auto started = [&] {
      return copy
          ->read(Sql("SELECT 1 FROM sexton_tombstone WHERE origin IS NULL AND status IN "
                     "('confirmed', 'purged')"))
          .size();
    };
    const std::pair before(sent(), started());
    copy->run_command(false, [&](erasure::Run& run, sync::SyncLoop& sync_loop) {
      if (part == accounts)
        erasure::Erasure(run, {.entity = "user",
                               .ids = {std::to_string(naming_.id(user))},
                               .intent = {.tenant_id = naming_.label(user)},
                               .purge = true})
            .run();
      sync_loop.send(run);
    });
    copy->run_agent(false);
    expect(sent() == before.first, "a copy has sent an event");
    expect(part != accounts || started() == before.second, "a copy has started a purge");
  }

  // The network is calm, since `stream adopt` returns only once the stream has the claim.
  void move(Part part) {
    history.push_back(fmt::format("{} moves, and adopts its name", tables.at(part).text));
    hosts_[part].swap_files(*copies_.at(part));
    network_.is_stormy = false;
    hosts_[part].run_command(false, [&](erasure::Run& run, sync::SyncLoop& /*sync_loop*/) {
      NetworkStream stream(network_);
      sync::NameCheck(stream).adopt(run.database, {});
    });
    network_.is_stormy = true;
  }

  void run_agent(Part part, bool may_crash) {
    const bool has_ended = hosts_[part].run_agent(may_crash);
    history.push_back(fmt::format("the agent of {} {}", tables.at(part).text,
                                  has_ended ? "runs" : "is cut short"));
    if (has_ended && part == accounts) is_owner_behind_ = false;
  }

  // A command that crashes may or may not have taken effect.
  bool is_erased(int user) {
    return !hosts_[accounts]
                .read(Sql(
                    "SELECT 1 FROM sexton_tombstone WHERE entity_type = 'user' AND entity_id = {}"
                    " AND coalesce(tenant_id, '') = {} AND status NOT IN ('restoring', 'restored')",
                    sql::Value::text(std::to_string(naming_.id(user))),
                    sql::Value::text(naming_.label(user))))
                .empty();
  }

  // Others of the same tenant may join the batch, and leave it by a refusal or a restore.
  void erase(int user, bool purge, bool may_crash) {
    if (is_owner_behind_) return;
    std::vector<int> batch;
    std::vector<std::string> ids;
    for (int each = 0; each < users; ++each) {
      if (each != user && (naming_.label(each) != naming_.label(user) || !one_in(3))) continue;
      ids.push_back(std::to_string(naming_.id(batch.emplace_back(each))));
    }
    const Instant due = system_clock().now() + (purge ? 0s : grace);
    hosts_[accounts].run_command(may_crash, [&](erasure::Run& run, sync::SyncLoop& sync_loop) {
      erasure::Erasure erasure(run, {.entity = "user",
                                     .ids = ids,
                                     .intent = {.tenant_id = naming_.label(user)},
                                     .purge = purge});
      erasure.run();
      if (purge) sync_loop.round(run, false, [&](bool /*retry*/) { erasure.continue_purge(); });
      sync_loop.send(run);
    });
    for (const int each : batch) {
      std::optional<Instant>& expected = model_.at(each).due;
      if (is_erased(each)) expected = std::min(expected.value_or(due), due);
      history.push_back(fmt::format("erase {} of {}{}: {}", each, fmt::join(batch, ", "),
                                    purge ? " --purge" : "", expected ? "erased" : "not erased"));
    }
  }

  void restore(int user, bool may_crash) {
    if (is_owner_behind_ || !model_.at(user).due) return;
    hosts_[accounts].run_command(may_crash, [&](erasure::Run& run, sync::SyncLoop& sync_loop) {
      const std::string id = qualify(naming_.label(user), std::to_string(naming_.id(user)));
      erasure::restore(run, store::ids_of(erasure::restorable(run, "user", {id})), {});
      sync_loop.send(run);
    });
    if (!is_erased(user)) model_.at(user).due.reset();
    history.push_back(
        fmt::format("restore {}: {}", user, model_.at(user).due ? "not restored" : "restored"));
  }

  // A parcel whose order is lost with a backup would be an orphan that nobody has deleted.
  void write_late(int user) {
    const int order = next_number(user);
    const bool is_added = add(orders, user, {user});
    if (is_added && !has_rewinds_) add(shipping, order, {user});
    const auto old = std::next(old_orders_.begin(), std::ptrdiff_t(below(old_orders_.size())));
    add(shipping, old->first, {old->second});
    history.push_back(
        fmt::format("order {} of user {} is {}", order, user, is_added ? "added" : "refused"));
  }

  void stir_network() {
    for (std::size_t count = below(5); count > 0; --count)
      one_in(2) ? network_.repeat_one() : network_.deliver_one();
  }

  void repay(int user) {
    history.push_back(fmt::format("user {} repays", user));
    hosts_[shipping].write(
        Sql("UPDATE loans SET repaid = 1 WHERE {} = {}", naming_.number(), Sql::number(user)));
    model_.at(user).owes = false;
  }

  void wait(Duration duration) {
    history.push_back(format_duration(duration) + " pass");
    system_clock().sleep(duration);
  }

  void back_up(Part part) {
    history.push_back(fmt::format("{} is backed up", tables.at(part).text));
    hosts_[part].back_up();
    saved_rows_.at(part) = rows_.at(part);
  }

  // A command that never left the owner's database would be lost with it, so its outbox is sent.
  void rewind(Part part) {
    history.push_back(fmt::format("{} goes back to its backup", tables.at(part).text));
    network_.is_stormy = false;
    if (part == accounts) {
      hosts_[part].run_command(
          false, [](erasure::Run& run, sync::SyncLoop& sync_loop) { sync_loop.send(run); });
      is_owner_behind_ = true;
    }
    network_.deliver_all();
    network_.is_stormy = true;
    hosts_[part].restore_backup();
    rows_.at(part) = saved_rows_.at(part);
  }

  void calm_down() {
    network_.is_stormy = false;
    network_.deliver_all();
    for (int user = 0; user < users; ++user) repay(user);
    wait(grace * 2);
    for (int round = 0, quiet = 0; quiet < 2; ++round) {
      expect(round < 30, "the services never fall silent");
      const std::size_t before = network_.size();
      for (const Part part : {accounts, orders, shipping}) run_agent(part, false);
      quiet = network_.size() == before ? quiet + 1 : 0;
    }
  }

  // A row may go only with its own user, so never with the user of that ID in the other tenant.
  void check_rows(bool is_over) {
    const Instant now = system_clock().now();
    for (const Part part : {accounts, orders, shipping}) {
      const sql::Rows found =
          hosts_[part].read(Sql("SELECT {}, gone FROM {}", naming_.number(), Sql(tables.at(part))));
      std::map<std::int64_t, std::int64_t> marks;
      for (std::size_t row = 0; row < found.size(); ++row)
        marks[found.at(row, 0).integer()] = found.at(row, 1).integer();
      for (const auto& [id, row] : rows_.at(part)) {
        const UserModel& expected = model_.at(row.user);
        const std::string name =
            fmt::format("row {} of {}, of user {},", id, tables.at(part).text, row.user);
        expect(marks.contains(id) || (expected.due && *expected.due <= now && !expected.owes &&
                                      !holds_->protects(row.user)),
               name + " has been deleted wrongly");
        if (!is_over) continue;
        expect(expected.due.has_value() != marks.contains(id), name + " is left behind");
        expect(expected.due || marks[id] == row.gone, name + " has the wrong mark");
      }
    }
  }

  void check_endings() {
    for (const Part part : {accounts, orders, shipping}) {
      const sql::Rows open = hosts_[part].read(
          Sql("SELECT entity_type || ' ' || entity_id || ' is ' || status || ', in phase ' || "
              "phase FROM sexton_tombstone WHERE status NOT IN ('purged', 'restored') OR phase <> 3"
              " UNION ALL SELECT 'a dead letter: ' || cause FROM sexton_dead_letter"));
      expect(open.empty(), fmt::format("in {}, {}", tables.at(part).text,
                                       open.empty() ? "" : open.at(0, 0).bytes));
    }
    for (const auto& [order, user] : old_orders_) {
      const bool lives = !model_.at(user).due;
      expect(add(orders, user, {user}) == lives,
             fmt::format("the guard of user {} is wrong", user));
      expect(add(shipping, order, {user}) == lives,
             fmt::format("the guard of order {} is wrong", order));
    }
  }

  Naming naming_;
  Network network_;
  std::deque<Host> hosts_;
  std::array<std::unique_ptr<Host>, 3> copies_;
  std::unique_ptr<Holds> holds_;
  bool has_rewinds_ = false;
  bool is_owner_behind_ = false;  // the owner gets no commands until its agent has caught up
  std::array<int, 2> next_numbers_{10, 11};
  std::map<int, int> old_orders_;  // each initial order's user
  std::array<Rows, 3> rows_;
  std::array<Rows, 3> saved_rows_;
  std::array<UserModel, users> model_;
};

int run(const std::filesystem::path& folder, std::uint64_t first, std::uint64_t last) {
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    World world(folder, seed);
    try {
      world.run();
    } catch (const std::exception& failure) {
      fmt::print("{}\nseed {} fails: {}\n", fmt::join(world.history, "\n"), seed, failure.what());
      return 1;
    }
  }
  fmt::print("{} seeds pass\n", last - first + 1);
  return 0;
}

}  // namespace
}  // namespace sexton::simulation

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  return sexton::simulation::run(words.at(1), std::stoull(words.at(2)), std::stoull(words.at(3)));
}
