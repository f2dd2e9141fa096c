#pragma once

#include <map>
#include <set>
#include <vector>

#include "graph/graph.h"

namespace sexton::discovery {

using Tables = std::vector<const sql::Table*>;
using TableSet = std::set<const sql::Table*>;

// The application's tables, with their keys and links. The catalog and the graph must outlive it.
class Schema {
 public:
  Schema(sql::Connection& db, const sql::Catalog& catalog, const config::Config& config,
         const graph::Graph& graph);

  // Leaves out views, archives, Sexton's own tables and partitions.
  const Tables& tables() const { return tables_; }

  const std::vector<graph::Link>& links() const { return graph_.links; }
  const std::vector<graph::Entity>& entities() const { return entities_; }

  // The columns that a reference to the table would name. May be empty.
  const sql::Columns& key(const sql::Table& table) const { return keys_.at(&table); }

  // Whether a link or a foreign key already takes these rows when a row of `to` goes. With no
  // `to`, whether any does.
  bool is_linked(const graph::End& from, const sql::Table* to = nullptr) const;

 private:
  // A link's referring columns. `link` is null for one that names an entity.
  struct Reference {
    graph::End from;
    const graph::Link* link = nullptr;
  };

  bool is_linked(const graph::End& from, const sql::Table* to, int detours) const;

  const graph::Graph& graph_;
  Tables tables_;
  std::vector<graph::Entity> entities_;
  std::map<const sql::Table*, sql::Columns> keys_;
  std::multimap<const sql::Table*, Reference> references_;  // by the referring family
};

// Whether the table is one of Sexton's own.
bool is_state(const sql::Table& table);

// Returns the columns that the table does not inherit from its parent.
sql::Columns own_columns(const sql::Table& table);

// Whether values of `from` could be keys of `to`, if only as their text.
bool can_refer(const sql::Column& from, const sql::Column& to);

// Whether values of `from` could be keys of `to` without any conversion.
bool has_same_type(const sql::Column& from, const sql::Column& to);

}  // namespace sexton::discovery
