#include "discovery/draft.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "config/source.h"
#include "config/value.h"
#include "discovery/embedded_guesses.h"
#include "discovery/entity_tree.h"
#include "discovery/secret_names.h"
#include "discovery/table_roles.h"
#include "discovery/yaml_writer.h"

namespace sexton::discovery {
namespace {

// Leaves room for what a person adds.
constexpr std::size_t most_bytes = config::max_source_bytes / 10 * 9;
constexpr std::size_t most_names_in_note = 5;

// Returns the URL only if no part of it can be a secret, and it means the same from any folder.
std::optional<std::string> harmless_url(const sql::Url& url) {
  const std::string& text = url.text;
  if (text.starts_with("sqlite:")) return sql::describe(url);
  const std::size_t login = text.find("://") + 3;
  const std::size_t at = text.rfind('@');
  if (at != std::string::npos && text.find(':', login) < at) return std::nullopt;
  const std::size_t query = text.find('?');
  if (query == std::string::npos) return text;
  const std::vector<std::string> parameters = absl::StrSplit(text.substr(query + 1), '&');
  const auto is_harmless = [](const std::string& each) {
    return each.starts_with("socket=/") ||
           is_among(each.substr(0, each.find('=')), "host port user dbname sslmode ssl-mode");
  };
  return std::ranges::all_of(parameters, is_harmless) ? std::optional(text) : std::nullopt;
}

std::string some_of(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), most_names_in_note);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more == 0 ? "" : fmt::format(" and {} more", more));
}

// Whether a link can say what the foreign key does.
bool can_restate(const graph::Link& key) {
  if (key.from.relation.only || key.to.relation.only) return false;
  if (!can_spell(key.from) || !can_spell(key.to)) return false;
  return key.set.empty() || (key.sets_only_nulls && key.set.size() == key.from.columns.size());
}

// Builds the text of the draft.
class Writer {
 public:
  void line(const std::string& text) { text_ += text + "\n"; }

  // Proposals start `# `, and prose `## `, so that a person or a script can tell them apart.
  void note(const std::string& text) { optional_line("  ## " + one_line(text)); }

  void propose(const std::string& entry, const std::string& evidence = {}) {
    optional_line(
        fmt::format("  # {}{}", entry, evidence.empty() ? "" : "  # " + one_line(evidence)));
  }

  void accept(const Guess& link) {
    optional_line(fmt::format("  - {}  # {}", link_text(link.from, link.to, link.action, link.when),
                              one_line(link.evidence)));
  }

  void section(const std::string& name, const std::string& purpose) {
    line(fmt::format("\n## {}\n{}:", purpose, name));
  }

  const std::string& text() const { return text_; }
  std::size_t left_out() const { return left_out_; }

 private:
  void optional_line(const std::string& text) {
    if (text_.size() + text.size() < most_bytes) return line(text);
    ++left_out_;
  }

  std::string text_;
  std::size_t left_out_ = 0;
};

void write_entities(Writer& out, const Proposals& proposals, bool are_accepted) {
  out.section("entities", "What can be erased by name: `sexton erase user 42`.");
  for (const EntityProposal& each : proposals.entities) {
    const std::string entry =
        fmt::format("{}: {{table: {}{}}}", scalar(each.name), table_text(each.key.table()),
                    each.tenant != nullptr ? ", tenant: " + column_text(*each.tenant) : "");
    are_accepted ? out.line("  " + entry) : out.propose(entry, each.evidence);
  }
}

// The key is written out, so that accepting its entity takes one line. By itself it changes
// nothing.
void write_tables(Writer& out, const Proposals& proposals) {
  out.section("tables", "A mark is set when a row's deletion starts, and cleared by a restore.");
  for (const EntityProposal& each : proposals.entities) {
    if (!each.key.table().declared_key().empty()) continue;
    out.line(fmt::format("  {}: {{key: [{}]}}  # it has no primary key",
                         table_text(each.key.table()), column_text(*each.key.columns.front())));
  }
  for (const MarkProposal& mark : proposals.marks) {
    const std::string column = column_text(*mark.end.columns[0]);
    out.propose(
        fmt::format(
            "{}: {{mark: {}}}", table_text(mark.end.table()),
            mark.values.empty() ? column : fmt::format("{{column: {}, {}}}", column, mark.values)),
        mark.values.empty() ? "its name suggests a soft delete"
                            : "its name suggests a soft delete; check the values");
  }
}

