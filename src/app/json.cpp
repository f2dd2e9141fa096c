#include "app/json.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "app/wording.h"
#include "base/entity_id.h"

namespace sexton::app {
namespace {

struct EndingWords {
  const char* name;
  const char* sentence;
};

EndingWords words_for(cascade::Halt halt) {
  using enum cascade::Halt;
  switch (halt) {
    case max_time:
      return {"max_time", "Stopped at --max-time"};
    case max_rows:
      return {"max_rows", "Stopped at --max-rows, which the count beforehand had not foreseen"};
    case contended:
      return {"contended", "Some rows stayed locked by others"};
    case paused:
      return {"paused", "Stopped by `sexton pause`, until `sexton resume`"};
    case outdated:
      return {"outdated", "Stopped for a new hold, an install or a change of the schema"};
    case deposed:
      return {"deposed", "Stopped for another agent"};
    case throttled:
      return {"throttled", "Stopped by a throttle"};
    case failed:
      return {"error", "Failed"};
    case interrupted:
      break;
  }
  return {"interrupted", "Interrupted"};
}

const char* kind_name(ErrorKind kind) {
  if (kind == ErrorKind::usage) return "usage";
  return kind == ErrorKind::refused ? "refused" : "failed";
}

}  // namespace

std::string json_text(const Json& value, JsonLayout layout) {
  return value.dump(layout == JsonLayout::indented ? 2 : -1, ' ', true,
                    Json::error_handler_t::replace);
}

Json time_json(std::optional<Instant> time) {
  return time ? Json(format_instant(*time)) : Json();
}

Json seconds_json(std::optional<Duration> duration) {
  return duration ? Json(in_seconds(*duration)) : Json();
}

Json with_tenant(Json object) {
  const EntityId id = split_id(object.at("entity_id").get<std::string>());
  object["entity_id"] = id.id;
  if (id.tenant) object["tenant_id"] = *id.tenant;
  return object;
}

Json counts_json(const Counts& counts) {
  Json object = Json::object();
  for (const auto& [label, table] : counts) {
    object[label] = Json{{"deleted", table.deleted},
                         {"nullified", table.nullified},
                         {"redacted", table.redacted},
                         {"marked", table.marked},
                         {"restored", table.restored}};
  }
  return object;
}

std::string ending_name(std::optional<cascade::Halt> halt) {
  return halt ? words_for(*halt).name : "complete";
}

std::string why_incomplete(cascade::Halt halt) {
  return words_for(halt).sentence;
}

PartialFailure::PartialFailure(const Error& error, Json result)
    : Error(error), result_(std::make_shared<const Json>(std::move(result))) {}

Json error_json(const Error& error) {
  const auto* partial = dynamic_cast<const PartialFailure*>(&error);
  Json members = partial != nullptr ? partial->result() : Json::object();
  members["complete"] = false;
  members["error"] = {
      {"kind", kind_name(error.kind())}, {"message", error.what()}, {"hint", error.hint()}};
  return members;
}

}  // namespace sexton::app
