#include "app/audit.h"

#include <limits>
#include <nlohmann/json.hpp>

namespace sexton::app {

AuditPage read_audit_page(erasure::Database& database, const store::ListFilter& filter,
                          const store::PageRange& range) {
  database.expect_installed();
  AuditPage page;
  database.read([&](sql::Transaction& tx) {
    page.last = store::audit_head(tx, database.store).first;
    page.entries = store::find_audit(tx, database.store, filter, range);
  });
  return page;
}

AuditPage search_audit(erasure::Database& database, const std::string& entity,
                       const std::string& id) {
  AuditPage page = read_audit_page(database, {.entity_type = entity, .entity_id = split_id(id).id},
                                   {.limit = std::numeric_limits<std::int64_t>::max()});
  std::erase_if(page.entries, [&](const store::AuditEntry& each) { return each.entity_id != id; });
  return page;
}

Json audit_json(const AuditPage& page) {
  Json array = Json::array();
  for (const store::AuditEntry& entry : page.entries) {
    array.push_back(with_tenant(Json{{"id", entry.id},
                                     {"created_at", time_json(entry.at)},
                                     {"action", entry.action},
                                     {"entity_type", entry.entity_type},
                                     {"entity_id", entry.entity_id},
                                     {"delete_event_id", entry.event_id},
                                     {"operator_id", entry.operator_id},
                                     {"reason", entry.reason},
                                     {"config_hash", entry.config_hash},
                                     {"detail", entry.detail},
                                     {"hash", entry.hash}}));
  }
  return {{"last", page.last}, {"entries", array}};
}

}  // namespace sexton::app
