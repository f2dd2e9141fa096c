#pragma once

#include "sql/embedding_dialect.h"

namespace sexton::sql::sqlite {

const EmbeddingDialect& embedding_dialect();

}  // namespace sexton::sql::sqlite
