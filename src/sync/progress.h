#pragma once

#include <map>
#include <string>

#include "erasure/run.h"
#include "store/answers.h"
#include "store/delays.h"

namespace sexton::sync {

// How far other services have got with some of this one's deletions.
struct Progress {
  store::Tombstones tombstones;
  std::map<std::string, protocol::Reply> services;  // each service's lowest reply to any of them
  store::DelayCauses delays;                        // of the services that are awaited

  // Whether each deletion is refused or restored, or else marked or purged in every service.
  bool is_settled(bool until_purged) const;
};

Progress progress_of(erasure::Run& run, const store::Ids& deletions);

// `waiting`, `refused`, `marked`, `agreed` or `purged`.
std::string name_of(protocol::Reply reply);

}  // namespace sexton::sync
