#include "exports/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/error.h"

namespace sexton::exports {
namespace {

Error spool_failure() {
  return {ErrorKind::failed,
          "cannot use a temporary file: " + std::generic_category().message(errno),
          "set TMPDIR to a folder that has room for the export"};
}

}  // namespace

Spool::Spool() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "sexton-XXXXXX";
  errno = error.value();
  if (!error) descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw spool_failure();
  unlink(path.c_str());
}

Spool::~Spool() {
  close(descriptor_);
}

Spool::Extent Spool::append(std::string_view bytes) {
  const Extent extent{size_, bytes.size()};
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), size_);
    if (written <= 0) throw spool_failure();
    size_ += written;
    bytes.remove_prefix(std::size_t(written));
  }
  return extent;
}

void Spool::append(std::string_view bytes, Text& text) {
  text.extents.push_back(append(bytes));
  text.bytes += std::ssize(bytes);
}

std::string Spool::read(Extent extent) const {
  std::string bytes(extent.bytes, '\0');
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t more =
        pread(descriptor_, bytes.data() + done, bytes.size() - done, extent.offset + done);
    if (more <= 0) throw spool_failure();
    done += more;
  }
  return bytes;
}

void Spool::copy(const Text& text, const Write& write) const {
  for (const Extent extent : text.extents) write(read(extent));
}

}  // namespace sexton::exports
