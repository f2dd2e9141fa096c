#include "state/schema.h"

namespace sexton::state {

std::vector<sql::StateTable> retention_tables() {
  return {};
}

}  // namespace sexton::state
