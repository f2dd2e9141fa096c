#pragma once

#include <cstdint>
#include <functional>

#include "transport/stream.h"

namespace sexton::discovery {

// Reads the newest records of a log, the same number from each partition.
class Tail {
 public:
  Tail(transport::Log& log, std::int64_t most);

  bool is_whole() const { return is_whole_; }

  void visit(const std::function<void(const transport::Record&)>& take);

 private:
  transport::Log& log_;
  transport::Offsets from_;
  transport::Offsets until_;
  bool is_whole_ = true;
};

}  // namespace sexton::discovery
