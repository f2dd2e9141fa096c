// Deletes files under a local folder. Each part of a key is opened from the descriptor of the part
// before it, so a symbolic link is never followed, even one that appears meanwhile.

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "targets/file_store.h"

namespace sexton::targets {
namespace {

// One journal commit then serves this many deletions.
constexpr std::size_t most_unsynced_folders = 64;

std::string last_system_error() {
  return std::generic_category().message(errno);
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

class FolderStore final : public FileStore {
 public:
  explicit FolderStore(const std::filesystem::path& folder)
      : root_(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
    if (root_.get() < 0) throw TargetUnavailable("cannot open its folder: " + last_system_error());
  }
  FolderStore(const FolderStore&) = delete;
  FolderStore& operator=(const FolderStore&) = delete;

  ~FolderStore() override { sync_folders(); }

  bool remove(const std::string& key) override {
    std::vector<std::string> parts = absl::StrSplit(key, '/');
    const std::string name = parts.back();
    parts.pop_back();
    Descriptor parent = enter(root_, ".");
    for (const std::string& part : parts) {
      if (type_of(parent, part) != S_IFDIR) return false;
      parent = enter(parent, part);
    }
    const mode_t type = type_of(parent, name);
    if (type == 0) return false;
    if (type != S_IFREG) throw FileRefused("its key names a folder or a device, and not a file");
    if (unlinkat(parent.get(), name.c_str(), 0) != 0) {
      if (errno == ENOENT) return false;
      throw FileRefused("cannot delete its file: " + last_system_error());
    }
    unsynced_.push_back(std::move(parent));
    if (unsynced_.size() == most_unsynced_folders) sync_folders();
    return true;
  }

 private:
  // Returns zero if nothing has that name.
  static mode_t type_of(const Descriptor& parent, const std::string& name) {
    struct stat status{};
    if (fstatat(parent.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
      if (errno == ENOENT || errno == ENAMETOOLONG) return 0;
      throw FileRefused("cannot look for its file: " + last_system_error());
    }
    // Deleting the link alone would leave the content.
    if (S_ISLNK(status.st_mode))
      throw FileRefused("its key leads to a symbolic link, which Sexton does not follow");
    return status.st_mode & S_IFMT;
  }

  static Descriptor enter(const Descriptor& parent, const std::string& name) {
    Descriptor child(
        openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (child.get() < 0) throw FileRefused("cannot look for its file: " + last_system_error());
    return child;
  }

  // Without this, a power failure could bring back a file whose delivery has left the queue. Some
  // file systems cannot sync a folder, so a failure is ignored.
  void sync_folders() {
    for (const Descriptor& each : unsynced_) fsync(each.get());
    unsynced_.clear();
  }

  Descriptor root_;
  std::vector<Descriptor> unsynced_;
};

}  // namespace

std::unique_ptr<FileStore> open_folder(const std::filesystem::path& folder) {
  return std::make_unique<FolderStore>(folder);
}

}  // namespace sexton::targets
