#include "metrics/prometheus.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

namespace sexton::metrics {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  explicit Exposition(std::string service) : service_(std::move(service)) {}

  void add(std::string_view name, std::string_view help, std::int64_t value, Labels labels = {}) {
    const std::string whole = "sexton_" + std::string(name);
    auto family = std::ranges::find(families_, whole, &MetricFamily::name);
    if (family == families_.end()) {
      const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
      family = families_.insert(family, {whole, std::string(help), type});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.label.push_back({"service", service_});
    metric.gauge.value = metric.counter.value = double(value);
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::string service_;
  std::vector<MetricFamily> families_;
};

void add_signal(Exposition& metrics, const Signal& signal) {
  Labels labels;
  if (!signal.policy.empty()) labels.push_back({"policy", signal.policy});
  if (signal.value) metrics.add(signal.kind.name, signal.kind.title, *signal.value, labels);
  labels.push_back({"signal", std::string(signal.kind.name)});
  metrics.add("signal_readable", "Whether the signal could be read", signal.value ? 1 : 0, labels);
  if (signal.limit)
    metrics.add("signal_limit", "Above this, the signal is an alert", *signal.limit, labels);
}

void add_snapshot(Exposition& metrics, const Snapshot& snapshot) {
  const erasure::Overview& view = snapshot.overview;
  for (const Signal& signal : snapshot.signals) add_signal(metrics, signal);
  for (const char* status :
       {"pending", "blocked", "confirmed", "purged", "restoring", "restored"}) {
    const auto found = view.deletions.find(status);
    metrics.add("tombstones", "Tombstones, until they move to the history",
                found == view.deletions.end() ? 0 : found->second, {{"status", status}});
  }
  for (const auto& [name, peer] : snapshot.stream.peers) {
    metrics.add("unanswered_deletions", "Deletions that wait for another service", peer.unanswered,
                {{"peer", name}});
  }
  for (const auto& [name, queued] : snapshot.deliveries) {
    metrics.add("pending_deliveries", "Deliveries that are queued for a cache, index or webhook",
                queued.pending, {{"target", name}});
  }
  for (const auto& [topic, source] : snapshot.stream.sources) {
    metrics.add("source_unread", "Messages of a source that were left at its last read",
                source.unread, {{"topic", topic}});
    for (const auto& [outcome, count] : source.messages) {
      metrics.add("source_messages_total", "Messages that were read from a source", count,
                  {{"topic", topic}, {"outcome", std::string(name_of(outcome))}});
    }
  }
  metrics.add("agent_active", "Whether any agent has the lease", view.agent ? 1 : 0);
  metrics.add("paused", "Whether Sexton is paused", view.control.paused_at ? 1 : 0);
  metrics.add("holds", "Legal holds", view.holds);
  metrics.add("requests_set_aside", "Rows of sexton_request that were bad", view.rejected_requests);
  metrics.add("outbox_events", "Events not yet sent", snapshot.stream.unsent);
  metrics.add("faults", "Stalled purges and other faults that sexton status describes",
              std::ssize(view.alerts) + std::ssize(snapshot.stream.alerts));
}

}  // namespace

std::string metrics_text(const std::string& service, const std::optional<Snapshot>& snapshot,
                         const RequestCounts& requests) {
  Exposition metrics(service);
  metrics.add("database_up", "Whether Sexton's tables could be read", snapshot ? 1 : 0);
  if (snapshot) add_snapshot(metrics, *snapshot);
  for (const auto& [key, count] : requests) {
    metrics.add("http_requests_total", "Requests that this agent has answered", count,
                {{"route", key.first}, {"code", std::to_string(key.second)}});
  }
  return metrics.text();
}

}  // namespace sexton::metrics
