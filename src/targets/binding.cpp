#include "targets/binding.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/entity_id.h"
#include "base/ids.h"
#include "graph/indexes.h"
#include "graph/names.h"
#include "graph/remote.h"
#include "graph/tenants.h"

namespace sexton::targets {
namespace {

using sql::Sql;

// An application may format these types differently from the database, and its cache keys would
// then be missed.
bool has_one_spelling(const sql::Column& column) {
  using enum sql::TypeClass;
  const sql::TypeClass type = column.type_class;
  return type != real && type != boolean && type != date && type != civil_time && type != instant;
}

sql::Column text_of(const sql::Column& column, const sql::Dialect& dialect) {
  const Sql text = dialect.state_dialect().text_of(column, sql::column(column));
  return {
      .name = "sexton_text " + column.name,
      .type_class = sql::TypeClass::text,
      .expression = Sql("CASE WHEN length({}) > {} THEN substr({}, 1, {}) ELSE {} END", text,
                        Sql::number(longest_value), text, Sql::number(longest_value + 1), text)};
}

const config::Entity* entity_of(const config::Target& target, const config::Config& config,
                                const sql::Catalog& catalog) {
  const auto found = std::ranges::find_if(config.entities, [&](const config::Entity& each) {
    if (target.entity) return each.name == *target.entity;
    return each.table && &graph::find_table(catalog, *each.table, each.place) ==
                             &graph::find_table(catalog, *target.table, target.place);
  });
  return found == config.entities.end() ? nullptr : &*found;
}

graph::End key_in(const config::TableName& name, const config::Target& target,
                  const config::Config& config, const sql::Catalog& catalog) {
  const sql::Table& table = graph::find_table(catalog, name, target.place);
  if (table.parent != nullptr) {
    throw target.place.error(fmt::format("{} is a part of {}", table.label, table.family().label),
                             "give the target to the whole table");
  }
  graph::End key{{&table}, graph::key_of(table, config, catalog)};
  if (key.columns.empty()) {
    throw target.place.error(fmt::format("{} has no key, so its rows cannot be named", table.label),
                             "give it a primary key, or a `key` under `tables`");
  }
  return key;
}

void check_column(const Binding& binding, const sql::Column& column, const config::Entity* entity) {
  const config::Target& target = *binding.target;
  if (!has_one_spelling(column)) {
    throw target.place.error(
        fmt::format("{} is of type {}, which has many spellings as text", column.name, column.type),
        "use a column of integers, decimals, text, UUIDs or bytes");
  }
  if (entity == nullptr || binding.identifies(&column)) return;
  if (entity->capture) {
    throw target.place.error(
        fmt::format("a captured DELETE leaves only the ID of {}, so {} cannot be read",
                    entity->name, column.name),
        "use only its key, or have the application insert into sexton_request in place of "
        "`capture`");
  }
  if (target.entity && !entity->is_owned()) {
    throw target.place.error(
        fmt::format("another service owns {}, so only its ID is sure to be known, and not {}",
                    entity->name, column.name),
        "use only its key, or give the target to the table");
  }
}

// An entity's tenant can be written as `{tenant}` or `{tenant_id}`, whatever its column is called.
const sql::Column& column_for(const Binding& binding, const std::string& name) {
  const sql::Table& table = binding.key.table();
  const bool is_alias = (name == "tenant" || name == "tenant_id") && table.column(name) == nullptr;
  if (is_alias && binding.tenant != nullptr) return *binding.tenant;
  if (table.is_remote && table.column(name) == nullptr) {
    throw binding.target->place.error(
        fmt::format("another service owns {}, so only its ID is known, and not {}",
                    binding.entity_type, name),
        binding.tenant != nullptr ? "use {tenant} and {id} alone" : "use {id} alone");
  }
  return graph::find_column(table, {name}, binding.target->place);
}

// Where tenants share IDs, a key or document that is named by the ID alone may be another tenant's.
void check_tenant(const Binding& binding, const config::Template& text) {
  graph::End named{binding.key.relation};
  for (const std::string& name : text.columns()) {
    const sql::Column* column = &column_for(binding, name);
    if (column == binding.tenant || !binding.identifies(column)) return;
    named.columns.push_back(column);
  }
  if (graph::is_unique(named)) return;
  throw binding.target->place.error(
      fmt::format("it names a {} by its ID alone, and two tenants may have the same ID",
                  binding.entity_type),
      fmt::format("put {{{}}} in the template too", binding.tenant->name));
}

void check_tenants(const Binding& binding) {
  if (const auto* search = std::get_if<config::Search>(&binding.target->kind))
    check_tenant(binding, search->value);
  if (const auto* redis = std::get_if<config::Redis>(&binding.target->kind)) {
    for (const config::Template& key : redis->keys) check_tenant(binding, key);
  }
  if (const auto* files = std::get_if<config::Files>(&binding.target->kind)) {
    for (const config::Template& key : files->keys) check_tenant(binding, key);
  }
}

void add_columns(Binding& binding, const config::Entity* entity, const sql::Dialect& dialect) {
  const auto add = [&](const std::string& name, const sql::Column& column) {
    if (std::ranges::count(binding.names, name) > 0) return;
    binding.names.push_back(name);
    binding.texts.push_back(text_of(column, dialect));
    binding.sources.push_back(&column);
  };
  for (const sql::Column* column : binding.key.columns) add(column->name, *column);
  if (binding.tenant != nullptr) add(binding.tenant->name, *binding.tenant);
  for (const std::string& name : binding.target->columns()) {
    const sql::Column& column = column_for(binding, name);
    check_column(binding, column, entity);
    add(name, column);
  }
}

// Two rows can name the same documents, and then their flags must be set in order too.
std::string line_of(const config::Target& target, const store::Delivery& delivery) {
  const auto* search = std::get_if<config::Search>(&target.kind);
  if (search != nullptr)
    return sha256(target.name + ' ' + fill(search->value, delivery).value_or(""));
  std::string key;
  for (std::int64_t i = 0; i < delivery.key_size; ++i) {
    const std::string_view part = delivery.values.at(0, i).bytes;
    key += fmt::format(" {}:{}", part.size(), part);
  }
  return sha256(target.name + key);
}

}  // namespace

sql::Columns Binding::columns() const {
  sql::Columns all;
  for (const sql::Column& each : texts) all.push_back(&each);
  return all;
}

graph::End Binding::end_of(const store::Names& some) const {
  graph::End end{key.relation};
  for (const std::string& name : some)
    end.columns.push_back(sources.at(std::ranges::find(names, name) - names.begin()));
  return end;
}

bool Binding::identifies(const sql::Column* column) const {
  return column == tenant || std::ranges::count(key.columns, column) > 0;
}

store::Delivery Binding::delivery(store::DeliveryStep step, sql::Rows values) const {
  store::Delivery made{.target = target->name,
                       .step = step,
                       .table = key.table().is_remote ? "" : key.table().label,
                       .entity_type = entity_type,
                       .columns = names,
                       .key_size = std::ssize(key.columns),
                       .values = std::move(values)};
  made.line = line_of(*target, made);
  if (std::holds_alternative<config::Webhook>(target->kind)) made.event_id = random_uuid();
  if (entity_type.empty()) return made;
  EntityId id;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const sql::Cell cell = made.values.at(0, i);
    if (cell.is_null() || !identifies(sources[i])) continue;
    (sources[i] == tenant ? id.tenant.emplace() : id.id) = cell.bytes;
  }
  made.entity_id = id.qualified_to_fit();
  return made;
}

