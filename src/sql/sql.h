#pragma once

#include <concepts>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sql/rows.h"

namespace sexton::sql {

// A name from the catalog. Always quoted.
struct Identifier {
  std::string name;
};

// An SQL expression that a user wrote. Always in parentheses, and checked before first use.
struct Fragment {
  std::string text;
};

// SQL text written in Sexton's source: only a string literal converts to it.
struct Pattern {
  consteval Pattern(const char* literal) : text(literal) {}
  std::string_view text;
};

// How one engine writes the parts of a statement that are not plain text.
class Renderer {
 public:
  virtual ~Renderer() = default;
  virtual void identifier(std::string_view name, std::string& out) = 0;

  // Called once for each value, in order. `cell` lives as long as the Sql does.
  virtual void value(Cell cell, std::string& out) = 0;
};

// A statement or a piece of one, in which names, values and users' SQL keep their types until an
// engine renders them. Cheap to copy.
class Sql {
 public:
  Sql() = default;
  Sql(const Identifier& identifier);
  Sql(const Fragment& fragment);
  Sql(Value value);

  // Each `{}` in the pattern takes the next piece: Sql("DELETE FROM {} WHERE {}", table, filter).
  template <typename... Pieces>
  explicit Sql(Pattern pattern, const Pieces&... pieces) {
    fill(pattern.text, {Sql(pieces)...});
  }

  // Text that is known to be SQL: from the catalog, or put together by a dialect.
  static Sql trusted(std::string text);

  // A number written into the statement, for LIMIT and the like.
  static Sql number(std::integral auto number) { return trusted(std::to_string(number)); }

  // Runs as `sql`, but is shown to people as `label`: for long lists of keys.
  static Sql abridged(Pattern label, Sql sql);

  bool empty() const { return parts_.empty(); }
  Sql& operator+=(const Sql& other);

  // The text to run.
  std::string render(Renderer& renderer) const;

  // The text for people, on one line, with values as literals and lists abridged. Names are
  // put between two `quote`s.
  std::string show(char quote) const;

 private:
  struct Part;
  explicit Sql(Part part);
  void fill(std::string_view pattern, std::initializer_list<Sql> pieces);
  void write(Renderer& renderer, bool for_people, std::string& out) const;

  std::vector<std::shared_ptr<const Part>> parts_;
};

// The pieces that are not empty, with `separator` between them.
Sql join(const std::vector<Sql>& pieces, Pattern separator = ", ");

// The conjunction of the conditions that are not empty; true if there are none.
Sql all_of(const std::vector<Sql>& conditions);

// The disjunction, in parentheses, of the conditions that are not empty; false if there are none.
Sql any_of(const std::vector<Sql>& conditions);

// Appends `text` between two `quote`s, doubling those inside it.
void append_quoted(std::string_view text, char quote, std::string& out);

// A value as people read it in SQL: NULL, 42, 'text' or x'00ff'.
std::string show(Cell cell);

}  // namespace sexton::sql
