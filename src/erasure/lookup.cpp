#include "erasure/lookup.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/entity_id.h"
#include "cascade/walk/tenant_check.h"
#include "config/source.h"
#include "erasure/archives/entity_rows.h"
#include "graph/entity_key.h"
#include "graph/names.h"
#include "graph/secrets.h"
#include "graph/tenants.h"

namespace sexton::erasure {
namespace {

using sql::Sql;

constexpr std::size_t values_at_once = 500;
constexpr std::size_t most_matches = 20'000;
constexpr std::size_t examples_named = 5;

// The IDs of the rows that have one value, and of those that only have one like it.
struct Matches {
  std::vector<std::string> ids;
  std::vector<std::string> similar;
};

std::string first_few(std::vector<std::string> names) {
  const std::size_t more = names.size() - std::min(names.size(), examples_named);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "), more > 0 ? " and more" : "");
}

std::string folded(std::string_view text) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace({text.data(), text.size()}));
}

// Returns the value, and each address in it: people paste `Ada <ada@example.com>`, a mailto link or
// two addresses, and mail programs add invisible characters and curl apostrophes.
std::vector<std::string> spellings_of(const std::string& value) {
  const std::string visible = absl::StrReplaceAll(value, {{"\u00A0", " "},
                                                          {"\u2019", "'"},
                                                          {"\u200B", ""},
                                                          {"\u200E", ""},
                                                          {"\u202A", ""},
                                                          {"\u202C", ""}});
  std::vector<std::string> spellings{folded(visible)};
  for (const auto part : absl::StrSplit(visible, absl::ByAnyChar(" ,;:<>()[]|\""))) {
    if (part.find('@') == part.npos) continue;
    const std::size_t start = part.find_first_not_of('\'');
    const std::string address =
        folded(std::string(part.substr(start, part.find_last_not_of(".'") + 1 - start)));
    if (address != spellings.front()) spellings.push_back(address);
  }
  return spellings;
}

class Finder {
 public:
  Finder(const Database& database, const graph::Entity& entity, const Lookup& lookup)
      : entity_(entity),
        lookup_(lookup),
        dialect_(database.db->dialect()),
        column_(graph::find_column(entity.key.table(), lookup.column, {"--by"})),
        label_(entity.tenant == nullptr && !lookup.tenant.empty()
                   ? graph::tenant_column_of(entity.key.table(), database.config, database.catalog)
                   : nullptr),
        by_{.config = entity.config, .key = {entity.key.relation, {&column_}}} {
    if (graph::is_secret(database.config, database.catalog, entity.key.table(), column_)) {
      throw Error(ErrorKind::usage, fmt::format("{} is secret", graph::describe(by_.key)),
                  "look the entity up by another column");
    }
  }

