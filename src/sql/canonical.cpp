#include "sql/canonical.h"

#include <algorithm>

namespace sexton::sql {
namespace {

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool is_exact_number(const Column& column) {
  return column.type_class == TypeClass::integer || column.type_class == TypeClass::decimal;
}

}  // namespace

bool compares_natively(const KeyColumn& key) {
  const Column& column = *key.column;
  const Column& source = *key.source;
  if (is_exact_number(column) && is_exact_number(source)) return true;
  if (column.type_class != source.type_class) return false;
  return column.type_class != TypeClass::other || column.type == source.type;
}

bool is_canonical_integer(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.front() != '0' && std::ranges::all_of(text, is_digit);
}

bool is_canonical_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, shape, [](char letter, char wanted) {
    return wanted == '-' ? letter == '-' : is_digit(letter) || (letter >= 'a' && letter <= 'f');
  });
}

std::string_view iso_time_pattern() {
  return
      // Any year but 0000, with a day that every year has,
      "(?:(?:[0-9]{3}[1-9]|[0-9]{2}[1-9]0|[0-9][1-9]00|[1-9]000)-"
      "(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
      "|(?:0[13-9]|1[0-2])-(?:29|30)"
      "|(?:0[13578]|1[02])-31)"
      // or the leap day of a leap year;
      "|(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)-02-29)"
      // then perhaps a time of day,
      "(?:[Tt ](?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:[.][0-9]+)?)?"
      // and perhaps its offset,
      "(?: ?(?:[Zz]|[+-](?:0[0-9]|1[0-5])(?::?[0-5][0-9])?)"
      // or Go's offset, zone name and monotonic reading.
      "| [+-](?:0[0-9]|1[0-5])[0-5][0-9] [A-Za-z0-9+/:_-]+(?: [Mm]=[+-][0-9]+[.][0-9]+)?)?)?";
}

}  // namespace sexton::sql
