#pragma once

#include <string>

#include "protocol/state_machine.h"

namespace sexton::protocol {

// The handlers behind `step`, one for each input. Those for the work in one database are in
// local_steps.cpp, and those for the agreement between services are in agreement_steps.cpp.
class Stepper {
 public:
  Stepper(Transition& transition, Instant now)
      : state_(transition.state),
        protocol_(transition.state.protocol_state),
        effects_(transition.effects),
        now_(now) {}

  void operator()(const input::Recorded& in);
  void operator()(const input::Repeated& in);
  void operator()(const input::RowExpired& in);
  void operator()(const input::MarkingStarted& in);
  void operator()(const input::MarkingEnded& in);
  void operator()(const input::LockMet& in);
  void operator()(const input::Obstructed& in);
  void operator()(const input::PurgeStarted& in);
  void operator()(const input::ChunkDeleted& in);
  void operator()(const input::WritersAwaited& in);
  void operator()(const input::PurgeFinished& in);
  void operator()(const input::LateRowsFound& in);
  void operator()(const input::RestoreStarted& in);
  void operator()(const input::RestoreRefused& in);
  void operator()(const input::RestoreFinished& in);
  void operator()(const input::IdReused& in);
  void operator()(const input::Expired& in);

  void operator()(const input::Announced& in);
  void operator()(const input::CommandReceived& in);
  void operator()(const input::AnswerReceived& in);
  void operator()(const input::ReviewRequested& in);
  void operator()(const input::Reviewed& in);
  void operator()(const input::Republished& in);

 private:
  void set_status(Status to, std::string note = {});
  void request_review();
  void start_restore();

  void take_restore();
  void take_order();
  void take_reuse();
  void reopen();

  void publish(const input::Reviewed& in);
  void decide_phase(const input::Reviewed& in);
  void finish_restore();
  void finish_purge(const input::Reviewed& in);
  void await(const Names& services);
  void answer(Reply reply, std::string reason = {});

  DeletionState& state_;
  ProtocolState& protocol_;
  Effects& effects_;
  Instant now_;
};

}  // namespace sexton::protocol
