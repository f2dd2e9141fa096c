#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace sexton::config {

// Returns why a text cannot be an ID, or nothing if it can.
using IdCheck = std::function<std::optional<std::string>(const std::string&)>;

// Gives `take` each ID in a file, or on stdin for `-`: one a line, or with `column`, under that
// heading of a CSV. Throws a usage error, with its line, for anything that leaves an ID in doubt,
// so the caller acts on none until this has returned. `setting` is how the user names a column.
void read_ids(const std::string& file, const std::optional<std::string>& column,
              const IdCheck& check, const std::string& setting,
              const std::function<void(const std::string& id, std::size_t line)>& take);

}  // namespace sexton::config
