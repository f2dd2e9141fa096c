#include "postgres/embedding_dialect.h"

#include "postgres/dialect.h"
#include "postgres/keys.h"
#include "postgres/state_dialect.h"

namespace sexton::sql::postgres {
namespace {

// How deeply JSON in a column of text may be nested. Each level lengthens the expression.
constexpr int deepest_text_json = 20;

Sql text_literal(const std::string& text) {
  return literal_of(state_dialect(), text);
}

Sql as_jsonb(const Sql& value) {
  return Sql("{}::jsonb", value);
}

Sql as_exact_text(const Sql& value) {
  return Sql("({}::text COLLATE \"C\")", value);
}

// Returns a text with `K` for each member's name and its colon, `0` for each other string, number
// or word that jsonb accepts, and no spaces.
Sql json_tokens(const Sql& text) {
  const Sql string = text_literal(
      R"re("(?:[^"\\\x01-\x1f]|\\["\\/bfnrt]|\\u(?!0000|[dD][89a-fA-F])[0-9a-fA-F]{4})re"
      R"re(|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})*")re");
  const Sql other = text_literal(
      "-?(?:0|[1-9][0-9]{0,98})(?:[.][0-9]{1,99})?(?:[eE][+-]?[0-9]{1,3})?|true|false|null");
  return Sql(
      "translate(replace(translate(regexp_replace(regexp_replace(translate({}, 'KS', 'xx'), {},"
      " 'S', 'g'), {}, '0', 'g'), {}, ''), 'S:', 'K'), 'S', '0')",
      text, string, other, Sql::trusted(R"(E' \t\n\r')"));
}

// A failed cast cannot be caught in a query, and before version 16 nothing tests one. So the text's
// arrays and objects are reduced to one token, from the innermost out.
Sql is_json_text(const Sql& text) {
  Sql rest = json_tokens(text);
  for (int depth = 0; depth < deepest_text_json; ++depth)
    rest = Sql("regexp_replace({}, '[[](0(,0)*)?]|[{](K0(,K0)*)?}', '0', 'g')", rest);
  return Sql("{} = '0'", rest);
}

// The type json admits some strings and numbers that jsonb does not.
Sql fits_jsonb(const Sql& text) {
  return Sql("({} !~ {} OR {} !~ '00|[^][{,}K0]')", text,
             text_literal(R"(\\u(0000|[dD])|[0-9][eE][+-]?[0-9]{4}|[0-9]{99})"), json_tokens(text));
}

// The last argument turns a step that leads nowhere into no result.
Sql path_query(Pattern function, const Sql& document, const std::string& path) {
  return Sql("{}({}, {}, {}, true)", Sql(function), document, text_literal(path),
             text_literal("{}"));
}

Sql text_at(const Sql& document, const JsonPath::Steps& steps) {
  const std::string path =
      "strict " + JsonPath::text(steps) + R"( ? (@.type() == "string" || @.type() == "number"))";
  return Sql("(({} #>> {}) COLLATE \"C\")", path_query("jsonb_path_query_first", document, path),
             text_literal("{}"));
}

Sql replaced(const Embedding& embedding, const Sql& target, const Sql& part) {
  std::vector<Sql> steps;
  for (const JsonPath::Step& step : embedding.steps()) {
    const auto* name = std::get_if<std::string>(&step);
    steps.push_back(
        text_literal(name != nullptr ? *name : std::to_string(std::get<std::int32_t>(step))));
  }
  const Sql whole = steps.empty() ? part
                                  : Sql("jsonb_set({}, ARRAY[{}], {}, false)", as_jsonb(target),
                                        join(steps), part);
  const std::string& type = embedding.holder->type;
  return Sql("{}::{}", whole, Sql::trusted(type.starts_with("json") ? type : "text"));
}

// One element of an SQL array that keys can be cast to. Nothing for any other type.
std::optional<Column> element_of(const Embedding& embedding) {
  const Column& holder = *embedding.holder;
  const std::string type = holder.type.substr(0, holder.type.find_first_of("(["));
  if (type == "uuid") return Column{.type = type, .type_class = TypeClass::uuid};
  if (embedding.is_uuid) return std::nullopt;
  if (type == "smallint" || type == "integer" || type == "bigint")
    return Column{.type = type, .type_class = TypeClass::integer};
  if (type != "text" && type != "character varying") return std::nullopt;
  return Column{.type = type, .type_class = TypeClass::text};
}

Sql array_of(const Column& element, const Rows& texts) {
  static const Column text{.type = "text", .type_class = TypeClass::text};
  return Sql("{}::{}[]", key_array({.columns = {{&element, &text}}, .keys = &texts}, 0).array,
             Sql::trusted(element.type));
}

// An array of several dimensions is rectangular, so it cannot lose an element. The first
// `array_replace` only gives both halves of the union one type.
Sql with_nulls_for(const Sql& array, const Sql& elements) {
  return Sql(
      "(WITH RECURSIVE sexton_n (edited, rest) AS (SELECT array_replace({}, NULL, NULL),"
      " array_remove({}, NULL) UNION ALL SELECT array_replace(edited, rest[1], NULL),"
      " array_remove(rest, rest[1]) FROM sexton_n WHERE cardinality(rest) > 0)"
      " SELECT edited FROM sexton_n WHERE cardinality(rest) = 0)",
      array, elements);
}

class PostgresEmbeddingDialect final : public EmbeddingDialect {
 public:
  Sql text(const Embedding& embedding, const Sql& value) const override {
    if (embedding.holder->type_class != TypeClass::binary) return as_exact_text(value);
    return as_exact_text(
        Sql("encode({}, CASE length({}) WHEN 16 THEN 'hex' ELSE 'escape' END)", value, value));
  }

