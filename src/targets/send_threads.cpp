#include "targets/send_threads.h"

#include <absl/cleanup/cleanup.h>

#include "targets/leased_batch.h"

namespace sexton::targets {
namespace {

using SteadyClock = std::chrono::steady_clock;

// Half of the margin in a target's lease.
constexpr Duration longest_wait_for_owner = std::chrono::seconds(1);

}  // namespace

void SendThreads::close() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
    calls_.clear();
  }
  threads_.clear();
}

void SendThreads::start(const std::string& target, std::function<void()> send) {
  threads_[target] = std::async(std::launch::async, [this, target, send = std::move(send)] {
    const absl::Cleanup report_end = [&] {
      const std::scoped_lock lock(mutex_);
      ended_.insert(target);
      changed_.notify_one();
    };
    send();
  });
}

std::vector<std::string> SendThreads::wait(Duration patience) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] { return !calls_.empty() || !ended_.empty(); };
  while (changed_.wait_for(lock, patience, has_news) && !calls_.empty()) {
    std::packaged_task<void()> call = std::move(calls_.front());
    calls_.pop_front();
    lock.unlock();
    call();
    lock.lock();
  }
  return {ended_.begin(), ended_.end()};
}

void SendThreads::join(const std::string& target) {
  std::future<void> thread = std::move(threads_.extract(target).mapped());
  thread.wait();
  {
    const std::scoped_lock lock(mutex_);
    ended_.erase(target);
  }
  thread.get();
}

void SendThreads::call_owner(const std::function<void()>& work) {
  std::future<void> result;
  {
    const std::scoped_lock lock(mutex_);
    if (is_closing_) throw BatchAbandoned();
    const auto deadline = SteadyClock::now() + longest_wait_for_owner;
    const auto in_time = [&work, deadline] {
      if (SteadyClock::now() > deadline) throw BatchAbandoned();
      work();
    };
    result = calls_.emplace_back(in_time).get_future();
    changed_.notify_one();
  }
  try {
    result.get();
  } catch (const std::future_error&) {
    throw BatchAbandoned();
  }
}

}  // namespace sexton::targets
