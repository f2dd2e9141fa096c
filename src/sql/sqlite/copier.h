#pragma once

#include "sql/copier.h"

namespace sexton::sql::sqlite {

const Copier& copier();

}  // namespace sexton::sql::sqlite
