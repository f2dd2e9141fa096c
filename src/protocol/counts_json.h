#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "protocol/commands.h"

// Row counts in the JSON form that events and Sexton's tables hold. This header is slow to compile,
// so include it only from source files.
namespace sexton::protocol {

// These leave out counts that are zero. For the entities of a batch, each count is one number if it
// is the same for all, and otherwise a list.
nlohmann::json counts_json(const Counts& counts);
nlohmann::json counts_json(const std::vector<const Counts*>& batch);
nlohmann::json services_json(const ServiceCounts& services);
nlohmann::json services_json(const std::vector<const ServiceCounts*>& batch);

// Both read the counts of one entity, and throw the library's exceptions for any other shape.
Counts counts_from(const nlohmann::json& stored, std::size_t index = 0);
ServiceCounts services_from(const nlohmann::json& stored, std::size_t index = 0);

nlohmann::json caveats_json(const Caveats& caveats);

// A caveat that names no service is the sender's, and one that cannot be read counts as data left.
Caveats caveats_from(const nlohmann::json& stored, const std::string& sender);

// Bytes that are not UTF-8 become U+FFFD.
std::string dump(const nlohmann::json& value);

}  // namespace sexton::protocol
