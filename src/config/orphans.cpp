#include "config/orphans.h"

#include <algorithm>

#include "config/sections.h"

namespace sexton::config {
namespace {

void check_remote(const IdSource& owner, const Config& config) {
  const auto entity = std::ranges::find(config.entities, owner.entity, &Entity::name);
  if (entity != config.entities.end() && entity->table) {
    throw owner.place.error("the entity has a table here, and that is where its IDs are looked up");
  }
  if (std::ranges::count(config.links, owner.entity, &Link::entity) == 0) {
    throw owner.place.error("no link refers to this entity");
  }
}

IdSource read_register(const Field& entry, const Config& config) {
  const Field field = entry.about("owner of " + quote_input(entry.key()));
  IdSource owner{.place = field.place(), .entity = entry.key()};
  check_remote(owner, config);
  if (const auto file = field["ids"]) {
    field.allow({"ids", "column"});
    owner.ids = read_path(*file, config.folder);
    if (const auto column = field["column"]) owner.column = column->text();
    return owner;
  }
  field.allow({"database", "table", "mark", "ids"});
  if (const auto mark = field.find("mark")) owner.mark = read_mark(*mark);
  owner.database = field.require("database").value().text();
  const Value table = field.require("table").value();
  owner.table = table.table_and_columns();
  if (owner.table.columns.size() > 1) throw table.error("must name one column at most");
  return owner;
}

}  // namespace

std::shared_ptr<const Orphans> read_orphans(const Field& section, const Config& config) {
  section.allow({"observe", "every", "max_share", "window", "owners"});
  Orphans orphans;
  if (const auto observe = section["observe"]) orphans.observe = observe->duration();
  if (const auto every = section["every"]) orphans.every = every->positive_duration();
  if (const auto share = section["max_share"]) {
    orphans.max_share = share->number();
    if (orphans.max_share < 0 || orphans.max_share > 1) throw share->error("must be from 0 to 1");
  }
  if (const auto window = section.find("window")) orphans.window = read_window(*window);
  if (const auto owners = section.find("owners")) {
    for (const Field& entry : owners->entries()) {
      orphans.owners.push_back(read_register(entry, config));
    }
  }
  return std::make_shared<Orphans>(std::move(orphans));
}

}  // namespace sexton::config
