#include "postgres/state_dialect.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "postgres/default_grants.h"

namespace sexton::sql::postgres {
namespace {

using Type = StateColumn::Type;

Sql column_type(const StateColumn& column) {
  switch (column.type) {
    case Type::serial:
      return Sql("bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY");
    case Type::integer:
      return Sql("bigint");
    case Type::name:
    case Type::key:
      return Sql("text COLLATE \"C\"");
    case Type::bytes:
      return Sql("bytea");
    case Type::time:
      return Sql("timestamptz");
    case Type::now:
      return Sql("timestamptz DEFAULT now()");
    default:
      return Sql("text");
  }
}

std::vector<std::string> first_column(const Rows& rows) {
  std::vector<std::string> texts;
  texts.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) texts.emplace_back(rows.at(row, 0).bytes);
  return texts;
}

class PostgresStateDialect final : public StateDialect {
 public:
  std::string default_home(Transaction& tx) const override {
    const Rows row = tx.query(Sql("SELECT current_schema()"));
    if (row.at(0, 0).is_null()) {
      throw Error(ErrorKind::usage, "this role's search_path has no schema to install in");
    }
    return std::string(row.at(0, 0).bytes);
  }

  Sql name(const std::string& /*home*/, const std::string& schema,
           const std::string& name) const override {
    return Sql("{}.{}", Identifier{schema}, Identifier{name});
  }

  // E'' reads the same whatever standard_conforming_strings is.
  void literal(Cell cell, std::string& out) const override {
    const std::string bytes(cell.bytes);
    if (cell.storage == Storage::blob) {
      out += "E'\\\\x" + absl::BytesToHexString(bytes) + "'";
    } else if (cell.storage != Storage::text) {
      out += cell.is_null() ? "NULL" : bytes;
    } else if (bytes.find('\0') != std::string::npos) {
      throw Failure(Cause::invalid, "PostgreSQL's text cannot hold a zero byte");
    } else if (bytes.find('\\') == std::string::npos) {
      append_quoted(bytes, '\'', out);
    } else {
      append_quoted(absl::StrReplaceAll(bytes, {{"\\", "\\\\"}}), '\'', out += 'E');
    }
  }

  Sql on_conflict(const std::vector<std::string>& key,
                  const std::vector<std::string>& updated) const override {
    return standard_on_conflict(key, updated);
  }

  Sql text_of(const Column& column, const Sql& value) const override {
    const Sql form("'YYYY-MM-DD HH24:MI:SS.US'");
    switch (column.type_class) {
      case TypeClass::decimal:
        return Sql("trim_scale({})::text", value);
      case TypeClass::binary:
        return Sql("encode({}, 'hex')", value);
      case TypeClass::date:
      case TypeClass::civil_time:
        return Sql("to_char({}::timestamp, {})", value, form);
      case TypeClass::instant:
        return Sql("to_char({} AT TIME ZONE 'UTC', {})", value, form);
      default:
        return Sql("{}::text", value);
    }
  }

  Sql key_text(const std::vector<KeyPart>& parts) const override {
    std::vector<Sql> texts;
    for (const KeyPart& part : parts) {
      Sql text = text_of(*part.column, part.value);
      if (!is_key_text_plain(*part.referred)) text = Sql("lower({} COLLATE \"default\")", text);
      text = Sql("({} COLLATE \"C\")", text);
      texts.push_back(parts.size() == 1 ? text : Sql("length({}) || ':' || {}", text, text));
    }
    return Sql("({})", join(texts, " || "));
  }

  // OFFSET keeps the planner from turning the probes into a scan.
  Sql probe_each(const Sql& query, const Sql& list) const override {
    return Sql(
        "SELECT sexton_f.* FROM (SELECT DISTINCT sexton_v FROM unnest(ARRAY[{}]::text[]) sexton_v)"
        " sexton_k, LATERAL ({} = sexton_v OFFSET 0) sexton_f",
        list, query);
  }

  // With a limit that it cannot read, the planner always prefers a plan that starts quickly.
  Sql page_limit(std::int64_t rows) const override {
    return Sql("LIMIT (SELECT {})", Sql::number(rows));
  }

  // The parts may have other collations than the column, which a comparison could not choose among.
  Sql concatenation(const Column& /*column*/, const std::vector<Sql>& texts) const override {
    return Sql("(({}) COLLATE \"default\")", join(texts, " || "));
  }

