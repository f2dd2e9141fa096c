#include "sync/older_commands.h"

#include <utility>

#include "protocol/name_claim.h"
#include "store/name_claims.h"

namespace sexton::sync {

// Only an upgraded service claims its name.
bool OlderCommands::is_superseded(erasure::Database& database, const store::Positions& positions,
                                  const protocol::Event& event) {
  if (event.command == protocol::OwnerCommand::none || event.recipients ||
      event.installation.empty())
    return false;
  if (!std::exchange(is_current_, true)) {
    database.read([&](sql::Transaction& tx) {
      for (const auto& [service, claim] : store::read_name_claims(tx, database.store)) {
        if (claim.epoch > 0) upgraded_.insert(service);
      }
    });
    scan_.read(positions, stream_.extents(), [&](const store::DeadLetters& page) {
      for (const store::DeadLetter& message : page) {
        const std::optional<protocol::Sender> sender = protocol::sender_of(message.payload);
        if (sender && sender->claim.epoch > 0) upgraded_.insert(sender->service);
      }
    });
  }
  return upgraded_.contains(event.service);
}

}  // namespace sexton::sync
