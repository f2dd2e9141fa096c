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

// The points that are new in this install, and have the same role.
std::vector<const ClaimPoint*> possible_successors(const Model& model,
                                                   const InstalledObjects& installed,
                                                   const PointDescription& was) {
  std::vector<const ClaimPoint*> found;
  for (const ClaimPoint& point : model.points) {
    if (!installed.contains(object_of(point.id)) &&
        PointDescription(describe_point(point)).role == was.role &&
        point.end().columns.size() == was.columns_after(was.name.rfind('(')).size())
      found.push_back(&point);
  }
  return found;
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

// The config says where an entity is now. A table with a mark is known by the marks in it: if no
// new table has them, it was dropped. Returns false if neither settles what became of the point.
bool identify(RenamedPoint& former, Database& database, const Model& model,
              const InstalledObjects& installed, const PointDescription& was) {
  if (was.role.empty()) return true;
  if (was.is_in(database.catalog)) return false;
  const bool is_entity = was.role.starts_with(" as entity ");
  for (const ClaimPoint* point : possible_successors(model, installed, was)) {
    if (!is_entity) {
      const MarkedRows rows = find_marks(database, model, former.id, *point);
      if (rows.marked == 0) continue;
      if (rows.clear > 0 || former.successor != nullptr) return false;
    }
    former.successor = point;
  }
  return !is_entity || former.successor != nullptr;
}

}  // namespace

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
