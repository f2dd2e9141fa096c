#include "sync/source_messages.h"

#include <nlohmann/json.hpp>

#include "base/entity_id.h"
#include "base/ids.h"
#include "erasure/named_entities.h"
#include "graph/names.h"
#include "protocol/counts_json.h"
#include "protocol/events.h"

namespace sexton::sync {
namespace {

using nlohmann::json;

sources::KeyColumn key_column(const graph::Entity& entity, const sql::Column& column) {
  using Type = sources::KeyColumn::Type;
  return {entity.key.table().is_remote ? "" : column.name,
          column.type_class == sql::TypeClass::binary    ? Type::bytes
          : column.type_class == sql::TypeClass::decimal ? Type::decimal
                                                         : Type::other};
}

sources::Rule bind_source(const config::Source& source, const graph::Entity& entity,
                          const erasure::Database& database) {
  sources::Rule rule{source, key_column(entity, entity.column())};
  if (entity.tenant != nullptr) rule.tenant = key_column(entity, *entity.tenant);
  for (const config::TableOptions& options : database.config.tables) {
    if (!rule.source.mark && options.mark &&
        &graph::find_table(database.catalog, options.table, options.place) == &entity.key.table())
      rule.source.mark = options.mark;
  }
  return rule;
}

json rule_json(const sources::Rule& rule) {
  const config::Source& source = rule.source;
  json all{source.format, source.entity, source.id.value_or(""), source.tenant.value_or("")};
  for (const config::SourceCondition& each : source.when)
    all.push_back({each.pointer, each.values});
  if (rule.tenant) all.push_back(rule.tenant->name);
  if (source.mark) all.push_back(source.mark->column.text);
  if (source.mark && source.mark->values) {
    const config::Mark::Values& values = *source.mark->values;
    all.push_back(values.live.text.value_or(""));
    all.push_back(values.deleted.value_or(config::Literal()).text.value_or(""));
  }
  return all;
}

// Qualifies the change's ID, and returns why it names no entity, if it does not.
std::string qualify_change(const graph::Entity& entity, sources::Change& change) {
  constexpr const char* unfit = " is too long, or has a control character";
  if (!protocol::fits_event(change.id)) return std::string("its ID") + unfit;
  if (!change.tenant.empty() && !protocol::fits_event(change.tenant))
    return std::string("its tenant") + unfit;
  if (entity.tenant != nullptr) change.id = qualify(change.tenant, change.id);
  if (const auto fault = erasure::fault_in(entity, change.id)) return "its ID " + *fault;
  if (!entity.is_owned() && erasure::is_foreign_id(entity, change.id))
    return "its ID is not spelt as a key of " + entity.name();
  return {};
}

}  // namespace

SourceRules::SourceRules(const erasure::Database& database,
                         const std::vector<graph::Entity>& entities, std::string topic)
    : topic_(std::move(topic)) {
  json all;
  for (const config::Source& source : config::sources_of(database.config)) {
    if (source.topic != topic_) continue;
    const graph::Entity& entity = erasure::entity_named(entities, source.entity);
    entities_.push_back(&entity);
    all.push_back(rule_json(rules_.emplace_back(bind_source(source, entity, database))));
  }
  digest_ = sha256(protocol::dump(all));
}

SourceMessage SourceRules::read(std::string place, sources::Message message) const {
  SourceMessage result{std::move(place), std::move(message)};
  for (std::size_t i = 0; i < rules_.size(); ++i) {
    sources::Reading& reading =
        result.readings.emplace_back(sources::read(rules_[i], result.message));
    if (!reading.change) continue;
    std::string fault = qualify_change(*entities_[i], *reading.change);
    if (fault.empty()) continue;
    reading =
        reading.change->is_deletion()
            ? sources::Reading{.outcome = sources::Outcome::dead_letter, .fault = std::move(fault)}
            : sources::Reading{reading.outcome};
  }
  return result;
}

SourceMessage SourceRules::read(const store::DeadLetter& dead_letter) const {
  const json stored = json::parse(dead_letter.headers);
  return read(dead_letter.place, {stored.at("key"), stored.at("headers"), dead_letter.payload});
}

// What is over the limit is cut, but stays over it.
store::DeadLetter SourceRules::dead_letter(const SourceMessage& read, std::string cause) const {
  const auto cut = [](const std::string& text) {
    return text.substr(0, sources::largest_message + 1);
  };
  const sources::Message& message = read.message;
  return {.place = read.place,
          .payload = cut(message.payload),
          .cause = std::move(cause),
          .topic = topic_,
          .headers = protocol::dump({{"key", cut(message.key)}, {"headers", message.headers}})};
}

}  // namespace sexton::sync
