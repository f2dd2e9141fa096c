#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/layout.h"

namespace sexton::sql {

// The tables of one policy's tree, and the rules that say which of their rows expire.
struct Rewriting {
  // A table that loses rows.
  struct Member {
    const Table* table = nullptr;
    Columns identity;

    // If set, it is given the identities of rows that would go, and says which of them must stay.
    std::function<std::vector<bool>(Transaction&, const Rows&)> keeps{};
  };

  // Rows that refer to those of a member.
  struct Reference {
    enum class Effect {
      remove,    // they go with their parent
      restrict,  // the parent stays unless they go too
      update,    // the parent stays, so that a batch can change them
    };

    Dependents rows;
    Effect effect = Effect::remove;
    std::size_t to = 0;               // the parents' place in `members`
    std::optional<std::size_t> from;  // their own place, if they have one
  };

  std::vector<Member> members;  // the roots' table first, and nearer ones before farther ones
  std::vector<Reference> references;
  Sql expired;  // the roots' condition
  Duration max_lock{};
};

// Removes the expired trees from whole tables, by truncating them and putting back the rows that
// stay. If any row of a tree must stay, the whole tree does. `tx` must be on the connection that
// owns this object.
class Rewriter {
 public:
  virtual ~Rewriter() = default;

  // Returns why these tables cannot be rewritten, as a sentence that starts with a table's name.
  virtual std::optional<std::string> obstacle(Transaction& tx, const Rewriting& rewriting) = 0;

  // Reads all that `rewrite` would, but takes no lock and changes nothing, so its count of the
  // roots is an estimate. Both call `between` before each long statement, and it may throw.
  virtual PartitionSample rehearse(Transaction& tx, const Rewriting& rewriting,
                                   const std::function<void()>& between) = 0;

  // Changes nothing, and reports no roots, if most rows of the roots' table stay. Throws a Failure
  // with the cause `contended` if the locks are not free, and `timed_out` past `max_lock`.
  virtual Cleared rewrite(Transaction& tx, const Rewriting& rewriting,
                          const std::function<void()>& between) = 0;
};

}  // namespace sexton::sql
