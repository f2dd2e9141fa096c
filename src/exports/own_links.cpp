#include "exports/own_links.h"

#include <algorithm>
#include <optional>

#include "graph/assignments.h"
#include "graph/indexes.h"
#include "sql/embedding_dialect.h"

namespace sexton::exports {
namespace {

using graph::Action;
using sql::Sql;

// What a link's action says about the referring row, from the strongest.
enum class Bond : std::uint8_t { owns, refers, mentions };

// How a table's rows lead to the entity, from the most certain.
enum class Way : std::uint8_t { owned, referring, shared };

// A one-to-one link leads to an extension of its parent, such as a profile, so it hardly counts.
constexpr int one_to_one_distance = 1;
constexpr int usual_distance = 100;

struct Path {
  Way way = Way::owned;
  int distance = 0;

  auto operator<=>(const Path&) const = default;
};

// A link to a table that has a path. The lowest rank is the best.
struct RankedLink {
  const graph::Link* link = nullptr;
  std::pair<Path, Bond> rank;
  bool is_followed = false;
};

// A `redact` that writes only the link's columns hands the row to a ghost, or clears the reference.
Bond bond_of(const graph::Link& link) {
  if (link.action == Action::remove) return Bond::owns;
  if (link.action == Action::keep || link.action == Action::restrict) return Bond::refers;
  if (link.action != Action::redact) return Bond::mentions;
  const auto is_content = [&](const graph::Assignment& each) {
    return std::ranges::count(link.from.columns, each.column->name, &sql::Column::name) == 0;
  };
  if (std::ranges::any_of(link.set, is_content)) return Bond::owns;
  return link.sets_only_nulls ? Bond::mentions : Bond::refers;
}

// Holds for a row that refers to nothing by the link. It is empty if there can be no such row.
Sql is_unset(const graph::Link& link) {
  std::vector<Sql> cases;
  for (const sql::Column* column : link.from.columns) {
    if (column->nullable || column->embedding)
      cases.push_back(Sql("{} IS NULL", sql::column(*column)));
  }
  if (!link.when.empty()) cases.push_back(Sql("({}) IS NOT TRUE", link.when));
  return cases.empty() ? Sql() : sql::any_of(cases);
}

// Whether `link` can be tested on the rows of a relation.
bool can_test(const graph::Link& link, sql::Relation relation) {
  if (link.from.embedded_id && link.from.embedded_id->embedding->is_list()) return false;
  if (graph::covers(link.from.relation, relation)) return true;
  return graph::overlaps(link.from.relation, relation) && link.when.empty() &&
         !link.from.embedded_id &&
         std::ranges::all_of(link.from.columns, [&](const sql::Column* each) {
           return relation.table->column(each->name) != nullptr;
         });
}

// A table that inherits can have more columns, which a query on its parent does not return.
std::vector<graph::End> by_member(const graph::End& end) {
  const std::vector<const sql::Table*> members = end.table().members();
  const auto is_wider = [&](const sql::Table* member) {
    return member->columns.size() > end.table().columns.size();
  };
  if (end.relation.only || std::ranges::none_of(members, is_wider)) return {end};
  std::vector<graph::End> ends;
  ends.reserve(members.size());
  for (const sql::Table* member : members) {
    graph::End& narrowed = ends.emplace_back(end);
    narrowed.relation = {member, !member->children.empty()};
  }
  return ends;
}

class Ranking {
 public:
  Ranking(const graph::Graph& all, const graph::Entity& entity) : all_(all), entity_(entity) {
    do {
      while (shorten_paths()) {
      }
    } while (add_shared_tables());
    for (const graph::Link& link : all.links) {
      const std::optional<Path> parent = path_to(link.to);
      if (!parent || is_entity(link.from)) continue;
      const bool is_reached = is_entity(link.to) || paths_.contains(family_at(link.from));
      const bool is_followed = extends(link, *parent) || (is_reached && parent->way != Way::shared);
      links.push_back({&link, {*parent, bond_of(link)}, is_followed});
    }
  }

  bool is_entity(const graph::End& end) const {
    return graph::overlaps(end.relation, entity_.key.relation);
  }

  std::optional<Path> path_to(const graph::End& end) const {
    if (is_entity(end)) return Path();
    const auto found = paths_.find(family_at(end));
    return found == paths_.end() ? std::nullopt : std::optional(found->second);
  }

  // The condition that a row of the relation has no link better than `rank`. Nothing if all do.
  std::optional<Sql> unclaimed(sql::Relation relation, const std::pair<Path, Bond>& rank) const {
    std::vector<Sql> conditions;
    for (const RankedLink& other : links) {
      if (other.rank >= rank || !can_test(*other.link, relation)) continue;
      conditions.push_back(is_unset(*other.link));
      if (conditions.back().empty()) return std::nullopt;
    }
    return sql::join(conditions, " AND ");
  }

