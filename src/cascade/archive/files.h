#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

struct gzFile_s;

// Every failure is an Error that names the file.
namespace sexton::cascade::archive {

using Path = std::filesystem::path;

// A new file that only its owner can read, written at its end.
class File {
 public:
  explicit File(Path path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // Writes all of `bytes` or none.
  void append(std::string_view bytes);

  // Appends `text` as one gzip member. A file of several reads as their texts, joined.
  void append_compressed(std::string_view text);

  void sync();
  std::int64_t size() const { return size_; }

 private:
  Path path_;
  int descriptor_;
  std::int64_t size_ = 0;
};

class GzipLines {
 public:
  explicit GzipLines(Path path);
  ~GzipLines();
  GzipLines(const GzipLines&) = delete;
  GzipLines& operator=(const GzipLines&) = delete;

  // Without its line break. Nothing at the end.
  std::optional<std::string> next();

 private:
  Path path_;
  gzFile_s* file_;
};

// Durably, and its missing parents too.
void create_folder(const Path& folder);

// Durably.
void rename_file(const Path& from, const Path& to);

// In hexadecimal.
std::string file_sha256(const Path& path);

}  // namespace sexton::cascade::archive
