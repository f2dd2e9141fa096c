#include "sqlite/state_dialect.h"

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

namespace sexton::sql::sqlite {
namespace {

using Type = StateColumn::Type;

Sql column_type(const StateColumn& column) {
  switch (column.type) {
    case Type::serial:
      return Sql("INTEGER PRIMARY KEY AUTOINCREMENT");
    case Type::integer:
      return Sql("INTEGER");
    case Type::bytes:
      return Sql("BLOB");
    case Type::now:
      return Sql("TEXT DEFAULT (strftime('%Y-%m-%d %H:%M:%f000', 'now'))");
    default:
      return Sql("TEXT");
  }
}

class SqliteStateDialect final : public StateDialect {
 public:
  std::string default_home(Transaction& /*tx*/) const override { return "main"; }

  Sql name(const std::string& /*home*/, const std::string& /*schema*/,
           const std::string& name) const override {
    return Identifier{name};
  }

  void literal(Cell cell, std::string& out) const override {
    const bool is_text = cell.storage == Storage::text;
    if (is_text && cell.bytes.find('\0') == std::string_view::npos) {
      append_quoted(cell.bytes, '\'', out);
    } else if (is_text || cell.storage == Storage::blob) {
      const std::string hex = absl::BytesToHexString({cell.bytes.data(), cell.bytes.size()});
      out += is_text ? "CAST(x'" + hex + "' AS TEXT)" : "x'" + hex + "'";
    } else {
      out += cell.is_null() ? "NULL" : cell.bytes;
    }
  }

  Sql on_conflict(const std::vector<std::string>& key,
                  const std::vector<std::string>& updated) const override {
    return standard_on_conflict(key, updated);
  }

  Sql text_of(const Column& column, const Sql& value) const override {
    if (column.type_class == TypeClass::integer || column.embedding)
      return Sql("CAST({} AS TEXT)", value);
    const Sql is_whole("typeof({}) = 'real' AND {} = round({})", value, value, value);
    return Sql(
        "CASE WHEN typeof({}) = 'blob' THEN lower(hex({})) WHEN {} THEN printf('%d', {})"
        " ELSE CAST({} AS TEXT) END",
        value, value, is_whole, value, value);
  }

  Sql key_text(const std::vector<KeyPart>& parts) const override {
    std::vector<Sql> texts;
    for (const KeyPart& part : parts) {
      Sql text = text_of(*part.column, part.value);
      if (absl::EqualsIgnoreCase(part.referred->collation, "NOCASE")) text = Sql("lower({})", text);
      if (absl::EqualsIgnoreCase(part.referred->collation, "RTRIM")) text = Sql("rtrim({})", text);
      texts.push_back(parts.size() == 1 ? text : Sql("length({}) || ':' || {}", text, text));
    }
    return Sql("(({}) COLLATE BINARY)", join(texts, " || "));
  }

  bool is_key_text_plain(const Column& referred) const override {
    return referred.collation.empty();
  }

  Sql differs(const Column& /*column*/, const Sql& a, const Sql& b) const override {
    return Sql("({} IS NOT {})", a, b);
  }

  Sql type_of(const StateColumn& column) const override { return column_type(column); }

  std::vector<Sql> create_table(const std::string& /*home*/,
                                const StateTable& table) const override {
    return standard_table(Identifier{table.name}, table, column_type,
                          table.primary_key.size() > 1 ? Pattern(" WITHOUT ROWID") : Pattern(""));
  }

  std::vector<StateTable> own_tables() const override {
    return {{"sexton_pass", {{"id", Type::integer, false}}, {"id"}}};
  }
};

}  // namespace

const StateDialect& state_dialect() {
  static const SqliteStateDialect instance;
  return instance;
}

}  // namespace sexton::sql::sqlite
