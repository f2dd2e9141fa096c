#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.h"
#include "sql/catalog.h"
#include "sql/connection.h"

// `mark: COLUMN` means a time that is NULL until the deletion, or a flag that is 0 until then. This
// file recognises the columns that an application uses in another way.
namespace sexton::erasure {

struct MarkAmbiguity {
  std::string reason;       // follows the column's name in a sentence
  std::string values;       // the likeliest `live`, `deleted` and `unit`, as YAML
  bool is_partial = false;  // `values` has a placeholder, or is only a guess
};

// Judges a column by its name, type and default, and by the distinct values in `sample`, of which
// the commonest comes first. Returns nothing if the column needs no values.
std::optional<MarkAmbiguity> find_ambiguity(const sql::Column& column,
                                            const std::vector<std::string>& sample);

// Throws a usage error with the YAML to write, if the mark lacks values that it needs. With `tx`,
// it also reads a sample of the column.
void expect_unambiguous(const sql::Table& table, const config::Mark& mark, const Place& place,
                        sql::Transaction* tx = nullptr);

// The same for every mark of a config, with samples.
void expect_unambiguous(const config::Config& config, const sql::Catalog& catalog,
                        sql::Transaction& tx);

}  // namespace sexton::erasure
