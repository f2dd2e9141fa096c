#include "transport/kafka/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace sexton::transport::kafka {
namespace {

struct Setting {
  const char* name;
  const char* value;
};

// These settings keep events from being lost or skipped, so the config may not change them.
constexpr std::array<Setting, 10> fixed{{{"enable.idempotence", "true"},
                                         {"acks", "all"},
                                         {"request.required.acks", "all"},
                                         {"partitioner", "murmur2_random"},
                                         {"enable.auto.commit", "false"},
                                         {"enable.auto.offset.store", "false"},
                                         {"auto.offset.reset", "error"},
                                         {"enable.partition.eof", "true"},
                                         {"isolation.level", "read_committed"},
                                         {"allow.auto.create.topics", "false"}}};

// Sends do not linger, since the outbox already batches, and a lagging reader buffers a few
// megabytes. No consumer group is joined, so the session timeout only limits how long closing waits
// for a mirrored position.
constexpr std::array<Setting, 10> defaults{{{"message.timeout.ms", "5000"},
                                            {"linger.ms", "2"},
                                            {"compression.type", "lz4"},
                                            {"reconnect.backoff.max.ms", "1000"},
                                            {"queued.max.messages.kbytes", "8192"},
                                            {"queued.min.messages", "20000"},
                                            {"max.partition.fetch.bytes", "131072"},
                                            {"fetch.error.backoff.ms", "100"},
                                            {"session.timeout.ms", "500"},
                                            {"log_level", "3"}}};

// librdkafka's message would quote the value.
void set_option(rd_kafka_conf_t* conf, const config::StreamOption& option) {
  const auto is_same = [&](const Setting& each) { return option.name.ends_with(each.name); };
  if (std::ranges::any_of(fixed, is_same) || option.name == "transactional.id") {
    throw option.place.error("Sexton decides this setting", "leave it out");
  }
  switch (rd_kafka_conf_set(conf, option.name.c_str(), option.value.c_str(), nullptr, 0)) {
    case RD_KAFKA_CONF_UNKNOWN:
      throw option.place.error("librdkafka has no such setting",
                               "its names differ from Java's: see its CONFIGURATION.md");
    case RD_KAFKA_CONF_INVALID:
      throw option.place.error("librdkafka does not accept this value");
    default:
      return;
  }
}

}  // namespace

PartitionList list_of(const Offsets& offsets) {
  PartitionList list(rd_kafka_topic_partition_list_new(int(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    rd_kafka_topic_partition_list_add(list.get(), partition.topic.c_str(),
                                      std::int32_t(partition.number))
        ->offset = offset;
  }
  return list;
}

Client::Client(rd_kafka_type_t type, const config::Stream& settings, const std::string& service)
    : url_(settings.url) {
  Owned<rd_kafka_conf_t, rd_kafka_conf_destroy> conf(rd_kafka_conf_new());
  const auto set = [&](const char* name, const std::string& value) {
    ensure(rd_kafka_conf_set(conf.get(), name, value.c_str(), nullptr, 0) == RD_KAFKA_CONF_OK,
           "librdkafka takes Sexton's settings");
  };
  set("bootstrap.servers", url_.substr(url_.find("//") + 2));
  set("client.id", "sexton-" + service);
  set("group.id", "sexton-" + service);
  for (const Setting& each : defaults) set(each.name, each.value);
  for (const Setting& each : fixed) set(each.name, each.value);
  for (const config::StreamOption& each : settings.options) set_option(conf.get(), each);
  rd_kafka_conf_set_opaque(conf.get(), this);
  rd_kafka_conf_set_log_cb(conf.get(), on_log);
  if (type == RD_KAFKA_PRODUCER) rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_DR);
  std::array<char, 512> why{};
  handle_ = rd_kafka_new(type, conf.get(), why.data(), why.size());
  if (handle_ == nullptr)
    throw settings.place.error(fmt::format("its options do not work: {}", why.data()));
  std::ignore = conf.release();
}

Client::~Client() {
  rd_kafka_destroy_flags(handle_, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

// Called from librdkafka's threads.
void Client::on_log(const rd_kafka_t* handle, int level, const char* /*facility*/,
                    const char* text) {
  if (level > 3) return;
  auto& client = *static_cast<Client*>(rd_kafka_opaque(handle));
  const std::string_view line(text);
  const std::scoped_lock lock(client.mutex_);
  // The message starts with a thread's name and ends with a duration, which are cut off.
  const std::size_t start = line.starts_with('[') ? line.find("]: ") + 3 : 0;
  client.last_complaint_ = line.substr(start, line.find(" (after ") - start);
}

Unavailable Client::failure(std::string_view doing, rd_kafka_resp_err_t error) {
  const std::scoped_lock lock(mutex_);
  const bool is_local = error < RD_KAFKA_RESP_ERR__END;
  return Unavailable(fmt::format(
      "cannot {} {}: {}", doing, url_,
      is_local && !last_complaint_.empty() ? last_complaint_ : rd_kafka_err2str(error)));
}

void Client::check(std::string_view doing, rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) throw failure(doing, error);
}

}  // namespace sexton::transport::kafka
