#include "graph/embedded_ids.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/reach.h"
#include "sql/embedded_ids.h"

namespace sexton::graph {
namespace {

using sql::Sql;
using sql::TypeClass;

bool can_hold_text(const sql::Column& column) {
  return column.type_class == TypeClass::text || column.type_class == TypeClass::dynamic ||
         column.type.ends_with("citext");
}

// Returns what the column would have to be, unless it is that.
std::optional<std::string> type_needed(const sql::Embedding& embedding) {
  const sql::Column& holder = *embedding.holder;
  if (embedding.is_sql_array()) {
    const bool has_texts = !holder.type.starts_with("json") && !holder.type.starts_with("bytea");
    if (has_texts && embedding.path && embedding.path->text() == "$[*]") return std::nullopt;
    return "an array needs `path: \"$[*]\"`, and elements that are numbers, texts or UUIDs";
  }
  if (embedding.path) {
    if (can_hold_text(holder) || holder.type.starts_with("json")) return std::nullopt;
    if (holder.is_container && holder.type_class != TypeClass::other) return std::nullopt;
    return "`path` needs JSON, text or an array";
  }
  if (holder.is_container) return "say where the ID is in it, with `path`";
  if (can_hold_text(holder)) return std::nullopt;
  if (!embedding.prefix.empty()) return "`prefix` needs text";
  if (holder.type_class == TypeClass::uuid || holder.type_class == TypeClass::binary)
    return std::nullopt;
  return "`match: uuid` needs text, bytes or a UUID";
}

bool can_be_named(const sql::Column& key, bool is_uuid) {
  const TypeClass type = key.type_class;
  if (can_hold_text(key) || type == TypeClass::id || type == TypeClass::uuid) return true;
  return is_uuid ? type == TypeClass::binary
                 : type == TypeClass::integer || type == TypeClass::decimal;
}

// The texts of the keys that a row refers to. A list has one, for each row of `from`.
struct ReferredTexts {
  Sql from;
  std::vector<Sql> texts;
};

std::vector<Sql> texts_of_key(const sql::Dialect& dialect, const End& end, const End& referred,
                              const RowValue& row, const Sql& id) {
  std::vector<sql::KeyPart> parts;
  std::size_t id_at = 0;
  for (std::size_t i = 0; i < end.columns.size(); ++i) {
    const sql::Column& column = *end.columns[i];
    if (column.embedding) id_at = i;
    parts.push_back({column.embedding ? id : row(column), &column, referred.columns[i]});
  }
  if (!end.embedded_id) return {dialect.state_dialect().key_text(parts)};
  std::vector<Sql> texts;
  for (Sql& each : sql::spellings_of(*end.embedded_id->embedding, *referred.columns[id_at], id)) {
    parts[id_at].value = std::move(each);
    texts.push_back(dialect.state_dialect().key_text(parts));
  }
  return texts;
}

ReferredTexts referred_texts(const sql::Dialect& dialect, const Link& link, const RowValue& row,
                             KeyTest test) {
  if (!link.from.embedded_id) return {{}, texts_of_key(dialect, link.from, link.to, row, {})};
  const sql::Embedding& embedding = *link.from.embedded_id->embedding;
  const auto ids_in = test == KeyTest::join ? sql::ids_in : sql::shallow_ids_in;
  const sql::EmbeddedIds ids = ids_in(dialect, embedding, row(*embedding.holder));
  std::vector<Sql> texts = texts_of_key(dialect, link.from, link.to, row, ids.id);
  if (ids.from.empty() || texts.size() == 1) return {ids.from, std::move(texts)};
  std::vector<Sql> forms;
  Sql cases;
  for (const Sql& text : texts) {
    cases += Sql(" WHEN {} THEN {}", Sql::number(forms.size()), text);
    forms.emplace_back(Sql("SELECT {} AS sexton_form", Sql::number(forms.size())));
  }
  return {Sql("{} CROSS JOIN ({}) AS sexton_f", ids.from, sql::join(forms, " UNION ALL ")),
          {Sql("(CASE sexton_form{} END)", cases)}};
}

Sql element_goes(const sql::Dialect& dialect, sql::Relation relation, const Link& link,
                 const GoneKeys& gone) {
  const sql::Rows none(link.to.columns.size());
  const auto keys = gone.find(&link);
  sql::Match match{.relation = relation, .keys = keys == gone.end() ? &none : &keys->second};
  for (std::size_t i = 0; i < link.to.columns.size(); ++i)
    match.columns.push_back({link.from.columns[i], link.to.columns[i]});
  return sql::element_filter(dialect, match);
}

}  // namespace

End with_embedding(End end, const config::Embedding& embedding, const sql::Dialect& dialect) {
  end.embedded_id = std::make_shared<const sql::Column>(
      sql::embedded_id_column(dialect, {.holder = end.columns.back(),
                                        .path = JsonPath::parse(embedding.path),
                                        .prefix = embedding.prefix,
                                        .is_uuid = embedding.is_uuid}));
  end.columns.back() = end.embedded_id.get();
  return end;
}

bool edits_value(const config::Link& declared) {
  return declared.on_delete == Action::nullify && declared.embedding &&
         !declared.embedding->path.empty();
}

void embed_id(Link& link, const config::Link& declared, const sql::Dialect& dialect) {
  if (!declared.embedding) return;
  const sql::Column& holder = *link.from.columns.back();
  const sql::Column& key = *link.to.columns.back();
  const std::string name = link.from.table().label + '.' + holder.name;
  link.from = with_embedding(link.from, *declared.embedding, dialect);
  if (const auto needed = type_needed(*link.from.embedded_id->embedding)) {
    throw link.place.error(fmt::format("this link can match no row: {} is {}", name, holder.type),
                           *needed);
  }
  if (!can_be_named(key, declared.embedding->is_uuid)) {
    throw link.place.error(
        fmt::format("this link can match no row: {}.{} is {}", link.to.table().label, key.name,
                    key.type),
        "an ID inside a value names a number, a text or a UUID; bytes need `match: uuid`");
  }
  link.edits_value = edits_value(declared);
  if (!link.edits_value) return;
  if (holder.generated)
    throw link.place.error(fmt::format("{} is generated, so it cannot be written", name));
  link.set = {{&holder, sql::column(holder)}};
}

bool removes_elements(const Link& link) {
  return link.edits_value && is_list(link.from);
}

bool is_list(const End& end) {
  return end.embedded_id && end.embedded_id->embedding->is_list();
}

sql::Columns holders_of(const End& end) {
  sql::Columns columns = end.columns;
  for (const sql::Column*& column : columns) {
    if (column->embedding) column = column->embedding->holder;
  }
  return columns;
}

std::string describe_embedding(const End& end) {
  if (!end.embedded_id) return {};
  const sql::Embedding& embedding = *end.embedded_id->embedding;
  return (embedding.path ? " at " + embedding.path->text() : "") +
         (embedding.prefix.empty() ? "" : " after \"" + embedding.prefix + '"') +
         (embedding.is_uuid ? " as a UUID" : "");
}

Sql each_reference(const sql::Dialect& dialect, const End& end, const Sql& carried,
                   const Sql& source) {
  if (!is_list(end)) return source;
  const sql::Embedding& embedding = *end.embedded_id->embedding;
  std::vector<Sql> inner{carried, Sql("{} AS sexton_list", sql::column(*embedding.holder))};
  std::vector<Sql> outer{carried};
  for (const sql::Column* column : end.columns) {
    if (column->embedding) continue;
    inner.push_back(sql::column(*column));
    outer.emplace_back(Sql("sexton_r.{}", sql::column(*column)));
  }
  const sql::EmbeddedIds ids = sql::ids_in(dialect, embedding, Sql("sexton_r.sexton_list"));
  outer.emplace_back(Sql("{} AS sexton_id", ids.id));
  return Sql(
      "(SELECT {} FROM (SELECT {} FROM {}) AS sexton_r CROSS JOIN {}) AS sexton_references"
      " WHERE sexton_id IS NOT NULL",
      sql::join(outer), sql::join(inner), source, ids.from);
}

std::vector<Sql> key_texts(const sql::Dialect& dialect, const End& end, const End& referred) {
  return texts_of_key(dialect, end, referred, sql::column,
                      end.embedded_id ? sql::column(*end.embedded_id) : Sql());
}

Sql refers_to(const sql::Dialect& dialect, const Link& link, const RowValue& row, const Sql& key,
              KeyTest test) {
  const auto [from, texts] = referred_texts(dialect, link, row, test);
  if (from.empty()) {
    return texts.size() == 1 ? Sql("{} = {}", key, texts.front())
                             : Sql("{} IN ({})", key, sql::join(texts));
  }
  if (test == KeyTest::probe)
    return dialect.embedding_dialect().is_among(
        key, Sql("SELECT {} AS sexton_key FROM {}", texts.front(), from));
  return Sql("{} > 0", sql::count_elements(from, row(*link.from.embedded_id->embedding->holder),
                                           Sql("{} = {}", key, texts.front())));
}

Sql count_references(const sql::Dialect& dialect, const Link& link, const RowValue& row,
                     const Sql& keys, const Sql& key) {
  const auto [from, texts] = referred_texts(dialect, link, row, KeyTest::probe);
  return sql::count_elements(Sql("{} CROSS JOIN {}", from, keys),
                             row(*link.from.embedded_id->embedding->holder),
                             Sql("{} = {}", key, texts.front()));
}

Sql edited_value(const sql::Dialect& dialect, sql::Relation relation, const sql::Column& holder,
                 const std::vector<const Link*>& links, const GoneKeys& gone) {
  const sql::EmbeddingDialect& engine = dialect.embedding_dialect();
  const Sql value("{}.{}", sql::Identifier{relation.table->name}, sql::column(holder));
  Sql edited = value;
  // Several links may take elements out of one array.
  std::map<JsonPath::Steps, std::pair<const sql::Embedding*, std::vector<Sql>>> arrays;
  for (const Link* link : links) {
    if (!link->edits_value || link->from.embedded_id->name != holder.name) continue;
    const sql::Embedding& embedding = *link->from.embedded_id->embedding;
    if (!embedding.is_list()) {
      edited = engine.with_null(embedding, edited);
      continue;
    }
    auto& array = arrays[embedding.steps()];
    array.first = &embedding;
    array.second.push_back(element_goes(dialect, relation, *link, gone));
  }
  for (const auto& [steps, array] : arrays) {
    edited = engine.with_elements(*array.first, edited, value,
                                  Sql("{} IS NOT TRUE", sql::any_of(array.second)));
  }
  return edited;
}

std::optional<std::string> unreadable_values(sql::Transaction& tx, const Link& link) {
  if (!link.from.embedded_id) return std::nullopt;
  const Sql filter =
      sql::unreadable_filter(tx.dialect(), link.from.table(), *link.from.embedded_id->embedding);
  if (filter.empty()) return std::nullopt;
  const Sql count("SELECT count(*) FROM {} WHERE {}", tx.dialect().relation(link.from.relation),
                  sql::all_of({filter, link.when}));
  const std::int64_t rows = tx.query(count).at(0, 0).integer();
  if (rows == 0) return std::nullopt;
  return fmt::format("{} {} of {} {} not valid JSON, so any ID in {} is not found", rows,
                     rows == 1 ? "value" : "values", describe(link.from), rows == 1 ? "is" : "are",
                     rows == 1 ? "it" : "them");
}

std::vector<std::string> unreadable_values(sql::Transaction& tx, const Graph& graph,
                                           const std::vector<sql::Relation>& referred) {
  std::vector<std::string> texts;
  for (const Link& link : graph.links) {
    if (!link.from.embedded_id || !is_among(referred, link.to.relation)) continue;
    if (link.action == Action::keep && !link.collect) continue;
    std::optional<std::string> text = unreadable_values(tx, link);
    if (text && std::ranges::count(texts, *text) == 0) texts.push_back(std::move(*text));
  }
  return texts;
}

}  // namespace sexton::graph
