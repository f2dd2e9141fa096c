#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "orphans/cleaner.h"
#include "orphans/link_reader.h"

namespace sexton::orphans {

// Why one link cannot be worked on. Throws the error if it concerns the whole run.
std::string fault_of(const Error& error, const ScannedLink& scanned_link);

// Advances each link's scan and approved tasks as far as possible. Every step commits with its
// progress, so any run can continue another's work, or run beside it. A clean-up takes priority,
// and the link's scan then starts over. Methods throw Halted when the run must end.
class ScanScheduler {
 public:
  struct Duties {
    bool scans = true;
    bool cleans = true;
    bool keeps_hours = false;  // reads tables for a scan only in the config's window
  };

  ScanScheduler(erasure::Run& run, const Links& links, Duties duties);

  // Schedules a scan of every link, unless a scan is unfinished. Forgets links that have gone.
  void order_scans();

  // The same for each link whose last scan was ordered `every` ago.
  void order_due_scans();

  // Returns whether anything has moved. A link that fails is recorded, and holds up no other.
  bool advance(const std::function<void()>& after_step = {});

  // When work next becomes due by time alone.
  std::optional<Instant> next_due();

  Cleaned cleaned;
  std::vector<std::string> faults;          // of this run
  std::vector<const ScannedLink*> scanned;  // to their end, in this run

 private:
  using Step = store::LinkScanState::Step;
  using Change = std::function<bool(sql::Transaction&, store::LinkScanState&)>;

  void order(const std::function<bool(const store::LinkScanState&, Instant now)>& is_wanted);
  bool step(const ScannedLink& scanned_link);
  bool begin(const ScannedLink& scanned_link, const store::LinkScanState& scan_state,
             std::int64_t task);
  bool walk(const ScannedLink& scanned_link, const store::LinkScanState& scan_state);
  bool ask(const ScannedLink& scanned_link, const store::LinkScanState& scan_state);
  bool finish_scan(const ScannedLink& scanned_link, const store::LinkScanState& scan_state);
  bool clean(const ScannedLink& scanned_link, const store::LinkScanState& scan_state);
  void give_up(const ScannedLink& scanned_link, const store::LinkScanState& scan_state,
               const std::string& fault);
  void reset(sql::Transaction& tx, store::LinkScanState& scan_state) const;
  bool commit(const store::LinkScanState& scan_state, const Change& change);
  Duration until_window() const;

  erasure::Run& run_;
  erasure::Database& database_;
  const Links& links_;
  Duties duties_;
  std::optional<LinkReader> reader_;  // of the current link
  std::optional<Cleaner> cleaner_;
};

}  // namespace sexton::orphans
