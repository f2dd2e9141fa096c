#include "base/seen_version.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <set>

#include "base/error.h"
#include "base/ids.h"

namespace sexton {

std::string version_of(std::string_view state) {
  constexpr std::size_t version_length = 16;
  return sha256(state).substr(0, version_length);
}

void SeenVersion::expect(std::string_view current, std::string_view subject) const {
  if (!versions_) return;
  const std::set<std::string> seen = absl::StrSplit(*versions_, ',', absl::SkipEmpty());
  if (seen.contains(std::string(current))) return;
  throw Error(ErrorKind::refused, fmt::format("{} has changed since you saw it", subject),
              "look at it as it is now, and decide again");
}

}  // namespace sexton
