#pragma once

#include <string>
#include <vector>

#include "erasure/lookup.h"

// Finding entities by a column, for the commands and routes that take `by`.
namespace sexton::app {

// Which config says what the entities are. Holds and `status` work without a config file.
enum class EntitiesOf : bool { config, installation };

// Numbers the values, if there are several, so that a message can say which one is at fault.
std::vector<erasure::Lookup::Value> numbered_values(const std::vector<std::string>& texts);

erasure::LookupResult find_by(erasure::Database& database, EntitiesOf source,
                              const std::string& entity, const erasure::Lookup& lookup);

}  // namespace sexton::app
