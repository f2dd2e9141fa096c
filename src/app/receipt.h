#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "app/json.h"
#include "erasure/receipt.h"

namespace sexton::app {

// Looks again for what is left of a purged entity. It owns the graph that its receipt points into.
class ReceiptCheck {
 public:
  ReceiptCheck(erasure::Database& database, const std::string& entity, const std::string& id);

  const erasure::Receipt& receipt() const { return receipt_; }

 private:
  erasure::Run run_;
  erasure::Receipt receipt_;
};

// Throws a refusal if the entity is, or may be, still in a table, an archive or a target.
void expect_nothing_left(const erasure::Receipt& receipt);

Json receipt_json(const erasure::Receipt& receipt);

// What a receipt says about one table.
struct ReceiptEntry {
  TableCounts changed;
  std::int64_t kept = 0;
  std::int64_t left = 0;
};

// By table.
std::map<std::string, ReceiptEntry> entries_of(const erasure::Receipt& receipt);

std::vector<std::string> archives_with_rows(const erasure::Receipt& receipt);

// The places that were searched, for people.
std::vector<std::string> checked_lines(const erasure::Receipt& receipt);

// Describes the rows that stay because the config says so.
std::vector<std::string> kept_lines(const erasure::Receipt& receipt);

const char* on_delete_name(const graph::Link& link);

}  // namespace sexton::app
