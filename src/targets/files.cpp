// The sender for folders and buckets. It deletes the files that a row named, unless another row
// still names them.

#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "targets/file_store.h"
#include "targets/file_usage.h"
#include "targets/redaction.h"

namespace sexton::targets {
namespace {

// Returns why this key might name a file outside the folder or prefix, or the same file as another
// key. Such a key is never repaired.
std::optional<std::string> fault_of_key(const std::string& key) {
  if (key.starts_with('/')) return "its key is an absolute path";
  if (key.find('\0') != std::string::npos) return "its key has a NUL character";
  for (const auto part : absl::StrSplit(key, '/')) {
    if (part.empty() || part == "." || part == "..")
      return R"(its key has a part that is empty, "." or "..")";
  }
  return std::nullopt;
}

// A mark or a restore is queued only if the target's name once belonged to another kind of target.
bool gives_up_file(const store::Delivery& delivery, const config::Template& key) {
  if (delivery.step != store::DeliveryStep::redact)
    return delivery.step == store::DeliveryStep::purge;
  const store::Names changed = changed_columns(delivery);
  return std::ranges::find_first_of(key.columns(), changed) != key.columns().end();
}

class FileSender final : public Sender {
 public:
  FileSender(const config::Target& target, const SenderContext& sender_context)
      : target_(target),
        files_(std::get<config::Files>(target.kind)),
        bucket_(std::get_if<config::Bucket>(&files_.store)),
        sender_context_(sender_context) {}

  // An object takes three requests.
  std::int64_t capacity() const override { return bucket_ != nullptr ? 200 : 1000; }

  void send(const DeliveryAttempts& attempts) override {
    std::vector<RowFile> files;
    for (DeliveryAttempt* attempt : attempts) add_files(*attempt, files);
    if (!files.empty()) sender_context_.find_file_usage(target_, files);

    const Duration deadline = sender_context_.clock.elapsed() + target_.timeout;
    const std::unique_ptr<FileStore> file_store =
        bucket_ != nullptr ? open_bucket(*bucket_, target_.timeout, sender_context_)
                           : open_folder(std::get<std::filesystem::path>(files_.store));
    counted_.clear();
    auto file = files.begin();
    for (DeliveryAttempt* attempt : attempts) {
      attempt->outcome = DeliveryAttempt::Outcome::in_flight;
      for (; file != files.end() && file->delivery == &attempt->delivery; ++file)
        remove(*file_store, *file, *attempt);
      attempt->outcome = attempt->cause.empty() ? DeliveryAttempt::Outcome::delivered
                                                : DeliveryAttempt::Outcome::failed;
      if (sender_context_.clock.elapsed() >= deadline || !sender_context_.goes_on()) return;
    }
  }

 private:
  // A key that is refused fails its delivery, and the row's other files are still deleted.
  void add_files(DeliveryAttempt& attempt, std::vector<RowFile>& files) const {
    for (const config::Template& each : files_.keys) {
      if (!gives_up_file(attempt.delivery, each)) continue;
      const std::optional<std::string> key = file_key(each, attempt.delivery);
      if (!key) continue;
      if (const auto fault = fault_of_key(*key)) {
        attempt.cause = *fault;
      } else {
        files.push_back({&attempt.delivery, *key});
      }
    }
  }

  void remove(FileStore& file_store, const RowFile& file, DeliveryAttempt& attempt) {
    const std::pair name(attempt.delivery.deletion, file.key);
    if (counted_.contains(name)) return;
    try {
      if (file.usage == RowFile::Usage::unknown)
        throw FileRefused("too many rows could have its key to tell whether one still does");
      if (file.usage == RowFile::Usage::named) {
        ++attempt.files.kept;
      } else {
        ++(file_store.remove(file.key) ? attempt.files.deleted : attempt.files.not_found);
      }
      counted_.insert(name);
    } catch (const FileRefused& refused) {
      attempt.cause = refused.what();
    }
  }

  const config::Target& target_;
  const config::Files& files_;
  const config::Bucket* bucket_;  // null for a folder
  const SenderContext& sender_context_;

  // The files that this batch has dealt with, by deletion. Several rows may name the same file.
  std::set<std::pair<std::optional<std::int64_t>, std::string>> counted_;
};

}  // namespace

std::unique_ptr<Sender> file_sender(const config::Target& target,
                                    const SenderContext& sender_context) {
  return std::make_unique<FileSender>(target, sender_context);
}

}  // namespace sexton::targets
