#include "sources/reading.h"

#include <gtest/gtest.h>

#include <array>

namespace sexton::sources {
namespace {

using Format = config::Source::Format;

// `deleted 7`, `marked a/7`, the fault, or the outcome.
std::string said(const Rule& rule, const Message& message) {
  const Reading reading = read(rule, message);
  if (!reading.fault.empty()) return reading.fault;
  if (!reading.change) return std::string(name_of(reading.outcome));
  const Change& change = *reading.change;
  constexpr std::array kinds{"deleted ", "marked ", "found marked ", "alive ", "found alive "};
  return kinds.at(std::size_t(change.kind)) + (change.tenant.empty() ? "" : change.tenant + '/') +
         change.id;
}

std::string said(const Rule& rule, const std::string& payload, const std::string& key = "") {
  return said(rule, Message{.key = key, .payload = payload});
}

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

const Rule json_rule{{.format = Format::json, .when = {{"/t", {"gone", "7"}}}, .id = "/a~1b/0"}};
const Rule change_rule{{.format = Format::debezium}};

std::string json_id(const std::string& id) {
  return said(json_rule, R"({"t": "gone", "a/b": [)" + id + "]}");
}

TEST(JsonSource, ReadsAnIdWithAllItsDigits) {
  EXPECT_EQ(json_id("9007199254740993"), "deleted 9007199254740993");
  EXPECT_EQ(json_id("-123456789012345678901234567890"), "deleted -123456789012345678901234567890");
  EXPECT_EQ(json_id("42.0"), "deleted 42");
  EXPECT_EQ(json_id(R"("042")"), "deleted 042");
  for (const char* inexact : {"1e3", "1.0e3", "4.5", "9007199254740992.0"})
    EXPECT_TRUE(has(json_id(inexact), "lost digits")) << inexact;
  for (const char* other : {"true", "[1]", "{}", "null", R"("")"})
    EXPECT_TRUE(has(json_id(other), "the ID at /a~1b/0")) << other;
}

TEST(JsonSource, IgnoresWhatDoesNotMatch) {
  EXPECT_EQ(said(json_rule, R"({"t": 7, "a/b": [1]})"), "deleted 1");
  EXPECT_EQ(said(json_rule, "\xEF\xBB\xBF{\"t\": \"Gone\"}\r\n"), "unmatched");
  EXPECT_EQ(said(json_rule, "{}"), "unmatched");
  EXPECT_EQ(said(json_rule, "null"), "null_payload");
  EXPECT_EQ(said(json_rule, ""), "null_payload");
}

TEST(JsonSource, HasLimits) {
  const auto nested = [](std::size_t depth) {
    return R"({"x": )" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}";
  };
  EXPECT_EQ(said(json_rule, nested(deepest_nesting)), "unmatched");
  EXPECT_TRUE(has(said(json_rule, nested(deepest_nesting + 1)), "64 levels"));
  EXPECT_EQ(said(json_rule, "{}" + std::string(largest_message - 2, ' ')), "unmatched");
  EXPECT_TRUE(has(said(json_rule, "{}" + std::string(largest_message, ' ')), "bytes long"));
  EXPECT_TRUE(has(said(json_rule, R"({"t": "kept", "t": "gone"})"), "two members"));
  EXPECT_TRUE(has(said(json_rule, std::string("{}\0{}", 5)), "zero byte"));
  EXPECT_TRUE(has(said(json_rule, "[]"), "not a JSON object"));
  EXPECT_EQ(said(json_rule, R"({"private)"), "the payload is not JSON in UTF-8: see byte 10");
}

TEST(CloudEventSource, HasTheSameDataAndDigestInEachMode) {
  const Rule rule{{.format = Format::cloudevents, .when = {{"/type", {"x"}}}, .id = "/data/u"}};
  const std::string start = R"({"type": "x", "source": "s", "id": "1", )";
  const std::vector<Message> messages{
      {.payload = start + R"("data": {"u": 7}})"},
      {.headers = {{"content-type", "application/cloudevents+json"}, {"ce_type", "y"}},
       .payload = start + R"("data_base64": "eyJ1Ijo3fQ=="})"},
      {.headers = {{"ce_type", "x"}, {"ce_source", "s"}, {"ce_id", "1"}},
       .payload = R"({"u": 7})"}};
  const auto digest = [&](const Message& message) {
    return read(rule, message).change.value_or(Change()).digest;
  };
  for (const Message& each : messages) {
    EXPECT_EQ(said(rule, each), "deleted 7");
    EXPECT_EQ(digest(each), digest(messages[0]));
  }
  EXPECT_EQ(said(rule, Message{.headers = {{"ce_type", "y"}}, .payload = "<xml/>"}), "unmatched");
  EXPECT_TRUE(has(said(rule, R"({"u": 7})"), "not a CloudEvent"));
}

TEST(DebeziumSource, FindsTheId) {
  const std::string event = R"({"op": "d", "before": {"id": 1, "no": 2, "tenant_id": "a"}})";
  EXPECT_EQ(said(change_rule, event), "deleted 1");
  EXPECT_EQ(said(change_rule, R"({"schema": null, "payload": )" + event + "}"), "deleted 1");
  EXPECT_EQ(said(change_rule, event, R"({"schema": {}, "payload": {"no": 2}})"), "deleted 2");
  const std::string key = R"({"tenant_id": "a", "id": 1})";
  EXPECT_TRUE(has(said(change_rule, event, key), "not one column"));
  EXPECT_EQ(said({.source = change_rule.source, .tenant = KeyColumn()}, event, key), "deleted a/1");
}

TEST(DebeziumSource, DoesNotTakeAPlaceholderForAnId) {
  const Rule rule{change_rule.source, {"no"}};
  const std::string start = R"({"op": "d", "source": {"connector": "postgresql"}, "before": )";
  EXPECT_TRUE(has(said(rule, start + R"({"id": 1, "no": 0, "x": ""}})", R"({"id": 1})"), "FULL"));
  EXPECT_EQ(said(rule, start + R"({"id": 1, "no": 0, "x": "y"}})", R"({"id": 1})"), "deleted 0");
}

TEST(DebeziumSource, DecodesDecimalsAndBytes) {
  const auto id = [](KeyColumn::Type type, const std::string& value) {
    return said({change_rule.source, {"id", type}},
                R"({"op": "d", "before": {"id": )" + value + "}}");
  };
  EXPECT_EQ(id(KeyColumn::Type::decimal, R"("AP8=")"), "deleted 255");
  EXPECT_EQ(id(KeyColumn::Type::decimal, R"("255")"), "deleted 255");
  EXPECT_EQ(id(KeyColumn::Type::other, R"({"scale": 1, "value": "ZA=="})"), "deleted 10");
  EXPECT_EQ(id(KeyColumn::Type::bytes, R"("AP8=")"), "deleted 00ff");
  EXPECT_TRUE(has(id(KeyColumn::Type::bytes, R"("00ff")"), "Base64 or hexadecimal"));
  EXPECT_EQ(said(change_rule, R"({"schema": {"fields": [{"field": "before", "fields": [{"field":
      "id", "type": "bytes", "parameters": {"scale": "0"}}]}]},
      "payload": {"op": "d", "before": {"id": "AQAAAAAAAAAB"}}})"),
            "deleted 18446744073709551617");
}

