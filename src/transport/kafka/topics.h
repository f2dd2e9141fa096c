#pragma once

#include <map>
#include <string>
#include <vector>

#include "transport/kafka/client.h"

namespace sexton::transport::kafka {

// The topic that a service writes, and those that it reads.
class Topics {
 public:
  Topics(config::Stream settings, const std::string& service);

  const std::string& own() const { return own_; }

  // The service that writes a topic; empty for the shared topic.
  std::string sender_of(const std::string& topic) const;

  bool has_own(Client& client) const;

  // The partitions to read that exist now.
  std::vector<Partition> list(Client& client) const;

  // Every partition to read. Creates the service's own topic if it is missing.
  std::vector<Partition> partitions(Client& client) const;

  // Throws a usage error if its own topic is compacted.
  std::vector<std::string> cautions(Client& client, Duration absence) const;

 private:
  void create(Client& client) const;

  config::Stream settings_;
  std::string own_;
};

}  // namespace sexton::transport::kafka
