#include "discovery/guesser.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "discovery/table_roles.h"
#include "discovery/yaml_writer.h"

namespace sexton::discovery {
namespace {

using Rule = Candidate::Rule;

constexpr std::size_t most_candidates = 5;

// Sampled values support a name if nearly all of them are found in the referred table. They refute
// it only if there are enough of them. They refute an exact table name only if none is found,
// because some orphans are to be expected.
constexpr double backing_share = 0.9;
constexpr std::int64_t enough_to_back = 3;
constexpr double refuting_share = 0.5;
constexpr std::int64_t enough_to_refute = 5;
constexpr std::int64_t enough_to_doubt_a_name = 20;

// Small numbers are keys of most tables, so they point to a table only if they cover this much of
// it.
constexpr std::int64_t rows_per_number = 4;

// This limits the search by values alone, which would otherwise take quadratic time.
constexpr std::size_t most_blind_tries = 2000;

struct Weighed {
  const Candidate* candidate = nullptr;
  Overlap overlap;
  bool is_likely = false;
};

std::string sampled_text(const Overlap& overlap) {
  if (overlap.sampled == 0) return "no values to compare";
  return fmt::format("{} of {} sampled values are there", overlap.found, overlap.sampled);
}

bool is_exact(const Candidate& candidate) {
  return candidate.rule == Rule::table_name && !candidate.has_role;
}

bool refutes(const Overlap& overlap) {
  return overlap.sampled >= enough_to_refute && overlap.share() < refuting_share;
}

// Scores a candidate. Returns nothing if the values or the types rule it out.
std::optional<Weighed> weigh(const Candidate& candidate, Sampler& sampler) {
  const bool same_types =
      std::ranges::equal(candidate.from.columns, candidate.to.columns,
                         [](auto* from, auto* to) { return has_same_type(*from, *to); });

  const Overlap overlap = sampler.overlap(candidate.from, candidate.to);
  const bool finds_none = overlap.sampled > 0 && overlap.found == 0;
  if (is_exact(candidate)) {
    return Weighed{&candidate, overlap, !finds_none || overlap.sampled < enough_to_doubt_a_name};
  }
  if (!same_types && overlap.share() < backing_share) return std::nullopt;
  if (refutes(overlap) || (finds_none && candidate.rule == Rule::precedent)) return std::nullopt;
  const bool is_backed = overlap.found >= enough_to_back && overlap.share() >= backing_share;
  return Weighed{&candidate, overlap, is_backed || (candidate.is_firm && !finds_none)};
}

// A row is seldom owned by a row that only has a role in it, such as its editor.
graph::Action action_for(const Candidate& candidate) {
  const sql::Column& column = *candidate.from.columns.front();
  const bool can_clear = column.nullable && !column.generated;
  if (!candidate.has_role) return graph::Action::remove;
  if (can_clear) return graph::Action::nullify;
  const bool belongs = candidate.rule >= Rule::itself ||
                       std::ranges::count(candidate.from.table().primary_key, column.name) > 0;
  return belongs ? graph::Action::remove : graph::Action::restrict;
}

// Weighs the candidates that names suggest against sampled values.
class Guesser {
 public:
  Guesser(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
          const TableSet* wanted)
      : schema_(schema),
        name_index_(name_index),
        sampler_(sampler),
        labels_(schema, name_index, sampler),
        wanted_(wanted) {}

  Guesses run() && {
    for (const sql::Table* table : schema_.tables()) read_names(*table);
    for (const graph::Link& link : schema_.links()) referred_.insert(&link.to.table());
    for (const Guess& each : guesses_.links) referred_.insert(&each.to.table());
    std::erase_if(guesses_.unresolved, [&](const UnresolvedColumn& each) {
      return each.label == nullptr && try_values(each.from);
    });
    return std::move(guesses_);
  }

 private:
  void read_names(const sql::Table& table) {
    std::set<const sql::Column*> parts;
    for (const Candidate& candidate : name_index_.of_table(table)) {
      if (schema_.is_linked(candidate.from, &candidate.to.table())) continue;
      if (choose({candidate}))
        parts.insert(candidate.from.columns.begin(), candidate.from.columns.end());
    }
    for (const sql::Column* column : own_columns(table)) {
      const graph::End from{{&table}, {column}};
      Candidates candidates = name_index_.of_column(table, *column);
      if (schema_.is_linked(from, candidates.empty() ? nullptr : &candidates[0].to.table()))
        continue;
      const bool has_name = !candidates.empty() && candidates[0].rule < Rule::bare_name &&
                            candidates[0].rule != Rule::precedent;
      if (read_labels(from, has_name ? &candidates[0].to.table() : nullptr)) continue;
      if (candidates.size() > most_candidates) candidates.resize(most_candidates);
      if (choose(candidates) || parts.contains(column) || schema_.key(table) == from.columns)
        continue;
      const bool is_own = words_of(column->name).front() == singular(words_of(table.name).back());
      if (is_named_like_id(*column) && !is_own) guesses_.unresolved.push_back({from});
    }
  }

