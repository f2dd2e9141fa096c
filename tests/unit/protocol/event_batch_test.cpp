#include "protocol/event_batch.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace sexton::protocol {
namespace {

const Names user{"user"};

std::vector<Event> deletions(std::size_t count) {
  std::vector<Event> events;
  std::string id = "7d0c6a0e-4a55-4f0b-8a52-0c2f2f1f6ffe";
  for (std::size_t i = 0; i < count; ++i, id = next_event_id(id)) {
    events.push_back({.command = OwnerCommand::deleted,
                      .id = id,
                      .occurred_at = Instant(std::chrono::seconds(1'700'000'000 + i % 2)),
                      .service = "users",
                      .entity_type = "user",
                      .entity_id = std::to_string(i),
                      .deletion = id,
                      .intent = {.operator_id = i == 1 ? "ann" : ""},
                      .is_managed = true});
  }
  return events;
}

std::vector<Event> round_trip(const std::vector<Event>& events) {
  std::vector<Event> all;
  for (const PackedEvents& each : pack(events)) {
    EXPECT_LE(each.payload.size(), largest_event);
    std::ranges::copy(unpack(each.payload, user), std::back_inserter(all));
  }
  for (Event& event : all) event.is_batched = false;
  return all;
}

TEST(EventBatch, CommandsComeBackAsTheyWent) {
  const std::vector<Event> events = deletions(2001);
  EXPECT_EQ(pack(events).size(), 3);
  EXPECT_EQ(round_trip(events), events);
}

TEST(EventBatch, ABatchThatIsTooLongIsHalved) {
  std::vector<Event> events = deletions(1000);
  for (Event& event : events) event.entity_id.append(600, 'x');
  EXPECT_EQ(round_trip(events), events);
}

TEST(EventBatch, EachCommandHasASingleCopyThatOnlyOtherReadersUse) {
  const std::vector<Event> events = deletions(3);
  const std::vector<PackedEvents> copies = single_copies(pack(events).at(0).payload, "user");
  ASSERT_EQ(copies.size(), 3);
  EXPECT_EQ(decode(copies[1].payload, user), events[1]);
  EXPECT_TRUE(unpack(copies[1].payload, user).empty());
  EXPECT_TRUE(single_copies(pack(deletions(1)).at(0).payload, "user").empty());
}

TEST(EventBatch, AnAnswerListsOnlyWhatDiffers) {
  std::vector<Event> events = deletions(1000);
  for (Event& event : events) {
    event = {.reply = Reply::purged,
             .service = "orders",
             .entity_type = "user",
             .entity_id = event.entity_id,
             .deletion = event.deletion,
             .is_batched = true,
             .tables = {{"orders", {.deleted = 3}}}};
  }
  EXPECT_LT(pack(events).at(0).payload.size(), 500);
  events[7].tables = {{"notes", {.redacted = 1}}};
  const std::vector<Event> read = round_trip(events);
  ASSERT_EQ(read.size(), events.size());
  for (const std::size_t i : {0, 7, 999}) {
    EXPECT_EQ(read[i].deletion, events[i].deletion);
    EXPECT_EQ(read[i].tables, events[i].tables);
  }
}

TEST(EventBatch, AWrongCountIsRefused) {
  const std::string payload = pack(deletions(2)).at(0).payload;
  for (const char* count : {"3", "0", "1001", "-2", "\"2\""}) {
    std::string wrong = payload;
    wrong.replace(wrong.find("\"count\":2") + 8, 1, count);
    EXPECT_THROW(unpack(wrong, user), Malformed) << count;
  }
}

}  // namespace
}  // namespace sexton::protocol
