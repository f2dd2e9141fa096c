#include "retention/report.h"

#include <fmt/core.h>

#include "sql/layout.h"

namespace sexton::retention {

void TruncationReport::add(const sql::Cleared& cleared) {
  for (const sql::Cleared::Emptied& each : cleared.emptied) {
    lines.push_back(
        fmt::format("emptied {} of {} expired rows{}", each.name, each.expired,
                    each.rescued == 0 ? "" : fmt::format(", and rescued {}", each.rescued)));
    rows[each.table->family().label].deleted += each.expired;
    returned_bytes += each.bytes;
  }
}

void TruncationReport::add_earlier(const TruncationReport& earlier) {
  lines.insert(lines.begin(), earlier.lines.begin(), earlier.lines.end());
  sexton::add(rows, earlier.rows);
  returned_bytes += earlier.returned_bytes;
}

}  // namespace sexton::retention
