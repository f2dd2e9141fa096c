#include "erasure/install/changed_marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "base/spelling.h"
#include "cascade/installation.h"
#include "cascade/plan/statements.h"
#include "erasure/release.h"
#include "graph/names.h"
#include "sql/inspector.h"

namespace sexton::erasure {
namespace {

constexpr std::string_view mark_lead = " with mark ";
constexpr std::int64_t marks_converted_at_once = 10'000;

std::string describe_key(const ClaimPoint& point) {
  return graph::describe(point.end()) +
         (point.entity != nullptr ? " as entity " + point.entity->name() : "");
}

// Takes from `claims` those whose rows a migration has given the new mark, and returns them with an
// undo value that clears it.
store::Claims adopt_marks(sql::Transaction& tx, const Model& model, const ChangedMark& change,
                          const Mark& mark, std::int64_t undo, store::Claims& claims) {
  const sql::Sql is_ours = change.installed ? change.installed->is_ours(undo) : sql::Sql("1 = 0");
  const sql::Column is_rewritten{
      .type_class = sql::TypeClass::integer,
      .expression =
          sql::Sql("CASE WHEN {} THEN 0 WHEN {} THEN 1 ELSE 0 END", is_ours, mark.is_set())};
  const sql::Rows keys = keys_of(*change.point, claims);
  const sql::Rows rows = tx.query(cascade::statements::follow(
      tx.dialect(), *model.root_keys_at(*change.point).step, keys, {&is_rewritten},
      std::numeric_limits<std::int32_t>::max(), sql::Lock::wait));
  std::set<std::size_t> adopted;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.at(row, 1).integer() == 1) adopted.insert(rows.at(row, 0).integer());
  }
  store::Claims taken;
  store::Claims rest;
  for (std::size_t i = 0; i < claims.size(); ++i)
    (adopted.contains(i) ? taken : rest).push_back(claims[i]);
  for (store::Claim& claim : taken) claim.mark = Mark::set_by_application;
  claims = std::move(rest);
  return taken;
}

void convert_group(sql::Transaction& tx, const ChangedMark& change, const Mark& mark,
                   std::int64_t undo, store::Claims& claims) {
  if (!change.installed) {
    for (store::Claim& claim : claims) claim.mark.reset();
    return;
  }
  const Mark& old = *change.installed;
  if (claims.empty() || old.description() == mark.description()) return;
  const Instant now = tx.inspector().now();
  const sql::Rows keys = keys_of(*change.point, claims);
  // A captured soft delete would count as undone if its new mark were clear.
  if (undo == Mark::set_by_application) {
    write_marks(tx, *change.point, keys, mark.set(mark.undo(now, false)),
                sql::Sql("{} AND NOT {}", old.is_set(), mark.is_set()));
    return;
  }
  const sql::Value before = old.value_before(undo);
  std::optional<std::int64_t> new_undo;
  if (&old.column() == &mark.column() && mark.is_clear(before))
    new_undo = mark.undo(now, before.cell().is_null());
  write_marks(tx, *change.point, keys, new_undo ? mark.set(*new_undo) : old.clear(undo),
              old.is_ours(undo));
  for (store::Claim& claim : claims) claim.mark = new_undo;
}

}  // namespace

std::string describe_point(const ClaimPoint& point) {
  if (!point.mark) return describe_key(point);
  return fmt::format("{}{}{}", describe_key(point), mark_lead, point.mark->description());
}

// A point may gain a mark, or become an entity.
bool keeps_claims(const ClaimPoint& point, const std::string& installed) {
  const std::string now = describe_point(point);
  return installed.find(mark_lead) == std::string::npos ? now.starts_with(installed)
                                                        : now == installed;
}

std::optional<std::string> find_unfit_value(Database& database, const ClaimPoint& point,
                                            const Mark& mark) {
  if (mark.column().type_class != sql::TypeClass::other) return std::nullopt;
  try {
    database.read([&](sql::Transaction& tx) {
      tx.inspector().rehearse(sql::Sql("SELECT 1 FROM {} WHERE {} OR {}",
                                       tx.dialect().relation(point.end().relation), mark.is_set(),
                                       mark.is_clear()));
    });
  } catch (const sql::Failure& failure) {
    if (failure.cause() != sql::Cause::invalid) throw;
    return failure.what();
  }
  return std::nullopt;
}

std::optional<ChangedMark> find_changed_mark(Database& database, const ClaimPoint& point,
                                             const std::string& installed, bool may_be_renamed) {
  const std::string lead = describe_key(point) + std::string(mark_lead);
  if (!point.mark || !installed.starts_with(lead)) return std::nullopt;
  const sql::Table& table = point.end().table();
  config::Mark old{{installed.substr(lead.size()), true}};
  for (const config::TableOptions& each :
       cascade::installed_config(database.store, database.control, database.catalog).tables) {
    if (each.mark && each.mark->values &&
        graph::look_for_table(database.catalog, each.table) == &table) {
      old = *each.mark;
    }
  }
  const auto has_name = [&](const sql::Column& each) {
    return equal_ignoring_case(each.name, old.column.text);
  };
  ChangedMark change{.point = &point, .is_migrated = std::ranges::none_of(table.columns, has_name)};
  if (change.is_migrated && !may_be_renamed) return change;
  if (change.is_migrated) old.column = {point.mark->column().name, true};
  try {
    change.installed.emplace(table, old, Place(), database.db->dialect());
  } catch (const Error&) {
    return std::nullopt;  // The column's type has changed, so its values are not those written.
  }
  if (find_unfit_value(database, point, *change.installed))
    return ChangedMark{.point = &point, .is_migrated = true};
  return change;
}

void convert_marks(sql::Transaction& tx, const store::Store& store, const Model& model,
                   const ChangedMark& change) {
  const ClaimPoint& point = *change.point;
  if (!point.mark) return;
  store.trigger_dialect().bypass_guards(tx);
  for (std::optional<store::Claim> last;;) {
    const store::Claims page =
        store::restorable_marks_at(tx, store, point.id, last, marks_converted_at_once);
    if (page.empty()) break;
    last = page.back();
    std::map<std::int64_t, store::Claims> by_undo;
    for (const store::Claim& claim : page) by_undo[claim.mark.value_or(0)].push_back(claim);
    for (auto& [undo, claims] : by_undo) {
      if (change.is_migrated)
        store::save_claims(tx, store, adopt_marks(tx, model, change, *point.mark, undo, claims),
                           {"mark"});
      convert_group(tx, change, *point.mark, undo, claims);
      store::save_claims(tx, store, claims, {"mark"});
    }
  }
  store.trigger_dialect().end_bypass(tx);
}

}  // namespace sexton::erasure
