#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sexton {

// Compares ASCII letters without regard to case.
bool equal_ignoring_case(std::string_view a, std::string_view b);

// A hint for a misspelt word: `did you mean "where"?`, naming the nearest of `known`. Empty if
// `known` is.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& known);

}  // namespace sexton
