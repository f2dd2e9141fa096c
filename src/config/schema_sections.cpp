// The sections that describe the user's schema: entities, tables and links.

#include <fmt/core.h>

#include "base/json_path.h"
#include "base/spelling.h"
#include "config/sections.h"
#include "config/targets.h"

namespace sexton::config {
namespace {

void read_capture(const Value& value, Entity& entity) {
  entity.captures_mark = value.text() == "mark";
  entity.capture = equal_ignoring_case(value.text(), "true");
  if (entity.captures_mark || entity.capture || equal_ignoring_case(value.text(), "false")) return;
  throw value.error("must be true, false or mark",
                    "true captures the application's DELETE, and mark its soft delete");
}

Entity read_entity(const Field& field) {
  field.allow({"table", "tenant", "grace", "capture", "require", "owner", "redact"});
  Entity entity{.place = field.place(), .name = field.key_as("the entity").text()};
  if (const auto table = field["table"]) entity.table = table->table();
  if (const auto tenant = field["tenant"]) entity.tenant = tenant->column();
  if (entity.tenant && !entity.table) {
    throw entity.place.error("tenant names a column of the entity's table, and it has none",
                             "put `tenant` on each link that refers to it");
  }
  if (const auto grace = field["grace"]) entity.grace = grace->duration();
  if (const auto capture = field["capture"]) read_capture(*capture, entity);
  if (const auto services = field.find("require")) {
    for (const Field& service : services->items())
      entity.require.push_back(read_service_name(service.value()));
  }
  if (const auto owners = field.find("owner")) {
    for (const Value& owner : owners->values()) entity.owners.push_back(read_service_name(owner));
  }
  if (const auto redact = field.find("redact")) {
    entity.redact = read_assignments(*redact);
    if (!entity.table) {
      throw entity.place.error("redact names columns of the entity's table, and it has none",
                               "use `on_delete: redact` on the links that refer to it");
    }
  }
  if (!entity.is_owned() && (entity.capture || entity.captures_mark || !entity.require.empty())) {
    throw entity.place.error("capture and require are for an entity that this service owns",
                             "give it a table, and no owner");
  }
  return entity;
}

OnErase read_on_erase(const Value& value) {
  if (value.text() == "keep") return OnErase::keep;
  if (value.text() == "remove") return OnErase::remove;
  throw value.error("is neither keep nor remove",
                    "keep leaves an erased entity's rows in the archive; remove takes them out");
}

Archive read_archive(const Field& field, const std::filesystem::path& folder) {
  field.allow({"dir", "table", "on_erase"});
  Archive archive;
  if (const auto dir = field["dir"]) archive.dir = read_path(*dir, folder);
  if (const auto table = field["table"]) archive.table = table->table();
  if (const auto choice = field["on_erase"]) archive.on_erase = read_on_erase(*choice);
  if (archive.dir.has_value() == archive.table.has_value()) {
    throw field.place().error("archive takes either dir or table");
  }
  return archive;
}

TableOptions read_table(const Field& field, const std::filesystem::path& folder) {
  field.allow({"key", "mark", "live_view", "archive"});
  TableOptions table{.place = field.place(), .table = field.key_as("the name").table()};
  if (const auto key = field.find("key")) {
    for (const Value& column : key->values()) table.key.push_back(column.column());
  }
  if (const auto mark = field.find("mark")) table.mark = read_mark(*mark);
  if (const auto view = field["live_view"]) table.live_view = view->flag();
  if (const auto archive = field.find("archive")) table.archive = read_archive(*archive, folder);
  return table;
}

Literal read_literal(const Field& field) {
  Literal literal{.plain = field.is_plain()};
  if (!field.is_null()) literal.text = field.expanded();
  return literal;
}

Assignment read_assignment(const Field& field, const std::string& section) {
  const Name column = field.key_as(section).column();
  if (!field.is_mapping()) return {column, read_literal(field)};
  field.allow({"template"});
  const Value text = field.require("template").value();
  const Template checked(text);
  return {column, {text.text()}, true};
}

void read_ends(const Field& field, Link& link) {
  const Value from = field.require("from").value();
  link.from = from.table_and_columns();
  if (link.from.columns.empty()) {
    throw from.error("names no column", "write the referring column too, as in posts(user_id)");
  }
  if (const auto to = field["to"]) link.to = to->table_and_columns();
  if (const auto entity = field["entity"]) link.entity = entity->text();
  if (const auto tenant = field["tenant"]) link.tenant = tenant->column();
  if (link.to.has_value() == link.entity.has_value()) {
    throw link.place.error("a link takes either to or entity",
                           "to names a table; entity, one that another service owns");
  }
  if (link.to && !link.to->columns.empty() && link.to->columns.size() != link.from.columns.size()) {
    throw link.place.error(fmt::format("from and to differ in their number of columns: {} and {}",
                                       link.from.columns.size(), link.to->columns.size()));
  }
}

void check_action(const Link& link) {
  if (link.on_delete == Action::redact && link.set.empty()) {
    throw link.place.error("on_delete: redact needs set", "for example, set: {email: null}");
  }
  if (link.on_delete != Action::redact && !link.set.empty()) {
    throw link.place.error("set needs on_delete: redact");
  }
  if (link.at_request && link.on_delete != Action::remove) {
    throw link.place.error("at: request needs on_delete: delete");
  }
  if (link.collect && !link.to) {
    throw link.place.error("collect needs to", "only its owner deletes another service's entity");
  }
}

JsonPath read_json_path(const Value& value) {
  if (std::optional<JsonPath> path = JsonPath::parse(value.text())) return std::move(*path);
  throw value.error(
      "is not a JSON path that Sexton can follow",
      fmt::format("write $ and up to {} steps, such as .name, .\"a name\" and [0]; one "
                  "of them can be [*], for each element of an array",
                  JsonPath::most_steps));
}

void read_embedding(const Field& field, Link& link) {
  Embedding embedding;
  bool is_list = false;
  if (const auto value = field["path"]) {
    const JsonPath path = read_json_path(*value);
    embedding.path = path.text();
    is_list = path.in_element.has_value();
  }
  if (const auto prefix = field["prefix"]) embedding.prefix = prefix->text();
  if (const auto match = field["match"]) {
    if (match->text() != "uuid") throw match->error("must be uuid");
    embedding.is_uuid = true;
  }
  if (embedding != Embedding()) link.embedding = embedding;
  if (link.removes_element && !is_list) {
    throw link.place.error(
        "on_delete: remove drops an array's element, so it needs a path with [*]",
        "to delete the referring row, write `on_delete: delete`");
  }
  if (is_list && link.on_delete == Action::nullify && !link.removes_element) {
    throw link.place.error("nullify is for one ID, and this path leads to many",
                           "`on_delete: remove` drops the element from its array");
  }
  if (is_list && link.collect)
    throw link.place.error("collect is for one ID, and this path leads to many");
}

bool is_at_request(const Value& at) {
  if (at.text() != "request" && at.text() != "purge") throw at.error("must be request or purge");
  return at.text() == "request";
}

Link read_link(const Field& field) {
  field.allow({"from", "to", "entity", "tenant", "on_delete", "when", "set", "collect", "at",
               "prefix", "match", "path"});
  Link link{.place = field.place()};
  read_ends(field, link);
  if (const auto action = field["on_delete"]) {
    link.on_delete = action->action();
    link.removes_element = action->text() == "remove";
  }
  if (const auto when = field["when"]) link.when = when->text();
  if (const auto set = field.find("set")) link.set = read_assignments(*set);
  if (const auto collect = field["collect"]) link.collect = collect->flag();
  if (const auto at = field["at"]) link.at_request = is_at_request(*at);
  read_embedding(field, link);
  check_action(link);
  return link;
}

}  // namespace

std::vector<Entity> read_entities(const Field& section) {
  std::vector<Entity> entities;
  for (const Field& field : section.entries()) {
    entities.push_back(read_entity(field.about("entity " + quote_input(field.key()))));
  }
  return entities;
}

std::vector<TableOptions> read_tables(const Field& section, const std::filesystem::path& folder) {
  std::vector<TableOptions> tables;
  for (const Field& field : section.entries()) {
    tables.push_back(read_table(field.about("table " + quote_input(field.key())), folder));
  }
  return tables;
}

std::vector<Link> read_links(const Field& section) {
  std::vector<Link> links;
  for (const Field& field : section.items()) links.push_back(read_link(field.about("link")));
  return links;
}

std::vector<Assignment> read_assignments(const Field& set) {
  std::vector<Assignment> assignments;
  for (const Field& field : set.entries()) assignments.push_back(read_assignment(field, set.key()));
  if (!assignments.empty()) return assignments;
  throw set.place().error(set.key() + " names no column",
                          fmt::format("for example, {}: {{email: null}}", set.key()));
}

Mark read_mark(const Field& field) {
  if (!field.is_mapping()) return {field.value().column()};
  field.allow({"column", "live", "deleted", "unit"});
  const auto is_now = [](const Literal& literal) { return literal.plain && literal.text == "now"; };
  const Name column = field.require("column").value().column();
  Mark::Values values{read_literal(field.require("live"))};
  const Literal deleted = read_literal(field.require("deleted"));
  if (!is_now(deleted)) values.deleted = deleted;
  if (const auto unit = field["unit"]) values.unit = unit->unit();
  if (is_now(values.live))
    throw field.place().error("only `deleted` can be now", "give `live` a fixed value, or null");
  if (values.unit && values.deleted) throw field.place().error("unit needs deleted: now");
  return {column, values};
}

std::filesystem::path read_path(const Value& value, const std::filesystem::path& folder) {
  if (value.text().starts_with('~')) {
    throw value.error("starts with ~, which only a shell expands", "write ${HOME} in its place");
  }
  return folder / value.text();
}

}  // namespace sexton::config
