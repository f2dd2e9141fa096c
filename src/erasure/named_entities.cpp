#include "erasure/named_entities.h"

#include <absl/strings/match.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/spelling.h"
#include "cascade/plan/statements.h"
#include "config/source.h"
#include "config/value.h"
#include "erasure/model.h"
#include "graph/assignments.h"
#include "graph/entity_key.h"
#include "graph/indexes.h"
#include "store/deletion_queries.h"
#include "store/protection.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using Type = sql::TypeClass;

constexpr std::size_t values_per_select = 200;

const sql::Column plain_text{.type = "text", .type_class = Type::text};

std::optional<std::string> type_fault(const graph::Entity& entity, const sql::Column& column,
                                      const std::string& text) {
  if (!config::is_clean_text(text)) return "has a control character, or is not UTF-8";
  if (graph::canonical_id(column, text)) return std::nullopt;
  return fmt::format("is not {}, as {} needs",
                     column.type_class == Type::uuid     ? "a UUID"
                     : column.type_class == Type::binary ? "hexadecimal"
                                                         : "a whole number",
                     graph::describe({entity.key.relation, {&column}}));
}

NamedEntity name_entity(const graph::Entity& entity, const std::string& given) {
  EntityId id = split_id(given);
  if (const auto fault = fault_in(entity, given)) {
    throw Error(
        ErrorKind::usage, fmt::format("the ID {} {}", config::quote_input(id.id), *fault),
        id.id.find('@') == std::string::npos ? "" : "to find it by its address, use --by COLUMN");
  }
  id.id = graph::canonical_id(entity.column(), id.id).value_or("");
  id.tenant = entity.tenant != nullptr && id.tenant
                  ? graph::canonical_id(*entity.tenant, *id.tenant)
                  : std::nullopt;
  NamedEntity named{&entity, id.qualified()};
  // Only a row that its ID alone identifies can be in no tenant.
  named.has_wrong_tenant = entity.tenant != nullptr && !id.tenant &&
                           (entity.has_tenant_in_key() || !entity.tenant->nullable);
  sql::Rows key(entity.key.columns.size());
  graph::add_key(entity, named.id, key);
  named.key = key.fingerprint(0, 0, key.width());
  return named;
}

// Finds the rows that have these entities' values in the key of `by`. Returns the entity's
// position, the texts of the row's tenant, ID and claim key, and then the row's key.
sql::Rows read_rows(sql::Transaction& tx, const graph::Entity& entity, const graph::Entity& by,
                    std::span<const NamedEntity> named_entities) {
  const sql::Dialect& dialect = tx.dialect();
  const auto text_of = [&](const sql::Column* column) {
    return column == nullptr ? Sql("NULL")
                             : dialect.state_dialect().text_of(*column, sql::column(*column));
  };
  sql::Rows keys(by.key.columns.size());
  for (const NamedEntity& named : named_entities) graph::add_key(by, named.id, keys);
  return tx.query(Sql("SELECT sexton_n, {}, {}, {}, {} FROM {}", text_of(entity.tenant),
                      text_of(&entity.column()), graph::key_text(dialect, entity.key, entity.key),
                      cascade::statements::read_list(dialect, entity.key.columns),
                      dialect.join(graph::match_keys(by, keys))));
}

// An ID takes the spelling of its row, which may differ under the column's collation.
void take_row(const sql::Rows& rows, std::size_t row, NamedEntity& named) {
  EntityId id{.id = std::string(rows.at(row, 2).bytes)};
  if (!rows.at(row, 1).is_null()) id.tenant = rows.at(row, 1).bytes;
  named.has_duplicates = named.exists;
  named.exists = true;
  named.id = id.qualified();
  named.row_key = rows.at(row, 3).bytes;
  named.key = rows.fingerprint(row, 4, rows.width() - 4);
}

void find_rows(sql::Transaction& tx, const graph::Entity& entity,
               std::span<NamedEntity> named_entities) {
  graph::Entity whole = entity;
  if (entity.tenant != nullptr) whole.key.columns = {entity.tenant, &entity.column()};
  sql::Rows rows = read_rows(tx, entity, whole, named_entities);
  for (std::size_t row = 0; row < rows.size(); ++row)
    take_row(rows, row, named_entities[rows.at(row, 0).integer()]);

  // Links may refer to a unique ID without its tenant, so they would lead to its real owner's rows.
  const graph::Entity by_id = graph::without_tenant(entity);
  if (entity.tenant == nullptr || !graph::is_unique(by_id.key)) return;
  rows = read_rows(tx, entity, by_id, named_entities);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    NamedEntity& named = named_entities[rows.at(row, 0).integer()];
    if (named.exists || named.has_wrong_tenant) continue;
    named.has_wrong_tenant = !rows.at(row, 1).is_null() || split_id(named.id).tenant;
    if (!named.has_wrong_tenant) take_row(rows, row, named);
  }
}

