#include "cli/json.h"

#include <nlohmann/json.hpp>

namespace sexton::cli {
namespace {

using Document = nlohmann::ordered_json;

struct Convert {
  Document operator()(std::monostate /*null*/) const { return nullptr; }
  Document operator()(const auto& scalar) const { return scalar; }

  Document operator()(const Json::Array& items) const {
    Document array = Document::array();
    for (const Json& item : items) array.push_back(std::visit(*this, item.data()));
    return array;
  }

  Document operator()(const Json::Object& members) const {
    Document object = Document::object();
    for (const auto& [name, member] : members) object[name] = std::visit(*this, member.data());
    return object;
  }
};

}  // namespace

std::string Json::dump(Layout layout) const {
  return std::visit(Convert(), data_)
      .dump(layout == Layout::indented ? 2 : -1, ' ', true, Document::error_handler_t::replace);
}

}  // namespace sexton::cli
