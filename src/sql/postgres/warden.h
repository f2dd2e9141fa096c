#pragma once

#include "sql/warden.h"

namespace sexton::sql::postgres {

const Warden& warden();

}  // namespace sexton::sql::postgres
