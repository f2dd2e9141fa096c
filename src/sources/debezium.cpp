#include "sources/debezium.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>

#include "sources/column_values.h"
#include "sources/document.h"

namespace sexton::sources {
namespace {

using Kind = Change::Kind;

// A value, and its schema if the message has one.
struct Described {
  const Document* value = nullptr;
  const Document* schema = nullptr;

  Described at(const std::string& name) const {
    Described field{member(value, name)};
    if (const Document* fields = member(schema, "fields")) {
      for (const Document& each : *fields) {
        if (text_of(member(&each, "field")) == name) field.schema = &each;
      }
    }
    return field;
  }
};

Described unwrap(const Document& document) {
  if (document.is_null()) return {};
  if (!document.contains("payload") || (!document.contains("schema") && document.size() > 1))
    return {&document};
  return {member(&document, "payload"), member(&document, "schema")};
}

// Heartbeats, schema changes and the ends of transactions, if they are routed to the same topic.
bool is_bookkeeping(const Document& event) {
  return (event.size() == 1 && event.contains("ts_ms")) || event.contains("ddl") ||
         event.contains("event_count");
}

std::optional<std::int64_t> number_in(const Document* value) {
  std::int64_t number = 0;
  if (!absl::SimpleAtoi(text_of(value).value_or(""), &number)) return std::nullopt;
  return number;
}

// PostgreSQL has `lsn`, and MySQL the other three. The name of its log file ends in a number.
std::string log_position_in(const Document* source) {
  std::string position;
  for (const char* name : {"lsn", "file", "pos", "row"}) {
    const std::string text = text_of(member(source, name)).value_or("");
    std::uint64_t number = 0;
    if (absl::SimpleAtoi(text.substr(text.rfind('.') + 1), &number))
      position += fmt::format("{:016x}", number);
  }
  return position;
}

// Reads the event of one row's change.
class RowChange {
 public:
  RowChange(const Rule& rule, const Message& message, Described event)
      : rule_(rule), message_(message), event_(event) {}

  Reading read(const std::string& op) {
    if (op == "d") {
      // A change of the primary key comes as a delete and an insert.
      if (message_.headers.contains("__debezium.newkey")) return {};
      return {.change = change(Kind::deleted, event_.at("before"))};
    }
    const Outcome otherwise = op == "r" ? Outcome::snapshot : Outcome::unmatched;
    const Described after = event_.at("after");
    try {
      const std::optional<bool> is_marked = rule_.source.mark ? mark_in(after) : false;
      if (!is_marked) return {op == "u" ? Outcome::no_mark : otherwise};
      if (!*is_marked) return alive(op == "r" ? Kind::found_alive : Kind::alive, otherwise);
    } catch (const Unreadable&) {
      if (op == "u") throw;
    }
    if (op != "u") return {otherwise};
    const std::optional<bool> was_marked = mark_in(event_.at("before"));
    if (was_marked.value_or(false)) return {};
    Change marked = change(was_marked ? Kind::marked : Kind::found_marked, after);
    marked.was_live =
        rule_.source.mark && was_live(*rule_.source.mark, mark_value(event_.at("before")));
    return {.change = marked};
  }

 private:
  // Such a message is no deletion, so it is not a dead letter if it names no entity.
  Reading alive(Kind kind, Outcome otherwise) {
    try {
      return {otherwise, change(kind, event_.at("after"))};
    } catch (const Unreadable&) {
      return {otherwise};
    }
  }

  const Document* mark_value(const Described& row) const {
    if (!rule_.source.mark || row.value == nullptr || !row.value->is_object()) return nullptr;
    const config::Name& column = rule_.source.mark->column;
    if (row.value->contains(column.text)) return &row.value->at(column.text);
    for (const auto& item : row.value->items()) {
      if (!column.quoted && absl::EqualsIgnoreCase(item.key(), column.text)) return &item.value();
    }
    return nullptr;
  }

  // Returns nothing if the event does not have the row, or the row does not have the column.
  std::optional<bool> mark_in(const Described& row) const {
    const Document* value = mark_value(row);
    if (value == nullptr || !rule_.source.mark) return std::nullopt;
    return means_deleted(*rule_.source.mark, *value);
  }