// These are not commented out, since a column that is listed in error is only left out of exports.
void write_secrets(Writer& out, const Schema& schema) {
  bool is_first = true;
  for (const sql::Table* table : schema.tables()) {
    graph::End end{{table}, own_columns(*table)};
    std::erase_if(end.columns, [&](auto* each) { return !looks_secret(table->name, *each); });
    if (end.columns.empty() || !can_spell(end)) continue;
    if (std::exchange(is_first, false)) {
      out.section("export", "Password hashes and tokens, which `sexton export` leaves out.");
      out.line("  secret:");
    }
    out.line("    - " + end_text(end));
  }
}

void write_policies(Writer& out, const Proposals& proposals) {
  out.section("retention", "The largest tables that have a time. Choose each period yourself.");
  for (const PolicyProposal& each : proposals.policies) {
    out.propose(
        fmt::format("- {{name: {}, table: {}, time: {}{}, older_than: 365d}}", scalar(each.name),
                    table_text(each.time.table()), column_text(*each.time.columns[0]),
                    each.unit.empty() ? "" : ", unit: " + each.unit),
        each.evidence);
  }
}

void write_guesses(Writer& out, const std::vector<Guess>& guesses, bool likely, bool are_accepted) {
  std::multimap<std::string, const Guess*> by_target;
  for (const Guess& each : guesses) {
    if (each.is_likely == likely) by_target.emplace(each.to.table().label, &each);
  }
  const sql::Table* last = nullptr;
  for (const auto& [label, guess] : by_target) {
    if (std::exchange(last, &guess->to.table()) != &guess->to.table())
      out.note(fmt::format("{} to {}", likely ? "Likely," : "Possible,", label));
    if (const auto why = obstacle_to(*guess)) {
      out.note(fmt::format("{} cannot be linked: {}", graph::describe(guess->from), *why));
    } else if (needs_review(*guess)) {
      out.note(fmt::format("{} looks like {}, so decide yourself what becomes of its {}",
                           guess->from.table().label,
                           is_audit_log(guess->from.table()) ? "an audit log" : "menus or settings",
                           guess->from.columns.front()->name));
    } else if (are_accepted) {
      out.accept(*guess);
    } else {
      out.propose("- " + link_text(guess->from, guess->to, guess->action, guess->when),
                  guess->evidence);
    }
  }
}

void write_unresolved(Writer& out, const std::vector<UnresolvedColumn>& unresolved) {
  std::map<std::string, std::vector<std::string>> by_name;
  for (const UnresolvedColumn& each : unresolved) {
    if (each.label == nullptr) {
      by_name[each.from.columns[0]->name].push_back(each.from.table().label);
      continue;
    }
    std::vector<std::string> labels;
    for (const Label& label : each.unknown_labels)
      labels.push_back(config::quote_input(label.name));
    out.note(fmt::format("{} may depend on {}, {}", graph::describe(each.from), each.label->name,
                         labels.empty() ? "of which no value was seen"
                                        : "where these name no table: " + some_of(labels)));
  }
  if (!by_name.empty())
    out.note("No table was found for these. If another service owns it, link with `entity: NAME`.");
  for (const auto& [name, tables] : by_name)
    out.note(fmt::format("  {} in {}", name, some_of(tables)));
}

void write_keys(Writer& out, const std::vector<const graph::Link*>& keys) {
  if (keys.empty()) return;
  out.note("Foreign keys act as shown, with no link. Uncomment one to change its on_delete:");
  out.note("`restrict` blocks the deletion of any row that is referred to.");
  for (const graph::Link* key : keys) {
    if (can_restate(*key)) {
      out.propose("- " + link_text(key->from, key->to, key->action));
    } else {
      out.note(fmt::format("{} to {}: {}", graph::describe(key->from), key->to.table().label,
                           key->sets_only_nulls ? action_text(key->action) : "set default"));
    }
  }
}

std::vector<const graph::Link*> keys_within(const Schema& schema) {
  Tables tables = schema.tables();
  std::ranges::sort(tables);
  std::vector<const graph::Link*> keys;
  for (const graph::Link& link : schema.links()) {
    if (link.has_period) continue;  // no link can override it
    if (std::ranges::binary_search(tables, &link.from.table().family())) keys.push_back(&link);
  }
  return keys;
}

// A polymorphic column that has no row for the entity yet, as in a developer's database, will have
// some in production. The link is harmless if it never does.
void add_unseen_labels(Guesses& guesses, const sql::Table& entity, const Labels& labels) {
  std::vector<graph::End> columns;
  for (const Guess& each : guesses.links) {
    if (!each.when.empty()) columns.push_back(each.from);
  }
  for (const UnresolvedColumn& each : guesses.unresolved) {
    if (each.label != nullptr &&
        (each.unknown_labels.empty() || labels.holds_content_types(each.from.table(), *each.label)))
      columns.push_back(each.from);
  }
  for (const graph::End& from : columns) {
    const auto is_known = [&](const Guess& each) {
      return each.from.columns == from.columns && &each.to.table() == &entity;
    };
    const sql::Column& column = *labels.column_for(from);
    const std::optional<Label> label = labels.of_table(from, column, entity);
    if (!label || !label->to || std::ranges::any_of(guesses.links, is_known)) continue;
    guesses.links.push_back({.from = from,
                             .to = *label->to,
                             .when = label->when,
                             .is_likely = true,
                             .evidence = fmt::format("{} can name {}, though no sampled row does",
                                                     column.name, entity.label)});
  }
}

