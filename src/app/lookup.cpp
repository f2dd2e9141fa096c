#include "app/lookup.h"

#include <fmt/core.h>

#include "erasure/holds.h"
#include "graph/remote.h"

namespace sexton::app {

std::vector<erasure::Lookup::Value> numbered_values(const std::vector<std::string>& texts) {
  std::vector<erasure::Lookup::Value> values;
  values.reserve(texts.size());
  for (const std::string& text : texts)
    values.push_back({text, texts.size() > 1 ? fmt::format("value {}", values.size() + 1) : ""});
  return values;
}

erasure::LookupResult find_by(erasure::Database& database, EntitiesOf source,
                              const std::string& entity, const erasure::Lookup& lookup) {
  if (source == EntitiesOf::installation) {
    const erasure::Installed installed(database);
    return erasure::find_by(database, erasure::entity_named(installed.entities(), entity), lookup);
  }
  graph::add_remote_tables(database.config, database.catalog);
  const std::vector<graph::Entity> entities = graph::entities_of(database.config, database.catalog);
  return erasure::find_by(database, erasure::entity_named(entities, entity), lookup);
}

}  // namespace sexton::app
