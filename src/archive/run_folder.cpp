#include "archive/run_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

namespace sexton::archive {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view batch_suffix = ".jsonl.gz";

// `20250101T120000Z-1a2b3c4d`
std::string run_name(Instant start) {
  std::string time = format_instant(std::chrono::floor<std::chrono::seconds>(start));
  std::erase_if(time, [](char letter) { return letter == '-' || letter == ':'; });
  return fmt::format("{}-{:08x}", time, std::random_device()());
}

Path partial_of(Path file) {
  return file.concat(partial_suffix);
}

// Far enough below the limit for the batches that other workers have yet to list.
constexpr std::size_t full_manifest_bytes = largest_manifest_bytes / 4;

}  // namespace

// The folder is listed before the manifest is read, so that a run that is going on is no damage.
std::optional<Manifest> read_run(const Path& folder) {
  std::set<Path> unlisted;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().string().ends_with(batch_suffix)) unlisted.insert(entry.path());
  }
  if (!fs::exists(folder / manifest_name)) {
    if (unlisted.empty()) return std::nullopt;
    throw damaged(folder / manifest_name, "it is missing");
  }
  Manifest manifest = read_manifest(folder);
  std::erase_if(manifest.batches, [&](const BatchFile& batch) {
    if (unlisted.erase(batch.path) > 0) return false;
    if (!batch.committed && fs::exists(partial_of(batch.path))) return true;
    if (!fs::exists(batch.path)) throw damaged(batch.path, "it is missing");
    return false;
  });
  if (!unlisted.empty()) {
    throw damaged(folder / manifest_name,
                  fmt::format("it does not list {}", unlisted.begin()->filename().string()));
  }
  // A rewrite that was stopped after it had replaced the manifest.
  for (BatchFile& batch : manifest.batches) {
    const Path newer = Path(batch.path).concat(rewrite_suffix);
    if (fs::exists(newer) && file_sha256(newer) == batch.sha256) batch.path = newer;
  }
  return manifest;
}

RunFolder::RunFolder(Path archive, std::string engine, Instant start)
    : archive_(std::move(archive)), engine_(std::move(engine)), start_(start) {}

Path RunFolder::next_file() {
  const std::scoped_lock lock(mutex_);
  if (folder_.empty() || manifest_bytes_ >= full_manifest_bytes) {
    const Path folder = archive_ / run_name(start_);
    create_folder(folder);
    File(folder / manifest_name).append(header_line(engine_));
    folder_ = folder;
    manifest_bytes_ = 0;
  }
  return folder_ / fmt::format("{:06}{}", ++files_, batch_suffix);
}

// The manifest is opened for each line, since an erasure may have replaced it.
void RunFolder::append(const Path& folder, const std::string& line, bool durably) {
  const std::scoped_lock lock(mutex_);
  const FileLock against_rewrites(folder, FileLock::Mode::exclusive);
  File manifest(folder / manifest_name, File::Open::existing_lines);
  manifest.append(line);
  if (durably) manifest.sync();
  manifest_bytes_ += line.size();
}

void RunFolder::list(const BatchFile& batch) {
  append(batch.path.parent_path(), batch_line(batch), true);
}

void RunFolder::record_committed(const BatchFile& batch) noexcept {
  try {
    append(batch.path.parent_path(), committed_line(batch), false);
  } catch (const std::exception&) {
    // The batch stays in doubt, as after a crash, and is restored all the same.
    return;
  }
}

BatchWriter::BatchWriter(RunFolder& run)
    : run_(run),
      batch_{.path = run.next_file()},
      partial_(partial_of(batch_.path)),
      file_(partial_) {}

BatchWriter::~BatchWriter() {
  std::error_code ignored;
  if (!listed_) fs::remove(partial_, ignored);
}

void BatchWriter::add(const Section& section, const sql::Rows& rows,
                      const std::vector<std::int64_t>& copies) {
  if (batch_.sections.empty() || batch_.sections.back().table != section.table) {
    batch_.sections.push_back(section);
  }
  std::string lines;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    append_row(section, rows, row, copies[row], lines);
  }
  file_.append_compressed(lines);
  batch_.sections.back().rows += std::ssize(rows);
}

// The file gets its name only once the manifest lists it, so either without the other is damage.
void BatchWriter::seal(Instant time) {
  file_.sync();
  batch_.bytes = file_.size();
  batch_.sha256 = file_sha256(partial_);
  batch_.time = time;
  listed_ = true;
  run_.list(batch_);
  rename_file(partial_, batch_.path);
}

Path archive_of(const Path& path) {
  const Path folder = fs::canonical(path);
  return fs::exists(folder / manifest_name) ? folder.parent_path() : folder;
}

std::vector<Path> run_folders(const Path& path) {
  std::set<Path> folders{path};
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    // A file system's lost+found, say, is none of ours.
    const std::string name = entry.path().filename().string();
    if (entry.is_directory() && name != "lost+found") folders.insert(entry.path());
  }
  return {folders.begin(), folders.end()};
}

std::vector<Manifest> find_runs(const Path& path) {
  std::vector<Manifest> runs;
  for (const Path& folder : run_folders(path)) {
    std::optional<Manifest> run = read_run(folder);
    if (run && !run->batches.empty()) runs.push_back(std::move(*run));
  }
  std::ranges::sort(runs, {}, [](const Manifest& run) { return run.batches.front().time; });
  return runs;
}

}  // namespace sexton::archive
