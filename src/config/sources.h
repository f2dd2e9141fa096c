#pragma once

#include "config/config.h"

// The `sources:` section: other systems' topics, whose messages start deletions.
namespace sexton::config {

// One entry of `when:`. The value at `pointer` must be one of `values`.
struct SourceCondition {
  std::string pointer;
  std::vector<std::string> values;
};

// An entry of `sources:`. Its pointers are valid JSON pointers.
struct Source {
  enum class Format { debezium, cloudevents, json };

  Place place;
  std::string topic;
  Format format = Format::json;
  std::string entity;
  std::vector<SourceCondition> when;
  std::optional<std::string> id;  // always set, unless the format is Debezium's
  std::optional<std::string> tenant;
  std::optional<Mark> mark;  // the soft-delete column of another service's table
};

struct Sources {
  std::vector<Source> list;
};

// Empty if the config has no such section.
const std::vector<Source>& sources_of(const Config& config);

// The topics of the sources, without repeats.
std::vector<std::string> source_topics(const Config& config);

}  // namespace sexton::config
