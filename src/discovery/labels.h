#pragma once

#include <map>
#include <optional>
#include <string>

#include "discovery/name_index.h"
#include "discovery/sampler.h"

namespace sexton::discovery {

// One value of the column that says which table a polymorphic reference refers to.
struct Label {
  std::string value;             // as the column holds it
  std::string name;              // `Post`, or `blog.post` for one of Django's content types
  std::string when;              // the condition that selects its rows, in any environment
  std::optional<graph::End> to;  // the key of the table that it names
  bool is_exact = false;         // Django's own naming gives that table, so it is no guess

  // The SQL literals that `when` contains.
  std::vector<std::string> literals;
};

// Recognises polymorphic references: Rails's `owner_type` with `owner_id`, and Django's
// `content_type_id` with `object_id`.
class Labels {
 public:
  // Reads Django's content types, if the database has them. The arguments must outlive it.
  Labels(const Schema& schema, const NameIndex& name_index, Sampler& sampler);

  // Returns the column that says which table `from` refers to, or null if there is none.
  const sql::Column* column_for(const graph::End& from) const;

  // Whether a column holds the IDs of Django's content types.
  bool holds_content_types(const sql::Table& table, const sql::Column& column) const;

  // Interprets one value of `column`, which labels `from`.
  Label read(const graph::End& from, const sql::Column& column, const std::string& value) const;

  // Returns the label that the ORM would write for a row of `table`, if that can be told.
  std::optional<Label> of_table(const graph::End& from, const sql::Column& column,
                                const sql::Table& table) const;

 private:
  struct ContentType {
    std::string app;
    std::string model;
  };

  void read_content_type(const graph::End& from, const sql::Column& column, const ContentType& type,
                         Label& label) const;

  const Schema& schema_;
  const NameIndex& name_index_;
  const sql::Dialect& dialect_;
  const sql::Table* content_type_table_ = nullptr;
  std::map<std::string, ContentType> content_types_;  // by ID
};

}  // namespace sexton::discovery
