#pragma once

#include "sql/warden.h"

namespace sexton::sql::sqlite {

const Warden& warden();

}  // namespace sexton::sql::sqlite
