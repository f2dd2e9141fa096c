#pragma once

#include <map>
#include <string>

#include "cascade/lookout.h"
#include "erasure/model.h"

namespace sexton::erasure {

// What a fresh look finds of the rows that some claims stand for.
struct Leftovers {
  state::Claims alive;  // their rows are there
  state::Claims
      referred;  // their rows have gone, but others that should go or change refer to them
  std::map<std::string, std::int64_t> referrers;  // those others, by table
  std::map<std::string, std::int64_t> kept;       // rows that refer to them by a `keep` link
};

// Only reads. `kept` is counted only if asked for.
Leftovers find_leftovers(cascade::Lookout& lookout, const Model& model, const state::Claims& claims,
                         bool count_kept = false);

// Hands `take` all the claims of these deletions, a page at a time.
void for_each_page(cascade::Lookout& lookout, const state::Store& store,
                   const state::Ids& deletions,
                   const std::function<void(const state::Claims&)>& take);

}  // namespace sexton::erasure
