#include "sources/document.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/ids.h"
#include "sources/reading.h"

namespace sexton::sources {
namespace {

// A producer that writes `7.0` holds its IDs as doubles, which are exact up to this many digits.
constexpr std::size_t most_digits_of_double = 15;

constexpr std::size_t digest_length = 16;

// Builds a document from the parser's events. The library's own builder rounds large numbers, has
// no limit on depth, and keeps the last of two members with one name.
class DocumentBuilder final : public nlohmann::json_sax<Document> {
 public:
  DocumentBuilder(Document& root, std::string_view what) : root_(root), what_(what) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return add(Document::binary({text.begin(), text.end()}));
  }
  bool string(string_t& value) override { return add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }

  bool start_object(std::size_t /*size*/) override { return open(Document::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Document::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.back()->contains(name)) throw fault("has two members with one name");
    name_ = std::move(name);
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Document::exception& /*error*/) override {
    throw fault(fmt::format("is not JSON in UTF-8: see byte {}", position));
  }

 private:
  Unreadable fault(std::string_view why) const {
    return Unreadable{fmt::format("{} {}", what_, why)};
  }

  Document& next() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[name_];
  }

  bool add(Document value) {
    next() = std::move(value);
    return true;
  }

  bool open(Document empty) {
    if (open_.size() == deepest_nesting)
      throw fault(fmt::format("is nested more than {} levels deep", deepest_nesting));
    open_.push_back(&(next() = std::move(empty)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Document& root_;
  std::string_view what_;
  std::vector<Document*> open_;
  std::string name_;
};

bool is_whole_number(absl::string_view text) {
  absl::ConsumePrefix(&text, "-");
  return std::ranges::all_of(text, absl::ascii_isdigit);
}

}  // namespace

Document parse(std::string_view text, std::string_view what) {
  if (text.size() > largest_message)
    throw Unreadable(fmt::format("{} is over {} bytes long", what, largest_message));
  // The parser would take a zero byte for the end of the text.
  if (text.find('\0') != std::string_view::npos) {
    throw Unreadable(
        fmt::format("{} is not JSON in UTF-8: it has a zero byte, as Avro and UTF-16 do", what));
  }
  Document document;
  DocumentBuilder builder(document, what);
  Document::sax_parse(text, &builder);
  return document;
}

const Document* find(const Document& document, const std::string& pointer) {
  try {
    const Document& value = document.at(Document::json_pointer(pointer));
    return value.is_null() ? nullptr : &value;
  } catch (const Document::exception&) {
    return nullptr;
  }
}

const Document* member(const Document* object, const std::string& name) {
  if (object == nullptr) return nullptr;
  const auto found = object->find(name);
  return found == object->end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> text_of(const Document* value) {
  if (value == nullptr || value->is_null() || value->is_structured()) return std::nullopt;
  if (value->is_string()) return value->get<std::string>();
  if (!value->is_binary()) return value->dump();
  return std::string(value->get_binary().begin(), value->get_binary().end());
}

std::string id_in(const Document* value, std::string_view what) {
  const auto fault = [&](std::string_view why) {
    return Unreadable(fmt::format("{} {}", what, why));
  };
  if (value == nullptr) throw fault("is missing");
  std::optional<std::string> text = text_of(value);
  if (!text || value->is_boolean()) throw fault("is not a text or a number");
  if (text->empty()) throw fault("is empty");
  if (!value->is_binary() || is_whole_number(*text)) return *text;
  const std::size_t point = text->find('.');
  if (point > most_digits_of_double || text->find_first_not_of('0', point + 1) != std::string::npos)
    throw fault("has a fraction or an exponent, so it is no whole number or may have lost digits");
  return text->substr(0, point);
}

bool matches(const Document& document, const std::vector<config::SourceCondition>& conditions) {
  return std::ranges::all_of(conditions, [&](const config::SourceCondition& condition) {
    const std::optional<std::string> text = text_of(find(document, condition.pointer));
    return text && std::ranges::count(condition.values, *text) > 0;
  });
}

std::string digest_of(const Document& value) {
  return sha256(value.dump(-1, ' ', false, Document::error_handler_t::replace))
      .substr(0, digest_length);
}

}  // namespace sexton::sources
