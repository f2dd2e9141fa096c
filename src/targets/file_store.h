#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "targets/sender.h"

namespace sexton::targets {

// One file cannot be deleted. The message is stored and shown, so it must not hold the file's key.
struct FileRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A folder or a bucket, opened for one batch.
class FileStore {
 public:
  virtual ~FileStore() = default;

  // Deletes every version of the file with exactly this key, and returns whether there was any.
  // `key` is relative, with no empty or dot segment. Throws FileRefused or TargetUnavailable.
  virtual bool remove(const std::string& key) = 0;
};

// Throws TargetUnavailable if the folder cannot be opened.
std::unique_ptr<FileStore> open_folder(const std::filesystem::path& folder);

// The bucket and the context must outlive the store, which starts no request after twice `timeout`.
std::unique_ptr<FileStore> open_bucket(const config::Bucket& bucket, Duration timeout,
                                       const SenderContext& sender_context);

}  // namespace sexton::targets
