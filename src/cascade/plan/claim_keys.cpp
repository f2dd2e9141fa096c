#include "cascade/plan/claim_keys.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/entity_id.h"

namespace sexton::cascade {
namespace {

sql::Column expression(std::string name, sql::Sql sql) {
  return {
      .name = std::move(name), .type_class = sql::TypeClass::text, .expression = std::move(sql)};
}

}  // namespace

sql::Column text_column(std::string name, const sql::Column& column, const sql::Dialect& dialect) {
  return expression(std::move(name), dialect.state_dialect().text_of(column, sql::column(column)));
}

void ClaimKey::set_entity(const graph::Entity& named, const sql::Dialect& dialect) {
  entity = &named;
  entity_id = text_column("sexton_id", named.column(), dialect);
  if (named.tenant != nullptr) tenant_id = text_column("sexton_tenant", *named.tenant, dialect);
}

ClaimKey make_claim_key(const graph::End& end, const Place& place, const sql::Dialect& dialect) {
  const std::int64_t id = graph::point_id(end);
  return {
      .id = id,
      .own = {.place = place, .from = end, .to = end},
      .row_key = expression(fmt::format("sexton_key{}", id), graph::key_text(dialect, end, end))};
}

std::optional<store::Claim> ClaimKeyAtNode::claim(const Node& owner, const sql::Rows& rows,
                                                  std::size_t row,
                                                  const store::Tombstone& tombstone) const {
  const bool is_member = step.members.empty() ||
                         std::ranges::count(step.members, rows.at(row, *owner.member_at).bytes) > 0;
  if (!is_member || rows.at(row, row_key_at).is_null()) return std::nullopt;
  sql::Rows key(step.key.size());
  for (const std::size_t column : step.key) key.add(rows.at(row, column));
  store::Claim claim{.deletion = tombstone.id,
                     .target = target->id,
                     .row_key = std::string(rows.at(row, row_key_at).bytes),
                     .key = key.fingerprint(0, 0, key.width()),
                     .revision = tombstone.revision};
  if (target->entity != nullptr) {
    claim.entity_type = target->entity->name();
    EntityId id{.id = std::string(rows.at(row, entity_id_at).bytes)};
    if (tenant_id_at && !rows.at(row, *tenant_id_at).is_null())
      id.tenant = rows.at(row, *tenant_id_at).bytes;
    claim.entity_id = id.qualified_to_fit();
  }
  return claim;
}

ClaimKeyAtNode read_claim_key(PlanBuilder& builder, std::size_t index, const ClaimKey& key) {
  ClaimKeyAtNode claim_key{&key, index, builder.read_key(index, key.own)};
  claim_key.row_key_at = builder.read_column(index, key.row_key);
  if (key.entity != nullptr) claim_key.entity_id_at = builder.read_column(index, key.entity_id);
  if (key.tenant_id.expression) claim_key.tenant_id_at = builder.read_column(index, key.tenant_id);
  return claim_key;
}

}  // namespace sexton::cascade
