#include "sqlite/embedding_dialect.h"

#include "sql/embedded_ids.h"
#include "sqlite/state_dialect.h"

// Guards and views run in the application's SQLite, so they use only its built-in functions.
namespace sexton::sql::sqlite {
namespace {

Sql path_literal(const JsonPath::Steps& steps) {
  return literal_of(state_dialect(), JsonPath::text(steps));
}

Sql as_text(const Sql& value) {
  return Sql("CAST({} AS TEXT)", value);
}

Sql document_of(const Embedding& embedding, const Sql& value) {
  Sql document = as_text(value);
  for (const auto& [escaped, plain] : escaped_names(embedding)) {
    document = Sql("replace({}, {}, {})", document, literal_of(state_dialect(), escaped),
                   literal_of(state_dialect(), plain));
  }
  return document;
}

// `true` would be extracted as 1.
Sql scalar_text(const Sql& type, const Sql& value) {
  return Sql("CASE WHEN {} IN ('integer', 'real', 'text') THEN {} END", type, as_text(value));
}

Sql text_at(const Sql& document, const JsonPath::Steps& steps) {
  const Sql path = path_literal(steps);
  return scalar_text(Sql("json_type({}, {})", document, path),
                     Sql("json_extract({}, {})", document, path));
}

class SqliteEmbeddingDialect final : public EmbeddingDialect {
 public:
  Sql text(const Embedding& embedding, const Sql& value) const override {
    if (!embedding.is_uuid) return Sql("({} || '')", value);
    return Sql("CASE WHEN typeof({}) = 'blob' AND length({}) = 16 THEN hex({}) ELSE {} END", value,
               value, value, as_text(value));
  }

  // SQLite ends a string at a zero character, so "7\u0000x" would name 7.
  Sql is_readable(const Embedding& /*embedding*/, const Sql& value) const override {
    return Sql("json_valid({}) AND instr({}, '\\u0000') = 0", as_text(value), as_text(value));
  }

  Sql text_at_path(const Embedding& embedding, const Sql& value) const override {
    return text_at(document_of(embedding, value), embedding.steps());
  }

  Sql elements(const Embedding& embedding, const Sql& value) const override {
    const Sql path = path_literal(embedding.steps());
    return Sql(
        "json_each(CASE WHEN {} THEN CASE json_type({}, {}) WHEN 'array' THEN {} END END, {})"
        " AS sexton_e",
        is_readable(embedding, value), document_of(embedding, value), path,
        document_of(embedding, value), path);
  }

  Sql text_in_element(const Embedding& embedding) const override {
    const JsonPath::Steps steps = embedding.steps_in_element();
    if (steps.empty()) return scalar_text(Sql("sexton_e.type"), Sql("sexton_e.atom"));
    return Sql("CASE WHEN sexton_e.type IN ('object', 'array') THEN {} END",
               text_at(Sql("sexton_e.value"), steps));
  }

  Sql one_row(const Sql& text) const override { return Sql("json_each(json_array({}))", text); }

  Sql hyphenated(const Sql& digits) const override {
    return Sql(
        "CASE WHEN length({}) = 32 AND {} NOT GLOB '*[^0-9a-f]*' THEN"
        " printf('%.8s-%.4s-%.4s-%.4s-%s', {}, substr({}, 9), substr({}, 13), substr({}, 17),"
        " substr({}, 21)) END",
        digits, digits, digits, digits, digits, digits, digits);
  }

  Sql with_null(const Embedding& embedding, const Sql& target) const override {
    return Sql("json_replace({}, {}, NULL)", document_of(embedding, target),
               path_literal(embedding.steps()));
  }

  // `->` gives an element's own text, where `value` would round a number.
  Sql with_elements(const Embedding& embedding, const Sql& target, const Sql& value,
                    const Sql& stays) const override {
    const Sql path = path_literal(embedding.steps());
    return Sql(
        "json_replace({}, {}, json((SELECT '[' || coalesce(group_concat({} -> ({} || '[' ||"
        " sexton_e.key || ']')), '') || ']' FROM {} WHERE {})))",
        document_of(embedding, target), path, document_of(embedding, value), path,
        elements(embedding, value), stays);
  }

  Sql create_index(const Table& table, const Embedding& /*embedding*/, const std::string& name,
                   const Sql& expression) const override {
    return Sql("CREATE INDEX {} ON {} ({});", Identifier{name}, Identifier{table.name}, expression);
  }
};

}  // namespace

const EmbeddingDialect& embedding_dialect() {
  static const SqliteEmbeddingDialect instance;
  return instance;
}

}  // namespace sexton::sql::sqlite
