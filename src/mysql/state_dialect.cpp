#include "mysql/state_dialect.h"

#include <fmt/core.h>

#include "mysql/literals.h"

namespace sexton::sql::mysql {
namespace {

using Type = StateColumn::Type;

Sql column_type(const StateColumn& column) {
  switch (column.type) {
    case Type::serial:
      return Sql("BIGINT AUTO_INCREMENT");
    case Type::integer:
      return Sql("BIGINT");
    case Type::name:
      return Sql("VARCHAR(64)");
    case Type::id:
      return Sql("VARCHAR(700)");
    case Type::key:
      return Sql("VARBINARY(96)");
    case Type::bytes:
      return Sql("MEDIUMBLOB");
    case Type::time:
      return Sql("DATETIME(6)");
    case Type::now:
      return Sql("DATETIME(6) DEFAULT (UTC_TIMESTAMP(6))");
    default:
      return Sql("MEDIUMTEXT");
  }
}

// The collation weight of a text. Texts that the server treats as equal have equal weights.
Sql weight(const Column& referred, const Sql& text) {
  const std::string& collation = referred.collation;
  const bool pads = collation.find("_nopad_") == std::string::npos &&
                    collation.find("_0900_") == std::string::npos;
  const Sql converted("CONVERT({} USING {})", text, Sql::trusted(std::string(charset(referred))));
  return Sql("WEIGHT_STRING({} COLLATE {})", pads ? Sql("RTRIM({})", converted) : converted,
             Sql::trusted(collation));
}

Sql sha256(const Sql& text) {
  return Sql("CAST(SHA2({}, 256) AS BINARY)", text);
}

class MySqlStateDialect final : public StateDialect {
 public:
  std::string default_home(Transaction& tx) const override {
    return std::string(tx.query(Sql("SELECT DATABASE()")).at(0, 0).bytes);
  }

  // With the database's name in it, a trigger in a restored copy would write to the original.
  Sql name(const std::string& home, const std::string& schema,
           const std::string& name) const override {
    if (schema == home) return Identifier{name};
    throw Error(
        ErrorKind::usage,
        fmt::format("{}.{} is not in the database {}, so Sexton can give it no guard or view",
                    schema, name, home),
        "set `guards: false`, or run a Sexton for each database");
  }

  void literal(Cell cell, std::string& out) const override { out += render(Value(cell)); }

  Sql on_conflict(const std::vector<std::string>& key,
                  const std::vector<std::string>& updated) const override {
    std::vector<Sql> assignments{Sql("{} = {}", Identifier{key[0]}, Identifier{key[0]})};
    for (const std::string& each : updated) {
      assignments.push_back(Sql("{} = VALUES({})", Identifier{each}, Identifier{each}));
    }
    return Sql("ON DUPLICATE KEY UPDATE {}", join(assignments));
  }

  Sql text_of(const Column& column, const Sql& value) const override {
    Sql plain = value;
    if (column.type_class == TypeClass::integer) plain = Sql("{} + 0", value);  // no ZEROFILL
    if (column.type_class == TypeClass::binary) plain = Sql("LOWER(HEX({}))", value);
    if (column.type_class == TypeClass::civil_time) plain = Sql("CAST({} AS DATETIME(6))", value);
    if (column.type_class == TypeClass::instant) {
      plain = Sql("CAST(UNIX_TIMESTAMP({}) AS DECIMAL(20, 6))", value);
    }
    if (column.type_class == TypeClass::decimal) {
      plain =
          Sql("TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM CAST({} AS DECIMAL(65, 20))))", value);
    }
    return Sql("CAST({} AS CHAR CHARACTER SET utf8mb4)", plain);
  }

  Sql key_text(const std::vector<KeyPart>& parts) const override {
    std::vector<Sql> texts;
    for (const KeyPart& part : parts) {
      const Column& referred = *part.referred;
      const Sql text = text_of(*part.column, part.value);
      if (is_key_text_plain(referred)) {
        texts.push_back(Sql("LEFT(CAST({} AS BINARY), 96)", text));
      } else {
        texts.push_back(sha256(referred.collation.empty() ? text : weight(referred, text)));
      }
    }
    return texts.size() == 1 ? texts[0] : sha256(Sql("CONCAT({})", join(texts, ", ',', ")));
  }

  // The column's own collation keeps a comparison with it from being an illegal mix.
  Sql concatenation(const Column& column, const std::vector<Sql>& texts) const override {
    Sql whole("CONCAT({})", join(texts));
    if (column.collation.empty()) return whole;
    return Sql("(CONVERT({} USING {}) COLLATE {})", whole,
               Sql::trusted(std::string(charset(column))), Sql::trusted(column.collation));
  }

  bool is_key_text_plain(const Column& referred) const override {
    const TypeClass type = referred.type_class;
    return type == TypeClass::integer || type == TypeClass::decimal || type == TypeClass::uuid;
  }

  // A column of these types stores a value in a form that no longer equals it.
  Sql differs(const Column& column, const Sql& a, const Sql& b) const override {
    const std::string_view type = base_type(column);
    if (type != "float" && type != "json" && type != "binary")
      return Sql("(NOT ({} <=> {}))", a, b);
    return Sql("(NOT ({} <=> CAST({} AS {})))", a, b,
               Sql::trusted(type == "binary" ? column.type : std::string(type)));
  }

  Sql type_of(const StateColumn& column) const override { return column_type(column); }

  std::vector<Sql> create_table(const std::string& /*home*/,
                                const StateTable& table) const override {
    std::vector<Sql> parts;
    parts.reserve(table.columns.size());
    for (const StateColumn& each : table.columns) {
      parts.push_back(column_definition(each, column_type(each)));
    }
    parts.push_back(Sql("\n  PRIMARY KEY ({})", name_list(table.primary_key)));
    for (const StateIndex& index : table.indexes) {
      parts.push_back(
          Sql("\n  {}KEY ({})", index.unique ? Sql("UNIQUE ") : Sql(), name_list(index.columns)));
    }
    std::vector<Sql> statements{
        Sql("CREATE TABLE IF NOT EXISTS {} ({})\nENGINE = InnoDB ROW_FORMAT = DYNAMIC"
            " CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
            Identifier{table.name}, join(parts, ","))};
    if (table.name == "sexton_epoch")
      statements.emplace_back(Sql("INSERT IGNORE INTO sexton_epoch VALUES (1)"));
    return statements;
  }

  std::vector<StateTable> own_tables() const override {
    return {{"sexton_epoch", {{"id", Type::integer, false}}, {"id"}, {{{"id"}, true}}}};
  }

  // A trigger keeps the sql_mode that it was created under, and a link's `when` assumes this mode.
  std::string script(const std::vector<std::string>& statements) const override {
    std::string text =
        "SET NAMES utf8mb4;\nSET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,"
        "ALLOW_INVALID_DATES';\n\n";
    for (const std::string& each : statements) {
      const bool compound = each.starts_with("CREATE TRIGGER");
      text += compound ? "DELIMITER ;;\n" + each + ";;\nDELIMITER ;\n\n" : each + ";\n\n";
    }
    return text;
  }
};

}  // namespace

const StateDialect& state_dialect() {
  static const MySqlStateDialect instance;
  return instance;
}

}  // namespace sexton::sql::mysql
