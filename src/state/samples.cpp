#include "state/schema.h"

namespace sexton::state {

std::vector<sql::StateTable> signal_tables() {
  return {};
}

}  // namespace sexton::state
