#pragma once

#include <deque>
#include <string>
#include <vector>

#include "config/targets.h"
#include "graph/graph.h"
#include "store/deliveries.h"

namespace sexton::targets {

// A longer value is cut just past this many characters, and its delivery fails.
inline constexpr std::size_t longest_value = 4096;

// A target, resolved against a catalog. It points into the catalog and the config.
struct Binding {
  const config::Target* target = nullptr;
  graph::End key;
  std::string entity_type;  // if its rows are entities

  store::Names names;                   // Delivery::columns
  std::vector<sql::Column> texts;       // for each name: what selects its text
  sql::Columns sources;                 // for each name: its column
  const sql::Column* tenant = nullptr;  // the entity's, which is then among the sources

  // If set, it leaves out the erased rows that a purge has kept. Only a ReuseCheck sets it.
  sql::Sql is_living;

  sql::Columns columns() const;

  // The table's columns that some of `names` stand for.
  graph::End end_of(const store::Names& some) const;

  // Whether the column's value is known from the qualified ID of an entity that has no row.
  bool identifies(const sql::Column* column) const;

  // Builds the delivery for a row, given the values of the row's `columns`.
  store::Delivery delivery(store::DeliveryStep step, sql::Rows values) const;

  // The same for an entity with no row.
  store::Delivery delivery(store::DeliveryStep step, const std::string& id) const;
};

// Resolves the config's targets, with no I/O. Throws a usage error for a template that cannot be
// filled. Leaves out the targets of another service's entity, unless the catalog has its remote
// table.
std::deque<Binding> bind(const config::Config& config, const sql::Catalog& catalog,
                         const sql::Dialect& dialect);

// A template's text for a delivery. Nothing if a value is NULL or was not read.
std::optional<std::string> fill(const config::Template& text, const store::Delivery& delivery);

}  // namespace sexton::targets
