#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "config/value.h"
#include "discovery/checks.h"
#include "discovery/embedded_guesses.h"
#include "discovery/entity_tree.h"
#include "discovery/yaml_writer.h"
#include "graph/embedded_ids.h"
#include "graph/names.h"

namespace sexton::discovery {
namespace {

// The links from the same columns of one family.
using Bundle = std::vector<const graph::Link*>;

std::vector<Bundle> bundles_of(const Schema& schema) {
  std::map<std::pair<std::string, std::vector<std::string>>, Bundle> bundles;
  for (const graph::Link& link : schema.links()) {
    bundles[{link.from.table().family().label, sql::names_of(link.from.columns)}].push_back(&link);
  }
  std::vector<Bundle> all;
  for (auto& [name, bundle] : bundles) all.push_back(std::move(bundle));
  return all;
}

// The column that tells which table a row refers to: by its name, or as the only one that the
// conditions of links to different tables read.
const sql::Column* label_of(const Bundle& bundle, const Labels& labels) {
  std::set<const sql::Column*> read;
  TableSet targets;
  for (const graph::Link* link : bundle) {
    if (link->when.empty() || link->from.relation != bundle[0]->from.relation) return nullptr;
    std::ranges::copy(graph::read_by_when(*link), std::inserter(read, read.end()));
    targets.insert(&link->to.table());
  }
  const graph::End& from = bundle[0]->from;
  const sql::Column* named = labels.column_for(from);
  if (read.contains(named)) return named;
  if (read.size() != 1) return nullptr;
  const bool is_label =
      is_among(words_of((*read.begin())->name).back(), "type kind class table model");
  return is_label || targets.size() > 1 ? *read.begin() : nullptr;
}

// Finds the references that no link of the config covers.
class GapFinder {
 public:
  explicit GapFinder(const CheckContext& context)
      : context_(context),
        findings_(context.findings),
        name_index_(context.schema),
        sampler_(*context.database.db),
        labels_(context.schema, name_index_, sampler_),
        covered_(context.reach.covered) {}

  void run() {
    for (const config::Ignored& each : context_.database.config.ignore) resolve(each);
    if (covered_.empty()) return;
    for (const graph::Entity& entity : context_.schema.entities()) check_tree(entity);
    Guesses guesses = guess(context_.schema, name_index_, sampler_, &covered_);
    guess_embedded_ids(context_.schema, name_index_, sampler_, guesses);
    for (const Guess& each : guesses.links) report(each);
    for (const UnresolvedColumn& each : guesses.unresolved) report(each, guesses.links);
    for (const Bundle& bundle : bundles_of(context_.schema)) {
      check_labels(bundle);
      for (const graph::Link* link : bundle) check_condition(*link);
      for (const graph::Link* link : bundle) check_content_type(*link);
      check_members(bundle);
    }
    for (const auto& [table, why] : sampler_.read_errors()) {
      findings_.warn(
          "unread",
          fmt::format("{} was not sampled, so only its names were checked: {}", table, why),
          "let this role read it, or check again when it is not locked");
    }
  }

 private:
  // A table may be in one environment and not in another, so a stale entry is no error.
  void resolve(const config::Ignored& entry) {
    try {
      const sql::Table& table =
          graph::find_table(context_.database.catalog, entry.columns, entry.place);
      ignored_.push_back(
          {{&table}, graph::find_columns(table, entry.columns.columns, entry.place)});
    } catch (const Error& error) {
      findings_.warn("ignore", error.what(), "correct or remove the entry");
    }
  }

  bool is_ignored(const graph::End& from) {
    const bool found = std::ranges::any_of(ignored_, [&](const graph::End& entry) {
      const auto is_named = [&](const sql::Column* column) {
        return std::ranges::count(entry.columns, column->name, &sql::Column::name) > 0;
      };
      return graph::covers(entry.relation, from.relation) &&
             (entry.columns.empty() || std::ranges::all_of(from.columns, is_named));
    });
    findings_.ignored += found ? 1 : 0;
    return found;
  }

  static std::string fix_for(const graph::End& from, const std::string& link) {
    return fmt::format("add under links: - {}\nor under ignore: - {{from: {}, reason: WHY}}", link,
                       end_text(from));
  }

