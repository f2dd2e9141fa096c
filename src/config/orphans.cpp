#include "config/orphans.h"

#include "config/sections.h"

namespace sexton::config {

std::shared_ptr<const Orphans> read_orphans(const Field& section, const Config& /*config*/) {
  section.allow({"observe", "every", "max_share"});
  Orphans orphans;
  if (const auto observe = section["observe"]) orphans.observe = observe->duration();
  if (const auto every = section["every"]) orphans.every = every->positive_duration();
  if (const auto share = section["max_share"]) {
    orphans.max_share = share->number();
    if (orphans.max_share < 0 || orphans.max_share > 1) throw share->error("must be from 0 to 1");
  }
  return std::make_shared<Orphans>(orphans);
}

}  // namespace sexton::config
