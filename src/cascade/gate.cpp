#include "cascade/gate.h"

#include "cascade/pace.h"

namespace sexton::cascade {

void Gate::enter(sql::Transaction& tx) const {
  store_.warden().lock_gate(tx, store_.home(), false);
  const sql::Rows row = tx.query(
      sql::Sql("SELECT generation, paused_at, (SELECT 1 FROM {} LIMIT 1), (SELECT token FROM {})"
               " FROM {}",
               store_.table("hold"), store_.table("lease"), store_.table("control")));
  if (terms_.lease && row.at(0, 3).integer() != *terms_.lease) throw Halted(Halt::deposed);
  if (terms_.heeds_pause && !row.at(0, 1).is_null()) throw Halted(Halt::paused);
  const bool new_hold = !terms_.knows_holds && !row.at(0, 2).is_null();
  if (new_hold || row.at(0, 0).bytes != terms_.generation) throw Halted(Halt::outdated);
  store_.warden().pass_guards(tx, store_.home());
}

void Gate::leave(sql::Transaction& tx) const {
  store_.warden().heed_guards(tx, store_.home());
}

}  // namespace sexton::cascade