void compute_row_keys(sql::Transaction& tx, const graph::Entity& entity,
                      std::span<NamedEntity> named_entities) {
  std::vector<NamedEntity*> missing;
  for (NamedEntity& named : named_entities) {
    if (!named.exists && !named.has_wrong_tenant) missing.push_back(&named);
  }
  if (entity.key.columns.size() == 1 &&
      tx.dialect().state_dialect().is_key_text_plain(entity.column())) {
    for (NamedEntity* named : missing) named->row_key = split_id(named->id).id;
    return;
  }
  store::in_parts(missing, values_per_select, [&](auto part) {
    std::vector<Sql> texts;
    for (const NamedEntity* named : part) {
      const EntityId id = split_id(named->id);
      std::vector<sql::KeyPart> parts;
      for (const sql::Column* column : entity.key.columns) {
        const std::string text = column == entity.tenant ? id.tenant.value_or("") : id.id;
        parts.push_back({sql::Value::text(text), &plain_text, column});
      }
      texts.push_back(tx.dialect().state_dialect().key_text(parts));
    }
    const sql::Rows row = tx.query(Sql("SELECT {}", sql::join(texts)));
    for (std::size_t i = 0; i < part.size(); ++i) part[i]->row_key = row.at(0, i).bytes;
  });
}

// Where the ID alone is the key, only its claim tells whose the ID was once the row has gone.
bool is_other_tenants(const store::Claim& claim, const NamedEntity& named) {
  if (named.exists || named.entity->tenant == nullptr || named.entity->has_tenant_in_key())
    return false;
  const std::optional<std::string> tenant = split_id(claim.entity_id).tenant;
  return tenant && !absl::EqualsIgnoreCase(*tenant, split_id(named.id).tenant.value_or(""));
}

void find_deletions(sql::Transaction& tx, const store::Store& store, const graph::Entity& entity,
                    std::span<NamedEntity> named_entities) {
  std::vector<std::string> keys;
  for (const NamedEntity& named : named_entities) keys.push_back(named.row_key);
  std::multimap<std::string, store::Claim> claims;
  store::Ids ids;
  for (const store::Claim& claim : store::claims_on(tx, store, graph::point_id(entity.key), keys)) {
    claims.emplace(claim.row_key, claim);
    ids.push_back(claim.deletion);
  }
  // The claim on a redacted row outlives its tombstone's expiry.
  const store::Tombstones tombstones =
      store::read_tombstones(tx, store, ids, sql::Lock::none, store::Era::both);
  for (NamedEntity& named : named_entities) {
    const auto [first, end] = claims.equal_range(named.row_key);
    const auto is_others = [&](const auto& entry) { return is_other_tenants(entry.second, named); };
    named.has_wrong_tenant |= first != end && std::all_of(first, end, is_others);
    if (named.has_wrong_tenant) named.row_key.clear();
    for (auto each = first; !named.has_wrong_tenant && each != end; ++each) {
      const store::Claim& claim = each->second;
      const auto tombstone =
          std::ranges::lower_bound(tombstones, claim.deletion, {}, &store::Tombstone::id);
      if (tombstone == tombstones.end() || tombstone->id != claim.deletion) continue;
      named.was_redacted |= named.exists && claim.is_redacted();
      if (!claim.is_root) named.causes.push_back(*tombstone);
      if (claim.is_root && (!named.own || named.own->id < tombstone->id)) named.own = *tombstone;
    }
  }
}

void discount_redacted_rows(sql::Transaction& tx, const graph::Entity& entity,
                            std::span<NamedEntity> named_entities) {
  std::vector<NamedEntity*> redacted;
  sql::Rows keys(entity.key.columns.size());
  for (NamedEntity& named : named_entities) {
    if (!named.was_redacted || entity.config->redact.empty()) continue;
    keys.add_fingerprinted(named.key, keys.width());
    redacted.emplace_back(&named)->exists = false;
  }
  if (redacted.empty()) return;
  const sql::Dialect& dialect = tx.dialect();
  const graph::Link redaction =
      graph::redaction_of(entity.key, entity.config->redact, entity.config->place, dialect);
  const Sql unredacted("SELECT sexton_n FROM {} WHERE {}",
                       dialect.join(sql::match_own(entity.key.relation, entity.key.columns, keys)),
                       cascade::statements::unredacted(dialect, redaction));
  for (const std::int64_t place : store::numbers_in(tx.query(unredacted)))
    redacted.at(place)->exists = true;
}

