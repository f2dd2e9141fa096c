#pragma once

#include "sql/copier.h"

namespace sexton::sql::postgres {

const Copier& copier();

}  // namespace sexton::sql::postgres
