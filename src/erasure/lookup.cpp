#include "erasure/lookup.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/entity_id.h"
#include "cascade/walk/tenant_check.h"
#include "config/source.h"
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
    const sql::Rows rows =
        select(tx, Sql("sexton_n"), dialect_.join(graph::match_keys(by_, keys)), {});
    std::vector<Matches> all(values.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (is_of_other_tenant(rows, row)) continue;
      const auto index = std::size_t(rows.at(row, 0).integer());
      const bool is_same =
          !is_text() || folded(rows.at(row, 2).bytes) == folded(values[index].text);
      (is_same ? all[index].ids : all[index].similar).emplace_back(rows.at(row, 1).bytes);
    }
    if (is_text()) find_similar(tx, values, all);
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
    std::vector<Sql> missing;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (all[i].ids.empty()) missing.emplace_back(sql::Value::text(folded(values[i].text)));
    }
    if (missing.empty()) return;
    const sql::Rows rows =
        select(tx, Sql("0"), dialect_.relation(entity_.key.relation),
               Sql("lower(trim({})) IN ({})", dialect_.plain_text(column_), sql::join(missing)));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::string text = folded(rows.at(row, 2).bytes);
      for (std::size_t i = 0; i < values.size() && !is_of_other_tenant(rows, row); ++i) {
        if (folded(values[i].text) == text) all[i].similar.emplace_back(rows.at(row, 1).bytes);
      }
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
              fmt::format("no {} has {}, but that of {} {} differs only in letter case, accents or "
                          "spaces",
                          entity.name(), value, entity.name(), first_few(matches.similar)),
              "nothing was changed; if that is the right one, use its spelling or its ID");
}

}  // namespace

LookupResult find_by(Database& database, const graph::Entity& entity, const Lookup& lookup) {
  check_lookup(entity, lookup);
  const Finder finder(database, entity, lookup);
  LookupResult result;
  std::vector<std::string>& missing = result.not_found;
  store::in_parts(lookup.values, values_at_once, [&](auto part) {
    std::vector<Matches> all;
    database.read([&](sql::Transaction& tx) { all = finder.find(tx, part); });
    for (std::size_t i = 0; i < part.size(); ++i) {
      expect_no_doubt(entity, finder.describe(part[i].place), all[i]);
      all[i].ids.empty() ? missing.push_back(part[i].place) : result.ids.push_back(all[i].ids[0]);
    }
  });
  if (missing.empty()) return result;
  if (entity.tenant != nullptr && lookup.tenant.empty()) {
    throw Error(
        ErrorKind::usage,
        fmt::format("a look-up needs the tenant, since each {} is identified by tenant and ID",
                    entity.name()),
        "give it with --tenant, or as `tenant` in the HTTP API");
  }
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

}  // namespace sexton::erasure
