#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "app/json.h"
#include "erasure/database.h"

namespace sexton::app {

// A part of the audit log.
struct AuditPage {
  std::int64_t last = 0;  // the number of the log's newest entry
  std::vector<store::AuditEntry> entries;
};

AuditPage read_audit_page(erasure::Database& database, const store::ListFilter& filter,
                          const store::PageRange& range);

// Every entry about one entity. The ID must be spelt as the log has it.
AuditPage search_audit(erasure::Database& database, const std::string& entity,
                       const std::string& id);
Json audit_json(const AuditPage& page);

}  // namespace sexton::app
