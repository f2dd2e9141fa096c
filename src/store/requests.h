#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/tombstones.h"

// The table sexton_request, where applications and capture triggers ask for deletions. A request is
// `new` until a run replaces it with a tombstone, or marks it `rejected`.
namespace sexton::store {

struct Request {
  std::int64_t id = 0;
  std::string entity_type;
  std::string entity_id;
  Intent intent;
  Source source = Source::request;  // or `capture` or `mark`
  bool was_live = false;            // for `mark`: the row had its live value before the soft delete
  std::optional<Instant> created_at;
};

struct RejectedRequest {
  std::int64_t id = 0;
  std::string entity_type;
  std::string entity_id;
  std::string error;
};

std::int64_t count_unread_requests(sql::Transaction& tx, const Store& store);
std::int64_t count_rejected_requests(sql::Transaction& tx, const Store& store);

// Locks the new requests among the `limit` ids from the oldest on, and skips those that another
// transaction has locked.
std::vector<Request> lock_unread_requests(sql::Transaction& tx, const Store& store,
                                          std::int64_t limit);

// Reads the next page of one entity type's new requests. Sets only `id`, `entity_id` and the
// tenant.
std::vector<Request> unread_requests_after(sql::Transaction& tx, const Store& store,
                                           const std::string& entity_type, std::int64_t after,
                                           std::int64_t limit);

// Returns the time of the entity's oldest new request, if it has one.
std::optional<Instant> first_requested_at(sql::Transaction& tx, const Store& store,
                                          const std::string& entity_type,
                                          const std::string& entity_id);

std::vector<RejectedRequest> latest_rejected_requests(sql::Transaction& tx, const Store& store,
                                                      std::int64_t limit);

void reject_request(sql::Transaction& tx, const Store& store, std::int64_t id,
                    const std::string& error);

// Deletes the claims that a trigger made when these requests were inserted.
void delete_request_claims(sql::Transaction& tx, const Store& store, Ids requests);

void delete_requests(sql::Transaction& tx, const Store& store, const Ids& requests);

// Deletes one batch of the rejected requests that are older than `before`. Returns whether it found
// any.
bool delete_rejected_requests(sql::Transaction& tx, const Store& store, Instant before);

}  // namespace sexton::store
