#include "sql/embedded_ids.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>

#include "base/ids.h"

namespace sexton::sql {
namespace {

using Lookup = Embedding::Lookup;

constexpr std::size_t bytes_in_uuid = 16;

// An index holds only the start of an ID, so that no value is too long to be written.
constexpr std::size_t indexed_characters = 255;

// Leaves room for the tag in the 63 bytes that PostgreSQL allows a name.
constexpr std::size_t longest_index_stem = 48;

// One way to write a UUID as a key. The `x` in `around` stands for its digits.
struct UuidSpelling {
  bool has_hyphens;
  bool is_upper;
  std::string_view around = "x";
};

std::vector<UuidSpelling> uuid_spellings(const Column& referred) {
  if (referred.type_class == TypeClass::uuid) return {{true, false}};
  if (referred.type_class == TypeClass::binary) return {{false, false}};
  return {{true, false},
          {false, false},
          {true, true},
          {false, true},
          {true, false, "{x}"},
          {true, true, "{x}"},
          {true, false, "urn:uuid:x"}};
}

// The source of keys that match nothing but their own text.
const Column& plain_id() {
  static const Column id{.name = "sexton_id", .type = "id", .type_class = TypeClass::id};
  return id;
}

// Turns the text at the path into the ID.
Sql id_of_text(const Dialect& dialect, const Embedding& embedding, Sql text) {
  if (!embedding.prefix.empty()) {
    const auto length =
        std::ranges::count_if(embedding.prefix, [](char byte) { return (byte & 0xc0) != 0x80; });
    text =
        Sql("CASE WHEN substr({}, 1, {}) = {} THEN substr({}, {}) END", text, Sql::number(length),
            literal_of(dialect.state_dialect(), embedding.prefix), text, Sql::number(length + 1));
  }
  if (!embedding.is_uuid) return text;
  return dialect.embedding_dialect().hyphenated(
      Sql("replace(replace(replace(replace(lower({}), 'urn:uuid:', ''), '-', ''), '{', ''), '}', "
          "'')",
          text));
}

// The ID in a value that is no list, and is readable.
Sql only_id(const Dialect& dialect, const Embedding& embedding, const Sql& value) {
  const EmbeddingDialect& engine = dialect.embedding_dialect();
  return id_of_text(
      dialect, embedding,
      embedding.path ? engine.text_at_path(embedding, value) : engine.text(embedding, value));
}

Sql readability(const Dialect& dialect, const Embedding& embedding, const Sql& value) {
  return embedding.path ? dialect.embedding_dialect().is_readable(embedding, value) : Sql();
}

// Values that cannot be read are indexed under the empty text, so that they can be counted.
Sql indexed_expression(const Dialect& dialect, const Embedding& embedding) {
  if (embedding.is_list()) return dialect.embedding_dialect().indexed_list(embedding);
  const Sql value = column(*embedding.holder);
  Sql start("substr({}, 1, {})", only_id(dialect, embedding, value),
            Sql::number(indexed_characters));
  const Sql is_readable = readability(dialect, embedding, value);
  if (is_readable.empty()) return start;
  return Sql("CASE WHEN {} THEN {} WHEN {} IS NOT NULL THEN '' END", is_readable, start, value);
}

// Whether a key has only one spelling in the holder, which an ordinary index can find.
bool is_whole_value(const Dialect& dialect, const Embedding& embedding) {
  const Column& holder = *embedding.holder;
  if (embedding.path) return false;
  if (embedding.is_uuid) {
    return holder.type_class == TypeClass::uuid ||
           (holder.type_class == TypeClass::binary && holder.type == "binary(16)");
  }
  return holder.type_class != TypeClass::other &&
         dialect.embedding_dialect().finds_exact_text(holder);
}

// The ID by which values name this key; NULL if they cannot.
Value id_of_key(const Embedding& embedding, const Column& source, Cell key) {
  if (key.is_null()) return {};
  std::string text(key.bytes);
  if (key.storage == Storage::blob || source.type_class == TypeClass::binary) {
    if (!embedding.is_uuid) return {};
    if (text.size() == bytes_in_uuid) text = absl::BytesToHexString(text);
  }
  if (source.type.starts_with("character(")) text.erase(text.find_last_not_of(' ') + 1);
  if (source.type_class == TypeClass::decimal && key.bytes.find('.') != std::string_view::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  if (!embedding.is_uuid) return Value::text(std::move(text));
  text = canonical_uuid(std::move(text));
  return text.empty() ? Value() : Value::text(std::move(text));
}

Value bytes_of_uuid(Cell id) {
  return Value::blob(absl::HexStringToBytes(fold_uuid(std::string(id.bytes))));
}

// A match with an embedded ID, restated as one that an engine can make. The ID comes last.
class PlainMatch {
 public:
  PlainMatch(const Dialect& dialect, const Match& given, bool is_of_elements)
      : match{.relation = given.relation, .keys = &keys_},
        dialect_(dialect),
        given_(given),
        keys_(given.columns.size()) {
    const auto is_embedded = [](const KeyColumn& each) {
      return each.column->embedding || each.source->embedding;
    };
    at_ = std::size_t(std::ranges::find_if(given.columns, is_embedded) - given.columns.begin());
    const KeyColumn& key = given.columns[at_];
    for (const KeyColumn& each : given.columns) {
      if (&each == &key) continue;
      match.columns.push_back(each);
      if (!is_of_elements) continue;
      // The elements may have a column of the same name.
      Column& qualified = columns_.emplace_back(*each.column);
      qualified.expression = in_table(*each.column);
      match.columns.back().column = &qualified;
    }
    if (key.column->embedding) {
      look_for_holders(*key.column->embedding, *key.source);
    } else {
      look_for_parents(*key.source->embedding, key);
    }
  }
  PlainMatch(const PlainMatch&) = delete;
  PlainMatch& operator=(const PlainMatch&) = delete;

  Match match;  // for a list, with its `elements` and `condition`

 private:
  Sql in_table(const Column& own) const {
    return Sql("{}.{}", Identifier{given_.relation.table->name}, column(own));
  }

  void add_key(std::size_t row, const Value& id) {
    for (std::size_t i = 0; i < keys_.width(); ++i) {
      if (i != at_) keys_.add(given_.keys->at(row, i));
    }
    keys_.add(id.cell());
  }

  void look_for_parents(const Embedding& embedding, KeyColumn key) {
    match.forms = spellings_of(embedding, *key.column, Cell()).size();
    for (std::size_t row = 0; row < given_.keys->size(); ++row) {
      for (const Value& each : spellings_of(embedding, *key.column, given_.keys->at(row, at_)))
        add_key(row, each);
    }
    key.source = key.column->type_class == TypeClass::binary ? key.column : &plain_id();
    match.columns.push_back(key);
  }

  void look_for_holders(const Embedding& embedding, const Column& source) {
    const bool is_whole = embedding.lookup == Lookup::by_column;
    const bool holds_bytes = is_whole && embedding.holder->type_class == TypeClass::binary;
    Rows texts;
    bool are_indexed = true;
    for (std::size_t row = 0; row < given_.keys->size(); ++row) {
      Value id = id_of_key(embedding, source, given_.keys->at(row, at_));
      if (!id.cell().is_null()) {
        are_indexed &= !id.cell().bytes.empty() && id.cell().bytes.size() < indexed_characters;
        const Value whole = Value::text(embedding.prefix + std::string(id.cell().bytes));
        texts.add(whole.cell());
        if (is_whole) id = holds_bytes ? bytes_of_uuid(id.cell()) : whole;
      }
      add_key(row, id);
    }
    if (is_whole) {
      match.columns.push_back({embedding.holder, holds_bytes ? embedding.holder : &plain_id()});
      return;
    }
    const Index* index = inner_index_for(*given_.relation.table, embedding);
    if (embedding.is_list()) return look_in_lists(embedding, index != nullptr ? &texts : nullptr);
    if (are_indexed) return compare(indexed_expression(dialect_, embedding), index);
    compare(ids_in(dialect_, embedding, column(*embedding.holder)).id, nullptr);
  }

  void look_in_lists(const Embedding& embedding, const Rows* indexed_texts) {
    const EmbeddedIds ids = ids_in(dialect_, embedding, in_table(*embedding.holder));
    compare(ids.id, nullptr);
    match.condition = all_of(
        {indexed_texts != nullptr ? dialect_.embedding_dialect().may_list(embedding, *indexed_texts)
                                  : Sql(),
         Sql("{} > 0",
             count_elements(ids.from, in_table(*embedding.holder), dialect_.filter(match)))});
    match.elements = ids.from;
  }

  void compare(const Sql& text, const Index* index) {
    const Column& id = columns_.emplace_back(dialect_.embedding_dialect().text_column(text, index));
    match.columns.push_back({&id, &id});
  }

  const Dialect& dialect_;
  const Match& given_;
  std::size_t at_ = 0;
  Rows keys_;
  std::deque<Column> columns_;
};

bool looks_in_lists(const Match& match) {
  return std::ranges::any_of(match.columns, [](const KeyColumn& each) {
    return each.column->embedding && each.column->embedding->is_list();
  });
}

}  // namespace

Column embedded_id_column(const Dialect& dialect, Embedding embedding) {
  const Column& holder = *embedding.holder;
  const Sql indexed = indexed_expression(dialect, embedding);
  if (is_whole_value(dialect, embedding)) {
    embedding.lookup = Lookup::by_column;
  } else if (!indexed.empty()) {
    const bool is_holder = indexed.show('"') == column(holder).show('"');
    embedding.lookup = is_holder ? Lookup::by_elements : Lookup::by_expression;
    embedding.index_tag = '_' + sha256(indexed.show('"')).substr(0, 10);
  }
  Sql id = embedding.is_list() ? Sql("sexton_id") : ids_in(dialect, embedding, column(holder)).id;
  return {.name = holder.name,
          .type = "id",
          .type_class = TypeClass::id,
          .generated = holder.generated,
          .virtual_value = holder.virtual_value,
          .expression = std::move(id),
          .embedding = std::make_shared<const Embedding>(std::move(embedding))};
}

EmbeddedIds ids_in(const Dialect& dialect, const Embedding& embedding, const Sql& value) {
  const EmbeddingDialect& engine = dialect.embedding_dialect();
  if (embedding.is_list()) {
    return {engine.elements(embedding, value),
            Sql("({})", id_of_text(dialect, embedding, engine.text_in_element(embedding)))};
  }
  const Sql id = only_id(dialect, embedding, value);
  const Sql is_readable = readability(dialect, embedding, value);
  return {
      {},
      is_readable.empty() ? Sql("({})", id) : Sql("(CASE WHEN {} THEN {} END)", is_readable, id)};
}

EmbeddedIds shallow_ids_in(const Dialect& dialect, const Embedding& embedding, const Sql& value) {
  const EmbeddingDialect& engine = dialect.embedding_dialect();
  const Sql id = engine.one_row(id_of_text(dialect, embedding, Sql("sexton_t.atom")));
  if (id.empty() || (!embedding.is_uuid && (!embedding.path || embedding.prefix.empty())))
    return ids_in(dialect, embedding, value);
  EmbeddedIds texts{{}, engine.text(embedding, value)};
  if (embedding.path)
    texts = ids_in(dialect, {.holder = embedding.holder, .path = embedding.path}, value);
  return {
      join({texts.from, Sql("{} AS sexton_t", engine.one_row(texts.id)), Sql("{} AS sexton_i", id)},
           " CROSS JOIN "),
      Sql("sexton_i.atom")};
}

// MySQL 8.4 loses track of an outer column that only a JSON_TABLE reads. It then finds no row for
// EXISTS, and under a view takes the subquery for a constant.
Sql count_elements(const Sql& from, const Sql& value, const Sql& condition) {
  return Sql("(SELECT count(*) FROM {} WHERE {} IS NOT NULL AND {})", from, value, condition);
}

std::map<std::string, std::string> escaped_names(const Embedding& embedding) {
  std::map<std::string, std::string> names;
  for (const JsonPath::Steps& steps : {embedding.steps(), embedding.steps_in_element()}) {
    for (const JsonPath::Step& step : steps) {
      const auto* name = std::get_if<std::string>(&step);
      if (name == nullptr) continue;
      const std::string plain = '"' + *name + '"';
      const std::string lower = nlohmann::json(*name).dump(-1, ' ', true);
      std::string upper = lower;
      for (auto at = upper.find('\\'); at != std::string::npos; at = upper.find('\\', at + 1))
        upper.replace(at + 2, 4, absl::AsciiStrToUpper(upper.substr(at + 2, 4)));
      for (const std::string& each : {lower, upper, absl::StrReplaceAll(lower, {{"/", "\\/"}}),
                                      absl::StrReplaceAll(plain, {{"/", "\\/"}})}) {
        if (each != plain) names[each] = plain;
      }
    }
  }
  return names;
}

std::vector<Sql> spellings_of(const Embedding& embedding, const Column& referred, const Sql& id) {
  if (!embedding.is_uuid) return {id};
  std::vector<Sql> all;
  for (const UuidSpelling& each : uuid_spellings(referred)) {
    Sql text = each.has_hyphens ? id : Sql("replace({}, '-', '')", id);
    if (each.is_upper) text = Sql("upper({})", text);
    if (each.around != "x")
      text = Sql("replace('{}', 'x', {})", Sql::trusted(std::string(each.around)), text);
    all.push_back(std::move(text));
  }
  return all;
}

std::vector<Value> spellings_of(const Embedding& embedding, const Column& referred, Cell id) {
  if (!embedding.is_uuid) return {Value(id)};
  std::vector<Value> all;
  for (const UuidSpelling& each : uuid_spellings(referred)) {
    std::string text(id.bytes);
    if (!each.has_hyphens) std::erase(text, '-');
    if (each.is_upper) absl::AsciiStrToUpper(&text);
    all.push_back(Value::text(absl::StrReplaceAll(std::string(each.around), {{"x", text}})));
  }
  if (referred.type_class == TypeClass::binary) all.clear();
  if (all.empty() || referred.type_class == TypeClass::dynamic) all.push_back(bytes_of_uuid(id));
  if (id.is_null()) std::ranges::fill(all, Value());
  return all;
}

bool has_embedded_id(const Match& match) {
  return std::ranges::any_of(match.columns, [](const KeyColumn& each) {
    return each.column->embedding || each.source->embedding;
  });
}

Sql embedded_filter(const Dialect& dialect, const Match& match) {
  const PlainMatch plain(dialect, match, looks_in_lists(match));
  return plain.match.elements.empty() ? dialect.filter(plain.match) : plain.match.condition;
}

Sql embedded_join(const Dialect& dialect, const Match& match) {
  return dialect.join(PlainMatch(dialect, match, looks_in_lists(match)).match);
}

Sql element_filter(const Dialect& dialect, const Match& match) {
  return dialect.filter(PlainMatch(dialect, match, true).match);
}

Sql unreadable_filter(const Dialect& dialect, const Table& table, const Embedding& embedding) {
  const EmbeddingDialect& engine = dialect.embedding_dialect();
  const Sql value = column(*embedding.holder);
  const Sql is_readable = readability(dialect, embedding, value);
  if (is_readable.empty()) return {};
  Sql seek;
  if (const Index* index = inner_index_for(table, embedding); index != nullptr) {
    seek = embedding.is_list()
               ? engine.may_list(embedding, Rows())
               : Sql("{} = ''",
                     column(engine.text_column(indexed_expression(dialect, embedding), index)));
  }
  return all_of({seek, Sql("{} IS NOT NULL AND NOT ({})", value, is_readable)});
}

const Index* inner_index_for(const Table& table, const Embedding& embedding) {
  const auto found = std::ranges::find_if(table.inner_indexes, [&](const Index& index) {
    if (embedding.lookup == Lookup::by_elements)
      return index.columns == std::vector{embedding.holder->name};
    return embedding.lookup == Lookup::by_expression && index.name.ends_with(embedding.index_tag);
  });
  return found == table.inner_indexes.end() ? nullptr : &*found;
}

std::string create_inner_index(const Dialect& dialect, const Table& table,
                               const Embedding& embedding) {
  if (embedding.lookup == Lookup::none) return {};
  std::string stem = table.name + '_' + embedding.holder->name;
  if (stem.size() > longest_index_stem) stem = "sexton_" + sha256(stem).substr(0, 10);
  return dialect.embedding_dialect()
      .create_index(table, embedding, stem + embedding.index_tag,
                    Sql("({})", indexed_expression(dialect, embedding)))
      .show(dialect.traits().quote);
}

}  // namespace sexton::sql
