#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "state/store.h"

namespace sexton::cascade {

// What each transaction that writes must pass, where Sexton's tables are installed. A pause, a hold
// or a new agent waits for the transactions that are through, and stops all later ones.
// Thread-safe.
class Gate {
 public:
  // What the run's plan takes for granted.
  struct Terms {
    std::string generation;
    bool knows_holds = false;
    std::optional<std::int64_t> lease;
    bool heeds_pause = true;
  };

  Gate(const state::Store& store, Terms terms) : store_(store), terms_(std::move(terms)) {}

  // Throws Halted if the terms no longer hold. The transaction then passes the guards.
  void enter(sql::Transaction& tx) const;

  // Just before the commit.
  void leave(sql::Transaction& tx) const;

  const state::Store& store() const { return store_; }
  const Terms& terms() const { return terms_; }

 private:
  const state::Store& store_;
  Terms terms_;
};

}  // namespace sexton::cascade