  // A key that refuses deletions would block each entity that it refers to, and nobody chose that.
  void check_tree(const graph::Entity& entity) {
    const EntityTree tree(context_.database.config, context_.schema.links(), entity.key.table());
    covered_.insert(tree.tables.begin(), tree.tables.end());
    const auto add = [&](const Guess& link, const graph::End& at, const std::string& message) {
      if (!reported_.emplace(link.from.columns, link.to.columns).second || is_ignored(at)) return;
      findings_.error("key", message,
                      fmt::format("add under links: - {}  # {}",
                                  link_text(link.from, link.to, link.action, link.when),
                                  one_line(link.evidence)));
    };
    for (const Guess& key : tree.keys) {
      add(key, key.from,
          fmt::format("the foreign key from {} to {} blocks the erasure of a {}, and no link says "
                      "whether it should",
                      graph::describe(key.from), key.to.table().label, entity.name()));
    }
    for (const Guess& parent : tree.parents) {
      add(parent, parent.to,
          fmt::format("erasing a {} deletes rows of {}, and leaves their other half in {}",
                      entity.name(), parent.to.table().label, parent.from.table().label));
    }
  }

  void report(const Guess& guess) {
    if (!covered_.contains(&guess.to.table().family()) || is_ignored(guess.from)) return;
    const bool is_error = guess.has_exact_name ||
                          (guess.is_likely && (!guess.from.embedded_id || !guess.when.empty()));
    const std::string message =
        fmt::format("{} {} to {}{}, and has no link: {}",
                    graph::describe(guess.from) + graph::describe_embedding(guess.from),
                    is_error ? "looks like a reference" : "may refer", guess.to.table().label,
                    guess.when.empty() ? "" : " where " + guess.when, guess.evidence);
    std::string fix =
        fix_for(guess.from, link_text(guess.from, guess.to, guess.action, guess.when));
    if (const auto why = obstacle_to(guess))
      fix = fmt::format("change the table, since {}; then\n{}", *why, fix);
    is_error ? findings_.error("gap", message, fix) : findings_.warn("gap", message, fix);
  }

  // `method_type` beside `method_id` may hold words that are no labels, such as `card`.
  void report(const UnresolvedColumn& unresolved, const std::vector<Guess>& guesses) {
    const graph::End& from = unresolved.from;
    if (unresolved.label == nullptr || is_ignored(from)) return;
    const bool is_polymorphic =
        labels_.holds_content_types(from.table(), *unresolved.label) ||
        std::ranges::any_of(guesses, [&](auto& each) { return each.from.columns == from.columns; });
    for (const Label& label : unresolved.unknown_labels) {
      const bool is_class = !label.name.empty() && absl::ascii_isupper(label.name[0]) &&
                            absl::AsciiStrToUpper(label.name) != label.name;
      report_label(from, *unresolved.label, label, is_polymorphic || is_class);
    }
    if (!unresolved.unknown_labels.empty()) return;
    findings_.warn("label",
                   fmt::format("{} has no link, and no value of {} shows what it refers to",
                               graph::describe(from), unresolved.label->name),
                   fix_for(from, open_link(from, equality_text(*unresolved.label, "LABEL",
                                                               sampler_.dialect()))));
  }

  static std::string open_link(const graph::End& from, const std::string& when) {
    return fmt::format("{{from: {}, to: TABLE, when: {}}}", end_text(from), scalar(when));
  }

  void report_label(const graph::End& from, const sql::Column& column, const Label& label,
                    bool is_error) {
    if (label.value.empty()) return;  // An application writes this for "none".
    const std::string message =
        fmt::format("{}.{} holds {}, which no link from {} covers", from.table().label, column.name,
                    config::quote_input(label.name), from.columns[0]->name);
    const std::string fix =
        fix_for(from, label.to ? link_text(from, *label.to, graph::Action::remove, label.when)
                               : open_link(from, label.when));
    is_error ? findings_.error("label", message, fix) : findings_.warn("label", message, fix);
  }

  // A condition may test more than the label, so any condition that contains the label covers it.
  // A label whose table is unknown may stand for any table, so it is an error too.
  void check_labels(const Bundle& bundle) {
    const sql::Column* column = label_of(bundle, labels_);
    const graph::End& from = bundle[0]->from;
    if (column == nullptr || from.columns.size() != 1) return;
    std::vector<sql::Sql> conditions;
    for (const graph::Link* link : bundle) conditions.push_back(link->when);
    const sql::Sql any = sql::any_of(conditions);
    for (const auto& [value, is_selected] : sampler_.labels({from.relation, {column}}, any)) {
      const Label label = labels_.read(from, *column, value);
      const bool is_spelt = std::ranges::any_of(conditions, [&](const sql::Sql& condition) {
        return std::ranges::all_of(label.literals, [&](const std::string& literal) {
          return condition.show('"').find(literal) != std::string::npos;
        });
      });
      const bool matters = !label.to || covered_.contains(&label.to->table().family());
      if (is_selected || is_spelt || (label.is_exact && !matters) || is_ignored(from)) continue;
      report_label(from, *column, label, matters);
    }
  }

