#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/time.h"
#include "exports/spool.h"

namespace sexton::exports {

// Writes a zip file. Every failure throws an Error.
class ZipFile {
 public:
  // `descriptor` is of an empty file that can seek, and stays the caller's. Each entry gets `time`.
  ZipFile(int descriptor, Instant time);

  // Adds an entry with all that `fill` writes, which is about `bytes` long.
  void add(const std::string& name, std::int64_t bytes,
           const std::function<void(const Write&)>& fill);

  // The file is not a zip until this has returned.
  void finish();

 private:
  int descriptor_;
  Instant time_;
  std::unique_ptr<void, int (*)(void*)> zip_;
};

}  // namespace sexton::exports