TEST(DebeziumSource, StartsNothingFromOtherEvents) {
  for (const char* event : {R"({"op": "t"})", R"({"ts_ms": 1})", R"({"op": "c", "after": {}})"})
    EXPECT_EQ(said(change_rule, event), "unmatched") << event;
  EXPECT_EQ(said(change_rule, R"({"schema": null, "payload": null})"), "null_payload");
  EXPECT_EQ(said(change_rule, Message{.headers = {{"__debezium.newkey", "{}"}},
                                      .payload = R"({"op": "d", "before": {"id": 1}})"}),
            "unmatched");
  EXPECT_TRUE(has(said(change_rule, R"({"id": 1, "__deleted": "true"})"), "flattened"));
}

std::string update(const config::Mark& mark, const std::string& after,
                   const std::string& before = "null") {
  return said(
      {{.format = Format::debezium, .mark = mark}},
      R"({"op": "u", "after": {"id": 1, "M": )" + after + R"(}, "before": )" + before + "}");
}

TEST(DebeziumSource, ReadsAMark) {
  const config::Mark plain{{"m"}};
  for (const char* set : {"true", "1", "1760000000000000", R"("2025-01-01T00:00:00Z")"})
    EXPECT_EQ(update(plain, set), "found marked 1") << set;
  for (const char* clear : {"null", "false", "0", "-1", "253402214400000", R"("infinity")",
                            R"("1970-01-01T00:00:00Z")"})
    EXPECT_EQ(update(plain, clear), "alive 1") << clear;
  EXPECT_TRUE(has(update(plain, R"("AA==")"), "not a time or a flag"));
  EXPECT_EQ(update(plain, "1", R"({"M": 0})"), "marked 1");
  EXPECT_EQ(update(plain, "1", R"({"M": 1})"), "unmatched");
  EXPECT_EQ(update({{"other"}}, "1"), "no_mark");
}

TEST(DebeziumSource, ReadsAMarkWithValues) {
  const config::Mark active{{"m"}, config::Mark::Values{{"true"}, config::Literal{"false"}}};
  EXPECT_EQ(update(active, "0"), "found marked 1");
  EXPECT_EQ(update(active, "true"), "alive 1");
  EXPECT_EQ(update(active, "null"), "alive 1");
  const config::Mark dated{{"m"}, config::Mark::Values{{"2000-01-01 00:00:00"}}};
  EXPECT_EQ(update(dated, "946684800000"), "alive 1");
  EXPECT_EQ(update(dated, "1760000000000"), "found marked 1");
}

}  // namespace
}  // namespace sexton::sources
