#include "sql/state_dialect.h"

namespace sexton::sql {
namespace {

class LiteralRenderer final : public Renderer {
 public:
  LiteralRenderer(const StateDialect& state_dialect, char quote)
      : state_dialect_(state_dialect), quote_(quote) {}

  void identifier(std::string_view name, std::string& out) override {
    append_quoted(name, quote_, out);
  }
  void value(Cell cell, std::string& out) override { state_dialect_.literal(cell, out); }

 private:
  const StateDialect& state_dialect_;
  char quote_;
};

}  // namespace

std::string StateDialect::script(const std::vector<std::string>& statements) const {
  std::string text;
  for (const std::string& statement : statements) text += statement + ";\n\n";
  return text;
}

std::vector<Sql> StateDialect::replace_table(const std::string& home, const std::string& table,
                                             std::vector<Sql> creation,
                                             const std::vector<std::string>& /*heirs*/) const {
  creation.insert(creation.begin(), Sql("DROP TABLE IF EXISTS {}", name(home, home, table)));
  return creation;
}

std::string spell(const Sql& statement, const StateDialect& state_dialect, char quote) {
  LiteralRenderer renderer(state_dialect, quote);
  return statement.render(renderer);
}

Sql name_list(const std::vector<std::string>& names) {
  std::vector<Sql> list;
  list.reserve(names.size());
  for (const std::string& name : names) list.emplace_back(Identifier{name});
  return join(list);
}

Sql column_definition(const StateColumn& column, const Sql& type) {
  return Sql("\n  {} {}{}{}", Identifier{column.name}, type,
             column.nullable ? Sql() : Sql(" NOT NULL"),
             column.default_value.empty() ? Sql() : Sql(" DEFAULT {}", column.default_value));
}

std::vector<Sql> standard_table(const Sql& name, const StateTable& table,
                                Sql (*define)(const StateColumn&), Pattern options) {
  std::vector<Sql> parts;
  parts.reserve(table.columns.size() + 1);
  for (const StateColumn& each : table.columns) {
    parts.push_back(column_definition(each, define(each)));
  }
  if (table.columns.front().type != StateColumn::Type::serial) {
    parts.push_back(Sql("\n  PRIMARY KEY ({})", name_list(table.primary_key)));
  }
  std::vector<Sql> statements{
      Sql("CREATE TABLE IF NOT EXISTS {} ({}){}", name, join(parts, ","), Sql(options))};
  for (const StateIndex& index : table.indexes) {
    const Identifier first{index.columns.front()};
    statements.push_back(
        Sql("CREATE {}INDEX IF NOT EXISTS {} ON {} ({}){}", index.unique ? Sql("UNIQUE ") : Sql(),
            Identifier{table.name + "_by_" + first.name}, name, name_list(index.columns),
            index.sparse ? Sql(" WHERE {} IS NOT NULL", first) : Sql()));
  }
  return statements;
}

Sql standard_on_conflict(const std::vector<std::string>& key,
                         const std::vector<std::string>& updated) {
  std::vector<Sql> assignments;
  assignments.reserve(updated.size());
  for (const std::string& name : updated) {
    assignments.push_back(Sql("{} = excluded.{}", Identifier{name}, Identifier{name}));
  }
  return Sql("ON CONFLICT ({}) DO {}", name_list(key),
             updated.empty() ? Sql("NOTHING") : Sql("UPDATE SET {}", join(assignments)));
}

}  // namespace sexton::sql
