#include "exports/zip_file.h"

#include <fcntl.h>
#include <minizip/zip.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <ctime>
#include <system_error>

#include "base/error.h"

namespace sexton::exports {
namespace {

constexpr uLong made_on_unix = 3U << 8U;
constexpr uLong names_are_utf8 = 1U << 11U;
constexpr uLong owner_only = (S_IFREG | S_IRUSR | S_IWUSR) << 16U;

// Old programs cannot read an entry with 64-bit sizes, so only one that may need them has them.
constexpr std::int64_t zip64_bytes = std::int64_t{3} << 30;

// Even the quickest compression takes longer than reading and writing the rows, so it is kept for
// entries on which it takes a fraction of a second.
constexpr std::int64_t largest_compressed_bytes = std::int64_t{32} << 20;

void expect_written(bool is_ok) {
  if (is_ok) return;
  throw Error(ErrorKind::failed,
              "cannot write the zip file: " + std::generic_category().message(errno));
}

std::FILE* as_file(voidpf stream) {
  return static_cast<std::FILE*>(stream);
}

// The library's "file name" is whatever its `open` function takes. All the functions that writing
// needs are given, because minizip-ng has no defaults for them.
zipFile open_zip(const int* descriptor) {
  zlib_filefunc64_def functions{};
  functions.zopen64_file = [](voidpf /*state*/, const void* file, int /*mode*/) -> voidpf {
    return fdopen(fcntl(*static_cast<const int*>(file), F_DUPFD_CLOEXEC, 0), "wb");
  };
  functions.zwrite_file = [](voidpf /*state*/, voidpf stream, const void* bytes, uLong size) {
    return uLong{std::fwrite(bytes, 1, size, as_file(stream))};
  };
  functions.ztell64_file = [](voidpf /*state*/, voidpf stream) {
    return ZPOS64_T(ftello(as_file(stream)));
  };
  functions.zseek64_file = [](voidpf /*state*/, voidpf stream, ZPOS64_T offset, int origin) {
    return long{fseeko(as_file(stream), off_t(offset), origin)};
  };
  functions.zclose_file = [](voidpf /*state*/, voidpf stream) {
    return std::fclose(as_file(stream));
  };
  functions.zerror_file = [](voidpf /*state*/, voidpf stream) {
    return std::ferror(as_file(stream));
  };
  return zipOpen2_64(descriptor, APPEND_STATUS_CREATE, nullptr, &functions);
}

int close_zip(void* zip) {
  return zipClose(zip, nullptr);
}

}  // namespace

ZipFile::ZipFile(int descriptor, Instant time)
    : descriptor_(descriptor), time_(time), zip_(open_zip(&descriptor_), close_zip) {
  expect_written(zip_ != nullptr);
}

void ZipFile::add(const std::string& name, std::int64_t bytes,
                  const std::function<void(const Write&)>& fill) {
  const std::time_t seconds = time_.time_since_epoch() / std::chrono::seconds(1);
  std::tm utc{};
  gmtime_r(&seconds, &utc);
  using Field = decltype(tm_zip::tm_sec);  // its sign differs between versions
  const zip_fileinfo info{.tmz_date = {Field(utc.tm_sec), Field(utc.tm_min), Field(utc.tm_hour),
                                       Field(utc.tm_mday), Field(utc.tm_mon), Field(utc.tm_year)},
                          .dosDate = 0,
                          .internal_fa = 0,
                          .external_fa = owner_only};
  const int method = bytes > largest_compressed_bytes ? 0 : Z_DEFLATED;
  expect_written(zipOpenNewFileInZip4_64(
                     zip_.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, method,
                     Z_BEST_SPEED, 0, -MAX_WBITS, DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0,
                     made_on_unix, names_are_utf8, int(bytes > zip64_bytes)) == ZIP_OK);
  fill([&](std::string_view text) {
    expect_written(zipWriteInFileInZip(zip_.get(), text.data(), unsigned(text.size())) == ZIP_OK);
  });
  expect_written(zipCloseFileInZip(zip_.get()) == ZIP_OK);
}

void ZipFile::finish() {
  expect_written(close_zip(zip_.release()) == ZIP_OK);
}

}  // namespace sexton::exports
