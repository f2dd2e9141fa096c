#include "graph/secrets.h"

#include <algorithm>

#include "base/spelling.h"
#include "graph/names.h"
#include "graph/reach.h"

namespace sexton::graph {

void check_secrets(const config::Config& config, const sql::Catalog& catalog) {
  for (const config::Secret& each : config.secrets)
    find_columns(find_table(catalog, each.columns, each.place), each.columns.columns, each.place);
}

bool is_secret(const config::Config& config, const sql::Catalog& catalog, const sql::Table& table,
               const sql::Column& column) {
  const auto names_it = [&](const config::Name& name) {
    return name.quoted ? name.text == column.name : equal_ignoring_case(name.text, column.name);
  };
  return std::ranges::any_of(config.secrets, [&](const config::Secret& each) {
    if (std::ranges::none_of(each.columns.columns, names_it)) return false;
    const sql::Table* listed = look_for_table(catalog, each.columns);
    return listed != nullptr && &listed->family() == &table.family();
  });
}

}  // namespace sexton::graph