  bool is_key_text_plain(const Column& referred) const override {
    return !referred.type.ends_with("citext") && referred.collation.empty();
  }

  // Not every type has an equality. The CASE gives a literal the column's type.
  Sql differs(const Column& column, const Sql& a, const Sql& b) const override {
    if (column.type_class != TypeClass::other) return Sql("({} IS DISTINCT FROM {})", a, b);
    return Sql("({}::text IS DISTINCT FROM (CASE WHEN false THEN {} ELSE {} END)::text)", a, a, b);
  }

  Sql type_of(const StateColumn& column) const override { return column_type(column); }

  // Other views follow the renamed table until `creation` has made them again.
  std::vector<Sql> replace_table(const std::string& home, const std::string& table,
                                 std::vector<Sql> creation,
                                 const std::vector<std::string>& heirs) const override {
    const std::string old = table + "_replaced";
    creation.insert(creation.begin(), Sql("ALTER TABLE IF EXISTS {} RENAME TO {}",
                                          name(home, home, table), Identifier{old}));
    std::vector<std::string> receivers = heirs;
    receivers.push_back(table);
    for (const std::string& each : receivers)
      creation.push_back(Sql("DO {}", dollar_quoted(grants_copy(home, old, each))));
    creation.push_back(Sql("DROP TABLE IF EXISTS {}", name(home, home, old)));
    return creation;
  }

  std::vector<Sql> create_table(const std::string& home, const StateTable& table) const override {
    return standard_table(name(home, home, table.name), table, column_type, "");
  }

  // Any role can read a comment, even on a table that it may not use.
  std::vector<Sql> record_governed(const std::string& home,
                                   const std::vector<std::string>& schemas) const override {
    std::string text = "Sexton governs these schemas:";
    for (const std::string& each : schemas) text += '\n' + each;
    std::string quoted;
    literal({Storage::text, text}, quoted);
    return {
        Sql("COMMENT ON TABLE {} IS {}", name(home, home, "sexton_control"), Sql::trusted(quoted))};
  }

  Sql revoke_default_grants(const std::string& home) const override {
    return Sql("DO {}", dollar_quoted(default_grants_revocation(home)));
  }

  std::vector<std::string> default_grantees(Transaction& tx,
                                            const std::string& home) const override {
    return first_column(
        tx.query(Sql("SELECT DISTINCT grantee FROM ({}) given ORDER BY 1", default_grants(home))));
  }

  std::vector<std::string> publications(Transaction& tx, const std::string& home) const override {
    const bool by_schema =
        !tx.query(Sql("SELECT to_regclass('pg_catalog.pg_publication_namespace')"))
             .at(0, 0)
             .is_null();
    const Sql has_home(
        "oid IN (SELECT pnpubid FROM pg_publication_namespace JOIN pg_namespace n"
        " ON n.oid = pnnspid WHERE nspname = {})",
        Value::text(home));
    return first_column(tx.query(Sql("SELECT pubname FROM pg_publication WHERE {} ORDER BY 1",
                                     any_of({Sql("puballtables"), by_schema ? has_home : Sql()}))));
  }

  std::vector<Sql> atomically(const std::string& home, std::vector<Sql> statements,
                              bool may_publish) const override {
    const Sql published(
        "(SELECT count(*) FROM pg_publication_tables WHERE schemaname = {}"
        " AND tablename ~ '^sexton_')",
        Value::text(home));
    if (!may_publish) {
      statements.push_back(
          Sql("IF {} > sexton_published THEN\n  RAISE 'sexton: a publication would take in these "
              "tables and halt its subscribers; run sexton install on this database for advice';"
              "\nEND IF",
              published));
    }
    const Sql block("DECLARE sexton_published bigint := {};\nBEGIN\n{};\nEND", published,
                    join(statements, ";\n\n"));
    return {Sql("DO {}", dollar_quoted(block))};
  }
};

}  // namespace

const StateDialect& state_dialect() {
  static const PostgresStateDialect instance;
  return instance;
}

Sql dollar_quoted(const Sql& code) {
  const std::string body = spell(code, state_dialect(), '"');
  std::string tag = "$sexton$";
  while (body.find(tag) != std::string::npos) tag.insert(1, "_");
  return Sql::trusted(tag + '\n' + body + '\n' + tag);
}

}  // namespace sexton::sql::postgres
