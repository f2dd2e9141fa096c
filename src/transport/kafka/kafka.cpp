#include "transport/kafka/kafka.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/clock.h"
#include "transport/kafka/topics.h"

namespace sexton::transport::kafka {
namespace {

using namespace std::chrono_literals;
using Received = Owned<rd_kafka_message_t, rd_kafka_message_destroy>;

// A topic or partition that is new is found this late at most.
constexpr Duration listing_life = 5s;

// A mirrored position is sent again, since a commit can fail and a group's offsets expire.
constexpr Duration between_mirrors = 5s;
constexpr int last_mirror_ms = 500;

// A record of a source also has its key and headers.
void add_key_and_headers(const rd_kafka_message_t& message, Record& record) {
  if (message.key != nullptr)
    record.key.assign(static_cast<const char*>(message.key), message.key_len);
  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  for (std::size_t i = 0; i < rd_kafka_header_cnt(headers); ++i) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    rd_kafka_header_get_all(headers, i, &name, &value, &size);
    if (value != nullptr) record.headers[name].assign(static_cast<const char*>(value), size);
  }
}

class Kafka final : public Stream {
 public:
  Kafka(config::Stream settings, std::string service, bool is_source)
      : settings_(std::move(settings)),
        service_(std::move(service)),
        is_source_(is_source),
        topics_(settings_, service_) {
    producer();
  }

  ~Kafka() override {
    if (mirror_reply_) Reply(rd_kafka_queue_poll(mirror_reply_.get(), last_mirror_ms)).reset();
  }

  void send(const std::vector<Message>& messages) override {
    guarded([&] { produce(messages); });
  }

  Extents extents() override {
    if (system_clock().elapsed() > mirrored_at_ + between_mirrors) mirror(mirrored_);
    Extents all;
    guarded([&] {
      if (partitions().empty()) return;
      for (const auto& [partition, first] : find_offsets(RD_KAFKA_OFFSET_BEGINNING))
        all[partition].first = first;
      for (const auto& [partition, end] : find_offsets(RD_KAFKA_OFFSET_END))
        all[partition].end = end;
    });
    return all;
  }

  Page read(const Offsets& from, const Offsets& until, std::size_t most) override {
    Page page;
    guarded([&] {
      if (from != cursor_) assign(from);
      page = {.records = fetch(until, most), .next = cursor_};
    });
    return page;
  }

  bool may_have_more() override {
    const std::size_t waiting = inbox_ ? rd_kafka_queue_length(inbox_.get()) : 0;
    return waiting > std::exchange(ignored_, waiting);
  }

  void mirror(const Offsets& offsets) override {
    mirrored_ = offsets;
    mirrored_at_ = system_clock().elapsed();
    if (!consumer_ || offsets.empty()) return;
    mirror_reply_.reset(rd_kafka_queue_new(consumer_->get()));
    rd_kafka_commit_queue(consumer_->get(), list_of(offsets).get(), mirror_reply_.get(), nullptr,
                          nullptr);
  }

  bool exists() override {
    bool found = false;
    guarded([&] { found = topics_.has_own(producer()); });
    return found;
  }

  std::vector<std::string> cautions(Duration absence) override {
    std::vector<std::string> found;
    guarded([&] {
      partitions();
      found = topics_.cautions(producer(), absence);
    });
    return found;
  }

 private:
  // The producer also fetches offsets, since the consumer's connections are busy waiting for
  // messages.
  Client& producer() {
    if (!producer_) producer_.emplace(RD_KAFKA_PRODUCER, settings_, service_);
    return *producer_;
  }

  // After a failure the clients are discarded, so that no queued message or cached state survives.
  void guarded(const std::function<void()>& work) {
    try {
      work();
    } catch (const Unavailable&) {
      partitions_.clear();
      cursor_.clear();
      close_consumer();
      producer_.reset();
      throw;
    }
  }

  void close_consumer() {
    mirror_reply_.reset();
    inbox_.reset();
    consumer_.reset();
  }

  const std::vector<Partition>& partitions() {
    if (partitions_.empty() || system_clock().elapsed() > listed_ + listing_life) {
      partitions_ = is_source_ ? topics_.list(producer()) : topics_.partitions(producer());
      listed_ = system_clock().elapsed();
    }
    return partitions_;
  }

