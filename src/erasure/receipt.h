#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "erasure/service.h"
#include "erasure/status.h"

namespace sexton::erasure {

struct Receipt {
  Standing standing;  // has a deletion
  Instant looked_at;
  std::map<std::string, std::int64_t>
      kept;  // by table: rows that `keep` leaves referring to its rows
  std::map<std::string, std::int64_t> left;  // and rows that should not be there
  bool has_claims = false;                   // if not, the look was at direct references only
  std::vector<std::string> archives;         // that may hold its rows
  std::map<std::string, state::Delivered> targets;

  // A target that may still have some of it, since a delivery was discarded.
  std::optional<std::string> unreached() const;
  bool is_verified() const { return left.empty() && !unreached(); }
};

// Takes a fresh look, and only reads. Throws a refusal unless the entity is purged in every
// service.
Receipt make_receipt(Service& service, const std::string& entity, const std::string& id);

}  // namespace sexton::erasure
