#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/connection.h"

namespace sexton::sql {

// Identifies transactions that may have passed a guard before it had a reason to refuse them. The
// texts are specific to the engine, and can be stored for a later run.
using OpenWriters = std::vector<std::string>;

enum class LockMode { shared, exclusive };

// An engine may give each transaction that writes the next of a series of numbers.
struct WriterNumbers {
  std::int64_t oldest_open = 0;  // every transaction with a lower number has ended
  std::int64_t own = 0;
};

// Lets Sexton wait for transactions that are in progress: its own batches, and the application's
// writers. `home` is the schema that holds Sexton's tables. Immutable and thread-safe.
class OpenTransactions {
 public:
  virtual ~OpenTransactions() = default;

  // Takes the batch lock until the transaction ends. Every batch holds it in shared mode, so taking
  // it in exclusive mode waits for all running batches to end.
  virtual void lock_batches(Transaction& tx, const std::string& home, LockMode mode) const = 0;

  // Returns the writers that may not see what is committed now. The caller must commit `tx`.
  virtual OpenWriters open_writers(Transaction& tx) const = 0;

  // Returns those of `awaited` that may still commit. The caller must commit `tx`.
  virtual OpenWriters still_open(Transaction& tx, const OpenWriters& awaited) const = 0;

  // Makes `tx` a writer. Returns nothing if the engine does not number its writers.
  virtual std::optional<WriterNumbers> writer_numbers(Transaction& /*tx*/) const { return {}; }

  // Describes the writers to a person, as in `the transaction of process 4711 (role app)`.
  virtual std::string describe(Transaction& tx, const OpenWriters& awaited) const = 0;
};

}  // namespace sexton::sql
