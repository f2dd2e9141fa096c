#include "demo/services.h"

#include <fmt/format.h>

#include <deque>

#include "cli/commands/receipt.h"
#include "demo/member.h"
#include "erasure/operations.h"
#include "erasure/restore.h"

namespace sexton::cli {
namespace {

using sql::Pattern;
using sql::Sql;

struct Part {
  std::string name;
  std::vector<std::string> config;
  std::vector<Pattern> setup;
  Pattern count;  // of user 7's rows: those that the application shows, and all
};

std::vector<Part> parts() {
  return {
      {"users",
       {"entities: {user: {table: users, grace: 7d}}", "tables: {users: {mark: deleted_at}}"},
       {"CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, deleted_at TIMESTAMP)",
        "INSERT INTO users (id) VALUES (6), (7), (8)"},
       "SELECT count(*) - count(deleted_at), count(*) FROM users WHERE id = 7"},
      {"orders",
       {"entities: {order: {table: orders}}", "tables: {orders: {mark: deleted_at}}",
        "links: [{from: orders(user_id), entity: user}]"},
       {"CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, user_id INT, deleted_at "
        "TIMESTAMP)",
        "INSERT INTO orders (id, user_id) VALUES (60, 6), (70, 7), (71, 7), (72, 7)"},
       "SELECT count(*) - count(deleted_at), count(*) FROM orders WHERE user_id = 7"},
      {"points",
       {"tables: {points: {live_view: true}}", "links: [{from: points(order_id), entity: order}]"},
       {"CREATE TABLE points (id INTEGER PRIMARY KEY, order_id INT)",
        "INSERT INTO points (order_id) VALUES (60), (70), (70), (71), (72)"},
       "SELECT (SELECT count(*) FROM points_live WHERE order_id >= 70), count(*) FROM points WHERE "
       "order_id >= 70"},
      {"messages",
       {"tables: {messages: {live_view: true}}",
        "links:", "  - {from: messages(sender_id), entity: user}",
        "  - {from: messages(recipient_id), entity: user, on_delete: nullify}"},
       {"CREATE TABLE messages (id INTEGER PRIMARY KEY, sender_id INT, recipient_id INT)",
        "INSERT INTO messages (sender_id, recipient_id) VALUES (7, 6), (7, 8), (6, 7), (6, 8)"},
       "SELECT (SELECT count(*) FROM messages_live WHERE sender_id = 7), count(*) FROM messages "
       "WHERE sender_id = 7"},
      {"marketing",
       {"tables: {leads: {live_view: true}}", "links: [{from: leads(user_ref), entity: user}]"},
       {"CREATE TABLE leads (id INTEGER PRIMARY KEY, user_ref TEXT)",
        "INSERT INTO leads (user_ref) VALUES ('7'), ('8')"},
       "SELECT (SELECT count(*) FROM leads_live WHERE user_ref = '7'), count(*) FROM leads WHERE "
       "user_ref = '7'"}};
}

constexpr Pattern late_write = "INSERT INTO orders (user_id) VALUES (7)";

// Acts out the erasure of one account. Each step connects anew, as a command would.
class Story {
 public:
  Story(Context& context, std::filesystem::path folder)
      : context_(context), folder_(std::move(folder)) {}

  void run() {
    heading("5. Five services, each with a database and a config of its own, on one stream");
    for (const Part& part : parts()) add(part);
    context_.report(Page{{}});
    run_agents();
    show_rows();

    heading("6. sexton erase user 7, in users. Each service's agent reads the event");
    erase(false);
    run_agents();
    show_rows();
    write_late();

    heading("7. sexton restore user 7, within the grace period");
    as_owner([](erasure::Run& run) {
      erasure::restore(run, store::ids_of(erasure::restorable(run, "user", {"7"})), {"demo"});
    });
    run_agents();
    show_rows();

    heading("8. sexton erase user 7 --purge, while marketing is down");
    erase(true);
    run_agents("marketing");
    show_rows();
    as_owner([&](erasure::Run& run) {
      const erasure::EntityStatus entity_status = erasure::status_of(run.database, "user", "7");
      context_.report(Page{{},
                           {fmt::format("  user 7 is {}, and waits for {}.", entity_status.state,
                                        entity_status.wait->what)}});
    });

    heading("9. marketing is back");
    run_agents();
    show_rows();
    write_late();

    heading("10. sexton receipt user 7");
    as_owner([&](erasure::Run& run) {
      context_.report(receipt_page(erasure::make_receipt(run, "user", "7")));
    });
    context_.report(Page{{}});
  }

 private:
  struct Member : DemoMember {
    sql::Pattern count;
  };

  void heading(const std::string& text) { context_.report(Page{{}, {text, Style::good}, {}}); }

  void add(const Part& part) {
    for (const std::string& line : part.config) {
      context_.report(
          Page{{fmt::format("  {:<11}{}", &line == part.config.data() ? part.name : "", line),
                Style::faint}});
    }
    members_.push_back({{context_, folder_, {part.name, part.config, part.setup}}, part.count});
  }

  void run_agents(const std::string& down = {}) {
    std::vector<const DemoMember*> awake;
    for (const Member& each : members_) {
      if (each.config.service != down) awake.push_back(&each);
    }
    cli::run_agents(awake);
  }

  void as_owner(const std::function<void(erasure::Run&)>& work) {
    erasure::Database database(members_[0].config, members_[0].env);
    erasure::Run run(database, {}, false);
    work(run);
  }

  void erase(bool purge) {
    as_owner(
        [&](erasure::Run& run) { erasure::Erasure(run, {"user", {"7"}, {"demo"}, purge}).run(); });
  }

  void show_rows() {
    std::vector<std::vector<std::string>> rows{{"user 7's rows"}, {"shown"}, {"stored"}};
    for (const Member& each : members_) {
      const sql::Rows counts = sql::read(*each.application, Sql(each.count));
      rows[0].push_back(each.config.service);
      rows[1].push_back(with_commas(counts.at(0, 0).integer()));
      rows[2].push_back(with_commas(counts.at(0, 1).integer()));
    }
    context_.report(tabulate(rows, "lrrrrr"));
  }

  void write_late() {
    std::string answer = "accepted";
    try {
      sql::Transaction tx(*members_[1].application);
      tx.execute(Sql(late_write));
    } catch (const sql::Failure& failure) {
      answer = std::string("refused: ") + failure.what();
    }
    context_.report(
        Page{{},
             {fmt::format("  A late write in orders: {}", late_write.text), Style::faint},
             {"  " + answer}});
  }

  Context& context_;
  std::filesystem::path folder_;
  std::deque<Member> members_;
};

}  // namespace

void show_services(Context& context, const std::filesystem::path& folder) {
  Story(context, folder).run();
}

}  // namespace sexton::cli
