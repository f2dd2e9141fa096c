#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/inputs.h"

// The life cycle of a deletion, as a pure function. It does no I/O and reads no clock.
namespace sexton::protocol {

// What the caller must do in the transaction that saves the new state.
struct Effects {
  std::string_view audit;              // the action to write to the audit log, if any
  std::vector<OwnerCommand> commands;  // to publish
  Reply reply = Reply::none;           // to send to the owner
  std::string reason;                  // of a refusal
  bool is_revived = false;             // it was restored, so its entity must be claimed again
  bool is_too_late = false;            // the input was a restore, and the purge has started
};

struct Transition {
  DeletionState state;
  Effects effects;
};

// One row of the transition table. An input that has no row for a status is ignored in it.
struct TransitionRule {
  std::string_view input;
  std::vector<Status> from;
  std::vector<Status> to;  // the status may also stay as it is
};

const std::vector<TransitionRule>& transition_table();

// Applies one input. Fails an assertion if the result is not in the transition table.
Transition step(const DeletionState& state, const input::Any& input, Instant now);

// The command that a review must publish for this deletion and for the entities that it takes.
OwnerCommand command_due(const DeletionState& state, bool has_obstacle, Instant now);

// Whether this is the first time that the answer's service reports its purge.
bool is_first_report(const DeletionState& state, const input::AnswerReceived& answer);

// The reply that completes a command.
Reply reply_to(OwnerCommand command);

// Whether a review must look for holds and `restrict` links.
bool needs_obstacle_check(const DeletionState& state, Instant now);

// Whether the purge may start. With a stream, it must have been read to its end, where a restore or
// a new subscriber may be.
bool may_start_purge(const DeletionState& state, Instant now, bool has_stream, bool is_caught_up);

}  // namespace sexton::protocol
