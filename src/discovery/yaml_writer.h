#pragma once

#include <string>

#include "graph/graph.h"

// Writes what config::load reads. Any name comes back as it was, and each result is one line.
namespace sexton::discovery {

// Whether a config can name these columns, which it cannot if a name holds a control character.
bool can_spell(const graph::End& end);

// Any text, as a YAML value in which no variable is replaced.
std::string scalar(const std::string& text);

// As YAML values: `billing.invoices`, `user_id`, `posts(user_id)`.
std::string table_text(const sql::Table& table);
std::string column_text(const sql::Column& column);
std::string end_text(const graph::End& end);

// As SQL, for a link's `when`: `billing.invoices`, `owner_type`, `'Post'`.
std::string sql_name(const sql::Table& table);
std::string condition_name(const sql::Column& column);
std::string literal_text(const std::string& value, const sql::Dialect& dialect);

// As SQL: `owner_type = 'Post'`.
std::string equality_text(const sql::Column& column, const std::string& value,
                          const sql::Dialect& dialect);

// The action as the config spells it, such as `delete`.
std::string action_text(graph::Action action, const graph::End& from = {});

// `{from: posts(user_id), to: users, on_delete: delete}`
std::string link_text(const graph::End& from, const graph::End& to, graph::Action action,
                      const std::string& when = {});

// Replaces with `?` each byte that could end a comment, or that a config may not hold.
std::string one_line(std::string text);

}  // namespace sexton::discovery
