#pragma once

#include <map>
#include <string>
#include <vector>

#include "cascade/walk/paged_reader.h"
#include "graph/embedded_ids.h"
#include "graph/graph.h"

// Applies links to rows that are no longer in their table.
namespace sexton::archive {

// Whether a row that is archived under `table` has these columns' key or link.
bool applies_to(const graph::End& end, const sql::Table& table);

// For each of `keys`, which were read from `columns`: a text that is the same for all values that
// refer to one row by `referred`. It is empty for a key with a NULL. Only a collation needs a
// query.
std::vector<std::string> comparable_keys(cascade::PagedReader& paged_reader,
                                         const sql::Columns& columns, const sql::Columns& referred,
                                         const sql::Rows& keys);

// Whether each of `rows`, which hold `columns` of `table`, meets a condition on those columns.
std::vector<bool> meets(cascade::PagedReader& paged_reader, const sql::Table& table,
                        const sql::Columns& columns, const sql::Rows& rows,
                        const sql::Sql& condition);

// The IDs inside each of `values`, which are of the column that holds the end's embedded IDs.
std::vector<std::vector<std::string>> embedded_ids(cascade::PagedReader& paged_reader,
                                                   const graph::End& end, const sql::Rows& values);

// What a link that edits a value makes of it. `row` has the link's `holders_of`.
sql::Value edited_by(cascade::PagedReader& paged_reader, const graph::Link& link,
                     const std::vector<sql::Value>& row, const sql::Rows& gone);

// What a `nullify` or `redact` link writes, by column, as an archive would hold it. Templates are
// left out.
std::map<std::string, sql::Value> values_set_by(cascade::PagedReader& paged_reader,
                                                const graph::Link& link);

// Returns a value's text, without the padding and the scale that the column's type adds.
std::string canonical_text(const sql::Column& column, sql::Cell cell);

}  // namespace sexton::archive
