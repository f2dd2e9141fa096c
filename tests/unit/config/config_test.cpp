#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "config/load.h"
#include "config/orphans.h"
#include "config/targets.h"

namespace sexton::config {
namespace {

using namespace std::chrono_literals;

// The start of a policy whose next key is on line 6.
constexpr const char* policy =
    "retention:\n  - name: old\n    table: t\n    time: ts\n    older_than: 7d\n    ";

class ConfigFile : public testing::Test {
 protected:
  void SetUp() override {
    // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs
    setenv("SEXTON_TEST_SECRET", "hunter2, to: {x}\nlinks: []", 1);
    setenv("SEXTON_TEST_EMPTY", "", 1);
    // NOLINTEND(concurrency-mt-unsafe)
  }
  void TearDown() override { std::filesystem::remove(file); }

  Config read(const std::string& text, Database database = Database::read) {
    std::ofstream(file, std::ios::binary) << text;
    return load(file, database);
  }

  void expect_error(const std::string& text, int line, std::string_view words) {
    try {
      read(text);
      ADD_FAILURE() << "accepted:\n" << text;
    } catch (const Error& error) {
      const std::string message = std::string(error.what()) + "\n" + error.hint();
      EXPECT_EQ(error.kind(), ErrorKind::usage);
      EXPECT_TRUE(message.starts_with(file.string() + ":" + std::to_string(line) + ": "))
          << message;
      EXPECT_NE(message.find(words), std::string::npos) << message << "\nlacks: " << words;
      EXPECT_EQ(message.find("hunter2"), std::string::npos) << message;
    }
  }

  void expect_policy_error(const std::string& line, std::string_view words) {
    expect_error(policy + line + "\n", 6, words);
  }

  std::filesystem::path file =
      std::filesystem::temp_directory_path() / ("sexton-" + std::to_string(getpid()) + ".yaml");
};

TEST_F(ConfigFile, DescribesTheSchema) {
  const Config config = read(R"yaml(version: 1
entities:
  member: {table: club.members, grace: 0s, capture: true, require: [billing]}
tables:
  fees: {key: [club_id, no], mark: gone, archive: {dir: old/}}
links:
  - {from: fees(member_id), to: members}
  - {from: '"a.b"."Say ""hi"""(x, "y z")', to: "halls(x, y)", on_delete: keep, collect: true}
  - {from: notes(by), entity: user, on_delete: redact, set: {a: null, b: "null", c: '', d: true}}
stream: {url: "kafka://broker:9092"}
guards: false
tombstones: {ttl: 2w}
orphans: {observe: 0s, every: 1h, max_share: 0.25}
)yaml");
  EXPECT_EQ(config.entities.at(0).table->schema->text, "club");
  EXPECT_EQ(config.entities.at(0).require.at(0), "billing");
  EXPECT_EQ(config.tables.at(0).key.at(1).text, "no");
  EXPECT_EQ(config.tables.at(0).archive->dir, file.parent_path() / "old/");
  EXPECT_EQ(config.links.at(0).on_delete, Action::remove);
  const TableName& odd = config.links.at(1).from;
  EXPECT_EQ(odd.schema->text + "|" + odd.table.text, "a.b|Say \"hi\"");
  EXPECT_TRUE(!odd.columns.at(0).quoted && odd.columns.at(1).quoted);
  const std::vector<Assignment>& set = config.links.at(2).set;
  EXPECT_EQ(set.at(0).value.text, std::nullopt);
  EXPECT_EQ(set.at(1).value.text, "null");
  EXPECT_EQ(set.at(2).value.text, "");
  EXPECT_TRUE(!set.at(1).value.plain && set.at(3).value.plain);
  EXPECT_FALSE(config.guards);
  EXPECT_EQ(config.tombstone_ttl, 336h);
  EXPECT_EQ(config.orphans->max_share, 0.25);
}

TEST_F(ConfigFile, SetsPoliciesAndTheirPace) {
  const Config config = read(R"yaml(
retention:
  - &base {name: a, table: t, time: ts, unit: us, before: 2025-07-01, time_zone: Europe/Berlin}
  - {<<: *base, name: b, before: "2025-07-01T00:00-01:00", keep_newest: 3, per: [x, y]}
batch: {time: 100ms, max_tree: 10, lock_wait: 1s}
throttle:
  max_rate: 2.5
  max_lag: 5s
  replicas: ["postgres://replica/app"]
  probes: [{name: load, sql: SELECT 1, max: 20}]
  window: {from: 22:30, to: 6:00}
vacuum: false
)yaml");
  EXPECT_EQ(format_instant(*config.retention.at(0).before), "2025-06-30T22:00:00Z");
  EXPECT_EQ(format_instant(*config.retention.at(1).before), "2025-07-01T01:00:00Z");
  EXPECT_EQ(config.retention.at(1).unit, Unit::us);
  EXPECT_EQ(config.retention.at(1).per.size(), 2);
  EXPECT_EQ(config.retention.at(1).place.text, file.string() + ":4: retention \"b\"");
  EXPECT_EQ(config.batch.time, 100ms);
  EXPECT_EQ(config.throttle.max_rate, 2.5);
  EXPECT_EQ(config.throttle.probes.at(0).max, 20);
  EXPECT_EQ(config.throttle.window->from, 22h + 30min);
  EXPECT_EQ(config.throttle.window->to, 6h);
  EXPECT_FALSE(config.vacuum);
}

TEST_F(ConfigFile, IsReadAsEditorsSaveIt) {
  const std::string text = "# note\r\nversion: 1\r\nservice: caf";
  std::string utf16 = "\xFF\xFE";
  for (const char c : text + "\xE9") utf16 += {c, '\0'};
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + text + "é\r\n", utf16, "---\n" + text + "é\n...\n", text + "é\t# x"}) {
    EXPECT_EQ(read(saved).service, "café");
  }
  expect_error(text + "\xE9\n", 3, "UTF-8");
  expect_error("retention:\n\t- name: a\n", 2, "tab");
  expect_error("version: 1\n---\nvacuum: false\n", 2, "second YAML document");
  EXPECT_THROW(read("# nothing\n"), Error);
}

