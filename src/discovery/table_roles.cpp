#include "discovery/table_roles.h"

#include <algorithm>

#include "discovery/words.h"

namespace sexton::discovery {
namespace {

Words singular_words(const sql::Table& table) {
  Words words = words_of(table.name);
  std::ranges::transform(words, words.begin(), singular);
  return words;
}

}  // namespace

bool is_audit_log(const sql::Table& table) {
  const Words words = singular_words(table);
  return has_any(words, "audit auditlog auditevent audittrail") ||
         (has_any(words, "log logentry") && has_any(words, "admin oper operation change"));
}

bool is_administrative(const sql::Table& table) {
  return is_audit_log(table) ||
         has_any(singular_words(table), "menu menuitem setting config configuration dict");
}

}  // namespace sexton::discovery
