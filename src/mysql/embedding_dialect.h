#pragma once

#include <string_view>

#include "mysql/dialect.h"
#include "sql/embedding_dialect.h"

namespace sexton::sql::mysql {

// How the name starts of each invisible column that holds an embedded ID for an index.
constexpr std::string_view indexed_id_prefix = "sexton_id_";

const EmbeddingDialect& embedding_dialect(Maker maker);

}  // namespace sexton::sql::mysql
