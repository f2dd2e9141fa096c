#pragma once

#include "erasure/run.h"
#include "orphans/links.h"

// Asking an entity's owners over the stream which IDs exist, and answering.
namespace sexton::orphans {

// How long to wait for owners before their IDs are recorded as unanswered.
Duration patience_of(const config::Orphans& settings);

// The services that must all answer. Empty until one is known.
store::Names owners_awaited(sql::Transaction& tx, const store::Store& store,
                            const ScannedLink& scanned_link);

// One turn of a scan that is asking owners: it reads the complete answers, and sends the next
// questions. A scan's findings come from the set `unasked`, and a clean-up's from its task. All end
// in the set `judged`.
class ExistenceQuery {
 public:
  ExistenceQuery(erasure::Database& database, sql::Transaction& tx, const ScannedLink& scanned_link,
                 store::LinkScanState& scan_state, Duration patience);

  enum class Result { waits, goes_on, ended };
  Result turn();

 private:
  bool take_answers(const std::string& question);
  store::Findings next_findings();
  void ask(const store::Findings& findings);
  void conclude(store::Findings findings);

  erasure::Database& database_;
  sql::Transaction& tx_;
  const ScannedLink& scanned_link_;
  store::LinkScanState& scan_state_;
  store::FindingStore finding_store_;
  Instant now_;
  bool gives_up_;
  store::Names owners_;
  store::Findings judged_;
};

// Answers what other services have asked about this one's entities.
void answer_questions(erasure::Run& run);

}  // namespace sexton::orphans
