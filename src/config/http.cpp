#include "config/sections.h"

namespace sexton::config {

std::shared_ptr<const Http> read_http(const Field& section, const Config& /*config*/) {
  throw section.place().error("this Sexton does not read `http`");
}

}  // namespace sexton::config
