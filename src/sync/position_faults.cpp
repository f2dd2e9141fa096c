#include "sync/position_faults.h"

#include <fmt/core.h>

#include "base/ids.h"

namespace sexton::sync {
namespace {

constexpr std::size_t records_compared_at_once = 4000;

}  // namespace

std::string find_position_fault(transport::Log& log, const store::Positions& positions,
                                const transport::Extents& extents, bool is_checked) {
  transport::Offsets lasts;
  for (const auto& [partition, position] : positions) {
    const auto extent = extents.find(partition);
    if (extent == extents.end())
      return fmt::format("the stream has no partition {} any more", partition.name());
    if (position.next < extent->second.first) {
      return fmt::format(
          "the stream has dropped events {} to {} of {}, which this database has not read",
          position.next, extent->second.first - 1, partition.name());
    }
    if (position.next > extent->second.end) {
      return fmt::format(
          "{} ends before this database's position: it has been made anew, or has lost events",
          partition.name());
    }
    if (!is_checked && position.last >= extent->second.first) lasts[partition] = *position.last;
  }
  transport::Offsets until = lasts;
  for (auto& [partition, offset] : until) ++offset;
  for (transport::Offsets from = lasts; !lasts.empty();) {
    const transport::Page page = log.read(from, until, records_compared_at_once);
    for (const transport::Record& record : page.records) {
      const store::Position& position = positions.at(record.partition);
      if (record.offset == position.last && sha256(record.payload) != position.digest) {
        return fmt::format("{} has other events than this database has read: it has been made anew",
                           record.partition.name());
      }
    }
    std::erase_if(lasts,
                  [&](const auto& entry) { return page.next.at(entry.first) > entry.second; });
    from = lasts;
  }
  return {};
}

}  // namespace sexton::sync
