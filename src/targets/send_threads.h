#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/time.h"

namespace sexton::targets {

// Runs each target's network requests on a thread, so that a slow target delays nothing else. The
// owning thread still runs every SQL statement: a sending thread asks it to, with `call_owner`.
// Its waits are in real time, whatever Clock the run has.
class SendThreads {
 public:
  SendThreads() = default;
  SendThreads(const SendThreads&) = delete;
  SendThreads& operator=(const SendThreads&) = delete;

  ~SendThreads() { close(); }

  // Waits for the threads, whose calls to the owner now throw BatchAbandoned.
  void close();

  // The target must have no thread yet.
  void start(const std::string& target, std::function<void()> send);

  // Serves calls until a thread has ended, or for at most `patience` besides the time of the calls.
  // Returns the targets whose threads have ended.
  std::vector<std::string> wait(Duration patience);

  // Forgets a thread that has ended, and rethrows what it threw.
  void join(const std::string& target);

  // For a sending thread: has the owner run `work`, and rethrows what that throws. Throws
  // BatchAbandoned if the owner was busy for so long that the target's lease may run out.
  void call_owner(const std::function<void()>& work);

 private:
  std::mutex mutex_;  // for the next three
  std::deque<std::packaged_task<void()>> calls_;
  std::set<std::string> ended_;
  bool is_closing_ = false;
  std::condition_variable changed_;
  std::map<std::string, std::future<void>> threads_;
};

}  // namespace sexton::targets
