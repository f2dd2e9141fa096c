#pragma once

#include <mutex>
#include <optional>

#include "cascade/crew.h"
#include "retention/announcer.h"
#include "retention/trail.h"

namespace sexton::retention {

// Looks up the dependents of absent parents by key, and deletes them as roots of their own. So
// holds, archives and announcements are heeded even if they came after the parents had gone.
class Stragglers final : public cascade::Errand {
 public:
  // `announcer` may be null.
  Stragglers(const cascade::Work& work, cascade::Crew& crew, const Trail& trail,
             const cascade::Sizer::Aims& aims, const Announcer* announcer);

  // Deletes or, in a dry run, counts them. Returns why some stay, if they do. Throws Halted when
  // the pace ends the run.
  std::optional<cascade::Cause> take(const sql::Rows& all_keys);

  // A candidate is a reference to a dependent, followed by its parent's key.
  cascade::Outcome run(const cascade::Batch& given, const sql::Rows& candidates) override;
  bool took_effect(sql::Transaction& tx, const cascade::Outcome& outcome) override;
  void stay(const cascade::Staying& staying) override;

 private:
  std::optional<cascade::Cause> take_few(const sql::Rows& keys, std::int64_t rows);
  Trail::Remains remains(const sql::Rows& keys);
  sql::Rows look_up(const sql::Rows& keys);

  const cascade::Work& work_;
  cascade::Crew& crew_;
  sql::Connection& db_;
  const Trail& trail_;
  cascade::Sizer sizer_;
  const Announcer* announcer_;
  sql::Rows keys_;  // of the parents of the candidates in hand
  std::mutex mutex_;
  std::optional<cascade::Cause> cause_;
};

}  // namespace sexton::retention
