#include "http/input.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/entity_id.h"
#include "base/ids.h"
#include "config/source.h"
#include "config/value.h"

namespace sexton::http {
namespace {

using config::quote_input;
using nlohmann::json;

Error wrong(const std::string& message, std::string hint = {}) {
  return {ErrorKind::usage, message, std::move(hint)};
}

std::string clean(const std::string& what, std::string text) {
  if (config::is_clean_text(text)) return text;
  throw wrong(what + " has a control character, or is not UTF-8");
}

// No route takes this many fields.
constexpr std::size_t most_fields = 100;

// The body is an object, whose lists hold nothing that nests. Its size is checked as it is read.
json parse(const std::string& body) {
  std::set<std::string> keys;
  std::size_t items = 0;
  const auto watch = [&](int depth, json::parse_event_t event, json& value) {
    items = event == json::parse_event_t::value ? items + 1 : 0;
    if (items > longest_list) {
      throw wrong(fmt::format("a list has too many items: one request may have {}", longest_list));
    }
    if (keys.size() > most_fields)
      throw wrong(fmt::format("the body has over {} fields", most_fields));
    if ((event == json::parse_event_t::object_start && depth > 0) ||
        (event == json::parse_event_t::array_start && depth > 1)) {
      throw wrong("the body is nested too deeply", "it is one object, of values and flat lists");
    }
    if (event == json::parse_event_t::key &&
        !keys.insert(clean("a key", value.get<std::string>())).second)
      throw wrong(quote_input(value.get<std::string>()) + " is given twice");
    return true;
  };
  // The library would take a NUL for the end of the text.
  if (body.find('\0') != std::string::npos) throw wrong("the body is not JSON: it has a NUL");
  try {
    return json::parse(body, watch);
  } catch (const json::parse_error& error) {
    throw wrong(fmt::format("the body is not JSON in UTF-8: see byte {}", error.byte));
  } catch (const json::out_of_range&) {
    throw wrong("the body has a number that is too large");
  }
}

// A number with a fraction or an exponent may have been rounded, to some other entity's ID.
std::string text_of(const std::string& name, const json& value) {
  if (value.is_string()) return clean(quote_input(name), value.get<std::string>());
  if (value.is_number_integer()) return value.dump();
  throw wrong(quote_input(name) +
              " has a value that is neither text nor a whole number of 64 bits");
}

Input::Field field_of(const std::string& name, const json& value) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return value.get<bool>();
  if (!value.is_array()) return text_of(name, value);
  Input::Texts texts;
  for (const json& item : value) texts.push_back(text_of(name, item));
  return texts;
}

std::map<std::string, Input::Field> read_body(const Request& request) {
  if (!request.query.empty()) throw wrong("this route takes no query", "put it in the body");
  if (request.body.empty()) return {};
  const auto type = request.headers.find("content-type");
  if (type == request.headers.end() ||
      !absl::AsciiStrToLower(type->second).starts_with("application/json")) {
    throw Rejection(415, "the body must be JSON", "send Content-Type: application/json");
  }
  const json body = parse(request.body);
  if (!body.is_object()) throw wrong("the body must be a JSON object");
  std::map<std::string, Input::Field> fields;
  for (const auto& each : body.items()) fields[each.key()] = field_of(each.key(), each.value());
  return fields;
}

std::map<std::string, Input::Field> read_query(const Request& request) {
  std::map<std::string, Input::Field> fields;
  for (const auto& [name, value] : request.query) {
    if (!fields.emplace(clean("the query", name), clean("the query", value)).second)
      throw wrong(quote_input(name) + " is given twice");
  }
  return fields;
}

struct Spell {
  std::string operator()(std::monostate /*null*/) const { return {}; }
  std::string operator()(bool flag) const { return flag ? "true" : "false"; }
  std::string operator()(const std::string& text) const {
    return fmt::format("{}:{}", text.size(), text);
  }
  std::string operator()(const Input::Texts& texts) const {
    std::string all = "[";
    for (const std::string& text : texts) all += (*this)(text);
    return all + ']';
  }
};

}  // namespace

Input::Input(const Request& request, const Texts& known)
    : fields_(request.method == "POST" ? read_body(request) : read_query(request)) {
  for (const auto& [name, field] : fields_) {
    if (std::ranges::count(known, name) > 0) continue;
    throw wrong("there is no field " + quote_input(name),
                known.empty() ? "this route takes none"
                              : fmt::format("it takes {}", fmt::join(known, ", ")));
  }
  std::erase_if(fields_, [](const auto& entry) { return entry.second.index() == 0; });
}

template <typename T>
const T& Input::get(const std::string& name, const char* shape) const {
  if (!has(name)) throw wrong(quote_input(name) + " is missing");
  if (const T* value = std::get_if<T>(&fields_.at(name))) return *value;
  throw wrong(fmt::format("{} must be {}", quote_input(name), shape));
}

const std::string& Input::text(const std::string& name) const {
  return get<std::string>(name, "text");
}

const Input::Texts& Input::list(const std::string& name) const {
  const auto& texts = get<Texts>(name, "a list");
  if (texts.empty()) throw wrong(quote_input(name) + " is empty");
  return texts;
}

std::string Input::qualified_id() const {
  return qualify(text_if_given("tenant"), text("id"));
}

Input::Texts Input::qualified_ids() const {
  Texts ids = list("ids");
  for (std::string& id : ids) id = qualify(text_if_given("tenant"), id);
  return ids;
}

std::string Input::text_if_given(const std::string& name) const {
  return has(name) ? text(name) : "";
}

bool Input::is(const std::string& name, std::string_view chosen, std::string_view usual) const {
  if (!has(name) || text(name) == usual) return false;
  if (text(name) == chosen) return true;
  throw wrong(fmt::format("{} must be {} or {}", quote_input(name), usual, chosen));
}

SeenVersion Input::seen() const {
  return has("version") ? SeenVersion(text("version")) : SeenVersion();
}

store::ListFilter Input::filter(const std::string& kind) const {
  return {text_if_given(kind), text_if_given("entity"), text_if_given("id"),
          text_if_given("tenant"), text_if_given("search")};
}

store::PageRange Input::range(std::int64_t limit) const {
  return {number("after", 0), number("before", 1), limit};
}

bool Input::flag(const std::string& name) const {
  return has(name) && get<bool>(name, "true or false");
}

std::optional<std::int64_t> Input::number(const std::string& name, std::int64_t least,
                                          std::int64_t most) const {
  if (!has(name)) return std::nullopt;
  return config::Value(name, text(name)).count(least, most);
}

Input Input::with(const std::string& name, Field field) const {
  Input copy = *this;
  copy.fields_[name] = std::move(field);
  return copy;
}

std::string Input::digest() const {
  std::string all;
  for (const auto& [name, field] : fields_) all += Spell()(name) + std::visit(Spell(), field);
  return sha256(all);
}

}  // namespace sexton::http
