#include "sync/stream_scan.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::sync {

void StreamScan::read(const store::Positions& positions, const transport::Extents& extents,
                      const Visit& visit) {
  constexpr std::size_t records_per_page = 4000;
  transport::Offsets from;
  transport::Offsets until;
  for (const auto& [partition, extent] : extents) {
    const auto position = positions.find(partition);
    std::int64_t& next = from[partition] = extent.first;
    for (const std::int64_t known :
         {visited_[partition], position == positions.end() ? 0 : position->second.next}) {
      if (known <= extent.end) next = std::max(next, known);
    }
    until[partition] = extent.end;
  }
  const auto is_behind = [&](const auto& entry) { return entry.second < until.at(entry.first); };
  while (std::ranges::any_of(from, is_behind)) {
    transport::Page page = stream_.read(from, until, records_per_page);
    store::DeadLetters messages;
    for (const transport::Record& record : page.records) messages.push_back(message_from(record));
    visit(messages);
    visited_ = from = std::move(page.next);
  }
}

bool is_trimmed(const transport::Extents& extents) {
  return std::ranges::any_of(extents, [](const auto& entry) { return entry.second.first > 0; });
}

store::DeadLetter message_from(const transport::Record& record) {
  return {.place = fmt::format("{}@{}", record.partition.name(), record.offset),
          .sender = record.sender,
          .payload = record.payload};
}

}  // namespace sexton::sync
