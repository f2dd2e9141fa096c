#pragma once

#include "erasure/site.h"
#include "orphans/links.h"

// The end of a scan: what it has found is set against what the last one left.
namespace sexton::orphans {

// Settles the watch's next buckets. After the last, it records the scan, brings the link's tasks up
// to date, and returns true.
bool settle_some(erasure::Site& site, sql::Transaction& tx, const Links& links,
                 const Watched& watched, state::Watch& watch);

// Records a scan that could not look. The findings stay as they were.
void record_fault(sql::Transaction& tx, const state::Store& store, const Watched& watched,
                  const std::string& fault);

}  // namespace sexton::orphans