  // Returns whether the column is half of a polymorphic pair. Beside `event_id`, an `event_type`
  // is that only if its labels name other tables: all of them, or beside one that names events.
  bool read_labels(const graph::End& from, const sql::Table* named) {
    const sql::Column* label = labels_.column_for(from);
    if (label == nullptr || schema_.key(from.table()) == from.columns) return false;
    UnresolvedColumn unresolved{from, label};
    std::vector<Guess> found;
    for (const auto& [text, hit] : sampler_.labels({from.relation, {label}}, sql::all_of({}))) {
      Label read = labels_.read(from, *label, text);
      if (!read.to) {
        unresolved.unknown_labels.push_back(std::move(read));
        continue;
      }
      const Overlap overlap = sampler_.overlap(from, *read.to, *label, text);
      found.push_back({.from = from,
                       .to = *read.to,
                       .when = read.when,
                       .is_likely = read.is_exact || !refutes(overlap),
                       .evidence = fmt::format("{} holds a label that names {}; {}", label->name,
                                               read.to->table().label, sampled_text(overlap)),
                       .has_values = overlap.found > 0});
    }
    const auto is_other = [&](const Guess& each) { return &each.to.table() != named; };
    if (named != nullptr && !labels_.holds_content_types(from.table(), *label)) {
      const auto others = std::ranges::count_if(found, is_other);
      if (others == 0 || (others == std::ssize(found) && !unresolved.unknown_labels.empty()))
        return false;
    }
    if (found.empty() || !unresolved.unknown_labels.empty())
      guesses_.unresolved.push_back(unresolved);
    std::ranges::move(found, std::back_inserter(guesses_.links));
    return true;
  }

  // Chooses the best name that the sampled values do not refute. The values break a tie.
  bool choose(const Candidates& candidates) {
    const auto is_wanted = [&](const Candidate& each) {
      return wanted_ == nullptr || wanted_->contains(&each.to.table().family());
    };
    if (!candidates.empty() && std::ranges::none_of(candidates, is_wanted)) {
      referred_.insert(&candidates.front().to.table());
      return true;
    }
    std::optional<Weighed> best;
    std::string rival;
    for (const Candidate& each : candidates) {
      if (best &&
          (each.rule != best->candidate->rule || each.nearness != best->candidate->nearness))
        break;
      const std::optional<Weighed> next = weigh(each, sampler_);
      if (!next) continue;
      if (!best || next->overlap.found > best->overlap.found) {
        best = next;
        rival.clear();
      } else if (next->overlap.found == best->overlap.found) {
        rival = "; it could as well be " + each.to.table().label;
      }
    }
    if (!best) return false;
    const Candidate& chosen = *best->candidate;
    if (!rival.empty() && !chosen.is_firm && best->overlap.found == 0) return false;
    guesses_.links.push_back(
        {.from = chosen.from,
         .to = chosen.to,
         .action = action_for(chosen),
         .is_likely = best->is_likely && rival.empty(),
         .evidence = fmt::format("{}; {}{}", chosen.reason, sampled_text(best->overlap), rival),
         .has_exact_name = is_exact(chosen) && rival.empty(),
         .has_values = best->overlap.found > 0});
    return true;
  }

  // Returns the keys that this column could refer to, judging by its values and not its name.
  std::vector<graph::End> blind_candidates(const graph::End& from, std::int64_t values) {
    const sql::Column& column = *from.columns.front();
    const bool is_number = column.type_class == sql::TypeClass::integer ||
                           column.type_class == sql::TypeClass::decimal ||
                           sampler_.values(from).at(0, 0).storage == sql::Storage::integer;
    std::vector<graph::End> keys;
    for (const sql::Table* table : schema_.tables()) {
      const sql::Columns& key = schema_.key(*table);
      if (table == &from.table() || key.size() != 1 || !has_same_type(column, *key[0])) continue;
      if (is_number && referred_.contains(table)) continue;
      if (is_number && sampler_.count(*table).rows > values * rows_per_number) continue;
      keys.push_back({{table}, key});
    }
    return keys;
  }

  bool try_values(const graph::End& from) {
    const auto values = std::int64_t(sampler_.values(from).size());
    if (values < enough_to_back) return false;
    const std::vector<graph::End> keys = blind_candidates(from, values);
    if (blind_tries_ + keys.size() > most_blind_tries) return false;
    std::vector<Guess> found;
    for (const graph::End& key : keys) {
      ++blind_tries_;
      const Overlap overlap = sampler_.overlap(from, key);
      if (overlap.share() < backing_share) continue;
      found.push_back({.from = from,
                       .to = key,
                       .action = action_for({.from = from, .has_role = true}),
                       .evidence = "its name says nothing, but " + sampled_text(overlap)});
      if (found.size() > 1) return false;
    }
    if (!found.empty()) guesses_.links.push_back(found.front());
    return !found.empty();
  }

  const Schema& schema_;
  const NameIndex& name_index_;
  Sampler& sampler_;
  Labels labels_;
  const TableSet* wanted_;
  Guesses guesses_;
  TableSet referred_;
  std::size_t blind_tries_ = 0;
};

}  // namespace

Guesses guess(const Schema& schema, const NameIndex& name_index, Sampler& sampler,
              const TableSet* wanted) {
  return Guesser(schema, name_index, sampler, wanted).run();
}

std::optional<std::string> obstacle_to(const Guess& guess) {
  for (const graph::End* end : {&guess.from, &guess.to}) {
    const sql::Table& table = end->table();
    if (table.unsupported) return table.unsupported;
    if (!table.transactional) return table.label + " has no transactions";
    if (!can_spell(*end)) return "a name has a control character";
  }
  return std::nullopt;
}

bool needs_review(const Guess& guess) {
  const sql::Table& table = guess.from.table();
  if (is_audit_log(table)) return true;
  const bool names_owner = guess.has_exact_name || !guess.when.empty();
  return is_administrative(table) && !(names_owner && guess.has_values);
}

}  // namespace sexton::discovery
