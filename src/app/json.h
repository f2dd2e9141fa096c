#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "base/counts.h"
#include "base/error.h"
#include "base/time.h"
#include "cascade/run_control.h"

namespace sexton {

// Keeps the members of an object in the order in which they were added.
using Json = nlohmann::ordered_json;

}  // namespace sexton

// The JSON forms that `--json` and the API have in common.
namespace sexton::app {

enum class JsonLayout { indented, one_line };

// Writes ASCII only. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value, JsonLayout layout);

// Both give null for nothing.
Json time_json(std::optional<Instant> time);
Json seconds_json(std::optional<Duration> duration);

// Splits the qualified ID in an object's `entity_id`, adding `tenant_id` if it has a tenant.
Json with_tenant(Json object);

Json counts_json(const Counts& counts);

// How a run ended, for JSON: `complete`, `max_time`.
std::string ending_name(std::optional<cascade::Halt> halt);

// The same for people: `Stopped at --max-time`.
std::string why_incomplete(cascade::Halt halt);

// An error that carries the part of the result that was known when it happened.
class PartialFailure : public Error {
 public:
  PartialFailure(const Error& error, Json result);

  const Json& result() const { return *result_; }

 private:
  std::shared_ptr<const Json> result_;
};

// The members that an error adds to a result.
Json error_json(const Error& error);

}  // namespace sexton::app
