#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sexton::exports {

// Receives a text, piece by piece.
using Write = std::function<void(std::string_view)>;

// A temporary file that holds any number of texts, each of which grows at its end. The file has no
// name, so not even a crash leaves it behind. Every failure throws an Error.
class Spool {
 public:
  struct Extent {
    std::int64_t offset = 0;
    std::size_t bytes = 0;
  };

  struct Text {
    std::vector<Extent> extents;
    std::int64_t bytes = 0;
  };

  Spool();
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  Extent append(std::string_view bytes);
  void append(std::string_view bytes, Text& text);
  std::string read(Extent extent) const;
  void copy(const Text& text, const Write& write) const;

  int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  std::int64_t size_ = 0;
};

}  // namespace sexton::exports
