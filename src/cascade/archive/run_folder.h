#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "cascade/archive/format.h"

namespace sexton::cascade::archive {

// One run's folder within an archive, made when its first batch is. Thread-safe.
class RunFolder {
 public:
  RunFolder(const Path& archive, std::string engine, Instant start);

  // A name that no other batch has.
  Path next_file();

  // Durably lists the batch, as later than all before it.
  void list(BatchFile& batch);

  void note_committed(const BatchFile& batch) noexcept;

 private:
  Path folder_;
  std::string engine_;
  std::mutex mutex_;
  std::unique_ptr<File> manifest_;
  std::int64_t files_ = 0;
  Instant latest_;
};

// Writes one batch's file, and removes it again unless it was sealed.
class BatchWriter {
 public:
  explicit BatchWriter(RunFolder& run);
  ~BatchWriter();
  BatchWriter(const BatchWriter&) = delete;
  BatchWriter& operator=(const BatchWriter&) = delete;

  // `copies` has an entry for each row. Rows with the same `section` as the last ones join theirs.
  void add(const Section& section, const sql::Rows& rows, const std::vector<std::int64_t>& copies);

  // From here on, the rows survive a crash.
  void seal(Instant time);

  void note_committed() noexcept { run_.note_committed(batch_); }

 private:
  RunFolder& run_;
  BatchFile batch_;
  Path partial_;
  File file_;
  bool listed_ = false;
};

// The runs at `path`, which is an archive or one run's folder, oldest first. Leaves out batches
// that were never sealed. Throws if a file is missing or not listed; does not read the files.
std::vector<Manifest> find_runs(const Path& path);

}  // namespace sexton::cascade::archive
