#include <fmt/core.h>

#include "discovery/checks.h"
#include "discovery/sampler.h"
#include "graph/embedded_ids.h"
#include "graph/indexes.h"

namespace sexton::discovery {
namespace {

using sql::Sql;

// Whether the link's column has values, and none of them has an ID where the link looks for one.
bool finds_no_id(sql::Transaction& tx, const graph::Link& link) {
  const graph::End& from = link.from;
  const auto count = [&](const Sql& column, const Sql& source) {
    return tx.query(Sql("SELECT count({}) FROM {}", column, source)).at(0, 0).integer();
  };
  const Sql rows("{} WHERE {}", tx.dialect().relation(from.relation), sql::all_of({link.when}));
  const graph::End id{from.relation, {from.embedded_id.get()}, from.embedded_id};
  return count(sql::column(*graph::holders_of(id).front()), rows) > 0 &&
         count(sql::column(*id.embedded_id), graph::each_reference(tx.dialect(), id, {}, rows)) ==
             0;
}

// A large table is read only through the link's index.
void check_values_of(const CheckContext& context, const graph::Link& link) {
  const bool is_small = Sampler(*context.database.db).count(link.from.table()).is_exact;
  if (!is_small && !graph::can_look_up(link.from)) return;
  context.database.read([&](sql::Transaction& tx) {
    if (const auto unreadable = graph::unreadable_values(tx, link)) {
      context.findings.warn("value", *unreadable,
                            "correct or delete them, or leave them out with the link's `when`");
    }
    if (!is_small || !finds_no_id(tx, link)) return;
    context.findings.warn("value",
                          fmt::format("no value of {} has an ID{}", graph::describe(link.from),
                                      graph::describe_embedding(link.from)),
                          "compare the link with the column's values, in the same letter case");
  });
}

}  // namespace

void check_embedded_ids(const CheckContext& context) {
  for (const graph::Link* link : context.reach.followed) {
    if (link->from.embedded_id)
      context.findings.attempt("value", [&] { check_values_of(context, *link); });
  }
}

}  // namespace sexton::discovery
