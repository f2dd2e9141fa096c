#include "protocol/deletion_state.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.h"

namespace sexton::protocol {
namespace {

constexpr std::array<std::string_view, 6> status_names{"pending", "blocked",   "confirmed",
                                                       "purged",  "restoring", "restored"};
constexpr std::array<std::string_view, 9> source_names{
    "command", "request", "capture", "retention", "expiry", "stream", "imposed", "repeat", "mark"};

template <typename Enum, typename List>
Enum enumerator(const List& names, const std::string& name) {
  const auto* const found = std::ranges::find(names, name);
  ensure(found != names.end(), "a deletion has a known status and source");
  return Enum(found - names.begin());
}

}  // namespace

std::string name_of(Status status) {
  return std::string(status_names.at(std::size_t(status)));
}

std::string name_of(Source source) {
  return std::string(source_names.at(std::size_t(source)));
}

Status status_named(const std::string& name) {
  return enumerator<Status>(status_names, name);
}

Source source_named(const std::string& name) {
  return enumerator<Source>(source_names, name);
}

}  // namespace sexton::protocol
