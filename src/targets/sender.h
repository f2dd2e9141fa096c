#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/clock.h"
#include "config/targets.h"
#include "store/deliveries.h"

namespace sexton::targets {

// The whole target is unavailable. The message is stored and shown, so it must hold no secret, no
// URL, and nothing from the target's response but a code.
struct TargetUnavailable : std::runtime_error {
  explicit TargetUnavailable(const std::string& cause, Duration pause = {})
      : std::runtime_error(cause), retry_after(pause) {}

  Duration retry_after;  // how long the target asks to be left alone
};

// A delivery, and how sending it went.
struct DeliveryAttempt {
  enum class Outcome { untried, in_flight, failed, delivered };

  const store::Delivery& delivery;
  Outcome outcome = Outcome::untried;
  std::string cause;
  Duration retry_after{};
  store::FileCounts files;

  void fail(std::string why, Duration pause = {}) {
    retry_after = pause;
    outcome = Outcome::failed;
    cause = std::move(why);
  }
};

using DeliveryAttempts = std::vector<DeliveryAttempt*>;

// A file that a deleted or redacted row named.
struct RowFile {
  enum class Usage { unused, named, unknown };  // by the rows that are in the database now

  const store::Delivery* delivery = nullptr;
  std::string key;
  Usage usage = Usage::unused;
};

// What a sender needs from the run that uses it.
struct SenderContext {
  Clock& clock;
  std::string service;

  // Called often while a request is under way. False if the run must end.
  std::function<bool()> goes_on;

  // Asks the database which of these attempts name their row by values that another row has now.
  std::function<DeliveryAttempts(const config::Target&, const DeliveryAttempts&)> find_reused;

  // Asks the database which of these files a row still names, and sets their usage.
  std::function<void(const config::Target&, std::vector<RowFile>&)> find_file_usage;
};

// Sends deliveries to one target. Called by one thread at a time.
class Sender {
 public:
  virtual ~Sender() = default;

  // How many deliveries one call of `send` takes.
  virtual std::int64_t capacity() const = 0;

  // Sets each attempt's outcome, which is `in_flight` until the target responds. No two attempts
  // share a line, and repeating one does no harm. It may leave some untried, and takes at most
  // `most_timeouts` times the target's timeout. Throws TargetUnavailable.
  virtual void send(const DeliveryAttempts& attempts) = 0;
};

inline constexpr int most_timeouts = 4;

// No sender connects before it is used. The target and the context must outlive it.
std::unique_ptr<Sender> file_sender(const config::Target& target,
                                    const SenderContext& sender_context);
std::unique_ptr<Sender> redis_sender(const config::Target& target,
                                     const SenderContext& sender_context);
std::unique_ptr<Sender> search_sender(const config::Target& target,
                                      const SenderContext& sender_context);
std::unique_ptr<Sender> webhook_sender(const config::Target& target,
                                       const SenderContext& sender_context);

}  // namespace sexton::targets
