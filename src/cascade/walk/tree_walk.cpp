#include "cascade/walk/tree_walk.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cascade/plan/statements.h"
#include "cascade/walk/tenant_check.h"

namespace sexton::cascade {
namespace {

using sql::Sql;
using Row = SpilledRowSet::Row;

constexpr std::int64_t page_size = 10'000;

// Stored as the parent of an absent row to which `restrict` does not apply.
constexpr std::string_view unrestricted = "unrestricted";

std::vector<RowId> positions(std::size_t count) {
  std::vector<RowId> ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

SpilledRowSet::Kind kind_at_end_of(const Step& step, const Row& from) {
  using enum SpilledRowSet::Kind;
  switch (effect_of(step)) {
    case Effect::remove:
      return from.kind == shared ? shared : to_delete;
    case Effect::nullify:
      return nullified;
    case Effect::redact:
      return redacted;
    case Effect::restrict:
      return restricting;
    case Effect::collect:
      return offered;
  }
  return {};
}

}  // namespace

TreeWalk::TreeWalk(const Plan& plan, sql::Connection& db, RunControl& run_control,
                   const std::vector<RootKeys>& root_keys, std::function<bool(std::size_t)> wants)
    : plan_(plan), tenants_(tenants_of(root_keys)), paged_reader_(db, run_control) {
  for (const Node& node : plan.nodes) {
    for (const Step& each : node.steps) steps_.push_back(&each);
    for (const Step& each : node.collects) steps_.push_back(&each);
  }
  for (const RootKeys& each : root_keys) add_root_keys(each);
  traverse(plan, *this, {.wants = std::move(wants)});
  paged_reader_.rest();
  page_ = {};
}

// Identical rows of a table with no key share an identity, so they are numbered.
SpilledRowSet::RowList TreeWalk::to_spill(std::size_t family, const sql::Rows& found,
                                          std::size_t width) const {
  const Family& rows = plan_.families[family];
  std::map<std::string, int> twins;
  RowList spilled(found.size());
  for (std::size_t row = 0; row < found.size(); ++row) {
    Row& found_row = spilled[row];
    found_row.family = std::int64_t(family);
    found_row.name = fmt::format("{}:{}", family, found.fingerprint(row, 1, rows.identity.size()));
    found_row.values = found.fingerprint(row, 1, width);
    if (rows.address != sql::Address::Kind::content) continue;
    found_row.name += std::to_string(twins[found.fingerprint(row, 0, 1 + rows.identity.size())]++);
  }
  return spilled;
}

// Another tenant's row blocks the deletion, and is left out so that nothing marks or claims it.
// `rows` has a row for each of `spilled`, with Family::tenant in `column`.
void TreeWalk::drop_other_tenants(RowList& spilled, const sql::Rows& rows, std::size_t column) {
  if (tenants_.empty()) return;
  RowList own;
  for (std::size_t row = 0; row < spilled.size(); ++row) {
    const auto tenant = tenants_.find(spilled[row].owner);
    if (tenant == tenants_.end() || !is_other_tenant(rows.at(row, column), tenant->second)) {
      own.push_back(std::move(spilled[row]));
      continue;
    }
    const Cause cause = other_tenant_in(plan_.families[spilled[row].family]);
    obstacles_.try_emplace(tenant->first, cause.text);
    causes_.insert(cause.text);
  }
  spilled = std::move(own);
}

void TreeWalk::add_root_keys(const RootKeys& root_keys) {
  const Node& node = plan_.nodes[root_keys.node];
  sql::Rows present;
  const auto take = [&](const sql::Rows& found) {
    present.append(found.columns(0, 1));
    RowList spilled = to_spill(node.family, found, node.columns.size());
    for (std::size_t row = 0; row < spilled.size(); ++row) {
      spilled[row].owner = root_keys.owners.at(found.at(row, 0).integer());
      spilled[row].node = std::int64_t(root_keys.node);
    }
    if (!root_keys.take_rows) return true;
    if (node.tenant_at) drop_other_tenants(spilled, found, 1 + *node.tenant_at);
    spilled_rows_.add(spilled);
    return true;
  };
  if (!node.relation.table->is_remote) {
    paged_reader_.follow(*root_keys.step, root_keys.keys, plan_.family_of(node).identity,
                         node.columns, take);
  }
  const auto [rows, owners] = absent_rows(plan_, root_keys, present);
  RowList spilled;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    spilled.push_back({.kind = Kind::absent,
                       .name = std::to_string(absent_++),
                       .owner = owners[row],
                       .node = std::int64_t(root_keys.node),
                       .values = rows.fingerprint(row, 0, rows.width()),
                       .parent = std::string(root_keys.absent_is_restricted ? "" : unrestricted)});
  }
  spilled_rows_.add(spilled);
}

bool TreeWalk::visit_new_rows(const VisitPage& visit) {
  std::vector<Sql> open;
  for (std::size_t i = 0; i < plan_.nodes.size(); ++i) {
    const Node& node = plan_.nodes[i];
    if (node.steps.empty() && node.collects.empty()) continue;
    open.push_back(Sql::number(i));
  }
  if (open.empty()) return false;
  RowList page =
      spilled_rows_.read(Sql("kind <= 2 AND node IN ({})", sql::join(open)), visited_, page_size);
  if (page.empty()) return false;
  visited_ = page.back().number;
  for (RowList& spilled : split(std::move(page), &Row::node)) visit_page(std::move(spilled), visit);
  return true;
}

void TreeWalk::revisit_rows(std::size_t node, std::size_t skip, const VisitPage& visit) {
  ensure(skip == 0, "a tree walk asks no keep rule early");
  for_each_page(Sql("kind <= 1 AND node = {}", Sql::number(node)),
                [&](RowList spilled) { visit_page(std::move(spilled), visit); });
}

void TreeWalk::visit_redacted(const Step& step, const std::function<void(const Keys&)>& visit) {
  for_each_page(Sql("kind = 5 AND via = {}", Sql::number(number_of(step))), [&](RowList spilled) {
    page_ = std::move(spilled);
    Keys redacted{sql::Rows(plan_.families[step.family].identity.size()), positions(page_.size())};
    for (const Row& found_row : page_)
      redacted.values.add_fingerprinted(found_row.values, redacted.values.width());
    visit(redacted);
  });
}

void TreeWalk::for_each_page(const Sql& wanted, const std::function<void(RowList)>& take) {
  for (std::int64_t last = 0;;) {
    RowList page = spilled_rows_.read(wanted, last, page_size);
    if (page.empty()) return;
    last = page.back().number;
    take(std::move(page));
  }
}

void TreeWalk::visit_page(RowList spilled, const VisitPage& visit) {
  page_ = std::move(spilled);
  const sql::Rows rows = rows_of(page_);
  visit({std::size_t(page_.front().node), rows, 0, positions(page_.size())});
}

std::int64_t TreeWalk::number_of(const Step& step) const {
  return std::ranges::find(steps_, &step) - steps_.begin();
}

// No row counts as stopped, so that the counts include the whole tree.
RowStore::RowState TreeWalk::state_of(RowId row) {
  const Row& found_row = page_[row];
  const bool is_absent = found_row.kind == Kind::absent;
  return {.is_root = found_row.via < 0,
          .is_absent = is_absent,
          .is_restricted = !is_absent || found_row.parent != unrestricted};
}

sql::Rows TreeWalk::rows_of(const RowList& spilled) const {
  sql::Rows rows(plan_.nodes.at(spilled.front().node).columns.size());
  for (const Row& found_row : spilled) rows.add_fingerprinted(found_row.values, rows.width());
  return rows;
}

void TreeWalk::follow(const Step& step, Keys keys) {
  if (keys.values.empty()) return;
  const Family& family = plan_.families[step.family];
  sql::Columns columns = step.node ? plan_.nodes[*step.node].columns : family.identity;
  const std::size_t width = columns.size();
  // A shared row's tenant counts only once the row is collected.
  std::optional<std::size_t> tenant_at;
  if (effect_of(step) == Effect::remove) tenant_at = plan_.nodes[*step.node].tenant_at;
  if (!step.node && effect_of(step) != Effect::restrict && family.tenant != nullptr) {
    tenant_at = width;
    columns.push_back(family.tenant);
  }
  const std::int64_t via = number_of(step);
  paged_reader_.follow(step, keys.values, family.identity, columns, [&](const sql::Rows& found) {
    RowList more = to_spill(step.family, found, width);
    for (std::size_t row = 0; row < more.size(); ++row) {
      const auto key = std::size_t(found.at(row, 0).integer());
      const Row& from = page_[keys.owners.at(key)];
      more[row].kind = kind_at_end_of(step, from);
      more[row].owner = from.owner;
      more[row].node = std::int64_t(step.node.value_or(0));
      more[row].via = via;
      if (from.kind != Kind::shared)
        more[row].parent = keys.values.fingerprint(key, 0, step.key.size());
    }
    if (tenant_at) drop_other_tenants(more, found, 1 + *tenant_at);
    spilled_rows_.add(more);
    return true;
  });
}

sql::Rows TreeWalk::count_by_key(const Step& step, const sql::Rows& keys) {
  return paged_reader_.query(statements::count_by_key(paged_reader_.dialect(), step, keys));
}

std::vector<bool> TreeWalk::ask(const KeepRule& keep_rule, const sql::Columns& identity,
                                const sql::Rows& keys) {
  std::vector<bool> kept;
  try {
    paged_reader_.look([&](sql::Transaction& tx) { kept = keep_rule.keeps(tx, identity, keys); });
  } catch (const Overflow&) {
    throw Error(ErrorKind::failed, "finding out whether a hold applies takes too many rows",
                "raise batch.max_tree");
  }
  return kept;
}

void TreeWalk::stop(std::span<const RowId> rows, const Cause& cause) {
  for (const RowId row : rows) obstacles_.try_emplace(page_[row].owner, cause.text);
  if (!rows.empty()) causes_.insert(cause.text);
}

bool TreeWalk::collect() {
  bool any = false;
  for_each_page(Sql("kind = 3 AND {}", SpilledRowSet::survives()), [&](RowList page) {
    for (const RowList& offers : split(std::move(page), &Row::node)) any |= collect_offered(offers);
  });
  return any;
}

bool TreeWalk::collect_offered(const RowList& offers) {
  const Node& node = plan_.nodes[offers.front().node];
  const sql::Rows rows = rows_of(offers);
  std::vector<Referrers> referrers(offers.size());
  for (const Step& step : node.holders) {
    const Keys keys = keys_of(node, step, rows, positions(rows.size()), 0,
                              [&](RowId row) { return !referrers[row].keep_row(); });
    const sql::Columns& identity = plan_.families[step.family].identity;
    paged_reader_.follow(step, keys.values, identity, identity, [&](const sql::Rows& found) {
      std::vector<std::string> names;
      for (Row& each : to_spill(step.family, found, identity.size()))
        names.push_back(std::move(each.name));
      const std::vector<bool> to_delete = spilled_rows_.are_to_delete(names);
      for (std::size_t row = 0; row < found.size(); ++row) {
        referrers[keys.owners.at(found.at(row, 0).integer())].add(step, to_delete[row]);
      }
      return std::ranges::count(to_delete, false) == 0;
    });
  }
  RowList going;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    if (referrers[i].release_row()) going.emplace_back(offers[i]).kind = Kind::shared;
  }
  if (node.tenant_at && !going.empty()) drop_other_tenants(going, rows_of(going), *node.tenant_at);
  spilled_rows_.add(going);
  return !going.empty();
}

