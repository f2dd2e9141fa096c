#include <absl/strings/escaping.h>
#include <fmt/core.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/entity_id.h"
#include "targets/http_client.h"
#include "targets/redaction.h"

namespace sexton::targets {
namespace {

using nlohmann::json;

// Indexed by the delivery's step.
constexpr std::array event_types{"EntityDeleted", "EntityRestored", "EntityPurged",
                                 "EntityRedacted"};

// An endpoint that fails this many in a row is taken to fail all.
constexpr int most_refusals = 10;

// These statuses mean that the endpoint works, but rejects one row.
constexpr std::array<long, 6> objections{400, 404, 409, 410, 413, 422};

json text_or_null(sql::Cell cell) {
  return cell.is_null() ? json() : json(cell.bytes);
}

json text_or_null(const std::string& text) {
  return text.empty() ? json() : json(text);
}

std::string signature_of(const std::string& secret, const std::string& message) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  ensure(HMAC(EVP_sha256(), secret.data(), int(secret.size()),
              reinterpret_cast<const unsigned char*>(message.data()), message.size(), digest.data(),
              &size) != nullptr,
         "HMAC-SHA256 is available");
  return absl::Base64Escape(std::string(digest.begin(), digest.begin() + size));
}

class WebhookSender final : public Sender {
 public:
  WebhookSender(const config::Target& target, const SenderContext& sender_context)
      : target_(target),
        webhook_(std::get<config::Webhook>(target.kind)),
        sender_context_(sender_context),
        client_(webhook_.endpoint, target.timeout, sender_context) {}

  std::int64_t capacity() const override { return 200; }

  void send(const DeliveryAttempts& attempts) override {
    const Duration deadline = sender_context_.clock.elapsed() + target_.timeout;
    const DeliveryAttempts reused = sender_context_.find_reused(target_, attempts);
    int refusals = 0;
    for (DeliveryAttempt* attempt : attempts) {
      attempt->outcome = DeliveryAttempt::Outcome::in_flight;
      const HttpClient::Response response =
          post(attempt->delivery, std::ranges::count(reused, attempt) > 0);
      const bool works =
          response.is_success() || std::ranges::count(objections, response.status) > 0;
      refusals = works ? 0 : refusals + 1;
      const std::string cause = "it answers " + response.describe();
      if (response.means_down() || refusals == most_refusals)
        throw TargetUnavailable(cause, response.retry_after);
      if (response.is_success()) {
        attempt->outcome = DeliveryAttempt::Outcome::delivered;
      } else {
        attempt->fail(cause, response.retry_after);
      }
      if (sender_context_.clock.elapsed() >= deadline || !sender_context_.goes_on()) return;
    }
  }

 private:
  std::string body_of(const store::Delivery& delivery, bool is_key_reused) const {
    json key = json::object();
    for (std::int64_t i = 0; i < delivery.key_size; ++i)
      key[delivery.columns[i]] = text_or_null(delivery.values.at(0, i));
    json data = json::object();
    for (const std::string& column : webhook_.data)
      data[column] = text_or_null(*delivery.cell(column));
    const bool is_entity = !delivery.entity_type.empty();
    json body{{"eventId", delivery.event_id},
              {"eventType", event_types.at(std::size_t(delivery.step))},
              {"deleteEventId", text_or_null(delivery.delete_event_id)},
              {"sequence", delivery.id},
              {"occurredAt", format_instant(delivery.created_at)},
              {"entityType", text_or_null(delivery.entity_type)},
              {"entityId", is_entity ? text_or_null(delivery.values.at(0, 0)) : json()},
              {"table", text_or_null(delivery.table)},
              {"key", key},
              {"data", data},
              {"metadata", {{"sourceService", sender_context_.service}, {"target", target_.name}}}};
    if (delivery.step == store::DeliveryStep::redact) body["columns"] = changed_columns(delivery);
    if (const EntityId id = split_id(delivery.entity_id); id.tenant)
      body.update({{"entityId", id.id}, {"tenantId", *id.tenant}});
    if (is_key_reused) body["keyReused"] = true;
    return body.dump();
  }

  // Signed as Standard Webhooks has it.
  HttpClient::Response post(const store::Delivery& delivery, bool is_key_reused) {
    const std::string body = body_of(delivery, is_key_reused);
    const std::string& id = delivery.event_id;
    const std::int64_t time =
        sender_context_.clock.now().time_since_epoch() / std::chrono::seconds(1);
    const std::string signature =
        signature_of(webhook_.secret, fmt::format("{}.{}.{}", id, time, body));
    return client_.post(
        "", body,
        {"Content-Type: application/json", "Idempotency-Key: " + id, "Webhook-Id: " + id,
         fmt::format("Webhook-Timestamp: {}", time), "Webhook-Signature: v1," + signature});
  }

  const config::Target& target_;
  const config::Webhook& webhook_;
  const SenderContext& sender_context_;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<Sender> webhook_sender(const config::Target& target,
                                       const SenderContext& sender_context) {
  return std::make_unique<WebhookSender>(target, sender_context);
}

}  // namespace sexton::targets
