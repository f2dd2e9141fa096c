#include "erasure/report.h"

namespace sexton::erasure {

void Report::add(const Report& more) {
  if (more.halt) halt = more.halt;
  sexton::add(tables, more.tables);
  requested += more.requested;
  purged += more.purged;
  restored += more.restored;
  set_aside += more.set_aside;
  blocked.insert(blocked.end(), more.blocked.begin(), more.blocked.end());
  waiting.insert(waiting.end(), more.waiting.begin(), more.waiting.end());
}

}  // namespace sexton::erasure
