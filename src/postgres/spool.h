#pragma once

#include <cstddef>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace sexton::sql::postgres {

// Holds the data of a COPY, which is written once and then read once. All but the last few
// megabytes are in a temporary file with no name, so even a killed process leaves nothing behind.
//
// An exception in the middle of a COPY would leave the connection unusable, so only `check` throws.
class Spool {
 public:
  void append(std::string_view data);

  // Returns the next piece, which is valid until the next call. It is empty at the end.
  std::string_view read();

  std::size_t size() const { return size_; }

  // Throws a Failure if any data has been lost.
  void check() const;

 private:
  void spill();

  std::string tail_;
  std::string piece_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, nullptr};
  std::size_t size_ = 0;
  std::size_t read_ = 0;
  int error_ = 0;
};

}  // namespace sexton::sql::postgres
