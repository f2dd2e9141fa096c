#include "cascade/archive/run_folder.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

namespace sexton::cascade::archive {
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
  return manifest;
}

}  // namespace

RunFolder::RunFolder(const Path& archive, std::string engine, Instant start)
    : folder_(archive / run_name(start)), engine_(std::move(engine)) {}

Path RunFolder::next_file() {
  const std::scoped_lock lock(mutex_);
  if (!manifest_) {
    create_folder(folder_);
    auto manifest = std::make_unique<File>(folder_ / manifest_name);
    manifest->append(header_line(engine_));
    manifest_ = std::move(manifest);
  }
  return folder_ / fmt::format("{:06}{}", ++files_, batch_suffix);
}

void RunFolder::list(BatchFile& batch) {
  const std::scoped_lock lock(mutex_);
  batch.time = latest_ = std::max(batch.time, latest_ + Duration(1));
  manifest_->append(batch_line(batch));
  manifest_->sync();
}

void RunFolder::note_committed(const BatchFile& batch) noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    manifest_->append(committed_line(batch));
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

std::vector<Manifest> find_runs(const Path& path) {
  std::set<Path> folders{path};
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    // A file system's lost+found, say, is none of ours.
    const std::string name = entry.path().filename().string();
    if (entry.is_directory() && name != "lost+found") folders.insert(entry.path());
  }
  std::vector<Manifest> runs;
  for (const Path& folder : folders) {
    std::optional<Manifest> run = read_run(folder);
    if (run && !run->batches.empty()) runs.push_back(std::move(*run));
  }
  std::ranges::sort(runs, {}, [](const Manifest& run) { return run.batches.front().time; });
  return runs;
}

}  // namespace sexton::cascade::archive
