#pragma once

#include "sql/copier.h"

namespace sexton::sql::mysql {

const Copier& copier();

}  // namespace sexton::sql::mysql