  // A collation may take letters with and without accents for equal, but they name two people.
  std::vector<Matches> find(sql::Transaction& tx, std::span<const Lookup::Value> values) const {
    sql::Rows keys;
    for (const Lookup::Value& value : values) graph::add_key(by_, value.text, keys);
    // Bytes are given in hexadecimal, but some applications keep text in such a column.
    if (column_.type_class == sql::TypeClass::binary) {
      for (const Lookup::Value& value : values) keys.add({sql::Storage::blob, value.text});
    }
    const sql::Rows rows =
        select(tx, Sql("sexton_n"), dialect_.join(graph::match_keys(by_, keys)), {});
    std::vector<Matches> all(values.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_of_other_tenant(rows, row)) continue;
      const std::size_t index = std::size_t(rows.at(row, 0).integer()) % values.size();
      const bool is_same =
          !is_text() || folded(rows.at(row, 2).bytes) == folded(values[index].text);
      (is_same ? all[index].ids : all[index].similar).emplace_back(rows.at(row, 1).bytes);
    }
    if (is_text()) find_similar(tx, values, all);
    return all;
  }

  // Returns the IDs of the rows in an archive folder that have each value, in any letter case.
  std::vector<Matches> find(const Database& database, const archive::Destination& folder,
                            std::span<const Lookup::Value> values) const {
    std::map<std::string, std::size_t> places;
    for (std::size_t i = 0; i < values.size(); ++i) places.try_emplace(folded(values[i].text), i);
    std::vector<Matches> all(values.size());
    const sql::Column* tenant = entity_.tenant != nullptr ? entity_.tenant : label_;
    for_each_archived_row(
        database, folder, entity_.key.table(), {&entity_.column(), &column_, tenant},
        [&](const std::vector<std::string>& texts) {
          const auto place = places.find(folded(texts[1]));
          if (place == places.end() ||
              cascade::is_other_tenant({sql::Storage::text, texts[2]}, lookup_.tenant))
            return;
          std::vector<std::string>& ids = all[place->second].ids;
          if (ids.size() <= examples_named) ids.push_back(texts[0]);
        });
    return all;
  }

  // `that email`, or `the email of line 3`
  std::string describe(const std::string& place) const {
    return place.empty() ? "that " + column_.name
                         : fmt::format("the {} of {}", column_.name, place);
  }

 private:
  bool is_text() const {
    return column_.type_class == sql::TypeClass::text ||
           column_.type_class == sql::TypeClass::dynamic;
  }

  bool is_of_other_tenant(const sql::Rows& rows, std::size_t row) const {
    return label_ != nullptr && cascade::is_other_tenant(rows.at(row, 3), lookup_.tenant);
  }

  // Returns `first`, and then the texts of each row's ID, value and tenant label.
  sql::Rows select(sql::Transaction& tx, const Sql& first, const Sql& from,
                   const Sql& condition) const {
    const auto text_of = [&](const sql::Column* each) {
      return each == nullptr ? Sql("NULL")
                             : dialect_.state_dialect().text_of(*each, sql::column(*each));
    };
    sql::Rows rows =
        tx.query(Sql("SELECT {}, {}, {}, {} FROM {} WHERE {} LIMIT {}", first,
                     text_of(&entity_.column()), text_of(&column_), text_of(label_), from,
                     sql::all_of({condition, in_tenant()}), Sql::number(most_matches)));
    if (rows.size() < most_matches) return rows;
    throw Error(ErrorKind::refused,
                fmt::format("thousands of rows match, so {} does not identify one {}",
                            graph::describe(by_.key), entity_.name()));
  }

  Sql in_tenant() const {
    if (entity_.tenant == nullptr) return {};
    if (lookup_.tenant.empty()) return Sql("{} IS NULL", sql::column(*entity_.tenant));
    const graph::Entity tenant{.key = {entity_.key.relation, {entity_.tenant}}};
    sql::Rows key;
    graph::add_key(tenant, lookup_.tenant, key);
    return dialect_.filter(graph::match_keys(tenant, key));
  }

  // People type an address in any letter case. This may read the whole table, so it runs only for
  // values that no row has.
  void find_similar(sql::Transaction& tx, std::span<const Lookup::Value> values,
                    std::vector<Matches>& all) const {
    std::vector<Sql> spellings;
    std::vector<Sql> cases;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!all[i].ids.empty()) continue;
      for (const std::string& text : spellings_of(values[i].text)) {
        spellings.emplace_back(Sql("lower({})", sql::Value::text(text)));
        cases.emplace_back(Sql("WHEN {} THEN {}", spellings.back(), Sql::number(i)));
      }
    }
    if (spellings.empty()) return;
    const Sql stored("lower(trim({}))", dialect_.plain_text(column_));
    const sql::Rows rows = select(tx, Sql("CASE {} {} END", stored, sql::join(cases, " ")),
                                  dialect_.relation(entity_.key.relation),
                                  Sql("{} IN ({})", stored, sql::join(spellings)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (!is_of_other_tenant(rows, row))
        all.at(rows.at(row, 0).integer()).similar.emplace_back(rows.at(row, 1).bytes);
    }
  }

  const graph::Entity& entity_;
  const Lookup& lookup_;
  const sql::Dialect& dialect_;
  const sql::Column& column_;
  const sql::Column* label_;  // names a row's tenant, if the entity has no `tenant`
  graph::Entity by_;          // the entity, as if the column were its key
};

void check_lookup(const graph::Entity& entity, const Lookup& lookup) {
  if (entity.key.table().is_remote) {
    throw Error(ErrorKind::usage,
                fmt::format("entity {} has no table here to look it up in", entity.name()),
                "find its ID with `sexton status --by` in the service that owns it");
  }
  for (const Lookup::Value& value : lookup.values) {
    if (config::is_clean_text(value.text) && !folded(value.text).empty()) continue;
    throw Error(ErrorKind::usage,
                fmt::format("the value{}{} is empty, has a control character, or is not UTF-8",
                            value.place.empty() ? "" : " of ", value.place));
  }
}

void expect_no_doubt(const graph::Entity& entity, const std::string& value,
                     const Matches& matches) {
  if (matches.ids.size() > 1) {
    throw Error(
        ErrorKind::refused,
        fmt::format("more than one {} has {}: {}", entity.name(), value, first_few(matches.ids)),
        "nothing was changed; name the right one by its ID");
  }
  if (!matches.ids.empty() || matches.similar.empty()) return;
  throw Error(ErrorKind::refused,
              fmt::format("no {} has {}, but that of {} {} differs only in letter case, accents, "
                          "spaces or the text around it",
                          entity.name(), value, entity.name(), first_few(matches.similar)),
              "nothing was changed; if that is the right one, use its spelling or its ID");
}

