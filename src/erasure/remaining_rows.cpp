#include "erasure/remaining_rows.h"

#include "cascade/plan/statements.h"
#include "erasure/redacted_rows.h"
#include "erasure/release.h"

namespace sexton::erasure {
namespace {

constexpr std::int64_t claims_at_once = 50'000;

// Adds the rows that refer to `keys` by a step to `counts`, and sets `hit` for their keys.
void count_referrers(cascade::PagedReader& paged_reader, const cascade::Step& step,
                     const sql::Rows& keys, std::map<std::string, std::int64_t>& counts,
                     std::vector<bool>& hit) {
  // Nearly always there is none, and a filter finds that out with each page read once.
  const sql::Sql linked = cascade::statements::linked(paged_reader.dialect(), step, keys);
  const sql::Sql count =
      cascade::statements::count(paged_reader.dialect(), step.far().relation, linked,
                                 std::numeric_limits<std::int32_t>::max());
  const std::int64_t found = paged_reader.query(count).at(0, 0).integer();
  if (found == 0) return;
  counts[step.far().table().family().label] += found;
  const sql::Rows rows =
      paged_reader.query(cascade::statements::count_by_key(paged_reader.dialect(), step, keys));
  for (std::size_t row = 0; row < rows.size(); ++row) hit.at(rows.at(row, 0).integer()) = true;
}

// A row that was redacted counts as absent. If it has lost those values, it is alive as well.
store::Claims without_alive(cascade::PagedReader& paged_reader, const Model& model,
                            const ClaimPoint& point, const store::Claims& claims,
                            RemainingRows& found) {
  if (point.end().table().is_remote) return claims;
  store::Claims absent;
  for (const bool is_redacted : {false, true}) {
    store::Claims some;
    std::ranges::copy_if(claims, std::back_inserter(some), [&](const store::Claim& each) {
      return each.is_redacted() == is_redacted;
    });
    std::map<std::string, std::int64_t> unused;
    std::vector<bool> is_alive(some.size());
    if (!some.empty() && (!is_redacted || point.entity != nullptr)) {
      const StartRows rows = is_redacted ? StartRows::unredacted : StartRows::all;
      count_referrers(paged_reader, *model.root_keys_at(point, rows).step, keys_of(point, some),
                      unused, is_alive);
    }
    for (std::size_t i = 0; i < some.size(); ++i) {
      if (is_alive[i]) found.alive.push_back(some[i]);
      if (!is_alive[i] || is_redacted) absent.push_back(some[i]);
    }
  }
  return absent;
}

}  // namespace

RemainingRows find_remaining_rows(cascade::PagedReader& paged_reader, const Model& model,
                                  const store::Claims& claims, bool count_kept) {
  RemainingRows found;
  for (const auto& [point, some] : by_point(model, claims)) {
    const cascade::RootKeys root_keys = model.root_keys_at(*point);
    const store::Claims absent = without_alive(paged_reader, model, *point, some, found);
    if (absent.empty()) continue;
    const sql::Rows keys = keys_of(*point, absent);
    std::vector<bool> is_referred(absent.size());
    for (const cascade::Step& step : model.plan.nodes[root_keys.node].steps) {
      if (point_id(step.near()) != point->id || step.link->action == graph::Action::restrict)
        continue;
      count_referrers(paged_reader, past_redacted_rows(step, model.plan, paged_reader.dialect()),
                      keys, found.referrers, is_referred);
    }
    for (std::size_t i = 0; i < absent.size(); ++i) {
      if (is_referred[i]) found.referred.push_back(absent[i]);
    }
    for (const graph::Link& link : model.plan.graph->links) {
      const bool keeps =
          link.action == graph::Action::keep || link.action == graph::Action::restrict;
      if (!count_kept || !keeps || point_id(link.to) != point->id) continue;
      count_referrers(paged_reader, {.link = &link}, keys, found.kept, is_referred);
    }
  }
  return found;
}

void for_each_page(cascade::PagedReader& paged_reader, const store::Store& store,
                   const store::Ids& deletions,
                   const std::function<void(const store::Claims&)>& take) {
  for (std::optional<store::Claim> last;;) {
    store::Claims page;
    paged_reader.look([&](sql::Transaction& tx) {
      page = store::claims_of(tx, store, deletions, last, claims_at_once);
    });
    if (!page.empty()) take(page);
    if (std::ssize(page) < claims_at_once) return;
    last = page.back();
  }
}

}  // namespace sexton::erasure
