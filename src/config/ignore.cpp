#include "config/sections.h"

namespace sexton::config {

std::vector<Ignored> read_ignore(const Field& section) {
  std::vector<Ignored> all;
  for (const Field& item : section.items()) {
    const Field field = item.about("ignore");
    field.allow({"from", "reason"});
    if (field.require("reason").expanded().find_first_not_of(" \t\r\n") == std::string::npos)
      throw field.place().error("reason is empty", "say why these columns need no link");
    all.push_back({.place = field.place(),
                   .columns = field.require("from").value().table_and_columns(),
                   .reason = field.require("reason").value().text()});
  }
  return all;
}

}  // namespace sexton::config