void write_tree(Writer& out, const EntityTree& tree, std::vector<UnresolvedColumn> unresolved) {
  if (!tree.keys.empty()) out.note("Without a link, each of these foreign keys blocks the erasure");
  for (const Guess& key : tree.keys) {
    if (can_spell(key.from) && can_spell(key.to)) out.accept(key);
  }
  if (!tree.parents.empty()) out.note("A row of a parent table goes with the row that inherits it");
  for (const Guess& parent : tree.parents) out.accept(parent);
  write_guesses(out, tree.guesses, true, true);
  write_guesses(out, tree.guesses, false, false);
  std::erase_if(unresolved, [](auto& each) { return each.unknown_labels.empty(); });
  write_unresolved(out, unresolved);
}

void write_head(Writer& out, const std::optional<std::string>& database, bool is_for_entity) {
  if (is_for_entity) {
    out.line(
        "## Drafted by `sexton init --entity`. Read each link, and change an on_delete that is");
    out.line("## wrong. Then run `sexton check`, and preview with `sexton erase --dry-run`.");
  } else {
    out.line(
        "## Drafted by `sexton init`. Each line that starts with one # is a proposal: uncomment "
        "it");
    out.line("## to accept it. Then run `sexton check`, and preview with --dry-run.");
  }
  out.line("version: 1\ndatabase: " + (database ? scalar(*database) : "${DATABASE_URL}"));
}

}  // namespace

Draft::Draft(sql::Connection& db, const sql::Catalog& catalog, const sql::Url& url,
             const sql::Table* entity)
    : is_for_entity(entity != nullptr) {
  const config::Config none;
  const graph::Graph graph = graph::build(none, catalog, db.dialect());
  const Schema schema(db, catalog, none, graph);
  const std::vector<const graph::Link*> keys = keys_within(schema);
  tables = schema.tables().size();
  foreign_keys = keys.size();
  Sampler sampler(db);
  const NameIndex name_index(schema);
  guesses = guess(schema, name_index, sampler);
  if (entity != nullptr) add_unseen_labels(guesses, *entity, Labels(schema, name_index, sampler));
  guess_embedded_ids(schema, name_index, sampler, guesses);
  std::optional<EntityTree> tree;
  if (entity != nullptr) {
    tree.emplace(none, schema.links(), *entity, guesses.links);
    proposals = propose_entity(schema, *entity, tree->tables, sampler);
  } else {
    proposals = propose(schema, guesses.links, sampler);
  }
  if (tables == 0) warnings.emplace_back("this role sees no table in the database");
  for (const auto& [table, why] : sampler.read_errors())
    warnings.push_back(fmt::format("{} was not sampled, so only its names count: {}", table, why));

  const std::optional<std::string> database = harmless_url(url);
  names_database = database.has_value();
  Writer out;
  write_head(out, database, is_for_entity);
  write_entities(out, proposals, is_for_entity);
  write_tables(out, proposals);
  write_secrets(out, schema);
  if (!tree) write_policies(out, proposals);
  out.section("links",
              "What happens to referring rows: delete, nullify, redact, keep or restrict.");
  if (tree) {
    write_tree(out, *tree, guesses.unresolved);
    guesses.links = tree->guesses;
  } else {
    write_guesses(out, guesses.links, true, false);
    write_guesses(out, guesses.links, false, false);
    write_unresolved(out, guesses.unresolved);
    write_keys(out, keys);
  }
  std::erase_if(guesses.links, needs_review);
  if (tree) {
    std::ranges::copy(tree->keys, std::back_inserter(guesses.links));
    std::ranges::copy(tree->parents, std::back_inserter(guesses.links));
  }
  out.section("ignore", "What `check` should pass over: - {from: logs(user_id), reason: WHY}");
  out.line("\n## With this, the agent scans each link for rows whose parent has gone.");
  out.line(R"(# orphans: {observe: 7d, window: {from: "01:00", to: "05:00", time_zone: UTC}})");
  if (out.left_out() > 0) {
    warnings.push_back(
        fmt::format("{} lines were left out, since a config holds 1 MiB at most; "
                    "--json lists every guess",
                    out.left_out()));
    out.line("## " + warnings.back());
  }
  text = out.text();
}

}  // namespace sexton::discovery
