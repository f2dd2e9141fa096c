#include "demo/console.h"

#include <fmt/core.h>

#include <cmath>
#include <deque>
#include <future>

#include "app/agent/agent.h"
#include "base/ids.h"
#include "cli/serving.h"
#include "demo/member.h"
#include "erasure/holds.h"
#include "erasure/operations.h"
#include "erasure/restore.h"
#include "metrics/signal.h"
#include "store/metric_samples.h"

namespace sexton::cli {
namespace {

using Design = DemoMember::Design;

// Sessions and notices go on expiring for hours, so that each run of a policy finds some.
Design forum(const std::string& secret) {
  return {
      "forum",
      {fmt::format(
           "http: {{listen: '127.0.0.1:0', tokens: [{{name: demo, secret: {}, access: write}}]}}",
           secret),
       "entities: {user: {table: users, grace: 7d}, post: {table: posts, grace: 1d}}",
       "tables: {users: {mark: deleted_at}, posts: {mark: deleted_at}}",
       "links:", "  - {from: posts(user_id), to: users}",
       "  - {from: comments(post_id), to: posts}", "  - {from: likes(post_id), to: posts}",
       "  - {from: sessions(user_id), to: users}", "  - {from: notices(user_id), to: users}",
       "  - {from: tickets(assignee_id), to: users, on_delete: nullify}", "retention:",
       "  - {name: sessions, table: sessions, time: seen_at, unit: s, older_than: 30d, every: 15s}",
       "  - {name: notices, table: notices, time: sent_at, unit: s, older_than: 90d, every: 1m}",
       "orphans: {observe: 0s, every: 1m}"},
      {"CREATE TABLE users (id INTEGER PRIMARY KEY AUTOINCREMENT, email TEXT UNIQUE, deleted_at "
       "TIMESTAMP)",
       "CREATE TABLE posts (id INTEGER PRIMARY KEY AUTOINCREMENT, user_id INT, deleted_at "
       "TIMESTAMP)",
       "CREATE TABLE comments (id INTEGER PRIMARY KEY, post_id INT)",
       "CREATE TABLE likes (id INTEGER PRIMARY KEY, post_id INT)",
       "CREATE TABLE sessions (id INTEGER PRIMARY KEY, user_id INT, seen_at INT)",
       "CREATE TABLE notices (id INTEGER PRIMARY KEY, user_id INT, sent_at INT)",
       "CREATE TABLE tickets (id INTEGER PRIMARY KEY, assignee_id INT)",
       "CREATE INDEX posts_by_user ON posts (user_id)",
       "CREATE INDEX comments_by_post ON comments (post_id)",
       "CREATE INDEX likes_by_post ON likes (post_id)",
       "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)"
       " INSERT INTO users (id, email) SELECT i, 'user' || i || '@example.com' FROM n",
       "INSERT INTO posts (user_id) SELECT a.id FROM users a, users b WHERE b.id <= 2 + a.id % 5",
       "INSERT INTO comments (post_id) SELECT p.id FROM posts p, users u WHERE u.id <= p.id % 6",
       "INSERT INTO likes (post_id) SELECT p.id FROM posts p, users u WHERE u.id <= p.id % 9",
       "INSERT INTO likes (post_id) SELECT 9000 + id % 4 FROM users WHERE id <= 23",
       "INSERT INTO sessions SELECT id, 1 + id % 400, unixepoch('now', '-30 days') - 99 + id * 2"
       " + id * id % 97 FROM likes",
       "INSERT INTO notices SELECT id, 1 + id % 400, unixepoch('now', '-90 days') - 400 + id * 9"
       " FROM comments",
       "INSERT INTO tickets (assignee_id) SELECT id FROM users WHERE id % 7 = 0"}};
}

const Design billing{
    "billing",
    {"links:", "  - {from: invoices(user_id), entity: user, on_delete: redact, set: {email: null}}",
     "  - {from: debts(user_id), entity: user, on_delete: restrict}"},
    {"CREATE TABLE invoices (id INTEGER PRIMARY KEY, user_id INT, email TEXT)",
     "CREATE TABLE debts (id INTEGER PRIMARY KEY, user_id INT)",
     "INSERT INTO invoices (user_id, email) VALUES (7, 'a@example.com'), (7, 'a@example.com')",
     "INSERT INTO debts (user_id) VALUES (58)"}};

const Design feeds{"feeds",
                   {"links: [{from: follows(user_id), entity: user}]"},
                   {"CREATE TABLE follows (id INTEGER PRIMARY KEY, user_id INT)",
                    "INSERT INTO follows (user_id) VALUES (7), (7), (7), (42), (58)"}};

// Gives each page of the console something to show: deletions in every state, a hold and a dead
// letter.
void act_out(const DemoMember& owner) {
  erasure::Database database(owner.config, owner.env);
  erasure::Run run(database, {}, false);
  const std::vector<erasure::EraseCommand> orders{
      {"user", {"7"}, {.operator_id = "privacy", .reason = "erasure request 2291"}, true},
      {"user", {"19"}, {.operator_id = "support", .reason = "closed by mistake"}},
      {"user", {"42"}, {.operator_id = "website", .reason = "closed their account"}},
      {"user", {"58"}, {.operator_id = "website", .reason = "closed their account"}},
      {"post", {"901", "902", "903"}, {.operator_id = "moderation", .reason = "spam"}}};
  for (const erasure::EraseCommand& order : orders) erasure::Erasure(run, order).run();
  erasure::restore(run, store::ids_of(erasure::restorable(run, "user", {"19"})), {"support"});
  erasure::add_hold(database, "user", "120", {.operator_id = "legal", .reason = "case 117"});
  transport::open(owner.config)
      ->send({{"user:", R"({"eventType": "EntityDeleted", "entityType": "user"})"}});
}

// Invents a week of metric samples, since the demo has run for only seconds.
void make_up_history(const DemoMember& owner) {
  erasure::Database database(owner.config, owner.env);
  const Instant now = owner.env.clock.now();
  database.write([&](sql::Transaction& tx) {
    for (std::int64_t ago = 1; ago < store::samples_kept / store::between_samples; ++ago) {
      const double wave = std::sin(double(ago) / 46) + std::sin(double(ago) / 9) / 3;
      const std::int64_t outage = ago > 100 && ago < 104 ? 104 - ago : 0;
      store::Sample sample;
      const auto note = [&](metrics::Kind kind, const char* policy, std::int64_t value) {
        sample[metrics::Signal{kind, policy}.series()] = value;
      };
      note(metrics::backlog, "", std::lround(6 + wave * 2.5) + outage);
      note(metrics::overdue, "", 0);
      note(metrics::stream_delay, "", outage * 70 + std::lround(2 + wave));
      note(metrics::retries, "", outage);
      for (const metrics::Kind kind :
           {metrics::dead_letters, metrics::drift, metrics::name_conflict})
        note(kind, "", 0);
      note(metrics::orphans_found, "", ago < 60 ? 23 : 0);
      for (const char* policy : {"sessions", "notices"}) {
        for (const metrics::Kind kind : {metrics::oldest_row, metrics::last_success})
          note(kind, policy, outage * 300 + ago * 7 % 15);
      }
      store::save_sample(tx, database.store, now - store::between_samples * ago, sample);
    }
  });
}

// Runs the other services' agents, each on a thread, until it is destroyed.
class Neighbours {
 public:
  Neighbours() = default;
  Neighbours(const Neighbours&) = delete;
  Neighbours& operator=(const Neighbours&) = delete;
  ~Neighbours() { must_end_ = true; }

