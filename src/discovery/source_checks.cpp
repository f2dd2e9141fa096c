#include <fmt/core.h>

#include <algorithm>

#include "discovery/checks.h"
#include "discovery/tail.h"
#include "store/sources.h"
#include "sync/position_faults.h"
#include "sync/source_messages.h"

namespace sexton::discovery {
namespace {

constexpr std::int64_t messages_sampled = 1000;

void check_messages(const CheckContext& context, transport::Log& log, const std::string& topic) {
  const sync::SourceRules rules(context.database, context.schema.entities(), topic);
  std::vector<std::map<sources::Outcome, std::int64_t>> counts(rules.list().size());
  std::vector<std::string> faults(counts.size());
  std::int64_t sampled = 0;
  Tail(log, messages_sampled).visit([&](const transport::Record& record) {
    const sync::SourceMessage read =
        rules.read(fmt::format("{}@{}", record.partition.name(), record.offset),
                   {record.key, record.headers, record.payload});
    ++sampled;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      const sources::Reading& reading = read.readings[i];
      ++counts[i][reading.change ? sources::Outcome::deleted : reading.outcome];
      if (!reading.fault.empty()) faults[i] = fmt::format("at {}, {}", read.place, reading.fault);
    }
  });
  for (std::size_t i = 0; i < counts.size(); ++i) {
    const config::Source& source = rules.list()[i].source;
    const auto warn = [&](std::int64_t count, const std::string& what, const std::string& fix) {
      if (count == 0) return;
      context.findings.warn("source",
                            fmt::format("{}: {} of the newest {} messages {}", source.place.text,
                                        count, sampled, what),
                            fix);
    };
    warn(counts[i][sources::Outcome::dead_letter], "cannot be read; " + faults[i],
         "check the source's format, id and tenant");
    warn(counts[i][sources::Outcome::no_mark], "are updates without the mark's column",
         "check the mark, and the columns that the connector includes");
    if (!source.when.empty() && counts[i][sources::Outcome::unmatched] == sampled) {
      warn(sampled, "do not meet `when`",
           "check its pointers and values, unless the topic has had no deletion lately");
    }
  }
}

void check_source(const CheckContext& context, const std::string& topic) {
  erasure::Database& database = context.database;
  store::SourceState state;
  if (database.is_installed()) {
    database.read(
        [&](sql::Transaction& tx) { state = store::read_sources(tx, database.store)[topic]; });
  }
  const std::unique_ptr<transport::Log> log = transport::open_source(database.config, topic);
  const transport::Extents extents = log->extents();
  if (extents.empty()) {
    return context.findings.warn("source", fmt::format("source {}: there is no such topic", topic),
                                 "check its name; Sexton leaves it to its producer to create it");
  }
  const std::string fault = sync::find_position_fault(*log, state.positions, extents, false);
  if (!fault.empty()) {
    context.findings.error("source", fmt::format("source {} is not being read: {}", topic, fault),
                           "`sexton stream rewind` accepts that messages may have been missed");
  }
  check_messages(context, *log, topic);
}

}  // namespace

void check_sources(const CheckContext& context) {
  for (const std::string& topic : config::source_topics(context.database.config)) {
    try {
      check_source(context, topic);
    } catch (const transport::Unavailable& failure) {
      context.findings.warn("source",
                            fmt::format("source {} was not checked: {}", topic, failure.what()),
                            "check again from where the broker can be reached, with a login that "
                            "may read the topic");
    }
  }
}

}  // namespace sexton::discovery