std::vector<Matches> find_in_table(Database& database, const Finder& finder,
                                   const std::vector<Lookup::Value>& values) {
  std::vector<Matches> all;
  store::in_parts(values, values_at_once, [&](auto part) {
    std::vector<Matches> some;
    database.read([&](sql::Transaction& tx) { some = finder.find(tx, part); });
    std::ranges::move(some, std::back_inserter(all));
  });
  return all;
}

// A history table that lacks one of the columns has no match.
std::vector<Matches> find_in_history(Database& database, graph::Entity entity, const Lookup& lookup,
                                     const sql::Table& history) {
  const auto in_history = [&](const sql::Column* each) { return history.column(each->name); };
  const sql::Column& column = graph::find_column(entity.key.table(), lookup.column, {"--by"});
  const sql::Column* id = in_history(&entity.column());
  if (id == nullptr || in_history(&column) == nullptr) return {};
  entity.tenant = entity.tenant == nullptr ? nullptr : in_history(entity.tenant);
  entity.key = {{&history}, {id}};
  return find_in_table(database, Finder(database, entity, lookup), lookup.values);
}

// Retention may have archived the entity's own row. Its ID may be someone else's by now, so it is
// only named. An erasure that passes over values would not change an archive that is kept.
void expect_not_archived(Database& database, const graph::Entity& entity, const Lookup& missing) {
  const Finder finder(database, entity, missing);
  for (const archive::Destination& place :
       archives_of(database, entity.key.table(), !missing.missing_ok)) {
    std::vector<Matches> all = place.history != nullptr
                                   ? find_in_history(database, entity, missing, *place.history)
                                   : finder.find(database, place, missing.values);
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::ranges::move(all[i].similar, std::back_inserter(all[i].ids));
      if (all[i].ids.empty()) continue;
      throw Error(ErrorKind::refused,
                  fmt::format("no {} has {}, but {} {} had it when it was archived to {}",
                              entity.name(), finder.describe(missing.values[i].place),
                              entity.name(), first_few(all[i].ids), place.describe()),
                  "nothing was changed; unless that ID is someone else's by now, name it by its "
                  "ID, and give `erase` --missing-ok");
    }
  }
}

}  // namespace

LookupResult find_by(Database& database, const graph::Entity& entity, const Lookup& lookup) {
  check_lookup(entity, lookup);
  const Finder finder(database, entity, lookup);
  LookupResult result;
  std::vector<std::string>& missing = result.not_found;
  Lookup unmatched = lookup;
  unmatched.values.clear();
  const std::vector<Matches> all = find_in_table(database, finder, lookup.values);
  for (std::size_t i = 0; i < all.size(); ++i) {
    const Lookup::Value& value = lookup.values[i];
    expect_no_doubt(entity, finder.describe(value.place), all[i]);
    if (all[i].ids.empty()) {
      missing.push_back(value.place);
      unmatched.values.push_back(value);
    } else {
      result.ids.push_back(all[i].ids[0]);
    }
  }
  if (missing.empty()) return result;
  if (entity.tenant != nullptr && lookup.tenant.empty()) {
    throw Error(
        ErrorKind::usage,
        fmt::format("a look-up needs the tenant, since each {} is identified by tenant and ID",
                    entity.name()),
        "give it with --tenant, or as `tenant` in the HTTP API");
  }
  expect_not_archived(database, entity, unmatched);
  const std::string message =
      fmt::format("no {} has {}", entity.name(), finder.describe(first_few(missing)));
  if (result.ids.empty()) throw Error(ErrorKind::refused, message, "nothing was changed");
  if (!lookup.missing_ok) {
    throw Error(ErrorKind::refused, message,
                "nothing was changed; with --missing-ok, such a value is passed over");
  }
  result.warnings.push_back(fmt::format("{}; values passed over: {}", message, missing.size()));
  return result;
}

std::string without_values(std::string text, const Lookup& lookup) {
  const std::string marker = '[' + lookup.column.text + ']';
  std::string lower = absl::AsciiStrToLower(text);
  const auto is_in_word = [&](std::size_t at) {
    return at < lower.size() && absl::ascii_isalnum(lower[at]);
  };
  for (const Lookup::Value& value : lookup.values) {
    const std::string sought = folded(value.text);
    if (sought.empty()) continue;
    for (std::size_t at = 0; (at = lower.find(sought, at)) != std::string::npos; ++at) {
      if ((at > 0 && is_in_word(at - 1)) || is_in_word(at + sought.size())) continue;
      text.replace(at, sought.size(), marker);
      // No value has a control character, so none is found in a marker.
      lower.replace(at, sought.size(), marker.size(), '\n');
    }
  }
  return text;
}

}  // namespace sexton::erasure
