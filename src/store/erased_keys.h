#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/claims.h"

// Keys of erased rows that archived rows may refer to. They are stored in sexton_claim under the
// negative of their target, where no guard reads them and the tombstone's expiry leaves them.
namespace sexton::store {

struct ErasedKey {
  std::int64_t deletion = 0;
  std::int64_t target = 0;  // as in a claim
  std::string key;          // its fingerprint

  // Whether the row was taken out of an archive and not out of its table. A history table does not
  // say when it was archived.
  bool was_archived = false;
  std::optional<Instant> archived_at;

  // These describe the key's deletion, and are not stored.
  bool is_pending = false;
  bool is_redacted = false;  // the purge has left its row in the table
  std::optional<Instant> purged_at;
};

using ErasedKeys = std::vector<ErasedKey>;

// Leaves those that are stored already.
void save_erased_keys(sql::Transaction& tx, const Store& store, const ErasedKeys& keys);

// Reads the stored keys of some deletions, a page at a time.
class ErasedKeyReader {
 public:
  ErasedKeyReader(const Store& store, Ids deletions)
      : store_(store), deletions_(std::move(deletions)) {}

  // Empty after the last.
  ErasedKeys next(sql::Transaction& tx);

 private:
  const Store& store_;
  Ids deletions_;
  std::optional<Claim> last_;
};

// Deletes some of these deletions' keys, other than those of `targets_kept`. Returns whether it
// did.
bool delete_erased_keys(sql::Transaction& tx, const Store& store, const Ids& deletions,
                        const Ids& targets_kept);

}  // namespace sexton::store
