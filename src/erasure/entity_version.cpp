#include "erasure/entity_version.h"

#include <fmt/core.h>

#include "base/seen_version.h"
#include "store/deletion_queries.h"

namespace sexton::erasure {

// A request and the tombstone that it becomes both count as "pending". A pending deletion that has
// taken the place of another is told from it by the other's end.
std::string entity_version(sql::Transaction& tx, const Database& database,
                           std::span<const NamedEntity> named_entities) {
  std::string state = database.control.generation;
  if (named_entities.empty()) return version_of(state);
  const std::string& type = named_entities.front().entity->name();
  store::Names ids;
  for (const NamedEntity& named : named_entities) {
    ids.push_back(named.id);
    const bool is_pending = named.is_requested || (named.own && named.own->is_pending());
    state += fmt::format("\n{} {} {} {}", type, named.id, named.exists, is_pending);
    for (const store::Tombstone& cause : named.causes)
      state += fmt::format(" {}:{}", cause.id, cause.is_pending());
  }
  store::in_parts(ids, store::list_size, [&](auto part) {
    for (const store::Tombstone& each :
         store::find_by_entities(tx, database.store, type, {part.begin(), part.end()})) {
      if (!each.is_pending()) state += fmt::format("\n{}:{}", each.id, each.is_undone());
    }
  });
  return version_of(state);
}

std::string describe_any(std::span<const NamedEntity> named_entities) {
  return named_entities.size() == 1
             ? named_entities.front().name()
             : fmt::format("one of these {} entities", named_entities.size());
}

}  // namespace sexton::erasure
