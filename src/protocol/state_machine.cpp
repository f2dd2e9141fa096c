#include "protocol/state_machine.h"

#include <algorithm>

#include "base/error.h"
#include "protocol/stepper.h"

namespace sexton::protocol {

const std::vector<TransitionRule>& transition_table() {
  using enum Status;
  const auto any = [] {
    return std::vector{pending, blocked, confirmed, purged, restoring, restored};
  };
  static const std::vector<TransitionRule> table{
      {input::Recorded::name, {pending}, {confirmed}},
      {input::Announced::name, {pending, confirmed}},
      {input::Repeated::name, {pending, blocked, confirmed}},
      {input::RowExpired::name, {pending, blocked, confirmed}},
      {input::MarkingStarted::name, {pending, blocked}},
      {input::MarkingEnded::name, {pending, blocked}},
      {input::LockMet::name, {pending}},
      {input::Obstructed::name, {pending}, {blocked}},
      {input::Obstructed::name, {blocked, confirmed}},
      {input::PurgeStarted::name, {pending, blocked}, {confirmed}},
      {input::ChunkDeleted::name, {confirmed}},
      {input::WritersAwaited::name, {confirmed}},
      {input::PurgeFinished::name, {confirmed}, {purged}},
      {input::LateRowsFound::name, {purged}, {confirmed}},
      {input::RestoreStarted::name, {pending, blocked}, {restoring}},
      {input::RestoreRefused::name, {restoring}},
      {input::RestoreFinished::name, {restoring}, {restored}},
      {input::CommandReceived::name, {pending, blocked}, {pending, restoring}},
      {input::CommandReceived::name, {restoring, restored}, {pending}},
      {input::CommandReceived::name, {confirmed, purged}},
      {input::AnswerReceived::name, any()},
      {input::ReviewRequested::name, any()},
      {input::Reviewed::name, {pending, blocked}, {pending, blocked}},
      {input::Reviewed::name, {confirmed, purged, restoring, restored}},
      {input::Republished::name, any()},
      {input::IdReused::name, {purged}},
      {input::Expired::name, {purged, restored}}};
  return table;
}

Transition step(const DeletionState& state, const input::Any& input, Instant now) {
  const std::string_view name = std::visit([](const auto& each) { return each.name; }, input);
  const auto rule = std::ranges::find_if(transition_table(), [&](const TransitionRule& each) {
    return each.input == name && std::ranges::count(each.from, state.status) > 0;
  });
  Transition transition{state};
  if (rule == transition_table().end()) return transition;
  std::visit(Stepper(transition, now), input);
  const Status to = transition.state.status;
  ensure(to == state.status || std::ranges::count(rule->to, to) > 0,
         "a deletion changes its status only as the transition table allows");
  return transition;
}

OwnerCommand command_due(const DeletionState& state, bool has_obstacle, Instant now) {
  if (state.is_undone()) return OwnerCommand::withdrawn;
  if (!state.is_pending()) return OwnerCommand::ordered;
  if (state.is_irrevocable()) return OwnerCommand::deleted;
  if (state.is_managed()) return state.protocol_state.received;
  const bool is_due = state.purge_at <= now && !has_obstacle;
  return is_due || state.protocol_state.published == OwnerCommand::proposed ? OwnerCommand::proposed
                                                                            : OwnerCommand::deleted;
}

bool is_first_report(const DeletionState& state, const input::AnswerReceived& answer) {
  const auto vote = state.protocol_state.votes.find(answer.service);
  return answer.vote.reply == Reply::purged &&
         (vote == state.protocol_state.votes.end() || vote->second.reply != Reply::purged);
}

Reply reply_to(OwnerCommand command) {
  return command == OwnerCommand::deleted    ? Reply::confirmed
         : command == OwnerCommand::proposed ? Reply::final
                                             : Reply::purged;
}

// A subscriber that has sent its final confirmation does not check again.
bool needs_obstacle_check(const DeletionState& state, Instant now) {
  if (!state.is_pending() || state.is_irrevocable()) return false;
  if (state.is_managed()) return state.protocol_state.reply != Reply::final;
  return state.purge_at <= now && state.protocol_state.phase == Phase::agreeing;
}

bool may_start_purge(const DeletionState& state, Instant now, bool has_stream, bool is_caught_up) {
  if (!state.is_pending() || state.purge_at > now) return false;
  const ProtocolState& protocol = state.protocol_state;
  if (protocol.phase == Phase::local) return !has_stream;
  if (protocol.received == OwnerCommand::ordered) return true;
  return protocol.phase == Phase::cleared && !protocol.review_at && is_caught_up;
}

}  // namespace sexton::protocol
