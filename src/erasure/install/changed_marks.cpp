#include "erasure/install/changed_marks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/spelling.h"
#include "cascade/installation.h"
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

void convert_group(sql::Transaction& tx, const ChangedMark& change, const Mark& mark,
                   std::int64_t undo, store::Claims& claims) {
  const Mark& old = change.installed;
  const sql::Value before = old.value_before(undo);
  std::optional<std::int64_t> new_undo;
  if (&old.column() == &mark.column() && mark.is_clear(before))
    new_undo = mark.undo(tx.inspector().now(), before.cell().is_null());
  write_marks(tx, *change.point, keys_of(*change.point, claims),
              new_undo ? mark.set(*new_undo) : old.clear(undo), old.is_ours(undo));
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

std::optional<ChangedMark> find_changed_mark(const Database& database, const ClaimPoint& point,
                                             const std::string& installed) {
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
  // The column has been renamed, and the marks are in it still.
  if (std::ranges::none_of(table.columns, has_name)) old.column = {point.mark->column().name, true};
  try {
    return ChangedMark{&point, Mark(table, old, {}, database.db->dialect())};
  } catch (const Error&) {
    return std::nullopt;  // The column's type has changed, so its values are not those written.
  }
}

void convert_marks(sql::Transaction& tx, const store::Store& store, const ChangedMark& change) {
  const ClaimPoint& point = *change.point;
  if (!point.mark || point.mark->description() == change.installed.description()) return;
  store.trigger_dialect().bypass_guards(tx);
  for (std::optional<store::Claim> last;;) {
    const store::Claims page =
        store::restorable_marks_at(tx, store, point.id, last, marks_converted_at_once);
    if (page.empty()) break;
    last = page.back();
    std::map<std::int64_t, store::Claims> by_undo;
    for (const store::Claim& claim : page) by_undo[claim.mark.value_or(0)].push_back(claim);
    for (auto& [undo, claims] : by_undo) {
      convert_group(tx, change, *point.mark, undo, claims);
      store::save_claims(tx, store, claims, {"mark"});
    }
  }
  store.trigger_dialect().end_bypass(tx);
}

}  // namespace sexton::erasure