void find_traces(sql::Transaction& tx, const store::Store& store, const graph::Entity& entity,
                 std::span<NamedEntity> named_entities) {
  std::vector<std::string> ids;
  for (const NamedEntity& named : named_entities) {
    if (!named.own && !named.has_wrong_tenant) ids.push_back(named.id);
  }
  std::map<std::string, store::Tombstone> last;
  for (const store::Tombstone& tombstone : store::find_by_entities(tx, store, entity.name(), ids)) {
    if (tombstone.id > last[tombstone.entity_id].id) last[tombstone.entity_id] = tombstone;
  }
  const store::Names requested_ids = store::named_by_unread_requests(tx, store, entity.name(), ids);
  const std::set<std::string> requested(requested_ids.begin(), requested_ids.end());
  for (NamedEntity& named : named_entities) {
    named.is_requested = requested.contains(named.id);
    if (!named.own && last.contains(named.id)) named.past = last[named.id];
  }
}

}  // namespace

bool NamedEntity::is_known() const {
  return exists || own || !causes.empty() || is_requested ||
         (past && past->status == store::Status::purged);
}

void NamedEntity::expect_tenant() const {
  if (entity->tenant == nullptr || split_id(id).tenant || is_known()) return;
  throw Error(ErrorKind::usage,
              fmt::format("{} needs its tenant, since each {} is identified by tenant and ID",
                          name(), entity->name()),
              "give it with --tenant, or as `tenant` in the HTTP API");
}

const graph::Entity& entity_named(const std::vector<graph::Entity>& entities,
                                  const std::string& name) {
  std::vector<std::string> names;
  for (const graph::Entity& entity : entities) {
    if (entity.name() == name) return entity;
    names.push_back(entity.name());
  }
  throw Error(
      ErrorKind::usage, "there is no entity " + config::quote_input(name),
      names.empty() ? "declare it under `entities:` in the config" : did_you_mean(name, names));
}

std::optional<std::string> fault_in(const graph::Entity& entity, const std::string& id) {
  const EntityId parts = split_id(id);
  if (parts.id.find_first_not_of(" \t") == std::string::npos) return "is empty";
  if (parts.id.size() > longest_entity_id)
    return fmt::format("is over {} bytes long", longest_entity_id);
  if (auto fault = type_fault(entity, entity.column(), parts.id)) return fault;
  if (entity.tenant == nullptr || !parts.tenant) return std::nullopt;
  if (id.size() > longest_entity_id)
    return fmt::format("is over {} bytes long, with its tenant", longest_entity_id);
  const auto fault = type_fault(entity, *entity.tenant, *parts.tenant);
  return fault ? std::optional("has a tenant that " + *fault) : std::nullopt;
}

bool is_foreign_id(const graph::Entity& entity, const std::string& id) {
  const Type type = entity.column().type_class;
  const std::string given = split_id(id).id;
  const std::optional<std::string> canonical = graph::canonical_id(entity.column(), given);
  if (type == Type::integer || type == Type::decimal) return canonical != given;
  return type == Type::uuid && !canonical;
}

bool is_same_id(const graph::Entity& entity, const std::string& canonical_id,
                const std::string& id) {
  return !fault_in(entity, id) && absl::EqualsIgnoreCase(canonical_id, name_entity(entity, id).id);
}

std::vector<NamedEntity> look_up(sql::Transaction& tx, const store::Store* store,
                                 const graph::Entity& entity, const std::vector<std::string>& ids,
                                 Traces traces) {
  std::vector<NamedEntity> named_entities;
  named_entities.reserve(ids.size());
  for (const std::string& given : ids) named_entities.push_back(name_entity(entity, given));
  for (std::size_t first = 0; first < named_entities.size(); first += store::list_size) {
    const auto part =
        std::span(named_entities)
            .subspan(first, std::min(store::list_size, named_entities.size() - first));
    if (!entity.key.table().is_remote) find_rows(tx, entity, part);
    compute_row_keys(tx, entity, part);
    if (store == nullptr) continue;
    find_deletions(tx, *store, entity, part);
    discount_redacted_rows(tx, entity, part);
    if (traces == Traces::of_all || !std::ranges::all_of(part, &NamedEntity::exists))
      find_traces(tx, *store, entity, part);
  }
  return named_entities;
}

void drop_repeats(std::vector<NamedEntity>& named_entities) {
  std::set<std::string> seen;
  std::erase_if(named_entities,
                [&](const NamedEntity& named) { return !seen.insert(named.row_key).second; });
}

}  // namespace sexton::erasure
