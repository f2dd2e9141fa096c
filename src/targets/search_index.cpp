#include "targets/search_index.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace sexton::targets {
namespace {

using nlohmann::json;

// A mapping may have 20 levels of fields, and each takes two levels of JSON.
constexpr int deepest_answer = 64;
constexpr std::size_t longest_code = 64;
constexpr int unindexed_sample = 500;

// An error's `reason` can quote a row's value, so only its type is kept.
std::string code_in(const json& answer) {
  const json::json_pointer type("/error/type");
  if (!answer.contains(type)) return "";
  const std::string text = answer.at(type);
  const auto is_plain = [](char each) { return absl::ascii_islower(each) || each == '_'; };
  return text.size() <= longest_code && std::ranges::all_of(text, is_plain) ? text : "an error";
}

SearchIndex::Document version_of(const json& found) {
  json document{{"_id", found.at("_id")},
                {"if_seq_no", found.at("_seq_no")},
                {"if_primary_term", found.at("_primary_term")}};
  if (found.contains("_routing")) document["routing"] = found.at("_routing");
  return document;
}

SearchIndex::Lookup lookup_of(const json& found, const SearchIndex::Name& name) {
  if (found.contains("error")) return {.fault = "it answers " + code_in(found)};
  if (found.at("found") != true) return {};
  if (name.routing && found.value("_routing", *name.routing) != *name.routing)
    return {.fault = "the document with that id has another routing, so it may be another row's"};
  SearchIndex::Document document = version_of(found);
  if (name.routing) document["routing"] = *name.routing;
  return {.document = std::move(document)};
}

SearchIndex::Change change_of(const json& item) {
  const std::string code = code_in(item);
  if (code == "version_conflict_engine_exception" || code == "document_missing_exception")
    return {.is_outdated = true};
  if (item.contains("error")) return {.fault = "it answers " + code};
  return {.fault = item.at("status") == 200 ? "" : "it does not confirm the change"};
}

}  // namespace

SearchIndex::SearchIndex(const config::Target& target, const SenderContext& sender_context)
    : search_(std::get<config::Search>(target.kind)),
      client_(search_.endpoint, target.timeout, sender_context) {}

json SearchIndex::answer_in(const HttpClient::Response& response) const {
  const auto is_shallow = [](int depth, json::parse_event_t, json&) {
    if (depth > deepest_answer) throw TargetUnavailable("its answer is nested too deeply");
    return true;
  };
  json answer = json::parse(response.body, is_shallow, response.is_success());
  if (response.is_success()) return answer;
  const std::string code = code_in(answer);
  if (code == "index_not_found_exception")
    throw TargetUnavailable("it has no index " + search_.index);
  const std::string refusal =
      fmt::format("it answers {}{}{}", response.describe(), code.empty() ? "" : ", ", code);
  if (response.means_down() || response.retry_after > Duration::zero())
    throw TargetUnavailable(refusal, response.retry_after);
  throw RequestRejected(refusal);
}

json SearchIndex::post(const std::string& path, const std::string& body, const std::string& type) {
  return answer_in(
      client_.post(fmt::format("/{}/{}", search_.index, path), body, {"Content-Type: " + type}));
}

Mappings SearchIndex::mappings() {
  Mappings found(answer_in(client_.get(fmt::format("/{}/_mapping", search_.index))));
  if (found.size() == 0)
    throw TargetUnavailable(fmt::format("its index {} cannot be read", search_.index));
  return found;
}

void SearchIndex::refresh() {
  if (post("_refresh", "").at("_shards").at("failed") != 0)
    throw TargetUnavailable(fmt::format("some shards of {} cannot be refreshed", search_.index));
}

json SearchIndex::hits_of(json request) {
  request["track_total_hits"] = false;
  json answer = post("_search?allow_partial_search_results=false", request.dump());
  if (answer.at("timed_out") != false || answer.at("_shards").at("failed") != 0)
    throw RequestRejected("it reached only some of the documents");
  return std::move(answer.at("hits").at("hits"));
}

std::vector<SearchIndex::Lookup> SearchIndex::get(const std::vector<Name>& names) {
  json wanted = json::array();
  for (const Name& name : names) {
    wanted.push_back({{"_id", name.id}});
    if (name.routing) wanted.back()["routing"] = *name.routing;
  }
  const json answer = post("_mget?_source=false", json{{"docs", wanted}}.dump());
  std::vector<Lookup> lookups;
  lookups.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i)
    lookups.push_back(lookup_of(answer.at("docs").at(i), names[i]));
  if (!search_.routing) notice_routed(names, lookups);
  return lookups;
}

// A document that was indexed with a routing lies in another shard than its id alone leads to.
void SearchIndex::notice_routed(const std::vector<Name>& names, std::vector<Lookup>& lookups) {
  json missing = json::array();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!lookups[i].document) missing.push_back(names[i].id);
  }
  if (missing.empty()) return;
  json query;
  query["bool"]["filter"][0]["ids"]["values"] = missing;
  query["bool"]["filter"][1]["exists"]["field"] = "_routing";
  std::set<std::string> routed;
  for (const Document& each : search(query)) routed.insert(each.at("_id").get<std::string>());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (routed.contains(names[i].id))
      lookups[i].fault = "its document was indexed with a routing; give the target `routing`";
  }
}

std::vector<SearchIndex::Document> SearchIndex::search(const json& query) {
  std::vector<Document> documents;
  for (const json& hit : hits_of({{"query", query},
                                  {"size", page_size},
                                  {"sort", "_doc"},
                                  {"_source", false},
                                  {"seq_no_primary_term", true}})) {
    documents.push_back(version_of(hit));
    documents.back()["_index"] = hit.at("_index");
  }
  return documents;
}

std::vector<std::string> SearchIndex::unindexed_values(const std::string& field,
                                                       const std::vector<std::string>& paths) {
  json request{{"size", unindexed_sample}, {"sort", "_seq_no"}, {"_source", paths}};
  request["query"]["bool"]["must_not"]["exists"]["field"] = field;
  std::vector<std::string> values;
  for (const json& hit : hits_of(std::move(request))) {
    for (const json& leaf : hit.value("_source", json()).flatten()) {
      if (!leaf.is_null())
        values.push_back(leaf.is_string() ? leaf.get<std::string>() : leaf.dump());
    }
  }
  return values;
}

std::vector<SearchIndex::Change> SearchIndex::change(const std::vector<Document>& documents,
                                                     const json& fields) {
  if (documents.empty()) return {};
  const char* action = fields.is_null() ? "delete" : "update";
  std::string lines;
  for (const Document& document : documents) {
    lines += json{{action, document}}.dump() + '\n';
    if (!fields.is_null()) lines += json{{"doc", fields}}.dump() + '\n';
  }
  const json answer =
      post("_bulk?filter_path=items.*.status,items.*.error.type", lines, "application/x-ndjson");
  std::vector<Change> changes;
  changes.reserve(documents.size());
  for (std::size_t i = 0; i < documents.size(); ++i)
    changes.push_back(change_of(answer.at("items").at(i).at(action)));
  return changes;
}

}  // namespace sexton::targets
