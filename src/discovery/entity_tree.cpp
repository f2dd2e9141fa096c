#include "discovery/entity_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "discovery/table_roles.h"
#include "discovery/yaml_writer.h"
#include "graph/indexes.h"

namespace sexton::discovery {
namespace {

using graph::Action;

bool can_clear(const graph::End& from) {
  return std::ranges::all_of(from.columns, [&](const sql::Column* each) {
    return each->nullable && !each->generated &&
           std::ranges::count(from.table().primary_key, each->name) == 0;
  });
}

// The words of a column's name, without a final `id`.
Words stem_of(const sql::Column& column) {
  Words words = words_of(column.name);
  if (is_named_like_id(column)) words.pop_back();
  return words;
}

// Whether the column says whose the row is, as `user_id` does and `editor_id` does not.
bool names_owner(const sql::Column& column, const sql::Table& to) {
  Words name = words_of(to.name);
  name.back() = singular(name.back());
  const std::string stem = joined(stem_of(column));
  return joined(name).ends_with(stem) || is_among(stem, "user account member customer");
}

// In `(tenant_id, editor_id)`, the column that is not simply shared with the referred table.
const sql::Column& own_column(const graph::Link& key) {
  const sql::Column* own = key.from.columns.back();
  for (std::size_t i = 0; i < key.from.columns.size(); ++i) {
    if (key.from.columns[i]->name != key.to.columns[i]->name) own = key.from.columns[i];
  }
  return *own;
}

std::pair<Action, std::string> proposal_for(const graph::Link& key, const sql::Table& root) {
  const sql::Table& to = key.to.table();
  if (is_parent_pointer(key.from)) return {Action::remove, "it inherits from " + to.label};
  if (is_audit_log(key.from.table())) {
    return {can_clear(key.from) ? Action::nullify : Action::remove,
            "it looks like an audit log, which you may have to keep"};
  }
  const sql::Column& column = own_column(key);
  if (names_owner(column, to)) return {Action::remove, "its name says whose the row is"};
  if (can_clear(key.from)) return {Action::nullify, "it is optional, and names no owner"};
  if (can_clear({key.from.relation, {&column}})) {
    return {Action::restrict,
            fmt::format("it is optional, so consider `redact` with `set: {{{}: null}}`",
                        column_text(column))};
  }
  const Words stem = stem_of(column);
  const bool is_editor = stem.back() == "by" && !is_among(stem.front(), "created create");
  const bool is_used = &to.family() != &root && stem.back() == singular(words_of(to.name).back());
  if (is_editor || is_used) return {Action::restrict, "it cannot be NULL, and names no owner"};
  return {Action::remove, "it cannot be NULL"};
}

// Follows links outwards from the root.
class TreeBuilder {
 public:
  TreeBuilder(EntityTree& tree, const config::Config& config, const std::vector<graph::Link>& links,
              const sql::Table& root)
      : tree_(tree), links_(links), root_(root.family()) {
    for (const config::Link& each : config.links) declared_.insert(each.place.text);
  }

  void run(const std::vector<Guess>& guessed) {
    reach(root_, nullptr);
    for (std::size_t next = 0; next < queue_.size();) {
      const sql::Table* table = queue_[next++];
      for (const graph::Link& link : links_) {
        if (link.collect && &link.from.table().family() == table) reach(link.to.table(), nullptr);
        if (&link.to.table().family() == table) follow(link);
      }
      for (const Guess& each : guessed) {
        if (&each.to.table().family() != table) continue;
        add(tree_.guesses, each, each.is_likely && !needs_review(each) && !obstacle_to(each));
      }
    }
  }

 private:
  // A key has a `when` if links of the config override it for some rows.
  bool is_undecided(const graph::Link& link) const {
    return link.action == Action::restrict && !declared_.contains(link.place.text) &&
           link.when.empty() && !link.has_period;
  }

  void follow(const graph::Link& link) {
    if (is_undecided(link)) {
      auto [action, reason] = proposal_for(link, root_);
      add(tree_.keys,
          {.from = link.from,
           .to = link.to,
           .action = action,
           .is_likely = true,
           .evidence = std::move(reason)},
          true);
    } else if (link.action == Action::remove) {
      reach(link.from.table(), &link.from);
    }
  }

  // Erasing one user must not delete the others who share a team with them.
  void add(std::vector<Guess>& list, Guess guess, bool is_accepted) {
    if (guess.action == Action::remove && &guess.from.table().family() == &root_ &&
        !is_parent_pointer(guess.from)) {
      guess.action = can_clear(guess.from) ? Action::nullify : Action::restrict;
      guess.evidence += "; `delete` would take other rows of " + root_.label;
    }
    list.push_back(guess);
    if (is_accepted && guess.action == Action::remove) reach(guess.from.table(), &guess.from);
  }

  // `via` is the referring end by which the table's rows are found, if there is one.
  void reach(const sql::Table& table, const graph::End* via) {
    Tables found{&table.family()};
    for (std::size_t next = 0; next < found.size(); ++next) {
      if (tree_.tables.insert(found[next]).second) queue_.push_back(found[next]);
      for (const graph::Link& link : links_) {
        if (&link.from.table() != found[next] || !is_parent_pointer(link.from)) continue;
        if (via != nullptr && via->columns == link.from.columns) continue;
        if (add_parent(link)) found.push_back(&link.to.table().family());
      }
    }
  }

  // Without its condition, an orphan scan would take each row that has no child for an orphan.
  bool add_parent(const graph::Link& pointer) {
    const auto is_reverse = [&](const auto& link) {
      return link.from.columns == pointer.to.columns && link.to.columns == pointer.from.columns;
    };
    if (pointer.collect || std::ranges::any_of(links_, is_reverse) ||
        std::ranges::any_of(tree_.parents, is_reverse))
      return false;
    const sql::Table& child = pointer.from.table();
    tree_.parents.push_back(
        {.from = pointer.to,
         .to = pointer.from,
         .when = fmt::format("{} IN (SELECT {} FROM {})", condition_name(*pointer.to.columns[0]),
                             condition_name(*pointer.from.columns[0]), sql_name(child)),
         .is_likely = true,
         .evidence = fmt::format("{} inherits from {}", child.label, pointer.to.table().label)});
    return true;
  }

  EntityTree& tree_;
  const std::vector<graph::Link>& links_;
  const sql::Table& root_;
  std::set<std::string> declared_;
  Tables queue_;
};

}  // namespace

EntityTree::EntityTree(const config::Config& config, const std::vector<graph::Link>& links,
                       const sql::Table& root, const std::vector<Guess>& guessed) {
  TreeBuilder(*this, config, links, root).run(guessed);
}

bool is_parent_pointer(const graph::End& from) {
  return from.columns.size() == 1 && from.columns.front()->name.ends_with("_ptr_id") &&
         graph::is_unique(from);
}

std::string undecided_keys_text(const EntityTree& tree) {
  std::string text;
  for (const auto* links : {&tree.keys, &tree.parents}) {
    for (const Guess& each : *links) {
      text += fmt::format("- {}  # {}\n", link_text(each.from, each.to, each.action, each.when),
                          one_line(each.evidence));
    }
  }
  return tree.keys.empty() ? "" : text;
}

}  // namespace sexton::discovery
