#include "config/policy.h"

#include <fmt/core.h>

#include <algorithm>

namespace sexton::config {
namespace {

const Value* find(const PolicyText& text, const std::string& key) {
  const auto found = text.values.find(key);
  return found == text.values.end() ? nullptr : &found->second;
}

std::string spell(const PolicyText& text, std::string key) {
  if (!text.from_options) return key;
  std::ranges::replace(key, '_', '-');
  return "--" + key;
}

const Value& require(const PolicyText& text, const std::string& key, std::string hint) {
  if (const Value* value = find(text, key)) return *value;
  throw text.place.error(fmt::format("{} is missing", spell(text, key)), std::move(hint));
}

std::vector<Name> read_times(const PolicyText& text) {
  if (text.times.empty())
    return require(text, "time", "name the column that holds each row's time").columns();
  std::vector<Name> names;
  for (const Value& value : text.times)
    std::ranges::copy(value.columns(), std::back_inserter(names));
  return names;
}

void read_expiry(const PolicyText& text, Policy& policy) {
  if (const Value* unit = find(text, "unit")) policy.unit = unit->unit();
  if (const Value* zone = find(text, "time_zone")) policy.time_zone = zone->time_zone();
  if (const Value* age = find(text, "older_than")) policy.older_than = age->positive_duration();
  if (const Value* before = find(text, "before")) policy.before = before->instant(policy.time_zone);
  if (const Value* first = find(text, "earliest")) {
    policy.earliest = first->instant(policy.time_zone);
  }
  if (const Value* newest = find(text, "keep_newest")) policy.keep_newest = newest->count();
  if (const Value* where = find(text, "where")) policy.where = where->text();
  for (const Value& value : text.per) {
    std::ranges::copy(value.columns(), std::back_inserter(policy.per));
  }
}

void check_expiry(const PolicyText& text, const Policy& policy) {
  const std::string older_than = spell(text, "older_than");
  const std::string before = spell(text, "before");
  const std::string keep_newest = spell(text, "keep_newest");
  if (policy.older_than && policy.before) {
    throw text.place.error(fmt::format("{} and {} both set the cutoff", older_than, before),
                           "keep one of them");
  }
  if (!policy.older_than && !policy.before && !policy.keep_newest) {
    throw text.place.error("nothing says when a row expires",
                           fmt::format("add {}, {} or {}", older_than, before, keep_newest));
  }
  if (policy.keep_newest && policy.times.size() > 1) {
    throw text.place.error(fmt::format("{} needs a single time to rank the rows by", keep_newest),
                           "name one column, or a generated column that holds the earliest time");
  }
  if (!policy.per.empty() && !policy.keep_newest) {
    throw text.place.error(fmt::format("{} needs {}", spell(text, "per"), keep_newest));
  }
}

void read_method(const PolicyText& text, Policy& policy) {
  if (const Value* every = find(text, "every")) policy.every = every->positive_duration();
  if (const Value* reused = find(text, "ids_reused")) policy.ids_reused = reused->flag();
  if (const Value* plan = find(text, "plan")) policy.plan = plan->plan();
  if (!policy.set.empty() && policy.plan != PlanName::automatic && policy.plan != PlanName::atomic)
    throw text.place.error("that plan deletes rows, and `set` keeps them", "leave `plan` out");
  if (const Value* rescue = find(text, "rescue")) {
    if (policy.plan != PlanName::partition) throw rescue->error("needs plan: partition");
    policy.rescue = rescue->count(0, max_batch_size);
  }
  if (const Value* lock = find(text, "max_lock")) {
    if (policy.plan != PlanName::rewrite) throw lock->error("needs plan: rewrite");
    policy.max_lock = lock->positive_duration();
  }
}

}  // namespace

Policy make_policy(const PolicyText& text) {
  Policy policy{.place = text.place, .name = text.name};
  policy.table = require(text, "table", "name the table whose rows expire").table();
  policy.times = read_times(text);
  policy.set = text.set;
  read_expiry(text, policy);
  check_expiry(text, policy);
  read_method(text, policy);
  return policy;
}

std::string key_for(std::string_view option) {
  std::string key(option.substr(2));
  std::ranges::replace(key, '-', '_');
  return key;
}

}  // namespace sexton::config
