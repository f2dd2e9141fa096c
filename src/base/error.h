#pragma once

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sexton {

// Retries and exit codes follow from the kind, never from the text.
enum class ErrorKind {
  usage,      // wrong command, config or grant; nothing was changed
  refused,    // a rule forbids it
  transient,  // may succeed if tried again
  failed,     // database, broker or disk
};

// The message says what and where. The hint says what to do next. Neither holds a secret.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, std::string hint = {})
      : std::runtime_error(message), kind_(kind), hint_(std::move(hint)) {}

  ErrorKind kind() const { return kind_; }
  const std::string& hint() const { return hint_; }

 private:
  ErrorKind kind_;
  std::string hint_;
};

// Where a user wrote something: `sexton.yaml:14: retention "finished"`, or `--older-than`.
struct Place {
  std::string text;

  // A usage error whose message starts with this place.
  Error error(std::string_view message, std::string hint = {}) const;
};

// Checks an invariant, in release builds too. The failure rolls back any open transaction.
void ensure(bool holds, std::string_view what,
            std::source_location where = std::source_location::current());

}  // namespace sexton
