#pragma once

#include <map>
#include <memory>
#include <string>

#include "erasure/run.h"
#include "orphans/id_sources.h"

namespace sexton::orphans {

// What clean-ups have done.
struct Cleaned {
  Counts tables;
  std::int64_t rows = 0;                        // orphans, without their dependents
  std::map<std::string, std::int64_t> blocked;  // orphans that stay, by cause
  std::vector<std::string> warnings;

  std::int64_t blocked_rows() const;
};

// Applies one link's action to its orphans. Each row is checked again under its lock, and is
// deleted with all its dependents or not at all. In a dry run, it only counts.
class Cleaner {
 public:
  // Writes nothing. Throws a usage error if a table within reach cannot be changed.
  Cleaner(erasure::Run& run, const Links& links, const ScannedLink& scanned_link, Cleaned& cleaned);
  ~Cleaner();
  Cleaner(const Cleaner&) = delete;
  Cleaner& operator=(const Cleaner&) = delete;

  // Describes what is deleted or changed along with the orphans, in a line for each link.
  std::vector<std::string> effects() const;

  // How many parents to hand to `clean` at once, so that it soon returns.
  std::size_t preferred_size() const;

  // Cleans the rows that refer to these parents, for an approved task. Returns why some rows stay,
  // or an empty text. Throws Halted when the run must end, or the task is no longer approved.
  std::string clean(std::int64_t task, const store::Findings& findings);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sexton::orphans
