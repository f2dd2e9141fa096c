#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"
#include "sql/connection.h"

// Compares a link's referring columns with a key wherever a sql::Match cannot, whether they hold
// the ID itself or have it inside a value.
namespace sexton::graph {

// Makes the link's last column stand for the IDs inside it, if the config says so. Throws a usage
// error if the column's type or the link's action does not allow that.
void embed_id(Link& link, const config::Link& declared, const sql::Dialect& dialect);

// Returns the same end, with its last column standing for those IDs.
End with_embedding(End end, const config::Embedding& embedding, const sql::Dialect& dialect);

// Whether the link's action changes only a part of the value.
bool edits_value(const config::Link& declared);

// Whether the link's action is `remove`.
bool removes_elements(const Link& link);

// Whether one row can refer to several.
bool is_list(const End& end);

// The table's own columns that an end reads.
sql::Columns holders_of(const End& end);

// Returns a text such as ` at $.user.id after "user:"`, or an empty one for a plain end.
std::string describe_embedding(const End& end);

// `source` is a FROM clause with an optional WHERE, and `carried` names one of its columns or none.
// Returns a clause that has a row for each reference, from which the end's columns can be selected.
sql::Sql each_reference(const sql::Dialect& dialect, const End& end, const sql::Sql& carried,
                        const sql::Sql& source);

// Like `key_text`, for a row of `each_reference`. A UUID has a text for each spelling of the key.
std::vector<sql::Sql> key_texts(const sql::Dialect& dialect, const End& end, const End& referred);

// Selects one of a table's own columns in some row, such as NEW.
using RowValue = std::function<sql::Sql(const sql::Column&)>;

// Where a row's references are compared with a key.
enum class KeyTest : std::uint8_t {
  join,     // in a join on a link that is no list, which an index on the key can serve
  trigger,  // in a trigger, with one key
  probe,    // in a trigger, which probes an index on the key for each reference
};

// The condition that a row refers by the link to the key with the text `key`, apart from `when`.
sql::Sql refers_to(const sql::Dialect& dialect, const Link& link, const RowValue& row,
                   const sql::Sql& key, KeyTest test);

// For a list: how many of a row's references are among the texts `key` of the FROM item `keys`.
sql::Sql count_references(const sql::Dialect& dialect, const Link& link, const RowValue& row,
                          const sql::Sql& keys, const sql::Sql& key);

// By link, the keys of deleted rows.
using GoneKeys = std::map<const Link*, sql::Rows>;

// Returns what `holder` becomes in a row of `relation`, by those of the links that edit its value.
sql::Sql edited_value(const sql::Dialect& dialect, sql::Relation relation,
                      const sql::Column& holder, const std::vector<const Link*>& links,
                      const GoneKeys& gone);

// If some of the link's values cannot be read as JSON, returns a text that counts them.
std::optional<std::string> unreadable_values(sql::Transaction& tx, const Link& link);

// The same, for each link to these relations that a deletion follows.
std::vector<std::string> unreadable_values(sql::Transaction& tx, const Graph& graph,
                                           const std::vector<sql::Relation>& referred);

}  // namespace sexton::graph
