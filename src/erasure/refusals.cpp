#include "erasure/refusals.h"

namespace sexton::erasure {

void audit_refusal(Database& database, const store::Intent& intent, const std::string& what) {
  database.write([&](sql::Transaction& tx) {
    store::AuditLog log = database.audit_log(tx);
    log.add({.action = "refused",
             .operator_id = intent.operator_id,
             .reason = intent.reason,
             .detail = what});
    log.save();
  });
}

}  // namespace sexton::erasure
