#pragma once

#include "sql/warden.h"

namespace sexton::sql::mysql {

const Warden& warden();

}  // namespace sexton::sql::mysql
