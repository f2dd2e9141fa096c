#include "targets/reuse.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <set>

#include "cascade/plan/statements.h"
#include "sql/inspector.h"

namespace sexton::targets {
namespace {

// Only a search field's value can be shared by this many rows. The sender asks again about the
// deliveries that one query has not covered.
constexpr std::int64_t most_matching_rows = 10'000;

const sql::Column delivered_text{.type = "text", .type_class = sql::TypeClass::text};

// The columns by which a target knows a row.
struct RowName {
  store::Names sought;  // are looked up
  store::Names all;     // must be the same, as text
  graph::End end;       // of `sought`
};

RowName row_name_of(const Binding& binding) {
  const auto* search = std::get_if<config::Search>(&binding.target->kind);
  RowName name{.end = {binding.key.relation, {}}};
  name.sought = search != nullptr ? search->value.columns()
                                  : store::Names(sql::names_of(binding.key.columns));
  name.all = search != nullptr ? binding.target->columns() : name.sought;
  for (const std::string& each : name.sought) {
    const auto place = std::ranges::find(binding.names, each) - binding.names.begin();
    name.end.columns.push_back(binding.sources.at(place));
  }
  return name;
}

// Reads each row that has an attempt's values: the attempt's number, and then the binding's
// columns.
sql::Rows rows_named(sql::Transaction& tx, const Binding& binding, const RowName& name,
                     const DeliveryAttempts& attempts) {
  sql::Rows keys(name.sought.size());
  sql::Match match{.relation = name.end.relation, .keys = &keys};
  for (const sql::Column* column : name.end.columns) {
    const bool is_binary = column->type_class == sql::TypeClass::binary;
    match.columns.push_back({column, is_binary ? column : &delivered_text, false});
  }
  for (const DeliveryAttempt* attempt : attempts) {
    for (std::size_t i = 0; i < keys.width(); ++i) {
      const sql::Cell cell = attempt->delivery.cell(name.sought[i]).value_or(sql::Cell());
      if (cell.is_null() || match.columns[i].source == &delivered_text) {
        keys.add(cell);
      } else {
        keys.add({sql::Storage::blob, absl::HexStringToBytes(std::string(cell.bytes))});
      }
    }
  }
  return tx.query(sql::Sql("SELECT sexton_n, {} FROM {} LIMIT {}",
                           cascade::statements::read_list(tx.dialect(), binding.columns()),
                           tx.dialect().join(match), sql::Sql::number(most_matching_rows)));
}

bool have_same(const store::Delivery& a, const store::Delivery& b, const store::Names& columns) {
  return std::ranges::all_of(columns, [&](const std::string& column) {
    return a.cell(column).value_or(sql::Cell()).bytes == b.cell(column).value_or(sql::Cell()).bytes;
  });
}

}  // namespace

const Binding* ReuseCheck::binding_of(sql::Transaction& tx, const config::Target& target) {
  if (!catalog_) {
    catalog_ = tx.inspector().catalog();
    bindings_ = bind(config_, *catalog_, tx.dialect());
  }
  const auto found = std::ranges::find(bindings_, &target, &Binding::target);
  return found == bindings_.end() ? nullptr : &*found;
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
  const Binding* binding = doubted.empty() ? nullptr : binding_of(tx, target);
  if (binding == nullptr) return {};

  const RowName name = row_name_of(*binding);
  const sql::Rows rows = rows_named(tx, *binding, name, doubted);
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
