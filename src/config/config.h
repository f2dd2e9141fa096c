#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/time.h"

// The config file as validated values. Names are not yet resolved against a database.
namespace sexton::config {

// One part of an SQL name, without its quotes.
struct Name {
  std::string text;
  bool quoted = false;
};

// `schema.table(column, ...)`, of which the schema and the columns are optional.
struct TableName {
  std::optional<Name> schema;
  Name table;
  std::vector<Name> columns;
};

// A value that the config gives for a column.
struct Literal {
  std::optional<std::string> text;  // nothing is NULL
  bool plain = false;               // written without quotes, so `true` may mean a boolean
};

// One column's new value, in a link, an entity or a policy that redacts.
struct Assignment {
  Name column;
  Literal value;
  bool is_template = false;  // the value's text is a Template on the row's key
};

// An entry of `entities:`, which is a type of thing that can be erased.
struct Entity {
  Place place;
  std::string name;
  std::optional<TableName> table;  // nothing if only links refer to it
  std::optional<Name> tenant;      // the column that, with the ID, identifies it
  Duration grace = std::chrono::days(7);
  bool capture = false;        // the application's DELETE starts a deletion
  bool captures_mark = false;  // the application's soft delete starts a deletion
  std::vector<std::string> require;
  std::vector<std::string> owners;  // the only services that may delete it
  std::vector<Assignment> redact;   // if not empty, erasure keeps its row, with these values

  bool is_owned() const { return table && owners.empty(); }
};

// What the erasure of an entity does with the entity's rows in an archive.
enum class OnErase { keep, remove };

// Exactly one of `dir` and `table` is set.
struct Archive {
  std::optional<std::filesystem::path> dir;  // absolute
  std::optional<TableName> table;
  std::optional<OnErase> on_erase;  // erasure needs it for each table that it reaches
};

enum class Unit { s, ms, us, ns };

// A table's soft-delete column.
struct Mark {
  struct Values {
    Literal live;
    std::optional<Literal> deleted;  // nothing is `now`, the time of the deletion
    std::optional<Unit> unit;        // of `now`, in a column of numbers
  };

  Name column;
  std::optional<Values> values;  // without them, a time or 1 means deleted, and NULL or 0 live
};

// An entry of `tables:`.
struct TableOptions {
  Place place;
  TableName table;
  std::vector<Name> key;
  std::optional<Mark> mark;
  bool live_view = false;
  std::optional<Archive> archive;
};

enum class Action { remove, nullify, redact, keep, restrict };  // `remove` is spelt `delete`

// Where a link's ID is inside the referring column's value. The parts apply in this order.
struct Embedding {
  std::string path;  // a JSON path, or empty
  std::string prefix;
  bool is_uuid = false;  // in any spelling

