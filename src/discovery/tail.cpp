#include "discovery/tail.h"

#include <algorithm>

namespace sexton::discovery {

Tail::Tail(transport::Log& log, std::int64_t most) : log_(log) {
  const transport::Extents extents = log.extents();
  for (const auto& [partition, extent] : extents) {
    from_[partition] = std::max(extent.first, extent.end - most / std::ssize(extents));
    until_[partition] = extent.end;
    is_whole_ &= from_[partition] == extent.first;
  }
}

void Tail::visit(const std::function<void(const transport::Record&)>& take) {
  constexpr std::size_t page_size = 1000;
  const auto is_behind = [&](const auto& entry) { return entry.second < until_.at(entry.first); };
  for (transport::Offsets at = from_; std::ranges::any_of(at, is_behind);) {
    transport::Page page = log_.read(at, until_, page_size);
    std::ranges::for_each(page.records, take);
    if (page.next == at) return;
    at = std::move(page.next);
  }
}

}  // namespace sexton::discovery
