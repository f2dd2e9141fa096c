#pragma once

#include <map>
#include <string>
#include <vector>

#include "discovery/schema.h"
#include "discovery/words.h"

namespace sexton::discovery {

// A reference that the names of some columns suggest.
struct Candidate {
  // The rules by which a name can match, from the strongest to the weakest.
  enum class Rule {
    table_name,  // user_id, for users
    precedent,   // as another column of that name does
    key_name,    // sku, for the table whose key that is
    short_name,  // user_id, for auth_users
    other_key,   // user_email, for a unique column that is not the key
    bare_name,   // user
    itself,      // parent_id
    person,      // created_by, for a table of people
  };

  graph::End from;
  graph::End to;
  Rule rule = Rule::table_name;
  int nearness = 0;       // between those of one rule, the highest wins
  bool has_role = false;  // its name has more words, as in `billing_address_id`
  bool is_firm = true;    // the name is enough, without support from sampled values
  std::string reason;
};

using Candidates = std::vector<Candidate>;

// The names by which columns could refer to each table. Does no I/O.
class NameIndex {
 public:
  explicit NameIndex(const Schema& schema);

  // Returns the best candidate first. Empty if the name suggests nothing, or is the table's own
  // key.
  Candidates of_column(const sql::Table& table, const sql::Column& column) const;

  // References to keys of several columns.
  Candidates of_table(const sql::Table& table) const;

  // The key of the table that a label such as `Post` or `App\Models\Post` names, if just one.
  std::optional<graph::End> of_label(const std::string& label, const sql::Table& from) const;

 private:
  struct Entry {
    graph::End to;
    Candidate::Rule rule = Candidate::Rule::table_name;
    std::string reason;
  };

  void add(const std::string& spelling, const Entry& entry);
  void add_name(const std::string& name, const Entry& entry);
  void add_table(const sql::Table& table);
  void add_precedent(const graph::Link& link);
  Candidates look_up(const graph::End& from, std::span<const std::string> words) const;
  Candidates by_name(const graph::End& from, const Words& words) const;
  Candidates by_role(const graph::End& from, const Words& words) const;

  const Schema& schema_;
  std::map<std::string, std::vector<Entry>> entries_;  // by joined words
  std::vector<std::pair<graph::End, int>> people_;     // and how unusual its name is
};

// Ranks a table name as one for people: 0 for users, higher for less usual names, and otherwise -1.
int place_among_people(const std::string& name);

// Whether the column's name ends like that of a reference, as `carrier_id` does.
bool is_named_like_id(const sql::Column& column);

// Whether the name is one such as `tenant_id`, `org` or `workspace_uuid`.
bool is_named_like_tenant(const sql::Column& column);

}  // namespace sexton::discovery
