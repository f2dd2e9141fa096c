#include "discovery/secret_names.h"

#include <algorithm>

#include "discovery/words.h"

namespace sexton::discovery {

bool looks_secret(std::string_view table, const sql::Column& column) {
  using enum sql::TypeClass;
  const sql::TypeClass type = column.type_class;
  const Words words = words_of(column.name);
  if (words.empty() ||
      (type != text && type != binary && type != uuid && type != dynamic && type != other))
    return false;
  const std::string& last = words.back();
  if (is_among(last, "id at on date time type kind name count expires expiry algorithm"))
    return false;
  if (has_any(words,
              "password passwd pwd pw passphrase passwordhash salt secret token apikey otp totp"))
    return true;
  if (is_among(last, "key keys hash digest code codes") &&
      has_any(words,
              "api private access auth session signing encryption activation recovery backup reset "
              "pass pin"))
    return true;
  Words table_words = words_of(table);
  std::ranges::transform(table_words, table_words.begin(), singular);
  return is_among(last, "key hash digest") &&
         has_any(table_words, "token authtoken key apikey session credential password");
}

}  // namespace sexton::discovery
