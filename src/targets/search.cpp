// OpenSearch and Elasticsearch, which agree on all that is used here.

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "targets/binding.h"
#include "targets/http_client.h"

namespace sexton::targets {
namespace {

using nlohmann::json;
using state::Step;

// On any other type, a term matches a word of the value, or a rounded one, or nothing.
const std::set<std::string> exact_types{"_id",   "keyword", "wildcard", "long",         "integer",
                                        "short", "byte",    "ip",       "unsigned_long"};

constexpr int deepest_answer = 32;
constexpr std::size_t longest_code = 64;

// An error's `reason` can quote a row's value, so only its type is kept.
std::string as_code(std::string text) {
  const auto is_plain = [](char each) { return absl::ascii_islower(each) || each == '_'; };
  return text.size() <= longest_code && std::ranges::all_of(text, is_plain) ? text : "an error";
}

std::string code_in(const json& answer) {
  const json::json_pointer type("/error/type");
  return answer.contains(type) ? as_code(answer.at(type)) : "";
}

class SearchSender final : public Sender {
 public:
  SearchSender(const config::Target& target, const Shift& shift)
      : search_(std::get<config::Search>(target.kind)),
        timeout_(target.timeout),
        shift_(shift),
        client_(search_.endpoint, target.timeout, shift) {}

  std::int64_t capacity() const override { return 500; }

  void send(const Parcels& parcels) override {
    const Duration deadline = shift_.clock.elapsed() + timeout_;
    const std::vector<Parcels> groups = sort(parcels);
    if (groups.empty()) return;
    try {
      check_index();
      // A query finds only what has been refreshed.
      if (search_.field) refresh();
      for (const Parcels& group : groups) {
        for (Parcel* parcel : group) parcel->fate = Parcel::Fate::unsure;
        search_.field ? send_query(group) : send_bulk(group);
        if (shift_.clock.elapsed() >= deadline) return;
      }
    } catch (const json::exception&) {
      throw Down("it does not answer as OpenSearch or Elasticsearch does");
    }
  }

 private:
  struct Answer {
    json body;
    std::string refusal;  // empty for a success
  };

  // Nothing if the row can have no document.
  std::optional<std::string> value_of(const state::Delivery& delivery) const {
    std::optional<std::string> value = fill(search_.value, delivery);
    return value == "" ? std::nullopt : value;
  }

  // One for each request. One value can have a whole request refused, so what has failed goes
  // alone.
  std::vector<Parcels> sort(const Parcels& parcels) const {
    std::map<Step, Parcels> fresh;
    std::vector<Parcels> groups;
    for (Parcel* parcel : parcels) {
      const state::Delivery& delivery = parcel->delivery;
      if (!value_of(delivery) || (delivery.step == Step::restore && !search_.flag)) {
        parcel->fate = Parcel::Fate::delivered;
      } else if (delivery.attempts > 0) {
        groups.push_back({parcel});
      } else {
        fresh[delivery.step].push_back(parcel);
      }
    }
    for (auto& [step, group] : fresh) groups.insert(groups.begin(), std::move(group));
    return groups;
  }

  bool sets_flag(const Parcels& group) const {
    return search_.flag && group.front()->delivery.step != Step::purge;
  }

  Answer ask(const std::string& path, const std::string& body,
             const std::string& type = "application/json") {
    const HttpClient::Response response =
        client_.post(fmt::format("/{}/{}", search_.index, path), body, {"Content-Type: " + type});
    const auto is_shallow = [](int depth, json::parse_event_t, json&) {
      if (depth > deepest_answer) throw Down("its answer is nested too deeply");
      return true;
    };
    Answer answer{json::parse(response.body, is_shallow, response.is_success())};
    if (response.is_success()) return answer;
    const std::string code = code_in(answer.body);
    if (code == "index_not_found_exception") throw Down("it has no index " + search_.index);
    answer.refusal =
        fmt::format("it answers {}{}{}", response.describe(), code.empty() ? "" : ", ", code);
    if (response.means_down()) throw Down(answer.refusal);
    return answer;
  }