  bool operator==(const Embedding&) const = default;
};

// An entry of `links:`. It says what happens to the referring rows when a row is deleted.
struct Link {
  Place place;
  TableName from;               // has columns
  std::optional<TableName> to;  // exactly one of `to` and `entity` is set
  std::optional<std::string> entity;
  std::optional<Name> tenant;  // the referring row's column for the entity's tenant
  std::optional<Embedding> embedding;
  Action on_delete = Action::remove;
  bool removes_element = false;  // `on_delete: remove`, which is a kind of `nullify`
  std::optional<std::string> when;
  std::vector<Assignment> set;  // not empty if and only if `on_delete` is `redact`
  bool collect = false;
  bool at_request = false;  // the action does not wait for the grace period of an erasure
};

enum class PlanName { automatic, atomic, sweep, partition, rewrite };  // `automatic` is `auto`

// Applications write 0001-01-01, 1970-01-01 or -1 for "no time". Real times are later than this.
constexpr Instant default_earliest = std::chrono::sys_days(std::chrono::year(1980) / 1 / 1);

// A retention policy. It has `older_than`, `before` or `keep_newest`, and never both of the first
// two.
struct Policy {
  Place place;
  std::string name;
  TableName table;
  std::vector<Name> times;  // at least one; a row's time is the earliest of those that are set
  std::optional<Unit> unit;
  TimeZone time_zone;
  std::optional<Duration> older_than;  // above zero
  std::optional<Instant> before;
  Instant earliest = default_earliest;  // a time before it stands for "none", and never expires
  std::optional<std::string> where;
  std::optional<std::int64_t> keep_newest;  // above zero
  std::vector<Name> per;
  std::vector<Assignment> set;  // if not empty, an expired row is redacted and not deleted
  std::optional<Duration> every;
  bool ids_reused = true;
  PlanName plan = PlanName::automatic;
  std::optional<std::int64_t> rescue;
  Duration max_lock = std::chrono::seconds(30);  // for the rewrite plan
};

// A batch's keys are held in memory.
constexpr std::int64_t max_batch_size = 1'000'000;

// The `batch:` section.
struct Batch {
  std::optional<std::int64_t> size;  // a fixed number of roots, in place of sizing by time
  std::optional<Duration> time;      // how long a batch should take; the default suits the engine
  std::int64_t max_tree = 500'000;   // the most rows that one transaction may change
  Duration lock_wait = std::chrono::milliseconds(250);
};

// A query whose one number must stay at or below `max`.
struct Probe {
  Place place;
  std::string name;
  std::string sql;
  double max = 0;
  std::optional<std::string> database;  // a URL; the default is the config's database
};

// Times of day, as offsets from midnight. A window whose end is before its start spans midnight.
struct Window {
  Duration from{};
  Duration to{};
  TimeZone time_zone;
};

// The `throttle:` section.
struct Throttle {
  Place place;
  std::optional<double> max_rate;  // rows a second
  std::optional<double> rest;      // after each batch, sleep this many times as long as it took
  std::optional<Duration> max_lag;
  std::vector<std::string> replicas;  // URLs; needs `max_lag`
  std::vector<Probe> probes;
  std::optional<Window> window;
  std::optional<std::filesystem::path> sentinel;  // absolute; the run pauses while it exists
};

// One of librdkafka's settings. Its value may be a secret.
struct StreamOption {
  Place place;
  std::string name;
  std::string value;
};

struct Stream {
  Place place;
  std::string url;
  std::string topic = "entity-deletions";

  // For the embedded stream: how long an event stays, even if every service has read it.
  Duration retention = std::chrono::days(30);

  // For Kafka.
  bool topic_per_service = false;
  std::int64_t partitions = 6;
  std::optional<std::int64_t> replicas;  // the default is the broker's
  std::vector<StreamOption> options;
};

// Columns that look like a reference and are none. With no columns, all those of the table.
struct Ignored {
  Place place;
  TableName columns;
  std::string reason;
};

// Columns that an export leaves out, and by which no entity is looked up.
struct Secret {
  Place place;
  TableName columns;
};

// Each is defined in the header of its name, which few files need.
struct Orphans;
struct Targets;
struct Http;
struct Sources;

struct Agent {
  Duration poll = std::chrono::milliseconds(250);  // between two looks for work
  Duration lease = std::chrono::seconds(15);       // how long a standby waits for a silent agent
};

// One command's entities are held in memory, and recorded in one transaction.
constexpr std::int64_t most_entities = 100'000;

// The whole config file.
struct Config {
  std::filesystem::path folder;  // absolute; what relative paths are relative to
  std::string service = "default";
  std::optional<std::string> database;
  Place database_place;
  std::vector<Entity> entities;  // with a stream, also each that a link names
  std::vector<TableOptions> tables;
  std::vector<Link> links;
  std::vector<Policy> retention;
  Batch batch;
  Throttle throttle;
  bool vacuum = true;
  std::optional<Stream> stream;
  bool guards = true;
  Duration tombstone_ttl = std::chrono::days(30);
  std::int64_t max_entities = 10'000;  // for one erase command
  std::optional<std::int64_t> max_per_hour;
  Agent agent;
  std::vector<Ignored> ignore;
  std::vector<Secret> secrets;

  // Each is null if the file has no such section.
  std::shared_ptr<const Orphans> orphans;
  std::shared_ptr<const Targets> targets;
  std::shared_ptr<const Http> http;
  std::shared_ptr<const Sources> sources;
};

}  // namespace sexton::config
