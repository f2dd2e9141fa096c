#pragma once

#include "sql/embedding_dialect.h"

namespace sexton::sql::postgres {

const EmbeddingDialect& embedding_dialect();

}  // namespace sexton::sql::postgres
