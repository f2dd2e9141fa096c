#include "erasure/install/former_points.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>

#include "erasure/install/changed_marks.h"
#include "erasure/release.h"

namespace sexton::erasure {
namespace {

using InstalledObjects = std::map<std::string, std::string>;

constexpr std::int64_t marks_compared_at_once = 10'000;

// A point's description: its table and columns, and then whether it is an entity or has a mark.
struct PointDescription {
  explicit PointDescription(const std::string& text) {
    const std::size_t end =
        std::min({text.find(") as entity "), text.find(") with mark "), text.size() - 1}) + 1;
    name = text.substr(0, end);
    role = text.substr(end);
  }

  std::vector<std::string> columns_after(std::size_t open) const {
    return absl::StrSplit(name.substr(open + 1, name.size() - open - 2), ", ");
  }

  bool is_in(const sql::Catalog& catalog) const {
    return std::ranges::any_of(catalog.tables, [&](const sql::Table& table) {
      return name.starts_with(table.label + "(") &&
             std::ranges::all_of(columns_after(table.label.size()), [&](const std::string& each) {
               return table.column(each) != nullptr;
             });
    });
  }

  std::string name;
  std::string role;
};

std::string object_of(std::int64_t point) {
  return fmt::format("point {}", point);
}

// The lines of one of the objects that `describe_columns` made. Empty if there is none.
store::Names recorded(const InstalledObjects& installed, const std::string& object) {
  const auto found = installed.find(object);
  return found == installed.end() ? store::Names() : store::names_in(found->second);
}

store::Names recorded(const InstalledObjects& installed, std::string_view part,
                      std::int64_t point) {
  return recorded(installed, fmt::format("{} of {}", part, point));
}

// Keys of the same kinds have the same text in claims and holds.
store::Names kinds_of(const graph::End& end) {
  store::Names kinds;
  for (const sql::Column* column : end.columns)
    kinds.push_back(fmt::format("{} {}", int(column->type_class), column->collation));
  return kinds;
}

// A column can be the old one under a new name only if the table did not have it before.
bool may_have_same_key(const ClaimPoint& point, const InstalledObjects& installed, std::int64_t id,
                       const PointDescription& was) {
  const store::Names before = was.columns_after(was.name.rfind('('));
  const store::Names now = sql::names_of(point.end().columns);
  const store::Names others = recorded(installed, "columns", id);
  return std::ranges::equal(now, before, [&](const std::string& name, const std::string& old) {
    return name == old || std::ranges::count(others, name) == 0;
  });
}

// The role may differ in the name of the mark's column, if that has been renamed too.
bool has_same_role(const ClaimPoint& point, const InstalledObjects& installed, std::int64_t id,
                   const PointDescription& was) {
  std::string role = PointDescription(describe_point(point)).role;
  if (role == was.role) return true;
  const store::Names mark = recorded(installed, "mark", id);
  if (!point.mark || mark.size() != 2 || !may_have_same_mark(point, installed, id)) return false;
  const std::size_t name = role.size() - point.mark->description().size();
  return role.replace(name, point.mark->column().name.size(), mark[1]) == was.role;
}

// The points that are new in this install, and may have the same key.
std::vector<const ClaimPoint*> new_points(const Model& model, const InstalledObjects& installed,
                                          std::int64_t id, const PointDescription& was) {
  std::vector<const ClaimPoint*> found;
  for (const ClaimPoint& point : model.points) {
    if (!installed.contains(object_of(point.id)) && may_have_same_key(point, installed, id, was))
      found.push_back(&point);
  }
  return found;
}

// Returns the one candidate that is in the old table, or else in the new table that has most of its
// columns, and over half of them.
const ClaimPoint* most_alike(const std::vector<const ClaimPoint*>& candidates,
                             const InstalledObjects& installed, std::int64_t id,
                             const PointDescription& was) {
  const store::Names columns = recorded(installed, "columns", id);
  const store::Names tables = recorded(installed, "tables");
  const ClaimPoint* best = nullptr;
  std::ptrdiff_t most = std::ssize(columns) / 2;
  for (const ClaimPoint* point : candidates) {
    const sql::Table& table = point->end().table();
    const bool is_same = was.name.starts_with(table.label + "(");
    if (!is_same && std::ranges::count(tables, table.label) > 0) continue;
    const std::ptrdiff_t shared = std::ranges::count_if(
        columns, [&](const std::string& each) { return is_same || table.column(each) != nullptr; });
    if (shared >= most) best = shared > most ? point : nullptr;
    most = std::max(most, shared);
  }
  return best;
}

struct MarkedRows {
  std::int64_t marked = 0;
  std::int64_t clear = 0;
};

// Looks in another table for the rows that deletions have marked at the point `id`.
MarkedRows find_marks(Database& database, const Model& model, std::int64_t id,
                      const ClaimPoint& point) {
  MarkedRows found;
  sql::Transaction tx(*database.db, {.read_only = true});
  for (std::optional<store::Claim> last;;) {
    const store::Claims page =
        store::restorable_marks_at(tx, database.store, id, last, marks_compared_at_once);
    if (page.empty()) return found;
    last = page.back();
    const sql::Rows rows = lock_marks(tx, model, point, keys_of(point, page), sql::Lock::none);
    for (std::size_t row = 0; row < rows.size(); ++row)
      ++(rows.at(row, 1).integer() == 0 ? found.marked : found.clear);
  }
}

// Whether a table with another mark may be the one that had the point `id`.
bool may_have_moved(Database& database, const Model& model, const InstalledObjects& installed,
                    std::int64_t id, const PointDescription& was) {
  std::vector<const ClaimPoint*> others = new_points(model, installed, id, was);
  std::erase_if(others, [&](const ClaimPoint* point) {
    return !point->mark || has_same_role(*point, installed, id, was) ||
           kinds_of(point->end()) != recorded(installed, "kinds", id);
  });
  return most_alike(others, installed, id, was) != nullptr ||
         std::ranges::any_of(others, [&](const ClaimPoint* point) {
           return find_marks(database, model, id, *point).marked > 0;
         });
}

// The config says where an entity is now. A table with a mark is known by the marks in it, and any
// other by its columns: if no new table has them, it was dropped. Returns false if that does not
// settle what became of the point.
bool identify(RenamedPoint& former, Database& database, const Model& model,
              const InstalledObjects& installed, const PointDescription& was) {
  if (was.is_in(database.catalog)) return was.role.empty();
  std::vector<const ClaimPoint*> candidates = new_points(model, installed, former.id, was);
  std::erase_if(candidates, [&](const ClaimPoint* point) {
    return !has_same_role(*point, installed, former.id, was);
  });
  if (was.role.starts_with(" as entity ")) {
    if (!candidates.empty()) former.successor = candidates.front();
    return !candidates.empty();
  }
  std::vector<const ClaimPoint*> unproven;
  for (const ClaimPoint* point : candidates) {
    const MarkedRows rows =
        point->mark ? find_marks(database, model, former.id, *point) : MarkedRows();
    if (rows.marked + rows.clear == 0) unproven.push_back(point);
    if (rows.marked == 0) continue;
    if (rows.clear > 0 || former.successor != nullptr) return false;
    former.successor = point;
  }
  if (former.successor == nullptr)
    former.successor = most_alike(unproven, installed, former.id, was);
  return former.successor != nullptr || !may_have_moved(database, model, installed, former.id, was);
}

}  // namespace

InstalledObjects describe_columns(const sql::Catalog& catalog, const Model& model) {
  store::Names tables;
  for (const sql::Table& table : catalog.tables) tables.push_back(table.label);
  InstalledObjects objects{{"tables", store::lines_of(tables)}};
  for (const ClaimPoint& point : model.points) {
    store::Names columns;
    for (const sql::Column& column : point.end().table().columns) columns.push_back(column.name);
    objects[fmt::format("columns of {}", point.id)] = store::lines_of(columns);
    objects[fmt::format("kinds of {}", point.id)] = store::lines_of(kinds_of(point.end()));
    if (point.mark) {
      objects[fmt::format("mark of {}", point.id)] =
          store::lines_of({point.end().table().label, point.mark->column().name});
      objects[fmt::format("mark type of {}", point.id)] =
          store::lines_of({point.mark->column().type});
    }
  }
  return objects;
}

std::set<std::string> rekeyed_entities(const Model& model, const InstalledObjects& installed) {
  std::set<std::string> names;
  for (const ClaimPoint& point : model.points) {
    const store::Names kinds = recorded(installed, "kinds", point.id);
    const bool is_same = installed.contains(object_of(point.id)) &&
                         (kinds.empty() || kinds == kinds_of(point.end()));
    if (point.entity != nullptr && !is_same) names.insert(point.entity->name());
  }
  return names;
}

bool may_have_same_mark(const ClaimPoint& point, const InstalledObjects& installed,
                        std::int64_t id) {
  if (!point.mark) return false;
  const store::Names mark = recorded(installed, "mark", id);
  if (mark.size() != 2) return true;
  const sql::Column& column = point.mark->column();
  if (column.name == mark[1]) return true;
  const store::Names type = recorded(installed, "mark type", id);
  return point.end().table().column(mark[1]) == nullptr &&
         std::ranges::count(recorded(installed, "columns", id), column.name) == 0 &&
         (type.empty() || type.front() == column.type);
}

std::vector<std::int64_t> take_dropped_marks(const Database& database, const Model& model,
                                             InstalledObjects& installed) {
  std::vector<std::int64_t> points;
  for (auto& [object, description] : installed) {
    if (!object.starts_with("point ")) continue;
    const std::int64_t id = std::stoll(object.substr(object.find(' ')));
    const store::Names mark = recorded(installed, "mark", id);
    if (mark.size() != 2) continue;
    const auto table = std::ranges::find(database.catalog.tables, mark[0], &sql::Table::label);
    if (table == database.catalog.tables.end() || table->column(mark[1]) != nullptr) continue;
    const ClaimPoint* point = model.point(id);
    if (point != nullptr && point->mark) continue;
    description.resize(std::min(description.size(), description.find(" with mark ")));
    points.push_back(id);
  }
  return points;
}

std::vector<RenamedPoint> take_former_points(Database& database, const Model& model,
                                             InstalledObjects& installed) {
  std::vector<RenamedPoint> points;
  for (const auto& [object, description] : InstalledObjects(installed)) {
    if (!object.starts_with("point ")) continue;
    const PointDescription was(description);
    RenamedPoint former{std::stoll(object.substr(object.find(' '))), was.name};
    if (model.point(former.id) != nullptr || !identify(former, database, model, installed, was))
      continue;
    installed.erase(object);
    if (former.successor == nullptr) continue;
    installed[object_of(former.successor->id)] = describe_point(*former.successor);
    points.push_back(std::move(former));
  }
  return points;
}

}  // namespace sexton::erasure
