#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json_path.h"
#include "sql/dialect.h"

namespace sexton::sql {

// Where the IDs are inside a column's values: at a path, then after a prefix, and then perhaps as a
// UUID in any spelling.
struct Embedding {
  const Column* holder = nullptr;  // the table's own column
  std::optional<JsonPath> path;
  std::string prefix;
  bool is_uuid = false;

  // The kind of index that finds the rows which hold given IDs.
  enum class Lookup {
    none,
    by_column,      // an ordinary index on the holder
    by_elements,    // an inner index on the holder, which is an SQL array
    by_expression,  // an inner index whose name ends with `index_tag`
  };
  Lookup lookup = Lookup::none;
  std::string index_tag;  // a digest of the expression

  bool is_list() const { return path && path->in_element; }
  bool is_sql_array() const {
    return holder->type_class == TypeClass::other && holder->type.ends_with("[]");
  }

  // The steps to the ID, or to the array of a list.
  JsonPath::Steps steps() const { return path ? path->steps : JsonPath::Steps(); }

  // The steps from a list's element to its ID.
  JsonPath::Steps steps_in_element() const {
    return path && path->in_element ? *path->in_element : JsonPath::Steps();
  }
};

// The engine-specific SQL from which sql/embedded_ids.h builds its expressions. A `value` is of the
// embedding's holder. Texts compare byte for byte. Constants are written in, so that an index on an
// expression serves it. Immutable and thread-safe.
class EmbeddingDialect {
 public:
  virtual ~EmbeddingDialect() = default;

  // A value's text. Sixteen bytes give their hexadecimal digits if the embedding is of a UUID.
  virtual Sql text(const Embedding& embedding, const Sql& value) const = 0;

  // Holds if the engine can read the value as JSON, and raises no error for any value. Empty if the
  // holder's type admits nothing else.
  virtual Sql is_readable(const Embedding& embedding, const Sql& value) const = 0;

  // The text of the string or number at the path of a readable value, or else NULL.
  virtual Sql text_at_path(const Embedding& embedding, const Sql& value) const = 0;

  // A FROM item, `sexton_e`, with the elements of a list. It has none for any other value.
  virtual Sql elements(const Embedding& embedding, const Sql& value) const = 0;

  // Like `text_at_path`, for a row of `elements`.
  virtual Sql text_in_element(const Embedding& embedding) const = 0;

  // A FROM item of one row, with `text` in its column `atom`. The text can read earlier items.
  // Empty unless the engine's parser limits how deeply an expression is nested.
  virtual Sql one_row(const Sql& /*text*/) const { return {}; }

  // Puts the hyphens into 32 hexadecimal digits in lower case. NULL for any other text.
  virtual Sql hyphenated(const Sql& digits) const = 0;

  // Returns `target`, a readable value, with null at the path.
  virtual Sql with_null(const Embedding& embedding, const Sql& target) const = 0;

  // Returns `target` with its list replaced by those `elements` of `value` that meet `stays`.
  virtual Sql with_elements(const Embedding& embedding, const Sql& target, const Sql& value,
                            const Sql& stays) const = 0;

  // Holds if an indexed column has one of a query's values. The index is probed for each.
  virtual Sql is_among(const Sql& column, const Sql& query) const {
    return Sql("{} IN ({})", column, query);
  }

  // Whether an ordinary index on a column of text finds a text byte for byte.
  virtual bool finds_exact_text(const Column& column) const { return column.collation.empty(); }

  // A column that selects a text, for Dialect::filter. `index` is on that text, or null.
  virtual Column text_column(const Sql& text, const Index* /*index*/) const {
    return {.name = "sexton_id",
            .type = "text",
            .type_class = TypeClass::text,
            .expression = Sql("({})", text)};
  }

  // What an index on a list must hold. Empty if the engine can index no such list.
  virtual Sql indexed_list(const Embedding& /*embedding*/) const { return {}; }

  // A condition that this index serves. It holds for each list that has one of `texts`, which are
  // IDs with their prefix, and for each value that is not readable.
  virtual Sql may_list(const Embedding& /*embedding*/, const Rows& /*texts*/) const { return {}; }

  // The statement that Sexton suggests for an inner index of this name.
  virtual Sql create_index(const Table& table, const Embedding& embedding, const std::string& name,
                           const Sql& expression) const = 0;
};

// A text as a literal in a statement.
Sql literal_of(const StateDialect& state_dialect, const std::string& text);

// A text in lower case, without what only some spellings of a UUID have.
std::string fold_uuid(std::string text);

// A UUID in lower case and with its hyphens. Empty if the text spells none.
std::string canonical_uuid(std::string text);

// The JSON string for each text, and the JSON number too if the text spells one.
std::vector<std::string> json_forms(const Rows& texts);

}  // namespace sexton::sql
