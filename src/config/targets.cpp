#include "config/sections.h"

namespace sexton::config {

std::shared_ptr<const Targets> read_targets(const Field& section, const Config& /*config*/) {
  throw section.place().error("this Sexton does not read `targets`");
}

}  // namespace sexton::config
