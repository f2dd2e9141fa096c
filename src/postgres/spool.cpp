#include "postgres/spool.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "sql/connection.h"

namespace sexton::sql::postgres {
namespace {

constexpr std::size_t spooled_in_memory = 2 << 20;
constexpr std::size_t spool_piece = 1 << 16;

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

}  // namespace

void Spool::append(std::string_view data) {
  if (error_ != 0) return;
  tail_ += data;
  size_ += data.size();
  if (tail_.size() >= spooled_in_memory) spill();
}

void Spool::spill() {
  if (!file_) {
    std::string path = temporary_folder() + "/sexton-XXXXXX";
    const int descriptor = mkstemp(path.data());
    if (descriptor >= 0 && unlink(path.c_str()) == 0)
      file_ = {fdopen(descriptor, "w+"), std::fclose};
  }
  if (!file_ || std::fwrite(tail_.data(), 1, tail_.size(), file_.get()) != tail_.size() ||
      std::fflush(file_.get()) != 0) {
    error_ = errno;
  }
  tail_.clear();
}

std::string_view Spool::read() {
  const std::size_t in_file = size_ - tail_.size();
  if (error_ != 0) return {};
  if (read_ >= in_file) {
    const std::string_view piece = std::string_view(tail_).substr(read_ - in_file, spool_piece);
    read_ += piece.size();
    return piece;
  }
  piece_.resize(std::min(spool_piece, in_file - read_));
  const ssize_t size = pread(fileno(file_.get()), piece_.data(), piece_.size(), off_t(read_));
  if (size <= 0) {
    error_ = size < 0 ? errno : EIO;
    return {};
  }
  read_ += std::size_t(size);
  return {piece_.data(), std::size_t(size)};
}

void Spool::check() const {
  if (error_ == 0) return;
  throw Failure(Cause::other,
                fmt::format("the rows that stay cannot be kept in {}: {}", temporary_folder(),
                            std::generic_category().message(error_)),
                "set TMPDIR to a folder with room for them");
}

}  // namespace sexton::sql::postgres