TEST_F(ConfigFile, NeverWidensAPolicyByASlip) {
  expect_policy_error("wehre: a = 1", "did you mean \"where\"?");
  expect_policy_error("older_than: 1d", "first given on line 5");
  for (const char* blank : {"where:", "where: ''", "where: null", "where: |", "where: # a = 1"}) {
    expect_policy_error(blank, "where is empty");
  }
  for (const char* negated : {"where: !kept", "where: ! kept", "where: &a ! kept"}) {
    expect_policy_error(negated, "as a tag");
  }
  expect_policy_error("where: \"Done\" = 0", "quoted whole");
  expect_policy_error("where: \"a = 1\n    keep_newest: 5", "never closed");
  expect_policy_error(R"(where: "a NOT LIKE 'x\_%'")", "backslash");
  expect_policy_error("where: [a]", "single value");
  expect_policy_error("where: a <> '${SEXTON_TEST_EMPTY}'", "SEXTON_TEST_EMPTY is empty");
  expect_policy_error("keep_newest: 0", "at least 1");
  expect_policy_error("keep_newest: 1,000", "whole number");
  expect_policy_error("per: []", "empty list");
  expect_policy_error("ids_reused: no", "true or false");
  expect_error(std::string(policy) + "per: [a]", 2, "per needs keep_newest");
  expect_error(std::string(policy) + "before: 2020-01-01", 2, "both set the cutoff");
  expect_error("retention: [{name: a, table: t, time: ts}]", 1, "when a row expires");
}

TEST_F(ConfigFile, SaysWhatIsWrongAndWhere) {
  expect_error("links:\n  - {from: lines(region, no), to: orders}", 2, "in quotes");
  expect_error("links:\n  - {from: a, to: b}", 2, "names no column");
  expect_error("links:\n  - {from: a b(c), to: b}", 2, "double quotes");
  expect_error("links:\n  - {from: a(b), to: c, on_delete: cascade}", 2, "delete, nullify");
  expect_error("links:\n  - {from: a(b), to: c, set: {d: 1}}", 2, "needs on_delete: redact");
  expect_error("links: {from: a(b), to: c}", 1, "must be a list");
  expect_error("version: 2\nfuture: 1", 1, "reads version 1");
  expect_error("throttle: {max_lag: 5s}", 1, "replicas");
  expect_error("throttle: {replicas: [${URL}]}", 1, "needs quotes");
  expect_error("batch: {lock_wait: 5}", 1, "has no unit");
}

TEST_F(ConfigFile, TakesVariablesAsTextAndNeverShowsThem) {
  EXPECT_EQ(read("service: $${A}${SEXTON_TEST_SECRET}$").service,
            "${A}hunter2, to: {x}\nlinks: []$");
  EXPECT_FALSE(read("database: ${SEXTON_TEST_UNSET}", Database::overridden).database);
  expect_error("database: ${SEXTON_TEST_UNSET}", 1, "SEXTON_TEST_UNSET is not set");
  expect_error("database: ${URL:-sqlite:a}", 1, "no defaults");
  expect_policy_error("every: ${SEXTON_TEST_SECRET}", "\"${SEXTON_TEST_SECRET}\" is not a");
  expect_error("{database:postgres://app:hunter2@db/app}", 1, "space after the colon");
  expect_error("stream: {url: \"amqp://app:hunter2@mq\"}", 1, "kafka://");
}

TEST_F(ConfigFile, HasLimits) {
  expect_error("links: " + std::string(100'000, '['), 1, "nested");
  expect_error("links: &a [*a]", 1, "its own anchor");
  std::string doubling = "links: [&a0 [x]";
  for (int i = 0; i < 40; ++i) {
    const std::string alias = "*a" + std::to_string(i);
    doubling.append(", &a" + std::to_string(i + 1) + " [").append(alias + ", ").append(alias + "]");
  }
  expect_error(doubling + "]", 1, "aliases");
  EXPECT_THROW(read("version: 1\n#" + std::string(1 << 20, ' ')), Error);
}

TEST_F(ConfigFile, AddressesABucketAtAmazon) {
  const auto address_of = [&](const std::string& options) {
    const Config config = read("version: 1\ntargets: [{name: t, table: t, keys: '{id}', " +
                               options + ", access_key_id: a, secret_access_key: b}]");
    const auto& bucket = std::get<Bucket>(std::get<Files>(targets_of(config).at(0).kind).store);
    return bucket.endpoint.url + " " + bucket.prefix;
  };
  EXPECT_EQ(address_of("s3: 's3://media/a/b', region: eu-west-1"),
            "https://media.s3.eu-west-1.amazonaws.com a/b/");
  EXPECT_EQ(address_of("s3: 's3://media.example/', region: cn-north-1"),
            "https://s3.cn-north-1.amazonaws.com.cn/media.example ");
}

}  // namespace
}  // namespace sexton::config
