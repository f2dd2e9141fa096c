#pragma once

#include <deque>
#include <functional>
#include <set>

#include "postgres/survivors.h"
#include "sql/rewriter.h"

namespace sexton::sql::postgres {

// Sets how the server joins tables for the rest of the transaction.
void prefer_hash_joins(Transaction& tx, bool prefers);

// Works out which rows of a rewrite's tables stay, with a few statements for each table. It follows
// the links down from the expired roots. From any row that must not go it then follows them back
// up, spares the roots that it reaches, and starts again. Only reads.
class ExpiredTrees {
 public:
  // `between` is called before each statement.
  ExpiredTrees(Session& session, Transaction& tx, const Rewriting& rewriting,
               std::function<void()> between);

  // Returns false if the answer may be wrong, because rows or conditions changed meanwhile.
  bool find();

  // Both take a place in Rewriting::members.
  Survivors& survivors(std::size_t member) { return survivors_[member]; }
  Sql survives(std::size_t member) const;

 private:
  using Places = std::set<std::size_t>;
  using Reference = Rewriting::Reference;

  bool is_listed(std::size_t member) const;
  void count_pass();
  void follow_down();
  Sql has_no_expired_parent(std::size_t member, const Places& known) const;
  void ask_about(std::size_t member);
  void find_referred(const Reference& reference);
  bool doubt(const Reference& reference, const Sql& referrers);
  void follow_up(Places todo);

  Transaction& tx_;
  const Rewriting& rewriting_;
  std::function<void()> between_;
  std::deque<Survivors> survivors_;
  std::deque<AddressSet> doubtful_;  // expired rows that must not go, for each member
  AddressSet spared_;                // the rows of the first member that are not taken as roots
  std::size_t passes_ = 0;
};

}  // namespace sexton::sql::postgres
