#pragma once

#include <span>

#include "erasure/database.h"
#include "protocol/name_claim.h"
#include "store/name_claims.h"
#include "sync/stream_scan.h"

// Keeps each service's name with one database.
namespace sexton::sync {

// Decides whether this database may use the stream. One that may not neither sends nor consumes, so
// it never catches up and starts no purge, and after `adopt` it goes on from its own position.
class NameCheck {
 public:
  explicit NameCheck(transport::Stream& stream) : stream_(stream), scan_(stream) {}

  // Returns the claim to put on this database's events, and claims the name if nobody has. The
  // first call reads ahead in the stream; later ones rely on `screen_senders`. Throws Unavailable
  // if another database has the name, or if the stream cannot tell.
  protocol::NameClaim verify(erasure::Database& database);

  // Makes the next `verify` read ahead again.
  void forget() { is_current_ = false; }

  // Whether `verify` has found that the name is this database's, and need not read ahead again.
  bool is_current() const { return is_current_; }

  // Spares the read-ahead where another NameCheck of this database is current.
  void assume_current() { is_current_ = true; }

  // Takes the name from whichever database has it, and tells the other services.
  void adopt(erasure::Database& database, const protocol::Intent& intent);

 private:
  void read_ahead(erasure::Database& database, protocol::NameClaim& holder);
  protocol::NameClaim find_holder(erasure::Database& database, protocol::NameClaim holder,
                                  const protocol::NameClaim& here);
  void publish(const std::string& service, const protocol::NameClaim& claim);

  transport::Stream& stream_;
  StreamScan scan_;
  protocol::NameClaim found_;  // the highest claim to this name that the scan has met
  bool is_current_ = false;
};

// Learns the claims on `messages`, and gives a cause to each that comes from a database without its
// service's name. Returns whether one of those uses this service's name.
bool note_senders(store::NameClaims& holders, const std::string& service,
                  std::span<store::DeadLetter> messages);

// The same, with the claims that the database stores. Throws Unavailable if one of the messages
// shows that this database has lost its name, and then none of them may be applied.
void screen_senders(erasure::Database& database, std::span<store::DeadLetter> messages);

}  // namespace sexton::sync
