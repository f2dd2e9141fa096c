#include "targets/reuse.h"

#include <algorithm>
#include <set>

#include "sql/inspector.h"
#include "store/claimed_keys.h"
#include "targets/row_lookup.h"

namespace sexton::targets {
namespace {

// Only a search field's value can be shared by this many rows. The sender asks again about the
// deliveries that one query has not covered.
constexpr std::int64_t most_matching_rows = 10'000;

// The columns by which a target knows a row.
struct RowName {
  store::Names sought;  // are looked up
  store::Names all;     // must be the same, as text
  graph::End end;       // of `sought`
};

RowName row_name_of(const Binding& binding) {
  const auto* search = std::get_if<config::Search>(&binding.target->kind);
  RowName name;
  name.sought = search != nullptr ? search->value.columns()
                                  : store::Names(sql::names_of(binding.key.columns));
  name.all = search != nullptr ? binding.target->columns() : name.sought;
  name.end = binding.end_of(name.sought);
  return name;
}

sql::Rows sought_values(const RowName& name, const DeliveryAttempts& attempts) {
  sql::Rows texts(name.sought.size());
  for (const DeliveryAttempt* attempt : attempts) {
    for (const std::string& column : name.sought)
      texts.add(attempt->delivery.cell(column).value_or(sql::Cell()));
  }
  return texts;
}

bool have_same(const store::Delivery& a, const store::Delivery& b, const store::Names& columns) {
  return std::ranges::all_of(columns, [&](const std::string& column) {
    return a.cell(column).value_or(sql::Cell()).bytes == b.cell(column).value_or(sql::Cell()).bytes;
  });
}

}  // namespace

const std::deque<Binding>& ReuseCheck::bindings(sql::Transaction& tx) {
  if (!is_bound_) {
    catalog_ = tx.inspector().catalog();
    bindings_ = bind(config_, catalog_, tx.dialect());
    for (Binding& each : bindings_) {
      const auto entity =
          std::ranges::find(config_.entities, each.entity_type, &config::Entity::name);
      if (entity == config_.entities.end() || entity->redact.empty()) continue;
      const sql::Sql row("{}.", sql::Identifier{each.key.table().name});
      each.is_living = sql::Sql(
          "NOT {}",
          store::is_claimed_as_redacted(store_, graph::point_id(each.key),
                                        graph::key_text(tx.dialect(), each.key, each.key, row)));
    }
    is_bound_ = true;
  }
  return bindings_;
}

// Deliveries of one line go in order, so a purge queued on an attempt's line is that delivery or a
// later one. Either way its own row has gone, and any row with its values is a different row.
DeliveryAttempts ReuseCheck::find(sql::Transaction& tx, const config::Target& target,
                                  const DeliveryAttempts& attempts) {
  store::Names lines;
  for (const DeliveryAttempt* attempt : attempts) lines.push_back(attempt->delivery.line);
  const store::Names purged = store::lines_with_purge(tx, store_, lines);
  const std::set<std::string> gone(purged.begin(), purged.end());
  DeliveryAttempts doubted;
  std::ranges::copy_if(attempts, std::back_inserter(doubted), [&](const DeliveryAttempt* attempt) {
    return gone.contains(attempt->delivery.line) ||
           attempt->delivery.step == store::DeliveryStep::redact;
  });
  if (doubted.empty()) return {};
  const auto binding = std::ranges::find(bindings(tx), &target, &Binding::target);
  if (binding == bindings_.cend()) return {};

  const RowName name = row_name_of(*binding);
  const sql::Rows rows =
      rows_with(tx, *binding, name.end, sought_values(name, doubted), most_matching_rows);
  std::set<DeliveryAttempt*> reused;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    DeliveryAttempt* attempt = doubted.at(std::size_t(rows.at(row, 0).integer()));
    const store::Delivery& late = attempt->delivery;
    const store::Delivery living =
        binding->delivery(late.step, rows.slice(row, 1).columns(1, rows.width() - 1));
    const bool is_other =
        gone.contains(late.line) || !have_same(late, living, sql::names_of(binding->key.columns));
    if (is_other && have_same(late, living, name.all)) reused.insert(attempt);
  }
  return {reused.begin(), reused.end()};
}

}  // namespace sexton::targets