  // A content type's number that was copied from another database means another model here.
  void check_content_type(const graph::Link& link) {
    const graph::End& from = link.from;
    const sql::Column* column = labels_.column_for(from);
    if (column == nullptr || link.when.empty() || link.when_has_query ||
        link.action == graph::Action::keep || !labels_.holds_content_types(from.table(), *column))
      return;
    for (const auto& [value, is_selected] : sampler_.labels({from.relation, {column}}, link.when)) {
      const Label label = labels_.read(from, *column, value);
      if (!is_selected || !label.is_exact || !label.to || &label.to->table() == &link.to.table() ||
          is_parent_pointer(*label.to) || is_parent_pointer(link.to))
        continue;
      const std::optional<Label> own = labels_.of_table(from, *column, link.to.table());
      findings_.error("label",
                      fmt::format("{}: content type {} is {} in this database, and not {}",
                                  link.place.text, value, label.name, link.to.table().label),
                      own ? "give it `when: " + scalar(own->when) + "`" : "correct its `when`");
    }
  }

  // With no `when`, deleting user 7 would take the rows of post 7. A foreign key rules that out,
  // and so does the name in `user_id`, unless the label of users stands among the others.
  void check_condition(const graph::Link& link) {
    const graph::End& from = link.from;
    const sql::Column* column = labels_.column_for(from);
    if (column == nullptr || !link.when.empty() || from.embedded_id ||
        link.action == graph::Action::keep ||
        std::ranges::count(from.table().foreign_keys, sql::names_of(from.columns),
                           &sql::ForeignKey::columns) > 0) {
      return;
    }
    std::optional<Label> own;
    std::optional<graph::End> other;
    for (const auto& [value, hit] : sampler_.labels({from.relation, {column}}, sql::all_of({}))) {
      const Label label = labels_.read(from, *column, value);
      if (!label.to) continue;
      if (&label.to->table() == &link.to.table()) {
        own = label;
      } else {
        other = label.to;
      }
    }
    const Candidates named = name_index_.of_column(from.table(), *from.columns.front());
    const bool is_named = !named.empty() && named[0].rule == Candidate::Rule::table_name &&
                          &named[0].to.table() == &link.to.table();
    if (!other || (is_named && !own) || is_ignored(from)) return;
    findings_.error(
        "label",
        fmt::format("{}: with no `when`, it takes rows that refer to {} for those of {}",
                    link.place.text, other->table().label, link.to.table().label),
        fmt::format("give it `when: {}`, and each other label a link of its own",
                    scalar(own ? own->when : equality_text(*column, "LABEL", sampler_.dialect()))));
  }

  void check_members(const Bundle& bundle) {
    const graph::Link& first = *bundle.front();
    const sql::Table* top = &first.from.table();
    const auto has_columns = [&](const sql::Table& table) {
      return std::ranges::all_of(first.from.columns,
                                 [&](auto* each) { return table.column(each->name) != nullptr; });
    };
    while (top->parent != nullptr && has_columns(*top->parent)) top = top->parent;
    std::vector<std::string> lacking;
    for (const sql::Table* member : top->members()) {
      const auto has_it = [&](const graph::Link* link) {
        return graph::covers(link->from.relation, {member, true});
      };
      // The parent of inheriting tables seldom holds rows.
      if (!member->children.empty() || std::ranges::any_of(bundle, has_it)) continue;
      if (!is_ignored({{member}, first.from.columns})) lacking.push_back(member->label);
    }
    if (lacking.empty()) return;
    const graph::End whole{{top}, first.from.columns};
    findings_.warn(
        "partition",
        fmt::format("{} refers to {} in {}, but not in {}", graph::describe(whole),
                    first.to.table().label, first.from.table().label, fmt::join(lacking, ", ")),
        fmt::format("add the foreign key there, or under links: - {}",
                    link_text(whole, first.to, first.action)));
  }

  const CheckContext& context_;
  Findings& findings_;
  NameIndex name_index_;
  Sampler sampler_;
  Labels labels_;
  TableSet covered_;  // with the tables behind the foreign keys that are not decided yet
  std::set<std::pair<sql::Columns, sql::Columns>> reported_;
  std::vector<graph::End> ignored_;
};

}  // namespace

void check_gaps(const CheckContext& context) {
  GapFinder(context).run();
}

}  // namespace sexton::discovery
