#include "erasure/named_entities.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/spelling.h"
#include "config/source.h"
#include "config/value.h"
#include "erasure/model.h"
#include "store/deletion_queries.h"
#include "store/protection.h"

namespace sexton::erasure {
namespace {

using sql::Sql;
using Type = sql::TypeClass;

constexpr std::size_t longest_id = 700;
constexpr std::size_t longest_number = 65;
constexpr std::size_t values_per_select = 200;

const sql::Column plain_text{.type = "text", .type_class = Type::text};

std::optional<std::string> canonical_number(const std::string& given) {
  absl::string_view digits = absl::StripAsciiWhitespace(given);
  const bool negative = absl::ConsumePrefix(&digits, "-");
  if (!negative) absl::ConsumePrefix(&digits, "+");
  if (digits.empty() || digits.size() > longest_number ||
      !std::ranges::all_of(digits, absl::ascii_isdigit)) {
    return std::nullopt;
  }
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return (negative && digits != "0" ? "-" : "") + std::string(digits);
}

std::optional<std::string> canonical_hex(const std::string& given, bool is_uuid) {
  std::string hex = absl::AsciiStrToLower(absl::StripAsciiWhitespace(given));
  if (hex.starts_with("0x") || hex.starts_with("\\x")) hex.erase(0, 2);
  std::erase_if(hex, [](char each) { return each == '-' || each == '{' || each == '}'; });
  const bool fits = is_uuid ? hex.size() == 32 : !hex.empty() && hex.size() % 2 == 0;
  if (!fits || !std::ranges::all_of(hex, absl::ascii_isxdigit)) return std::nullopt;
  if (is_uuid) {
    for (const std::size_t place : {20, 16, 12, 8}) hex.insert(place, "-");
  }
  return hex;
}

std::optional<std::string> canonical(Type type, const std::string& given) {
  if (type == Type::integer || type == Type::decimal) return canonical_number(given);
  if (type == Type::uuid || type == Type::binary) return canonical_hex(given, type == Type::uuid);
  return given;
}

sql::Value value_of(Type type, const std::string& id) {
  if (type == Type::binary) return sql::Value::blob(absl::HexStringToBytes(id));
  std::int64_t number = 0;
  if (type == Type::integer && absl::SimpleAtoi(id, &number)) return sql::Value::integer(number);
  return sql::Value::text(id);
}

// An ID takes the spelling of its row, which may differ under the column's collation.
void find_rows(sql::Transaction& tx, const graph::Entity& entity,
               std::span<NamedEntity> named_entities) {
  const sql::Dialect& dialect = tx.dialect();
  const sql::Column& column = entity.column();
  sql::Rows keys;
  for (const NamedEntity& named : named_entities) keys.add_fingerprinted(named.key, 1);
  const sql::Column* source = column.type_class == Type::dynamic ? &plain_text : &column;
  const sql::Rows rows =
      tx.query(Sql("SELECT sexton_n, {}, {}, {} FROM {}", dialect.read(column),
                   dialect.state_dialect().text_of(column, sql::column(column)),
                   graph::key_text(dialect, entity.key, entity.key),
                   dialect.join({entity.key.relation, {{&column, source, false}}, &keys})));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    NamedEntity& named = named_entities[rows.at(row, 0).integer()];
    named.has_duplicates = named.exists;
    named.exists = true;
    named.key = rows.fingerprint(row, 1, 1);
    named.id = rows.at(row, 2).bytes;
    named.row_key = rows.at(row, 3).bytes;
  }
}

void compute_row_keys(sql::Transaction& tx, const graph::Entity& entity,
                      std::span<NamedEntity> named_entities) {
  std::vector<NamedEntity*> missing;
  for (NamedEntity& named : named_entities) {
    if (!named.exists) missing.push_back(&named);
  }
  store::in_parts(missing, values_per_select, [&](auto part) {
    std::vector<Sql> texts;
    for (const NamedEntity* named : part) {
      texts.push_back(tx.dialect().state_dialect().key_text(
          {{sql::Value::text(named->id), &plain_text, &entity.column()}}));
    }
    const sql::Rows row = tx.query(Sql("SELECT {}", sql::join(texts)));
    for (std::size_t i = 0; i < part.size(); ++i) part[i]->row_key = row.at(0, i).bytes;
  });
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
  const store::Tombstones tombstones = store::read_tombstones(tx, store, ids, sql::Lock::none);
  for (NamedEntity& named : named_entities) {
    for (auto [each, end] = claims.equal_range(named.row_key); each != end; ++each) {
      const store::Claim& claim = each->second;
      const auto tombstone =
          std::ranges::lower_bound(tombstones, claim.deletion, {}, &store::Tombstone::id);
      if (tombstone == tombstones.end() || tombstone->id != claim.deletion) continue;
      if (!claim.is_root) named.causes.push_back(*tombstone);
      if (claim.is_root && (!named.own || named.own->id < tombstone->id)) named.own = *tombstone;
    }
  }
}

void find_traces(sql::Transaction& tx, const store::Store& store, const graph::Entity& entity,
                 std::span<NamedEntity> named_entities) {
  std::vector<std::string> ids;
  for (const NamedEntity& named : named_entities) {
    if (!named.own) ids.push_back(named.id);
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
  if (id.find_first_not_of(" \t") == std::string::npos) return "is empty";
  if (id.size() > longest_id) return fmt::format("is over {} bytes long", longest_id);
  if (!config::is_clean_text(id)) return "has a control character, or is not UTF-8";
  const Type type = entity.column().type_class;
  if (canonical(type, id)) return std::nullopt;
  return fmt::format("is not {}, as {} needs",
                     type == Type::uuid     ? "a UUID"
                     : type == Type::binary ? "hexadecimal"
                                            : "a whole number",
                     graph::describe(entity.key));
}

std::optional<sql::Value> key_for(const graph::Entity& entity, const std::string& id) {
  const Type type = entity.column().type_class;
  const std::optional<std::string> text = canonical(type, id);
  return text ? std::optional(value_of(type, *text)) : std::nullopt;
}

bool is_foreign_id(const graph::Entity& entity, const std::string& id) {
  const Type type = entity.column().type_class;
  if (type == Type::integer || type == Type::decimal) return canonical(type, id) != id;
  return type == Type::uuid && !canonical(type, id);
}

bool is_same_id(const graph::Entity& entity, const std::string& canonical_id,
                const std::string& id) {
  return absl::EqualsIgnoreCase(canonical_id,
                                canonical(entity.column().type_class, id).value_or(""));
}

std::vector<NamedEntity> look_up(sql::Transaction& tx, const store::Store* store,
                                 const graph::Entity& entity, const std::vector<std::string>& ids) {
  const Type type = entity.column().type_class;
  std::vector<NamedEntity> named_entities;
  for (const std::string& given : ids) {
    if (const auto fault = fault_in(entity, given)) {
      throw Error(ErrorKind::usage,
                  fmt::format("the ID {} {}", config::quote_input(given), *fault));
    }
    NamedEntity& named = named_entities.emplace_back(NamedEntity{&entity, *canonical(type, given)});
    sql::Rows key;
    key.add(value_of(type, named.id).cell());
    named.key = key.fingerprint(0, 0, 1);
  }
  for (std::size_t first = 0; first < named_entities.size(); first += store::list_size) {
    const auto part =
        std::span(named_entities)
            .subspan(first, std::min(store::list_size, named_entities.size() - first));
    if (!entity.key.table().is_remote) find_rows(tx, entity, part);
    compute_row_keys(tx, entity, part);
    if (store == nullptr) continue;
    find_deletions(tx, *store, entity, part);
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
