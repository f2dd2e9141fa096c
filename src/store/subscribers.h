#pragma once

#include <map>
#include <string>

#include "store/store.h"

// The other services that this one knows of.
namespace sexton::store {

struct Subscriber {
  Names entity_types;  // that it refers to; none once it is retired
  Instant announced_at;
  std::string installation;  // empty unless it runs Sexton

  bool refers_to(const std::string& entity_type) const;
};

using Subscribers = std::map<std::string, Subscriber>;

Subscribers read_subscribers(sql::Transaction& tx, const Store& store);

// With `matters`, every open deletion will be reviewed and published again.
void save_subscriber(sql::Transaction& tx, const Store& store, const std::string& name,
                     const Subscriber& subscriber, bool matters);

// The services whose answers a deletion waits for, in order.
Names audience_of(const Subscribers& subscribers, const std::string& entity_type,
                  const Names& requirements);

// How a command names a subscriber among its recipients.
std::string recipient_name(const std::string& name, const Subscriber& subscriber);
Names recipients_of(const Subscribers& subscribers, const std::string& entity_type);

}  // namespace sexton::store
