#pragma once

#include <map>
#include <set>
#include <string>

#include "simulation/host.h"
#include "simulation/naming.h"

namespace sexton::simulation {

// Places and releases holds on users, and checks them in the other two services. Those have a table
// `notes`, whose rows refer to a user or an order and have all expired. The checks throw.
class Holds {
 public:
  Holds(Host& accounts, Host& orders, Host& shipping, const Network& network, Naming naming)
      : accounts_(accounts),
        orders_(orders),
        shipping_(shipping),
        network_(network),
        naming_(naming) {}

  // Places or releases a hold. Like `retain`, it returns what happened, for the history.
  std::string toggle(int user, bool may_crash);

  // Retention must keep the note of a user whose hold is on the stream, and the notes of their
  // orders once the owner says that the hold has reached every service.
  std::string retain(bool in_orders, const std::map<int, int>& users_of_orders, bool may_crash);

  // Whether the user was held before their purge started, and still is.
  bool protects(int user) const { return in_time_.contains(user); }

  // Once all is quiet, each service must have exactly the standing holds, and the owner know that.
  void check_agreement();

  void release_all();

 private:
  std::string id_of(int user) const;
  std::set<int> numbers(Host& host, const sql::Sql& from) const;
  std::set<int> held(Host& host, const std::string& type) const;
  bool is_on_stream(int user) const;

  Host& accounts_;
  Host& orders_;
  Host& shipping_;
  const Network& network_;
  Naming naming_;
  std::map<int, std::string> hold_ids_;  // of the held users
  std::set<int> in_time_;
  std::set<int> in_shipping_;  // as the owner has said
};

}  // namespace sexton::simulation
