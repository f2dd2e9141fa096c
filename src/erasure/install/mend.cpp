#include "erasure/install/mend.h"

#include "erasure/install/drift_report.h"
#include "erasure/install/install.h"
#include "store/guard_state.h"

namespace sexton::erasure {

bool mend(Database& database, const std::string& operator_id) {
  if (store::guards_are_off(database.control)) return false;
  if (find_drift(database).kind != DriftReport::Kind::schema) return false;
  try {
    Installer(database, {.is_mend = true}).run(operator_id);
  } catch (const cascade::Halted& halted) {
    if (halted.why != cascade::Halt::contended) throw;
    throw Error(ErrorKind::failed, "another transaction keeps a table locked that needs a trigger");
  }
  return true;
}

}  // namespace sexton::erasure