void TreeWalk::settle_restrictions() {
  paged_reader_.rest();
  const sql::Rows rows = spilled_rows_.query(
      Sql("SELECT DISTINCT owner, via FROM sexton_note WHERE kind = 6 AND {} ORDER BY 1, 2",
          SpilledRowSet::survives()));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Cause cause = restriction_by(plan_, step(rows.at(row, 1).integer()));
    obstacles_.try_emplace(rows.at(row, 0).integer(), cause.text);
    causes_.insert(cause.text);
  }
}

Counts TreeWalk::counts() {
  std::vector<Sql> redacting;
  for (std::size_t node = 0; node < plan_.nodes.size(); ++node) {
    if (plan_.nodes[node].redaction != nullptr) redacting.push_back(Sql::number(node));
  }
  const sql::Rows rows = spilled_rows_.query(
      Sql("SELECT family, CASE WHEN kind <= 1 AND node IN ({}) THEN 5 ELSE max(kind, 1) END,"
          " count(DISTINCT name) FROM sexton_note"
          " WHERE kind <= 1 OR (kind IN (4, 5) AND {}) GROUP BY 1, 2",
          sql::join(redacting), SpilledRowSet::survives()));
  Counts counts;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    TableCounts& table = counts[plan_.families.at(rows.at(row, 0).integer()).table->label];
    const auto kind = Kind(rows.at(row, 1).integer());
    (kind == Kind::nullified  ? table.nullified
     : kind == Kind::redacted ? table.redacted
                              : table.deleted) = rows.at(row, 2).integer();
  }
  return counts;
}

std::vector<SpilledRowSet::RowList> split(SpilledRowSet::RowList spilled, std::int64_t Row::* by) {
  std::vector<SpilledRowSet::RowList> groups;
  std::map<std::int64_t, std::size_t> places;
  for (Row& found_row : spilled) {
    const auto [entry, is_new] = places.try_emplace(found_row.*by, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(std::move(found_row));
  }
  return groups;
}

}  // namespace sexton::cascade
