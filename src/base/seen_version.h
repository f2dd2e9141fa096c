#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sexton {

// Returns the version of something whose state is spelt out in `state`.
std::string version_of(std::string_view state);

// The version of what a person saw when they asked for an action. The action compares it with the
// current version in its own transaction, after taking the lock on sexton_counter.
class SeenVersion {
 public:
  // Accepts any version.
  SeenVersion() = default;

  // For an action on several things, `versions` has one for each, separated by commas.
  explicit SeenVersion(std::string versions) : versions_(std::move(versions)) {}

  bool is_given() const { return versions_.has_value(); }

  // Throws a refusal that names `subject`, unless `current` is a version that was seen.
  void expect(std::string_view current, std::string_view subject) const;

 private:
  std::optional<std::string> versions_;
};

}  // namespace sexton
