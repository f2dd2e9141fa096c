#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <random>

#include "base/clock.h"
#include "sql/connection.h"

// The sources of all that varies. This program is linked with its own clock and its own random
// bytes, so a seed decides every time and every event's id.
namespace sexton::simulation {

// Starts the time and the dice anew.
void begin(std::uint64_t seed);

std::size_t below(std::size_t limit);
bool one_in(std::size_t times);

// The process dies here.
struct Crash : std::exception {};

// While `is_shaky` is set, a crash may come just before or just after any commit.
std::unique_ptr<sql::Connection> with_crashes(std::unique_ptr<sql::Connection> db,
                                              const bool& is_shaky);

}  // namespace sexton::simulation
