#pragma once

#include <string>
#include <vector>

#include "erasure/database.h"
#include "graph/graph.h"
#include "sources/reading.h"
#include "store/dead_letters.h"

namespace sexton::sync {

// A message of a source, read and checked as far as is possible without the database.
struct SourceMessage {
  std::string place;  // `cdc.public.users/3@1207`
  sources::Message message;
  std::vector<sources::Reading> readings;  // one for each rule; their IDs are qualified
};

// The sources of one topic, bound to their entities. Does no I/O, and points into `entities`.
class SourceRules {
 public:
  SourceRules(const erasure::Database& database, const std::vector<graph::Entity>& entities,
              std::string topic);

  const std::string& topic() const { return topic_; }

  // Empty if the config has no source with this topic.
  const std::vector<sources::Rule>& list() const { return rules_; }

  // Changes whenever some message would be read differently.
  const std::string& digest() const { return digest_; }

  SourceMessage read(std::string place, sources::Message message) const;
  SourceMessage read(const store::DeadLetter& dead_letter) const;

  store::DeadLetter dead_letter(const SourceMessage& read, std::string cause) const;

 private:
  std::string topic_;
  std::vector<sources::Rule> rules_;
  std::vector<const graph::Entity*> entities_;  // one for each rule
  std::string digest_;
};

}  // namespace sexton::sync
