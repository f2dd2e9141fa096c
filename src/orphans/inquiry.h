#pragma once

#include "erasure/service.h"
#include "orphans/links.h"

// Asking an entity's owners over the stream which IDs exist, and answering.
namespace sexton::orphans {

// How long owners may be silent before their IDs are given up as unknown.
Duration patience_of(const config::Orphans& settings);

// The services that must all answer. Empty until one is known.
state::Names owners_awaited(sql::Transaction& tx, const state::Store& store,
                            const Watched& watched);

// One turn of a watch that is asking: takes in the answers that are complete, and asks what is
// next. The findings of a scan come from the pile `unasked`, and those of a clean-up from its task.
// All end in the pile `judged`.
class Inquiry {
 public:
  Inquiry(erasure::Site& site, sql::Transaction& tx, const Watched& watched, state::Watch& watch,
          Duration patience);

  enum class Result { waits, goes_on, ended };
  Result turn();

 private:
  bool take_answers(const std::string& question);
  state::Findings next_findings();
  void ask(const state::Findings& findings);
  void conclude(state::Findings findings);

  erasure::Site& site_;
  sql::Transaction& tx_;
  const Watched& watched_;
  state::Watch& watch_;
  state::Piles piles_;
  Instant now_;
  bool gives_up_;
  state::Names owners_;
  state::Findings judged_;
};

// Answers what other services have asked about this one's entities.
void answer_questions(erasure::Service& service);

}  // namespace sexton::orphans
