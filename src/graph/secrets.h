#pragma once

#include "config/config.h"
#include "sql/catalog.h"

// Resolves the columns that `export.secret` lists.
namespace sexton::graph {

// Throws a usage error for a name that the catalog lacks, since a renamed column would be exported.
void check_secrets(const config::Config& config, const sql::Catalog& catalog);

// A column is secret in all of its table's partitions, parents and inheriting tables.
bool is_secret(const config::Config& config, const sql::Catalog& catalog, const sql::Table& table,
               const sql::Column& column);

}  // namespace sexton::graph
