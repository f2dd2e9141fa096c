#include "protocol/state_machine.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <set>
#include <sstream>
#include <tuple>
#include <utility>

namespace sexton::protocol {
namespace {

using namespace std::chrono_literals;
using Edge = std::tuple<Status, Status, std::string_view>;

const Instant start{24h * 20'000};

std::set<Edge> edges_of_table() {
  std::set<Edge> edges;
  for (const TransitionRule& rule : transition_table()) {
    for (const Status from : rule.from) {
      for (const Status to : rule.to) {
        if (from != to) edges.emplace(from, to, rule.input);
      }
    }
  }
  return edges;
}

input::Any random_input(std::mt19937& dice, const DeletionState& state, Instant now) {
  const auto flip = [&] { return dice() % 2 == 0; };
  const std::string obstacle = flip() ? "a hold" : "";
  const std::vector<input::Any> inputs{
      input::Repeated{dice() % 8 == 0, flip()},
      input::MarkingStarted(),
      input::MarkingEnded(),
      input::LockMet(),
      input::Obstructed{"a link"},
      input::PurgeStarted{flip()},
      input::ChunkDeleted{flip()},
      input::PurgeFinished{1h},
      input::LateRowsFound(),
      input::RestoreStarted(),
      input::RestoreFinished{1h},
      input::CommandReceived{OwnerCommand(dice() % 6)},
      input::AnswerReceived{"orders", {Reply(1 + dice() % 5), std::int64_t(dice() % 9)}},
      input::Reviewed{.read_at = now,
                      .command = command_due(state, !obstacle.empty(), now),
                      .obstacle = obstacle},
      input::Republished(),
      input::IdReused(),
      input::Expired()};
  return inputs.at(dice() % inputs.size());
}

// `step` itself checks that it takes no edge that the table lacks.
TEST(StateMachine, RandomInputsTakeEveryEdgeAndNeverUndoAPurge) {
  std::set<Edge> taken;
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937 dice(seed);
    DeletionState state;
    Instant now = start;
    input::Any next =
        input::Recorded{.source = Source(seed % 8), .purge_at = now + 5s, .origin = ""};
    for (int i = 0; i < 30; ++i, now += 1s, next = random_input(dice, state, now)) {
      const DeletionState before = std::exchange(state, step(state, next, now).state);
      const auto name = std::visit([](const auto& each) { return each.name; }, next);
      if (state.status != before.status) taken.emplace(before.status, state.status, name);
      const auto has_started = [](const DeletionState& s) {
        return !s.is_pending() && !s.is_undone();
      };
      ASSERT_TRUE(has_started(state) || !has_started(before)) << seed;
      ASSERT_GE(state.revision, before.revision) << seed;
    }
  }
  EXPECT_EQ(taken, edges_of_table());
}

TEST(StateMachine, ASubscriberEndsAlikeInWhicheverOrderCommandsArrive) {
  for (const OwnerCommand last : {OwnerCommand::withdrawn, OwnerCommand::ordered}) {
    std::vector commands{OwnerCommand::deleted, OwnerCommand::deleted, OwnerCommand::proposed,
                         last};
    do {
      const input::Recorded recorded{Source::stream, start + 1h, true, "users"};
      DeletionState state = step({}, recorded, start).state;
      for (const OwnerCommand command : commands)
        state = step(state, input::CommandReceived{command}, start).state;
      EXPECT_EQ(state.is_undone(), last == OwnerCommand::withdrawn);
      EXPECT_EQ(may_start_purge(state, start, true, true), last == OwnerCommand::ordered);
    } while (std::ranges::next_permutation(commands).found);
  }
}

TEST(StateMachine, TheManualDrawsTheTransitionTable) {
  std::string diagram = "stateDiagram-v2\n    [*] --> pending\n";
  for (const auto& [from, to, name] : edges_of_table())
    diagram += fmt::format("    {} --> {}: {}\n", name_of(from), name_of(to), name);
  std::stringstream page;
  page << std::ifstream(SEXTON_SOURCE_DIR "/docs/architecture.md").rdbuf();
  EXPECT_NE(page.str().find(diagram + "```"), std::string::npos) << diagram;
}

}  // namespace
}  // namespace sexton::protocol
