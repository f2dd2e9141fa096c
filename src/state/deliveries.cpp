#include "state/schema.h"

namespace sexton::state {

std::vector<sql::StateTable> delivery_tables() {
  return {};
}

}  // namespace sexton::state
