#include "base/error.h"

#include <fmt/core.h>

namespace sexton {

Error Place::error(std::string_view message, std::string hint) const {
  return {ErrorKind::usage,
          text.empty() ? std::string(message) : fmt::format("{}: {}", text, message),
          std::move(hint)};
}

void ensure(bool holds, std::string_view what, std::source_location where) {
  if (holds) return;
  throw Error(ErrorKind::failed, fmt::format("internal error: expected that {}", what),
              fmt::format("this is a bug in Sexton, in {}", where.function_name()));
}

}  // namespace sexton
