#include "mysql/embedding_dialect.h"

#include <fmt/format.h>

#include <algorithm>

#include "mysql/literals.h"
#include "mysql/state_dialect.h"
#include "sql/embedded_ids.h"

namespace sexton::sql::mysql {
namespace {

// The introducer keeps a constant the same in the session that creates an index, whatever its
// character set. But MariaDB garbles such a constant as it stores a generated column or a view,
// unless the text is plain ASCII.
bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(
      text, [](unsigned char each) { return each <= '~' && each != '\\' && each != '\''; });
}

Sql utf8_literal(const std::string& text) {
  if (is_plain_ascii(text)) return Sql("_utf8mb4{}", literal_of(state_dialect(), text));
  std::string bytes;
  append_bytes(text, bytes);
  return Sql("CONVERT({} USING utf8mb4)", Sql::trusted(std::move(bytes)));
}

Sql path_literal(const JsonPath::Steps& steps, std::string_view suffix = "") {
  return utf8_literal(JsonPath::text(steps) + std::string(suffix));
}

Sql type_at(const Sql& document, const JsonPath::Steps& steps) {
  return Sql("JSON_TYPE(JSON_EXTRACT({}, {}))", document, path_literal(steps));
}

// To the server, `[0]` of anything but an array is that value itself.
Sql has_arrays_on_the_way(const Sql& document, const JsonPath::Steps& steps) {
  std::vector<Sql> conditions;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (std::holds_alternative<std::int32_t>(*step))
      conditions.emplace_back(Sql("{} = 'ARRAY'", type_at(document, {steps.begin(), step})));
  }
  return join(conditions, " AND ");
}

class MySqlEmbeddingDialect final : public EmbeddingDialect {
 public:
  explicit MySqlEmbeddingDialect(Maker maker)
      : maker_(maker),
        collation_(maker == Maker::mariadb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin") {}

  // Any bytes are valid latin1.
  Sql text(const Embedding& embedding, const Sql& value) const override {
    if (embedding.holder->type_class != TypeClass::binary) return exact(value);
    return Sql("IF(LENGTH({}) = 16, {}, {})", value, exact(Sql("HEX({})", value)),
               exact(Sql("CONVERT({} USING latin1)", value)));
  }

  // Oracle's JSON_VALID raises an error past 100 levels, so a text that opens as many before it
  // closes one is not given to it.
  Sql is_readable(const Embedding& embedding, const Sql& value) const override {
    if (embedding.holder->type == "json") return {};
    const Sql document = document_of(embedding, value);
    if (maker_ == Maker::mariadb) return Sql("JSON_VALID({})", document);
    const Sql start("SUBSTRING_INDEX(SUBSTRING_INDEX({}, ']', 1), '}', 1)", document);
    return Sql(
        "IF(LENGTH({}) - LENGTH(REPLACE(REPLACE({}, '[', ''), '{', '')) < 100, JSON_VALID({}), 0)",
        start, start, document);
  }

  Sql text_at_path(const Embedding& embedding, const Sql& value) const override {
    return text_at(document_of(embedding, value), embedding.steps());
  }

  // MariaDB caches a subquery's result by the VARCHAR that it reads, and takes values that differ
  // in case for the same. RAND turns that off. Oracle's JSON_TABLE refuses a bare column of a view
  // or of a derived table.
  Sql elements(const Embedding& embedding, const Sql& value) const override {
    const bool is_cached = maker_ == Maker::mariadb && !embedding.holder->type.ends_with("text");
    Sql document = document_of(embedding, value);
    if (embedding.holder->type == "json") document = Sql("COALESCE({})", document);
    for (const Sql& condition :
         {has_arrays_on_the_way(document, embedding.steps()), is_readable(embedding, value),
          is_cached ? Sql("RAND() < 1") : Sql()}) {
      if (!condition.empty()) document = Sql("IF({}, {}, NULL)", condition, document);
    }
    // JSON_TABLE takes only a literal for its path.
    JsonPath::Steps steps = embedding.steps();
    if (!is_plain_ascii(JsonPath::text(steps))) {
      document = Sql("JSON_EXTRACT({}, {})", document, path_literal(steps));
      steps.clear();
    }
    return Sql(
        "JSON_TABLE({}, {} COLUMNS (sexton_at FOR ORDINALITY, sexton_v JSON PATH '$')) AS sexton_e",
        document, path_literal(steps, "[*]"));
  }

  Sql text_in_element(const Embedding& embedding) const override {
    return text_at(Sql("sexton_e.sexton_v"), embedding.steps_in_element());
  }

  Sql hyphenated(const Sql& digits) const override {
    return Sql(
        "IF(CHAR_LENGTH({}) = 32 AND {} REGEXP '[0-9a-f]{32}', INSERT(INSERT(INSERT(INSERT({}, 21,"
        " 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-'), NULL)",
        digits, digits, digits);
  }

  Sql with_null(const Embedding& embedding, const Sql& target) const override {
    if (embedding.steps().empty()) return Sql("'null'");
    return Sql("JSON_REPLACE({}, {}, NULL)", document_of(embedding, target),
               path_literal(embedding.steps()));
  }

  // JSON_ARRAYAGG promises no order. Oracle's JSON_TABLE reads a JSON null as NULL.
  Sql with_elements(const Embedding& embedding, const Sql& target, const Sql& value,
                    const Sql& stays) const override {
    Sql array(
        "(SELECT CONCAT('[', IFNULL(GROUP_CONCAT(IFNULL(CONVERT(sexton_v USING utf8mb4), 'null')"
        " ORDER BY sexton_at), ''), ']') FROM {} WHERE {})",
        elements(embedding, value), stays);
    if (embedding.steps().empty()) return array;
    return Sql("JSON_REPLACE({}, {}, JSON_EXTRACT({}, '$'))", document_of(embedding, target),
               path_literal(embedding.steps()), array);
  }

  // MariaDB expects 40 rows of a JSON_TABLE, but starts from them only once they are materialised.
  Sql is_among(const Sql& column, const Sql& query) const override {
    if (maker_ == Maker::oracle) return EmbeddingDialect::is_among(column, query);
    return Sql("{} IN (SELECT * FROM ({} LIMIT 4294967295) AS sexton_d)", column, query);
  }

  bool finds_exact_text(const Column& /*column*/) const override { return true; }

  // MariaDB uses an index on a generated column only if a query names the column.
  Column text_column(const Sql& text, const Index* index) const override {
    Column id{.name = std::string(indexed_id_prefix),
              .type = "text",
              .type_class = TypeClass::text,
              .collation = collation_};
    if (index != nullptr && !index->columns.empty()) {
      id.name = index->columns.front();
    } else {
      id.expression = Sql("({})", text);
    }
    return id;
  }

  // Oracle's multi-valued index refuses a row whose list is long, or has anything but short strings
  // and numbers. Such a list is indexed as `[""]`, which every search includes.
  Sql indexed_list(const Embedding& embedding) const override {
    if (maker_ == Maker::mariadb || embedding.is_uuid) return {};
    const Sql value = column(*embedding.holder);
    const Sql other("CAST(_utf8mb4'[\"\"]' AS JSON)");
    const Sql ids("JSON_EXTRACT({}, {})", document_of(embedding, value),
                  path_literal(embedding.steps(),
                               "[*]" + JsonPath::text(embedding.steps_in_element()).substr(1)));
    const Sql schema(
        R"(_utf8mb4'{"maxItems": 200, "items": {"type": ["integer", "string"], "maxLength": 64}}')");
    Sql list("CASE JSON_SCHEMA_VALID({}, {}) WHEN 1 THEN {} WHEN 0 THEN {} END", schema, ids, ids,
             other);
    const Sql readable = is_readable(embedding, value);
    if (readable.empty()) return list;
    return Sql("CASE WHEN {} THEN {} WHEN {} IS NOT NULL THEN {} END", readable, list, value,
               other);
  }

  // A key that is too long for the index can only be in a list that is indexed as `[""]`.
  Sql may_list(const Embedding& embedding, const Rows& texts) const override {
    constexpr std::int64_t longest_element = 64;
    Rows short_texts;
    short_texts.add({Storage::text, ""});
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
      if (std::ranges::count_if(texts.at(row, 0).bytes, starts_character) <= longest_element)
        short_texts.add(texts.at(row, 0));
    }
    const Value list = Value::text(fmt::format("[{}]", fmt::join(json_forms(short_texts), ",")));
    return Sql("JSON_OVERLAPS({}, CAST({} AS JSON))", indexed_list(embedding),
               Sql::abridged("...", list));
  }