  static const sql::Table* family_at(const graph::End& end) { return &end.table().family(); }

  std::vector<RankedLink> links;

 private:
  // Whether the referring rows' own dependents belong to the entity too. Below a shared row, only
  // those do that would be deleted with it.
  static bool extends(const graph::Link& link, const Path& parent) {
    if (parent.way == Way::shared) return link.action == Action::remove && !link.collect;
    return bond_of(link) != Bond::mentions;
  }

  bool shorten_paths() {
    bool any = false;
    for (const graph::Link& link : all_.links) {
      std::optional<Path> path = path_to(link.to);
      if (!path || is_entity(link.from) || !extends(link, *path)) continue;
      if (bond_of(link) != Bond::owns) path->way = std::max(path->way, Way::referring);
      path->distance += graph::is_unique(link.from) ? one_to_one_distance : usual_distance;
      const auto [entry, is_new] = paths_.try_emplace(family_at(link.from), *path);
      any |= is_new || *path < entry->second;
      entry->second = std::min(entry->second, *path);
    }
    return any;
  }

  bool add_shared_tables() {
    bool any = false;
    for (const graph::Link& link : all_.links) {
      const std::optional<Path> referrer = path_to(link.from);
      if (!link.collect || !referrer || path_to(link.to)) continue;
      paths_[family_at(link.to)] = {Way::shared, referrer->distance + one_to_one_distance};
      any = true;
    }
    return any;
  }

  const graph::Graph& all_;
  const graph::Entity& entity_;
  std::map<const sql::Table*, Path> paths_;
};

bool can_revisit(const Ranking& ranking, const RankedLink& each) {
  const graph::Link& link = *each.link;
  if (!ranking.is_entity(link.to) && (link.from.embedded_id || !graph::is_unique(link.to)))
    return true;
  return std::ranges::any_of(ranking.links, [&](const RankedLink& other) {
    if (&other == &each || !other.is_followed || other.rank > each.rank) return false;
    if (!graph::overlaps(other.link->from.relation, link.from.relation)) return false;
    if (other.rank < each.rank) return !can_test(*other.link, link.from.relation);
    return !ranking.is_entity(link.to) || other.link->from.relation != link.from.relation;
  });
}

graph::Link with_action(graph::Link link, Action action, const sql::Traits& traits) {
  link.action = action;
  link.set.clear();
  link.conflict.reset();
  link.at_request = link.edits_value = false;
  link.is_mistyped &= traits.loose_types;
  link.collect &= action == Action::keep;
  return link;
}

}  // namespace

OwnLinks::OwnLinks(const graph::Graph& all, const graph::Entity& entity,
                   const sql::Dialect& dialect, bool takes_kept) {
  const Ranking ranking(all, entity);
  for (const RankedLink& each : ranking.links) {
    const graph::Link& link = *each.link;
    const bool stays_set =
        link.action == Action::keep ||
        (link.action == Action::redact && !graph::sets_any(link, link.from.columns));
    const bool is_kept = stays_set && ranking.is_entity(link.to);
    if (!each.is_followed || (is_kept && !takes_kept)) continue;
    const std::optional<Sql> unclaimed = ranking.unclaimed(link.from.relation, each.rank);
    if (!unclaimed) continue;
    for (const graph::End& from : by_member(link.from)) {
      graph::Link& own =
          graph.links.emplace_back(with_action(link, Action::remove, dialect.traits()));
      own.from = from;
      own.when = sql::join({link.when, *unclaimed}, " AND ");
    }
    if (can_revisit(ranking, each)) revisited.insert(Ranking::family_at(link.from));
  }

  for (const graph::Link& shared : all.shared_values) {
    const auto is_referred = [&](const graph::Link& own) {
      return graph::same_columns(own.to, shared.to);
    };
    if (std::ranges::any_of(graph.links, is_referred)) graph.shared_values.push_back(shared);
  }
  for (const graph::Link& link : all.links) {
    if (ranking.is_entity(link.to) || (link.action == Action::remove && !link.collect)) continue;
    graph::Link& holder =
        graph.links.emplace_back(with_action(link, Action::keep, dialect.traits()));
    const std::optional<Sql> condition =
        ranking.unclaimed(link.to.relation, {{Way::shared, 0}, Bond::owns});
    holder.collect &= condition && ranking.path_to(link.from);
    if (holder.collect) unowned[graph.links.size() - 1] = condition.value_or(Sql());
  }
}

}  // namespace sexton::exports
