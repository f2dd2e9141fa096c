#include "sources/reading.h"

#include <array>

#include "sources/debezium.h"
#include "sources/document.h"
#include "sources/events.h"

namespace sexton::sources {

std::string_view name_of(Outcome outcome) {
  constexpr std::array names{"unmatched", "null_payload",    "snapshot", "no_mark", "repeated",
                             "alive",     "already_deleted", "restored", "deleted", "dead_letter"};
  return names.at(std::size_t(outcome));
}

Reading read(const Rule& rule, const Message& message) {
  using Format = config::Source::Format;
  try {
    if (rule.source.format == Format::debezium) return read_change_event(rule, message);
    if (rule.source.format == Format::cloudevents) return read_cloud_event(rule, message);
    return read_json_event(rule, message);
  } catch (const Unreadable& unreadable) {
    return {.outcome = Outcome::dead_letter, .fault = unreadable.what()};
  }
}

}  // namespace sexton::sources
