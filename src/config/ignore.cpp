#include "config/sections.h"

namespace sexton::config {

std::vector<Ignored> read_ignore(const Field& section) {
  throw section.place().error("this Sexton does not read `ignore`");
}

}  // namespace sexton::config