  Sql create_index(const Table& table, const Embedding& embedding, const std::string& name,
                   const Sql& expression) const override {
    if (embedding.is_list()) {
      return Sql("CREATE INDEX {} ON {} ((CAST({} AS CHAR(64) ARRAY)));", Identifier{name},
                 qualified(table), expression);
    }
    const Identifier id{std::string(indexed_id_prefix) + embedding.index_tag.substr(1)};
    return Sql(
        "ALTER TABLE {} ADD COLUMN {} VARCHAR(255) CHARACTER SET utf8mb4 COLLATE {} AS {} VIRTUAL"
        " INVISIBLE, ADD INDEX {} ({});",
        qualified(table), id, Sql::trusted(collation_), expression, Identifier{name}, id);
  }

 private:
  Sql document_of(const Embedding& embedding, const Sql& value) const {
    if (embedding.holder->type == "json") return value;
    Sql document("CONVERT({} USING utf8mb4)", value);
    if (maker_ == Maker::oracle) return document;
    for (const auto& [escaped, plain] : escaped_names(embedding))
      document = Sql("REPLACE({}, {}, {})", document, utf8_literal(escaped), utf8_literal(plain));
    return document;
  }

  Sql exact(const Sql& text) const {
    return Sql("(CONVERT({} USING utf8mb4) COLLATE {})", text, Sql::trusted(collation_));
  }

  Sql text_at(const Sql& document, const JsonPath::Steps& steps) const {
    const Sql is_scalar("{} IN ('STRING', 'INTEGER', 'UNSIGNED INTEGER', 'DOUBLE', 'DECIMAL')",
                        type_at(document, steps));
    return exact(Sql("IF({}, JSON_UNQUOTE(JSON_EXTRACT({}, {})), NULL)",
                     all_of({has_arrays_on_the_way(document, steps), is_scalar}), document,
                     path_literal(steps)));
  }

  Maker maker_;
  std::string collation_;  // compares bytes, and heeds trailing spaces
};

}  // namespace

const EmbeddingDialect& embedding_dialect(Maker maker) {
  static const MySqlEmbeddingDialect mariadb(Maker::mariadb);
  static const MySqlEmbeddingDialect oracle(Maker::oracle);
  return maker == Maker::mariadb ? mariadb : oracle;
}

}  // namespace sexton::sql::mysql