  // The leaders of a new topic's partitions refuse requests for a moment.
  Offsets find_offsets(std::int64_t which) {
    Offsets offsets;
    for (const Partition& each : partitions()) offsets[each] = which;
    const Duration end = system_clock().elapsed() + 2s;
    while (true) {
      const PartitionList list = list_of(offsets);
      rd_kafka_resp_err_t error =
          rd_kafka_offsets_for_times(producer().get(), list.get(), patience_ms);
      Offsets found;
      for (const rd_kafka_topic_partition_t& each : std::span(list->elems, list->cnt)) {
        if (each.offset < 0 && error == 0)
          error = each.err == 0 ? RD_KAFKA_RESP_ERR_OFFSET_NOT_AVAILABLE : each.err;
        found[{each.topic, each.partition}] = each.offset;
      }
      if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return found;
      if (system_clock().elapsed() > end) throw producer().failure("read", error);
      system_clock().sleep(100ms);
    }
  }

  void produce(const std::vector<Message>& messages) {
    partitions();
    Client& client = producer();
    const Owned<rd_kafka_topic_t, rd_kafka_topic_destroy> topic(
        rd_kafka_topic_new(client.get(), topics_.own().c_str(), nullptr));
    for (const Message& each : messages) {
      const int status =
          rd_kafka_produce(topic.get(), RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY,
                           const_cast<char*>(each.payload.data()), each.payload.size(),
                           each.key.data(), each.key.size(), nullptr);
      if (status != 0) throw client.failure("send to", rd_kafka_last_error());
    }
    const Queue reports(rd_kafka_queue_get_main(client.get()));
    for (std::size_t acknowledged = 0; acknowledged < messages.size();) {
      const Reply report(rd_kafka_queue_poll(reports.get(), patience_ms + 1000));
      if (!report) throw client.failure("send to", RD_KAFKA_RESP_ERR__TIMED_OUT);
      if (rd_kafka_event_type(report.get()) != RD_KAFKA_EVENT_DR) continue;
      while (const rd_kafka_message_t* message = rd_kafka_event_message_next(report.get())) {
        client.check("send to", message->err);
        ++acknowledged;
      }
    }
  }

  // Seeking makes a new consumer, since the old one's fetch would have to time out first.
  void assign(const Offsets& from) {
    close_consumer();
    consumer_.emplace(RD_KAFKA_CONSUMER, settings_, service_);
    rd_kafka_poll_set_consumer(consumer_->get());
    inbox_.reset(rd_kafka_queue_get_consumer(consumer_->get()));
    consumer_->check("read", rd_kafka_assign(consumer_->get(), list_of(from).get()));
    cursor_ = from;
  }

  std::vector<Record> fetch(const Offsets& until, std::size_t most) {
    const auto is_behind = [&](const auto& entry) { return entry.second < until.at(entry.first); };
    const Offsets from = cursor_;
    const Duration end = system_clock().elapsed() + std::chrono::milliseconds(patience_ms);
    std::vector<Record> records;
    for (std::size_t bytes = 0; records.size() < most && bytes <= page_bytes;) {
      const bool waits = cursor_ == from && std::ranges::any_of(cursor_, is_behind);
      if (waits && system_clock().elapsed() > end)
        throw consumer_->failure("read", RD_KAFKA_RESP_ERR__TIMED_OUT);
      const Received message(rd_kafka_consumer_poll(consumer_->get(), waits ? 100 : 0));
      if (!message && !waits) break;
      if (!message || message->rkt == nullptr) continue;
      const Partition partition{rd_kafka_topic_name(message->rkt), message->partition};
      std::int64_t& next = cursor_.at(partition);
      if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        next = std::max(next, message->offset);
        continue;
      }
      consumer_->check("read", message->err);
      next = message->offset + 1;
      bytes += message->len;
      records.push_back({partition,
                         message->offset,
                         {static_cast<const char*>(message->payload), message->len},
                         topics_.sender_of(partition.topic)});
      if (is_source_) add_key_and_headers(*message, records.back());
    }
    ignored_ = 0;
    return records;
  }

  config::Stream settings_;
  std::string service_;
  bool is_source_;
  Topics topics_;
  std::optional<Client> producer_;
  std::optional<Client> consumer_;
  Queue inbox_;
  Queue mirror_reply_;
  Offsets mirrored_;
  Duration mirrored_at_{};
  std::size_t ignored_ = 0;  // in the inbox, when `may_have_more` last looked
  Offsets cursor_;
  std::vector<Partition> partitions_;
  Duration listed_{};
};

}  // namespace

std::unique_ptr<Stream> open(const config::Stream& settings, const std::string& service) {
  return std::make_unique<Kafka>(settings, service, false);
}

std::unique_ptr<Log> open_source(config::Stream settings, const std::string& service,
                                 const std::string& topic) {
  settings.topic = topic;
  settings.topic_per_service = false;
  return std::make_unique<Kafka>(std::move(settings), service, true);
}

}  // namespace sexton::transport::kafka