  // A custom key, such as a plain string, is as good as none.
  void read_key() {
    try {
      key_document_ = parse(message_.key, "the key");
    } catch (const Unreadable&) {
      return;
    }
    key_ = unwrap(key_document_);
    if (key_.value != nullptr && !key_.value->is_object()) key_ = {};
  }

  Change change(Kind kind, const Described& row) {
    if (!message_.key.empty()) read_key();
    const Document* source = event_.at("source").value;
    Change found{.kind = kind,
                 .changed_at = number_in(member(source, "ts_ms")),
                 .log_position = log_position_in(source),
                 .emitted_at = number_in(event_.at("ts_ms").value)};
    std::string tenant_column;
    if (rule_.source.tenant || rule_.tenant) {
      const KeyColumn tenant = rule_.tenant.value_or(KeyColumn());
      tenant_column =
          column_of(rule_.source.tenant, tenant.name.empty() ? "tenant_id" : tenant.name);
      if (rule_.tenant || row.at(tenant_column).value != nullptr)
        found.tenant = read_column(kind, row, tenant_column, tenant.type);
    }
    const std::string id_column = rule_.source.id || !rule_.id.name.empty()
                                      ? column_of(rule_.source.id, rule_.id.name)
                                      : only_key_column(tenant_column);
    found.id = read_column(kind, row, id_column, rule_.id.type);
    found.digest =
        digest_of(Document::array({int(kind), found.changed_at.value_or(0), found.log_position,
                                   text_of(mark_value(row)).value_or("")}));
    return found;
  }

  // A pointer names a column by its last part: `/id` and `/before/id` are the same.
  static std::string column_of(const std::optional<std::string>& pointer,
                               const std::string& usual) {
    return pointer ? Document::json_pointer(*pointer).back() : usual;
  }

  std::string only_key_column(const std::string& tenant_column) const {
    if (key_.value == nullptr) return "id";
    std::vector<std::string> columns;
    for (const auto& item : key_.value->items()) {
      if (item.key() != tenant_column && !item.key().starts_with("__dbz__"))
        columns.push_back(item.key());
    }
    if (columns.size() == 1) return columns[0];
    throw Unreadable("the row's key is not one column: give the source an `id`, and any `tenant`");
  }

  std::string read_column(Kind kind, const Described& row, const std::string& name,
                          KeyColumn::Type type) const {
    const bool is_in_key = key_.at(name).value != nullptr;
    const Described field = is_in_key ? key_.at(name) : row.at(name);
    if (kind == Kind::deleted && !is_in_key && has_only_key(row)) {
      throw Unreadable(fmt::format(
          "the event has only the row's key, and not {}: give the table REPLICA IDENTITY FULL",
          name));
    }
    return key_in(field.value, field.schema, type, "the column " + name);
  }

  // Unless PostgreSQL logs whole rows, a delete's other columns are null, or zero if NOT NULL.
  bool has_only_key(const Described& row) const {
    if (text_of(member(event_.at("source").value, "connector")) != "postgresql") return false;
    if (key_.value == nullptr || row.value == nullptr || !row.value->is_object()) return false;
    return std::ranges::all_of(row.value->items(), [&](const auto& item) {
      const std::string text = text_of(&item.value()).value_or("");
      return key_.value->contains(item.key()) || text == "false" || text == "AA==" ||
             text.starts_with("1970-01-01") || text.find_first_not_of("0.-") == std::string::npos;
    });
  }

  const Rule& rule_;
  const Message& message_;
  Described event_;
  Document key_document_;
  Described key_;
};

}  // namespace

Reading read_change_event(const Rule& rule, const Message& message) {
  if (message.payload.empty()) return {Outcome::null_payload};
  const Document document = parse(message.payload, "the payload");
  const Described event = unwrap(document);
  if (event.value == nullptr) return {Outcome::null_payload};
  if (!event.value->is_object()) throw Unreadable("the payload is not a JSON object");
  const std::string op = text_of(event.at("op").value).value_or("");
  if (op == "t" || op == "m" || (op.empty() && is_bookkeeping(*event.value))) return {};
  if (op != "c" && op != "r" && op != "u" && op != "d") {
    throw Unreadable(
        "it is not a change event, since it has no op that is known; a flattened event needs "
        "`format: json`");
  }
  if (!matches(*event.value, rule.source.when)) return {};
  return RowChange(rule, message, event).read(op);
}

}  // namespace sexton::sources
