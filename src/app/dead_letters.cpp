#include "app/dead_letters.h"

#include <nlohmann/json.hpp>

#include "app/wording.h"
#include "store/listings.h"

namespace sexton::app {
namespace {

constexpr std::int64_t dead_letters_listed = 200;
constexpr std::size_t payload_bytes_shown = 4000;

}  // namespace

DeadLetterPage list_dead_letters(erasure::Database& database, std::int64_t after) {
  database.expect_installed();
  store::DeadLetters found;
  database.read([&](sql::Transaction& tx) {
    found = store::list_dead_letters(tx, database.store, after, dead_letters_listed + 1);
  });
  const bool has_more = std::ssize(found) > dead_letters_listed;
  if (has_more) found.pop_back();
  for (store::DeadLetter& each : found) each.payload = each.payload.substr(0, payload_bytes_shown);
  return {found, has_more};
}

Json dead_letters_json(const DeadLetterPage& page) {
  Json array = Json::array();
  for (const store::DeadLetter& each : page.dead_letters) {
    array.push_back(Json{{"id", each.id},
                         {"place", each.place},
                         {"cause", each.cause},
                         {"created_at", time_json(each.created_at)},
                         {"payload", each.payload},
                         {"version", each.version()}});
  }
  return {{"dead_letters", array}, {"complete", !page.has_more}};
}

Json replayed_json(const sync::Replayed& replayed) {
  Json still_dead = Json::array();
  for (const store::DeadLetter& each : replayed.still_dead)
    still_dead.push_back(Json{{"id", each.id}, {"cause", each.cause}});
  return {
      {"complete", still_dead.empty()}, {"replayed", replayed.taken}, {"still_dead", still_dead}};
}

Json discarded_json(const store::Ids& ids) {
  return {{"complete", true}, {"discarded", ids.size()}};
}

void expect_all_replayed(const sync::Replayed& replayed) {
  if (replayed.still_dead.empty()) return;
  throw Error(ErrorKind::refused,
              counted(std::ssize(replayed.still_dead), "event", "events") + " still cannot be used",
              "remove the cause and replay again, or discard");
}

}  // namespace sexton::app
