#pragma once

#include <optional>
#include <string>

#include "store/notices.h"

// The subscribers that are being sent every finished deletion again, and how far each has got.
// Writers must hold the lock on sexton_counter.
namespace sexton::store {

struct Resend {
  std::string service;
  std::int64_t last_deletion = 0;
  std::string last_notice;  // the deletions come first, and then the entities that they took
};

// Starts from the first deletion, even if a resend is under way.
void start_resend(sql::Transaction& tx, const Store& store, const std::string& service);

std::optional<Resend> next_resend(sql::Transaction& tx, const Store& store);
void save_resend(sql::Transaction& tx, const Store& store, const Resend& resend);
void end_resend(sql::Transaction& tx, const Store& store, const std::string& service);

// The next page of this service's own deletions that other services have finished with.
Tombstones find_finished(sql::Transaction& tx, const Store& store, std::int64_t after);

sql::StateTable resend_table();

}  // namespace sexton::store