store::Delivery Binding::delivery(store::DeliveryStep step, const std::string& id) const {
  sql::Rows values(names.size());
  const EntityId parts = split_id(id);
  bool is_unread = false;
  for (const sql::Column* column : sources) {
    const std::optional<std::string> text = column == tenant ? parts.tenant : parts.id;
    is_unread |= !identifies(column);
    values.add(text && identifies(column) ? sql::Cell{sql::Storage::text, *text} : sql::Cell());
  }
  store::Delivery made = delivery(step, std::move(values));
  made.is_unread = is_unread;
  return made;
}

std::deque<Binding> bind(const config::Config& config, const sql::Catalog& catalog,
                         const sql::Dialect& dialect) {
  std::deque<Binding> bindings;
  for (const config::Target& target : config::targets_of(config)) {
    const config::Entity* entity = entity_of(target, config, catalog);
    const std::optional<config::TableName>& table = target.table ? target.table : entity->table;
    const std::optional<graph::End> key =
        table ? key_in(*table, target, config, catalog) : graph::remote_key(catalog, entity->name);
    if (!key) continue;
    Binding& binding =
        bindings.emplace_back(Binding{&target, *key, entity != nullptr ? entity->name : ""});
    binding.tenant = graph::entity_tenant_of(key->table(), config, catalog);
    add_columns(binding, entity, dialect);
    if (binding.tenant != nullptr) check_tenants(binding);
  }
  return bindings;
}

std::optional<std::string> fill(const config::Template& text, const store::Delivery& delivery) {
  return text.fill([&](const std::string& column) -> std::optional<std::string> {
    const std::optional<sql::Cell> cell = delivery.cell(column);
    if (!cell || cell->is_null()) return std::nullopt;
    return std::string(cell->bytes);
  });
}

}  // namespace sexton::targets