  json insist(const std::string& path) {
    Answer answer = ask(path, "");
    if (!answer.refusal.empty()) throw Down(answer.refusal);
    return std::move(answer.body);
  }

  // Each of these would otherwise pass for documents that are not there.
  void check_index() {
    const std::string field = search_.field.value_or("_id");
    const json answer = insist("_field_caps?fields=" + field);
    const std::size_t indexes = answer.at("indices").size();
    if (indexes == 0) throw Down(fmt::format("its index {} cannot be read", search_.index));
    if (!search_.field) {
      if (indexes == 1) return;
      throw Down(fmt::format("{} stands for {} indexes, and `id` reaches one; use `field: _id`",
                             search_.index, indexes));
    }
    if (!answer.at("fields").contains(field))
      throw Down(fmt::format("its index {} has no field {}", search_.index, field));
    for (const auto& [type, traits] : answer.at("fields").at(field).items()) {
      if (exact_types.contains(type) && traits.at("searchable") == true) continue;
      throw Down(fmt::format("its field {} ({}) cannot be matched exactly; use an indexed keyword",
                             field, as_code(type)));
    }
  }

  void refresh() {
    if (insist("_refresh").at("_shards").at("failed") != 0)
      throw Down(fmt::format("some shards of {} cannot be refreshed", search_.index));
  }

  static void settle(Parcel& parcel, std::string refusal) {
    parcel.fate = refusal.empty() ? Parcel::Fate::delivered : Parcel::Fate::failed;
    parcel.cause = std::move(refusal);
  }

  void send_bulk(const Parcels& group) {
    const char* action = sets_flag(group) ? "update" : "delete";
    std::string lines;
    for (const Parcel* parcel : group) {
      const state::Delivery& delivery = parcel->delivery;
      json document{{"_id", *value_of(delivery)}};
      if (const auto routing = search_.routing ? fill(*search_.routing, delivery) : std::nullopt)
        document["routing"] = *routing;
      lines += json{{action, document}}.dump() + '\n';
      if (sets_flag(group))
        lines += json{{"doc", {{*search_.flag, delivery.step == Step::mark}}}}.dump() + '\n';
    }
    const Answer answer = ask("_bulk", lines, "application/x-ndjson");
    for (std::size_t i = 0; i < group.size(); ++i) {
      settle(*group[i], answer.refusal.empty()
                            ? refusal_in(answer.body.at("items").at(i).at(action))
                            : answer.refusal);
    }
  }

  static std::string refusal_in(const json& item) {
    if (!item.contains("error")) {
      return item.at("status") == 200 || item.at("result") == "not_found"
                 ? ""
                 : "it does not confirm the change";
    }
    const std::string code = code_in(item);
    return code == "document_missing_exception" ? "" : "it answers " + code;
  }

  void send_query(const Parcels& group) {
    json values = json::array();
    for (const Parcel* parcel : group) values.push_back(*value_of(parcel->delivery));
    json request{{"query", {{"terms", {{*search_.field, values}}}}}};
    if (sets_flag(group)) {
      const bool is_mark = group.front()->delivery.step == Step::mark;
      request["script"] = {{"source", "ctx._source[params.flag] = params.on"},
                           {"params", {{"flag", *search_.flag}, {"on", is_mark}}}};
    }
    Answer answer = ask(sets_flag(group) ? "_update_by_query" : "_delete_by_query", request.dump());
    if (answer.refusal.empty() &&
        (answer.body.at("timed_out") != false || !answer.body.at("failures").empty())) {
      answer.refusal = "it reached only some of the documents";
    }
    for (Parcel* parcel : group) settle(*parcel, answer.refusal);
  }

  const config::Search& search_;
  Duration timeout_;
  const Shift& shift_;
  HttpClient client_;
};

}  // namespace

std::unique_ptr<Sender> search_sender(const config::Target& target, const Shift& shift) {
  return std::make_unique<SearchSender>(target, shift);
}

}  // namespace sexton::targets
