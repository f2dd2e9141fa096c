#include "sources/events.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "sources/column_values.h"
#include "sources/document.h"

namespace sexton::sources {
namespace {

Document parse_payload(const Message& message) {
  Document event = message.payload.empty() ? Document() : parse(message.payload, "the payload");
  if (!event.is_null() && !event.is_object()) throw Unreadable("the payload is not a JSON object");
  return event;
}

Reading deletion_in(const Rule& rule, const Document& event, std::string digest) {
  const config::Source& source = rule.source;
  const std::string pointer = source.id.value_or("");
  Change change{.id = id_in(find(event, pointer), "the ID at " + pointer),
                .was_live = source.mark && was_live(*source.mark, nullptr),
                .digest = std::move(digest)};
  // A tenant that is only a label may be left out.
  if (source.tenant && (rule.tenant || find(event, *source.tenant) != nullptr))
    change.tenant = id_in(find(event, *source.tenant), "the tenant at " + *source.tenant);
  return {.change = change};
}

// Returns the attributes of an event in the binary mode, or null for one in the structured mode.
Document attributes_in(const Message& message) {
  Document attributes;
  for (const auto& [header, value] : message.headers) {
    const std::string name = absl::AsciiStrToLower(header);
    if (name.starts_with("ce_")) attributes[name.substr(3)] = value;
  }
  for (const auto& [header, value] : message.headers) {
    if (attributes.is_null() || !absl::EqualsIgnoreCase(header, "content-type")) continue;
    if (absl::StartsWithIgnoreCase(value, "application/cloudevents")) return nullptr;
    attributes["datacontenttype"] = value;
  }
  return attributes;
}

bool is_in_data(const std::string& pointer) {
  return pointer == "/data" || pointer.starts_with("/data/");
}

bool reads_data(const config::Source& source) {
  return is_in_data(source.id.value_or("")) || is_in_data(source.tenant.value_or("")) ||
         std::ranges::any_of(source.when, is_in_data, &config::SourceCondition::pointer);
}

void decode_base64_data(Document& event) {
  const std::optional<std::string> encoded = text_of(member(&event, "data_base64"));
  if (!encoded) return;
  std::string data;
  if (!absl::Base64Unescape(*encoded, &data)) throw Unreadable("data_base64 is not Base64");
  event["data"] = parse(data, "the event's data");
}

}  // namespace

Reading read_json_event(const Rule& rule, const Message& message) {
  const Document event = parse_payload(message);
  if (event.is_null()) return {Outcome::null_payload};
  if (!matches(event, rule.source.when)) return {};
  return deletion_in(rule, event, digest_of(event));
}

// An event's data may be in any format, so it is parsed only once the attributes have matched.
Reading read_cloud_event(const Rule& rule, const Message& message) {
  Document event = attributes_in(message);
  const bool is_binary = !event.is_null();
  if (!is_binary) event = parse_payload(message);
  if (event.is_null()) return {Outcome::null_payload};
  if (member(&event, "type") == nullptr)
    throw Unreadable("it is not a CloudEvent: it has no ce_type header, and no type");
  std::vector<config::SourceCondition> on_attributes = rule.source.when;
  std::erase_if(on_attributes, [](const auto& each) { return is_in_data(each.pointer); });
  if (!matches(event, on_attributes)) return {};
  if (reads_data(rule.source)) {
    if (!is_binary) decode_base64_data(event);
    if (is_binary && !message.payload.empty())
      event["data"] = parse(message.payload, "the event's data");
    if (!matches(event, rule.source.when)) return {};
  }
  // The specification makes `source` and `id` unique to an event, and the same in its repeats.
  const bool has_id = member(&event, "id") != nullptr;
  return deletion_in(
      rule, event,
      digest_of(has_id ? Document::array({event.value("source", Document()), event["id"]})
                       : event));
}

}  // namespace sexton::sources
