#include "state/schema.h"

namespace sexton::state {

std::vector<sql::StateTable> orphan_tables() {
  return {};
}

}  // namespace sexton::state
