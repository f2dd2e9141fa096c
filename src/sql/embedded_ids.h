#pragma once

#include <map>
#include <string>
#include <vector>

#include "sql/embedding_dialect.h"

// Reads, matches and removes the IDs inside a column's values. An ID is a text, and names the row
// whose key has the same canonical text. A UUID is read in lower case and with its hyphens, and
// names the row whose key is that UUID in any spelling.
namespace sexton::sql {

// Returns the column that stands for the IDs. It selects a value's one ID, or NULL. For a list it
// selects `sexton_id`, which only graph::each_reference provides.
Column embedded_id_column(const Dialect& dialect, Embedding embedding);

// The IDs in one value.
struct EmbeddedIds {
  Sql from;  // for a list, the FROM item with a row for each element
  Sql id;    // NULL where there is none
};
EmbeddedIds ids_in(const Dialect& dialect, const Embedding& embedding, const Sql& value);

// The same for use deep inside a trigger or a view. One ID may then have a `from` too.
EmbeddedIds shallow_ids_in(const Dialect& dialect, const Embedding& embedding, const Sql& value);

// A subquery that counts the rows of `from`, which has the elements of `value`, that meet a
// condition.
Sql count_elements(const Sql& from, const Sql& value, const Sql& condition);

// For an engine that compares members' names as they are written. Maps each way in which encoders
// escape a name of the path, such as "gr\u00fcn" or "a\/b", to the plain string, quotes included.
std::map<std::string, std::string> escaped_names(const Embedding& embedding);

// The canonical texts, or the values, that the column `referred` may have for an ID.
std::vector<Sql> spellings_of(const Embedding& embedding, const Column& referred, const Sql& id);
std::vector<Value> spellings_of(const Embedding& embedding, const Column& referred, Cell id);

// Whether either side of a match has such a column. Each engine leaves those to the next two.
bool has_embedded_id(const Match& match);
Sql embedded_filter(const Dialect& dialect, const Match& match);

// Unlike Dialect::join, it repeats a pair for a list that repeats the ID.
Sql embedded_join(const Dialect& dialect, const Match& match);

// Holds for a row of `ids_in(...).from` that has one of the match's keys.
Sql element_filter(const Dialect& dialect, const Match& match);

// Holds for the rows whose value cannot be read as JSON, and uses the embedding's index. Empty if
// there can be none.
Sql unreadable_filter(const Dialect& dialect, const Table& table, const Embedding& embedding);

// The table's inner index that serves the embedding, or null.
const Index* inner_index_for(const Table& table, const Embedding& embedding);

// The statement that makes such an index. Empty if the engine has none.
std::string create_inner_index(const Dialect& dialect, const Table& table,
                               const Embedding& embedding);

}  // namespace sexton::sql
