#include "app/holds.h"

#include <nlohmann/json.hpp>

namespace sexton::app {
namespace {

Json hold_json(const store::Hold& hold) {
  return with_tenant(Json{{"entity_type", hold.entity_type},
                          {"entity_id", hold.entity_id},
                          {"reason", hold.reason},
                          {"operator_id", hold.operator_id},
                          {"created_at", time_json(hold.created_at)}});
}

}  // namespace

store::Holds list_holds(erasure::Database& database) {
  database.expect_installed();
  store::Holds holds;
  database.read([&](sql::Transaction& tx) { holds = store::all_holds(tx, database.store); });
  return holds;
}

store::Hold release_hold(erasure::Database& database, const std::string& entity,
                         const std::string& id, const store::Intent& intent) {
  store::Hold hold = erasure::find_hold(database, entity, id);
  erasure::release_hold(database, hold, intent);
  return hold;
}

Json holds_json(const store::Holds& holds) {
  Json array = Json::array();
  for (const store::Hold& hold : holds) array.push_back(hold_json(hold));
  return {{"holds", array}};
}

Json changed_hold_json(const store::Hold& hold) {
  return {{"complete", true}, {"hold", hold_json(hold)}};
}

Json pause_json(bool paused, bool changed) {
  return {{"complete", true}, {"paused", paused}, {"changed", changed}};
}

}  // namespace sexton::app
