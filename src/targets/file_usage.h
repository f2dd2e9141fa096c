#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "targets/binding.h"
#include "targets/sender.h"

// Finds out whether a row that stays still names a file, such as a default avatar, or an upload
// that is stored once under its checksum.
namespace sexton::targets {

// The key of a row's file. Nothing if one of the template's values is NULL or empty.
std::optional<std::string> file_key(const config::Template& key, const store::Delivery& row);

// Sets the usage of these files of `target`. It searches by every template of every target whose
// folder or prefix holds the file.
void find_file_usage(sql::Transaction& tx, const std::deque<Binding>& bindings,
                     const config::Target& target, std::vector<RowFile>& files);

}  // namespace sexton::targets
