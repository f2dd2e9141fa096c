#include "exports/export_walk.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cascade/plan/statements.h"
#include "cascade/walk/tenant_check.h"

namespace sexton::exports {
namespace {

using cascade::Step;
using sql::Sql;

constexpr std::size_t keys_per_query = 20'000;

bool has_links(const cascade::Node& node) {
  return !node.steps.empty() || !node.collects.empty();
}

std::vector<cascade::RowId> row_numbers(std::size_t count) {
  std::vector<cascade::RowId> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

ExportWalk::ExportWalk(const cascade::Plan& plan, const OwnLinks& own_links,
                       cascade::PagedReader& reader, std::optional<std::string> tenant,
                       Output output)
    : plan_(plan),
      own_links_(own_links),
      reader_(reader),
      tenant_(std::move(tenant)),
      output_(std::move(output)) {
  for (const cascade::Family& family : plan.families)
    is_tracked_.push_back(own_links.revisited.contains(family.table));
  for (const cascade::Node& node : plan.nodes) {
    queued_.emplace_back(node.columns.size());
    for (const auto* steps : {&node.steps, &node.collects, &node.holders}) {
      for (const Step& step : *steps) {
        if (steps != &node.steps || step.finds_duplicates) is_tracked_[step.family] = true;
      }
    }
  }
}

void ExportWalk::run(const cascade::RootKeys& root) {
  if (output_.texts[root.node] != nullptr)
    read(root.node, cascade::statements::linked(reader_.dialect(), *root.step, root.keys));
  if (queued_[root.node].empty())
    enqueue(root.node, cascade::absent_rows(plan_, root, sql::Rows()).first, 0);
  cascade::traverse(plan_, *this, {});
}

// The node's own columns follow the exported ones, if anything needs them.
void ExportWalk::read(std::size_t node, const Sql& filter) {
  const sql::Dialect& dialect = reader_.dialect();
  const cascade::Node& from = plan_.nodes[node];
  std::vector<Sql> selected;
  for (const sql::Column* column : output_.texts[node]->columns())
    selected.push_back(select_for_export(dialect, *column));
  if (selected.empty() || has_links(from) || is_tracked_[from.family] || from.tenant_at)
    selected.push_back(cascade::statements::read_list(dialect, from.columns));
  seen_.start_query();
  reader_.stream(Sql("SELECT {} FROM {} WHERE {}", sql::join(selected),
                     dialect.relation(from.relation), filter),
                 [&](const sql::Rows& rows) { take(node, rows); });
}

void ExportWalk::take(std::size_t node, const sql::Rows& rows) {
  const cascade::Node& from = plan_.nodes[node];
  TableText& text = *output_.texts[node];
  const std::size_t first = text.columns().size();
  std::vector<bool> are_new(rows.size(), true);
  if (is_tracked_[from.family])
    are_new = seen_.add(from.family, rows.columns(first, plan_.family_of(from).identity.size()));
  std::vector<cascade::RowId> wanted = row_numbers(rows.size());
  std::erase_if(wanted, [&](cascade::RowId row) {
    return !are_new[row] ||
           (tenant_ && from.tenant_at &&
            cascade::is_other_tenant(rows.at(row, first + *from.tenant_at), *tenant_));
  });
  const sql::Rows some = wanted.size() == rows.size() ? sql::Rows() : rows.pick(wanted);
  const sql::Rows& own = wanted.size() == rows.size() ? rows : some;
  text.add(own);
  if (has_links(from)) enqueue(node, own, first);
}

void ExportWalk::enqueue(std::size_t node, const sql::Rows& rows, std::size_t first_column) {
  sql::Rows& queued = queued_[node];
  for (std::size_t row = 0; row < rows.size(); ++row) {
    queued.add(rows, row, first_column, queued.width());
    if (queued.size() < keys_per_query) continue;
    pages_.emplace_back(node, store(queued));
    queued = sql::Rows(queued.width());
  }
}

ExportWalk::Spooled ExportWalk::store(const sql::Rows& rows) {
  return {spool_.append(rows.fingerprint(0, 0, rows.size() * rows.width())), rows.width(),
          rows.size()};
}

sql::Rows ExportWalk::load(const Spooled& spooled) const {
  sql::Rows rows(spooled.width);
  rows.add_fingerprinted(spool_.read(spooled.extent), spooled.size * spooled.width);
  return rows;
}

bool ExportWalk::visit_new_rows(const VisitPage& visit) {
  std::size_t node = 0;
  sql::Rows rows;
  if (pages_.empty()) {
    node = std::ranges::find_if_not(queued_, &sql::Rows::empty) - queued_.begin();
    if (node == queued_.size()) return false;
    rows = std::exchange(queued_[node], sql::Rows(queued_[node].width()));
  } else {
    node = pages_.front().first;
    rows = load(pages_.front().second);
    pages_.pop_front();
  }
  visit({node, rows, 0, row_numbers(rows.size())});
  is_at_root_ = false;
  return true;
}

// Two links to the entity itself, such as a message's sender and recipient, can lead to one row.
// The second leaves out the first one's rows, which is much quicker than recording each.
void ExportWalk::follow(const Step& step, cascade::Keys keys) {
  if (keys.values.empty()) return;
  if (step.upward || !step.node) {
    (step.upward ? offers_ : duplicates_).push_back({&step, store(keys.values)});
    return;
  }
  output_.take_keys(step.near(), keys.values);
  const Sql linked = cascade::statements::linked(reader_.dialect(), step, keys.values);
  if (!is_at_root_) return read(*step.node, linked);
  std::vector<Sql>& not_read = not_read_[*step.node];
  read(*step.node, sql::all_of({linked, sql::join(not_read, " AND ")}));
  not_read.push_back(Sql("({}) IS NOT TRUE", linked));
}

bool ExportWalk::collect() {
  bool any = false;
  for (const Deferred& offer : offers_) any |= collect_offered(*offer.step, load(offer.keys));
  return any;
}

// A shared row is the entity's own if all the rows that use it are.
bool ExportWalk::collect_offered(const Step& step, const sql::Rows& keys) {
  const sql::Dialect& dialect = reader_.dialect();
  const std::size_t index = step.node.value_or(0);
  const cascade::Node& node = plan_.nodes[index];
  const sql::Columns& identity = plan_.family_of(node).identity;
  const Sql& unowned = own_links_.unowned.at(step.link - own_links_.graph.links.data());
  const sql::Rows rows = reader_.query(
      Sql("SELECT {} FROM {} WHERE {}", cascade::statements::read_list(dialect, node.columns),
          dialect.relation(node.relation),
          sql::all_of({cascade::statements::linked(dialect, step, keys), unowned})));
  seen_.start_query();
  const std::vector<bool> are_seen = seen_.has(node.family, rows.columns(0, identity.size()));
  std::vector<cascade::Referrers> referrers(rows.size());
  std::vector<cascade::RowId> released = row_numbers(rows.size());
  for (const Step& holder : node.holders) {
    const cascade::Keys held = cascade::keys_of(
        node, holder, rows, released, 0,
        [&](cascade::RowId row) { return !are_seen[row] && !referrers[row].keep_row(); });
    const sql::Columns& columns = plan_.families[holder.family].identity;
    reader_.follow(holder, held.values, columns, columns, [&](const sql::Rows& found) {
      const std::vector<bool> are_own = seen_.has(holder.family, found.columns(1, columns.size()));
      for (std::size_t row = 0; row < found.size(); ++row)
        referrers[held.owners.at(found.at(row, 0).integer())].add(holder, are_own[row]);
      return std::ranges::count(are_own, false) == 0;
    });
  }
  std::erase_if(released, [&](cascade::RowId row) { return !referrers[row].release_row(); });
  if (released.empty()) return false;
  const sql::Rows identities = rows.pick(released).columns(0, identity.size());
  read(index, cascade::statements::among(dialect, node.relation, identity, identities));
  return true;
}

// A link may refer to a value, such as a name, that someone else's row has too.
void ExportWalk::settle_restrictions() {
  seen_.start_query();
  for (const Deferred& each : duplicates_) {
    const Step& step = *each.step;
    const sql::Columns& identity = plan_.families[step.family].identity;
    reader_.follow(step, load(each.keys), identity, identity, [&](const sql::Rows& found) {
      const std::vector<bool> are_own = seen_.has(step.family, found.columns(1, identity.size()));
      if (std::ranges::count(are_own, false) == 0) return true;
      throw Error(ErrorKind::refused,
                  "another row has the same value in " + graph::describe(step.near()) +
                      ", so the rows that refer to it may be someone else's",
                  "nothing was exported; give one of the two another value");
    });
  }
}

}  // namespace sexton::exports
