#include "sql/sql.h"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

#include "base/error.h"

namespace sexton::sql {
namespace {

struct Abridged {
  std::string_view label;
  Sql sql;
};

// Renders a statement for people to read.
class PeopleRenderer final : public Renderer {
 public:
  explicit PeopleRenderer(char quote) : quote_(quote) {}

  void identifier(std::string_view name, std::string& out) override {
    append_quoted(name, quote_, out);
  }
  void value(Cell cell, std::string& out) override { out += show(cell); }

 private:
  char quote_;
};

}  // namespace

struct Sql::Part {
  std::variant<std::string, Identifier, Fragment, Value, Abridged> content;
};

Sql::Sql(Part part) : parts_{std::make_shared<const Part>(std::move(part))} {}
Sql::Sql(const Identifier& identifier) : Sql(Part{identifier}) {}
Sql::Sql(const Fragment& fragment) : Sql(Part{fragment}) {}
Sql::Sql(Value value) : Sql(Part{std::move(value)}) {}

Sql Sql::trusted(std::string text) {
  return text.empty() ? Sql() : Sql(Part{std::move(text)});
}

Sql Sql::abridged(Pattern label, Sql sql) {
  return Sql(Part{Abridged{label.text, std::move(sql)}});
}

Sql& Sql::operator+=(const Sql& other) {
  parts_.insert(parts_.end(), other.parts_.begin(), other.parts_.end());
  return *this;
}

void Sql::fill(std::string_view pattern, std::initializer_list<Sql> pieces) {
  for (const Sql& piece : pieces) {
    const std::size_t gap = pattern.find("{}");
    ensure(gap != std::string_view::npos, "a pattern has a gap for each piece");
    *this += trusted(std::string(pattern.substr(0, gap)));
    *this += piece;
    pattern.remove_prefix(gap + 2);
  }
  ensure(pattern.find("{}") == std::string_view::npos, "a pattern has a piece for each gap");
  *this += trusted(std::string(pattern));
}

void Sql::write(Renderer& renderer, bool for_people, std::string& out) const {
  for (const auto& part : parts_) {
    if (const auto* text = std::get_if<std::string>(&part->content)) {
      out += *text;
    } else if (const auto* identifier = std::get_if<Identifier>(&part->content)) {
      renderer.identifier(identifier->name, out);
    } else if (const auto* fragment = std::get_if<Fragment>(&part->content)) {
      // The line break ends a comment at the end of the fragment.
      out += '(' + fragment->text + (for_people ? ")" : "\n)");
    } else if (const auto* value = std::get_if<Value>(&part->content)) {
      renderer.value(value->cell(), out);
    } else if (for_people) {
      out += std::get<Abridged>(part->content).label;
    } else {
      std::get<Abridged>(part->content).sql.write(renderer, false, out);
    }
  }
}

std::string Sql::render(Renderer& renderer) const {
  std::string out;
  write(renderer, false, out);
  return out;
}

std::string Sql::show(char quote) const {
  PeopleRenderer renderer(quote);
  std::string out;
  write(renderer, true, out);
  return out;
}

Sql join(const std::vector<Sql>& pieces, Pattern separator) {
  const Sql between(separator);
  Sql joined;
  for (const Sql& piece : pieces) {
    if (piece.empty()) continue;
    if (!joined.empty()) joined += between;
    joined += piece;
  }
  return joined;
}

Sql all_of(const std::vector<Sql>& conditions) {
  const Sql joined = join(conditions, " AND ");
  return joined.empty() ? Sql("1 = 1") : joined;
}

Sql any_of(const std::vector<Sql>& conditions) {
  const Sql joined = join(conditions, " OR ");
  return joined.empty() ? Sql("1 = 0") : Sql("({})", joined);
}

void append_quoted(std::string_view text, char quote, std::string& out) {
  out += quote;
  for (const char letter : text) out.append(letter == quote ? 2 : 1, letter);
  out += quote;
}

std::string show(Cell cell) {
  std::string out;
  if (cell.is_null()) return "NULL";
  if (cell.storage == Storage::text) {
    append_quoted(cell.bytes, '\'', out);
    return out;
  }
  if (cell.storage != Storage::blob) return std::string(cell.bytes);
  for (const char byte : cell.bytes) out += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return "x'" + out + "'";
}

}  // namespace sexton::sql