  void start(const DemoMember& member) {
    agent::Agent& agent =
        agents_.emplace_back(member.config, member.env, transport::open(member.config), false);
    runs_.push_back(std::async(std::launch::async, [this, &agent] { agent.run(must_end_); }));
  }

 private:
  std::atomic<bool> must_end_ = false;
  std::deque<agent::Agent> agents_;
  std::vector<std::future<void>> runs_;
};

}  // namespace

void serve_demo(Context& context, const std::filesystem::path& folder,
                const MakeServing& make_serving) {
  const std::string secret = random_uuid();
  const DemoMember owner(context, folder, forum(secret));
  const DemoMember first(context, folder, billing);
  const DemoMember second(context, folder, feeds);
  run_agents({&owner, &first, &second});
  act_out(owner);
  run_agents({&owner, &first, &second});
  make_up_history(owner);

  Neighbours neighbours;
  for (const DemoMember* each : {&first, &second}) neighbours.start(*each);
  agent::Agent agent(owner.config, owner.env, transport::open(owner.config), false);
  const std::unique_ptr<Serving> serving = make_serving(context);
  serving->configure(owner.config);
  context.report(
      Page{{"A forum and two more services are running, each with its own database and agent."},
           {"All is real but the charts' past, which is made up. Open this, and stop with Ctrl-C:"},
           {},
           {fmt::format("  {}/#token={}", serving->url(), secret), Style::heading},
           {}});
  agent.run(owner.env.stop);
}

}  // namespace sexton::cli
