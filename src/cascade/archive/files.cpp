#include "cascade/archive/files.h"

#define ZLIB_CONST
#include <absl/strings/escaping.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <fstream>
#include <memory>

#include "base/error.h"

namespace sexton::cascade::archive {
namespace {

constexpr std::size_t block_bytes = 1 << 16;

// Rows stay locked while they are compressed, and higher levels save little on JSON Lines.
constexpr int compression_level = 3;
constexpr int gzip_window = MAX_WBITS + 16;
constexpr int default_memory_level = 8;

Error cannot_write(const Path& path, int code) {
  return {ErrorKind::failed,
          fmt::format("cannot write the archive at {}: {}", path.string(),
                      std::generic_category().message(code)),
          "no row is deleted without its copy; put that right and run again"};
}

Error cannot_read(const Path& path, std::string_view reason) {
  return {ErrorKind::failed, fmt::format("cannot read {}: {}", path.string(), reason)};
}

void sync_folder(const Path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const int code = descriptor < 0 || ::fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) ::close(descriptor);
  if (code != 0) throw cannot_write(folder, code);
}

}  // namespace

File::File(Path path)
    : path_(std::move(path)),
      descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC,
                         S_IRUSR | S_IWUSR)) {
  if (descriptor_ < 0) throw cannot_write(path_, errno);
}

File::~File() {
  ::close(descriptor_);
}

void File::append(std::string_view bytes) {
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (const int code = errno; code != EINTR) {
      throw cannot_write(path_, ::ftruncate(descriptor_, size_) == 0 ? code : errno);
    }
  }
  size_ += std::ssize(bytes);
}

void File::append_compressed(std::string_view text) {
  z_stream stream{};
  if (deflateInit2(&stream, compression_level, Z_DEFLATED, gzip_window, default_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> open(&stream, deflateEnd);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  if (packed.size() > std::numeric_limits<uInt>::max()) throw cannot_write(path_, EFBIG);
  stream.next_in = reinterpret_cast<const Bytef*>(text.data());
  stream.avail_in = static_cast<uInt>(text.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  ensure(deflate(&stream, Z_FINISH) == Z_STREAM_END, "compressed text fits its bound");
  append(std::string_view(packed).substr(0, stream.total_out));
}

void File::sync() {
  if (::fsync(descriptor_) != 0) throw cannot_write(path_, errno);
}

GzipLines::GzipLines(Path path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rbe")) {
  if (file_ == nullptr) throw cannot_read(path_, std::generic_category().message(errno));
}

GzipLines::~GzipLines() {
  gzclose(file_);
}

std::optional<std::string> GzipLines::next() {
  std::string line;
  std::array<char, block_bytes> block;
  while (gzgets(file_, block.data(), block.size()) != nullptr) {
    line += block.data();
    if (!line.ends_with('\n')) continue;
    line.pop_back();
    return line;
  }
  int code = Z_OK;
  const char* reason = gzerror(file_, &code);
  if (code != Z_OK || !line.empty()) throw cannot_read(path_, code != Z_OK ? reason : "cut short");
  return std::nullopt;
}

void create_folder(const Path& folder) {
  std::error_code ignored;
  if (std::filesystem::is_directory(folder, ignored)) return;
  create_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw cannot_write(folder, errno);
  sync_folder(folder.parent_path());
}

void rename_file(const Path& from, const Path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw cannot_write(to, errno);
  sync_folder(to.parent_path());
}

std::string file_sha256(const Path& path) {
  std::ifstream file(path, std::ios::binary);
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  ensure(hash && EVP_DigestInit(hash.get(), EVP_sha256()) == 1, "SHA-256 is available");
  std::string block(block_bytes, '\0');
  while (file.read(block.data(), std::ssize(block)).gcount() > 0) {
    EVP_DigestUpdate(hash.get(), block.data(), file.gcount());
  }
  if (!file.eof()) throw cannot_read(path, std::generic_category().message(errno));
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

}  // namespace sexton::cascade::archive
