#pragma once

#include <map>
#include <string>

#include "cascade/walk/paged_reader.h"
#include "erasure/model.h"

namespace sexton::erasure {

// What is still in the database of the rows that some claims stand for.
struct RemainingRows {
  store::Claims alive;     // claims whose rows exist, and are not as a purge has redacted them
  store::Claims referred;  // claims whose rows have gone, but are still referred to
  std::map<std::string, std::int64_t> referrers;  // the rows that still refer to those, by table
  std::map<std::string, std::int64_t> kept;       // rows that refer to them by a `keep` link
};

// Only reads. `kept` is counted only if asked for.
RemainingRows find_remaining_rows(cascade::PagedReader& paged_reader, const Model& model,
                                  const store::Claims& claims, bool count_kept = false);

// Calls `take` with all the claims of these deletions, a page at a time.
void for_each_page(cascade::PagedReader& paged_reader, const store::Store& store,
                   const store::Ids& deletions,
                   const std::function<void(const store::Claims&)>& take);

}  // namespace sexton::erasure