  Sql is_readable(const Embedding& embedding, const Sql& value) const override {
    const std::string& type = embedding.holder->type;
    if (type == "jsonb" || embedding.is_sql_array()) return {};
    return type == "json" ? fits_jsonb(as_exact_text(value)) : is_json_text(as_exact_text(value));
  }

  Sql text_at_path(const Embedding& embedding, const Sql& value) const override {
    return text_at(as_jsonb(value), embedding.steps());
  }

  Sql elements(const Embedding& embedding, const Sql& value) const override {
    const Sql names("WITH ORDINALITY AS sexton_e (sexton_v, sexton_at)");
    if (embedding.is_sql_array()) return Sql("unnest({}) {}", value, names);
    const Sql readable = is_readable(embedding, value);
    const Sql document =
        readable.empty() ? value : Sql("CASE WHEN {} THEN {} END", readable, as_jsonb(value));
    const Sql array =
        path_query("jsonb_path_query_first", document,
                   "strict " + JsonPath::text(embedding.steps()) + R"( ? (@.type() == "array"))");
    return Sql("jsonb_array_elements({}) {}", array, names);
  }

  Sql text_in_element(const Embedding& embedding) const override {
    const Sql element("sexton_e.sexton_v");
    return embedding.is_sql_array() ? as_exact_text(element)
                                    : text_at(element, embedding.steps_in_element());
  }

  Sql hyphenated(const Sql& digits) const override {
    return as_exact_text(Sql("substring({} FROM '^[0-9a-f]{32}$')::uuid", digits));
  }

  Sql with_null(const Embedding& embedding, const Sql& target) const override {
    return replaced(embedding, target, Sql("'null'::jsonb"));
  }

  Sql with_elements(const Embedding& embedding, const Sql& target, const Sql& value,
                    const Sql& stays) const override {
    const Sql rest("FROM {} WHERE {}", elements(embedding, value), stays);
    if (embedding.is_sql_array()) {
      const Sql gone("ARRAY(SELECT sexton_v FROM {} WHERE NOT ({}))", elements(embedding, value),
                     stays);
      return Sql(
          "CASE WHEN array_ndims({}) > 1 THEN {} ELSE ARRAY(SELECT sexton_v {} ORDER BY sexton_at) "
          "END",
          value, with_nulls_for(value, gone), rest);
    }
    return replaced(
        embedding, target,
        Sql("(SELECT coalesce(jsonb_agg(sexton_v ORDER BY sexton_at), '[]') {})", rest));
  }

  Sql is_among(const Sql& column, const Sql& query) const override {
    return Sql("{} = ANY (ARRAY({}))", column, query);
  }

  // A value that cannot be read is indexed as `[false]`.
  Sql indexed_list(const Embedding& embedding) const override {
    Sql value = column(*embedding.holder);
    if (embedding.is_sql_array()) return element_of(embedding) ? value : Sql();
    const std::string path = JsonPath{embedding.steps(), embedding.steps_in_element()}.text();
    Sql ids = path_query("jsonb_path_query_array", as_jsonb(value),
                         embedding.is_uuid ? path + R"( ? (@.type() == "string"))" : path);
    if (embedding.is_uuid) {
      ids =
          Sql("regexp_replace(lower({}), 'urn:uuid:|[{-]|}', '', 'g')::jsonb", as_exact_text(ids));
    }
    const Sql readable = is_readable(embedding, value);
    if (readable.empty()) return ids;
    return Sql("CASE WHEN {} THEN {} WHEN {} IS NOT NULL THEN '[false]' END", readable, ids, value);
  }

  Sql may_list(const Embedding& embedding, const Rows& texts) const override {
    if (const auto element = embedding.is_sql_array() ? element_of(embedding) : std::nullopt)
      return Sql("{} && {}", column(*embedding.holder), array_of(*element, texts));
    Rows lists;
    lists.add({Storage::text, "[false]"});
    for (const std::string& each : json_forms(texts))
      lists.add({Storage::text, '[' + (embedding.is_uuid ? fold_uuid(each) : each) + ']'});
    return Sql("({}) @> ANY ({})", indexed_list(embedding),
               array_of({.type = "jsonb", .type_class = TypeClass::text}, lists));
  }

  // A partitioned table cannot be indexed concurrently.
  Sql create_index(const Table& table, const Embedding& embedding, const std::string& name,
                   const Sql& expression) const override {
    Sql method("({})", expression);
    if (embedding.is_sql_array()) {
      method = Sql("USING gin ({})", column(*embedding.holder));
    } else if (embedding.is_list()) {
      method = Sql("USING gin ({} jsonb_path_ops)", expression);
    }
    return Sql("CREATE INDEX {}{} ON {} {};", table.partitioned ? Sql() : Sql("CONCURRENTLY "),
               Identifier{name}, qualified_name(table), method);
  }
};

}  // namespace

const EmbeddingDialect& embedding_dialect() {
  static const PostgresEmbeddingDialect instance;
  return instance;
}

}  // namespace sexton::sql::postgres
