#pragma once

#include "sql/sql.h"

// The queries that read the catalog. The first column of each is a table's OID, and each comment
// lists the columns that follow it.
namespace sexton::sql::postgres {

// Columns: schema, name, in the default schema, visible, kind, rows, hides rows, has delete
// triggers, has update triggers.
Sql tables_query();

// Columns: the parent's OID. Rows are in the order of inheritance.
Sql parents_query();

// Columns: name, type, the type's name if built in, collation, not null, generated, auto-assigned,
// default. Rows are in the order of declaration.
Sql columns_query();

// A row for each key column of each index, in order. Columns: index, primary, unique, partial,
// column (NULL unless plain), ordered.
Sql indexes_query();

// Columns: index, and the column of a GIN index on an array, or NULL for an index on an expression.
Sql inner_indexes_query();

// A row for each column of each foreign key, in order. Columns: key, the referred table's OID,
// action, column, referred column, whether SET NULL or SET DEFAULT names it.
Sql foreign_keys_query(int version);

}  // namespace sexton::sql::postgres
