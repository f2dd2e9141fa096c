#pragma once

#include <filesystem>
#include <vector>

#include "config/config.h"
#include "config/field.h"

// Readers of the larger sections. `folder` is what relative paths are relative to.
namespace sexton::config {

Stream read_stream(const Field& section);
std::string read_service_name(const Value& value);

// A name of a service or a topic.
std::string read_plain_name(const Value& value, std::size_t longest);

// Adds an entry for each entity that only links name. Without a stream, those links have no effect.
void add_remote_entities(Config& config);

std::vector<Entity> read_entities(const Field& section);
std::vector<TableOptions> read_tables(const Field& section, const std::filesystem::path& folder);
std::vector<Link> read_links(const Field& section);
Mark read_mark(const Field& field);
std::vector<Assignment> read_assignments(const Field& set);  // at least one

std::vector<Ignored> read_ignore(const Field& section);
std::shared_ptr<const Orphans> read_orphans(const Field& section, const Config& config);
std::shared_ptr<const Targets> read_targets(const Field& section, const Config& config);
std::shared_ptr<const Http> read_http(const Field& section, const Config& config);
std::shared_ptr<const Sources> read_sources(const Field& section, const Config& config);

Window read_window(const Field& field);
Batch read_batch(const Field& section);
Throttle read_throttle(const Field& section, const std::filesystem::path& folder);

// An absolute path.
std::filesystem::path read_path(const Value& value, const std::filesystem::path& folder);

}  // namespace sexton::config
