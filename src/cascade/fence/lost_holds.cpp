#include "cascade/fence/lost_holds.h"

#include <fmt/core.h>

#include <algorithm>

#include "config/snapshot.h"
#include "graph/entity_key.h"
#include "store/protection.h"

namespace sexton::cascade {
namespace {

// The row keys of those held IDs that have a row.
store::Names present_keys(sql::Transaction& tx, const graph::Entity& entity,
                          std::span<const store::Hold> holds) {
  sql::Rows keys(entity.key.columns.size());
  for (const store::Hold& hold : holds) graph::add_key(entity, hold.entity_id, keys);
  const sql::Match match = graph::match_keys(entity, keys);
  return store::texts_in(
      tx.query(sql::Sql("SELECT {} FROM {}", graph::key_text(tx.dialect(), entity.key, entity.key),
                        tx.dialect().join(match))));
}

}  // namespace

std::optional<std::string> find_lost_hold(sql::Transaction& tx, const store::Store& store,
                                          const graph::Entity& entity) {
  if (!entity.key_changes_unseen || entity.key.table().is_remote) return std::nullopt;
  store::Holds holds = store::all_holds(tx, store);
  std::erase_if(holds, [&](const store::Hold& hold) {
    return hold.entity_type != entity.name() || !hold.origin.empty();
  });
  store::Names present;
  store::in_parts(holds, store::list_size, [&](auto part) {
    std::ranges::move(present_keys(tx, entity, part), std::back_inserter(present));
  });
  std::ranges::sort(present);
  for (const store::Hold& hold : holds) {
    if (std::ranges::binary_search(present, hold.row_key) ||
        store::is_claimed_as_missing(tx, store, hold.entity_type, hold.entity_id))
      continue;
    return fmt::format(
        "{}, whose row is missing and may have a new key (hold that and release this one; if the "
        "row was deleted, insert a request for it),",
        hold.describe());
  }
  return std::nullopt;
}

void note_unguarded_keys(sql::Transaction& tx, const store::Store& store,
                         const store::Control& control, std::vector<graph::Entity>& entities) {
  const auto triggers = store.trigger_dialect().triggers(tx, store.home());
  const bool are_trusted = config::without_settings(control.graph) != control.graph &&
                           std::ranges::all_of(triggers, &sql::InstalledTrigger::enabled);
  // MySQL lists triggers only to a user with the TRIGGER privilege, which errs on the safe side.
  for (graph::Entity& entity : entities) {
    const auto is_on_it = [&](const sql::InstalledTrigger& each) {
      return each.table == entity.key.table().name;
    };
    entity.key_changes_unseen |= !are_trusted || std::ranges::none_of(triggers, is_on_it);
  }
}

}  // namespace sexton::cascade
