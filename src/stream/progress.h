#pragma once

#include <map>
#include <string>

#include "erasure/service.h"
#include "state/answers.h"

namespace sexton::stream {

// How far other services have got with some of this one's deletions.
struct Progress {
  state::Tombstones stones;
  std::map<std::string, state::Reply> services;  // each one's least reply to any of them

  // Whether each deletion is refused or restored, or else marked or purged in every service.
  bool is_settled(bool until_purged) const;
};

Progress progress_of(erasure::Service& service, const state::Ids& deletions);

// `waiting`, `refused`, `marked`, `agreed` or `purged`.
std::string name_of(state::Reply reply);

}  // namespace sexton::stream
