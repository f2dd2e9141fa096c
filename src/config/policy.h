#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/value.h"

namespace sexton::config {

// A retention policy as it was given, in the config or as options.
struct PolicyText {
  Place place;
  std::string name;
  std::map<std::string, Value> values;  // by the config's keys
  std::vector<Value> times;             // in place of the value `time`
  std::vector<Value> per;
  std::vector<Assignment> set;
  bool from_options = false;  // then messages say `--older-than` for `older_than`
};

// Throws a usage error unless the values make a policy. Whether `before` has passed is for the
// database's clock to say.
Policy make_policy(const PolicyText& text);

// Returns the config key of a command-line option: `older_than` for `--older-than`.
std::string key_for(std::string_view option);

}  // namespace sexton::config
