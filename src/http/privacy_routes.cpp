#include <nlohmann/json.hpp>

#include "app/deletions.h"
#include "app/export.h"
#include "app/lookup.h"
#include "app/status.h"
#include "http/route.h"

namespace sexton::http {
namespace {

// The look-up has been done already, as for any route that takes `by`.
void get_found_entity(Call& call) {
  if (!call.input.has("id")) throw Error(ErrorKind::usage, "give `by` and `value`");
  erasure::Database database = call.open_for_reading();
  call.result = app::entity_json(
      erasure::status_of(database, call.input.text("entity"), call.input.qualified_id()));
}

exports::Format format_of(const Input& input) {
  const std::string name = input.has("format") ? input.text("format") : "json";
  if (name != "json" && name != "zip") throw Error(ErrorKind::usage, "format is json or zip");
  return name == "zip" ? exports::Format::zip : exports::Format::json;
}

// What the caller should know before handing a zip on. It is cut short, since proxies limit the
// size of a header, and the zip has all of it.
std::string remarks_header(const Json& summary) {
  constexpr std::size_t longest_header = 3000;
  Json remarks{{"services", summary.at("services")},
               {"targets", summary.at("targets")},
               {"warnings", summary.at("warnings")}};
  std::string whole = app::json_text(remarks, app::JsonLayout::one_line);
  if (whole.size() <= longest_header) return whole;
  for (Json& list : remarks) list.clear();
  remarks["warnings"].push_back(
      "see export.json in the zip for many warnings and other holders of data");
  return app::json_text(remarks, app::JsonLayout::one_line);
}

// The answer is sent from a file, so a slow client keeps no snapshot open.
void export_entity(Call& call) {
  const exports::ExportCommand command{call.input.text("entity"), call.input.text("id"),
                                       intent_of(call), format_of(call.input)};
  erasure::Database database = call.open_for_writing();
  const exports::Export exported(database, command);
  const Json summary = app::export_summary(exported, call.config);
  const auto file = std::make_shared<exports::Spool>();
  Response response{.file = file};
  if (command.format == exports::Format::zip) {
    app::write_export_zip(exported, summary, file->descriptor());
    response.type = "application/zip";
    response.headers = {{"Content-Disposition", "attachment; filename=\"export.zip\""},
                        {"Sexton-Export", remarks_header(summary)}};
  } else {
    app::write_export_json(exported, summary, [&](std::string_view text) { file->append(text); });
  }
  call.response = std::move(response);
}

}  // namespace

Input with_ids_looked_up(const Call& call) {
  const Input& input = call.input;
  if (!input.has("by")) throw Error(ErrorKind::usage, "a value needs `by`, which names its column");
  if (!call.token.can_write) throw Rejection(403, "a look-up needs a token that may write");
  if (input.has("id") || input.has("ids"))
    throw Error(ErrorKind::usage, "with `by`, give `value` or `values` in place of IDs");
  const bool is_list = input.has("values");
  const erasure::Lookup lookup{
      .column = config::Value("by", input.text("by")).column(),
      .values =
          app::numbered_values(is_list ? input.list("values") : Input::Texts{input.text("value")}),
      .tenant = input.has("tenant") ? input.text("tenant") : "",
      .missing_ok = input.flag("missing_ok")};
  erasure::Database database = call.open_for_reading();
  const erasure::LookupResult found =
      app::find_by(database, app::EntitiesOf::config, input.text("entity"), lookup);
  Input with_ids = is_list ? input.with("ids", found.ids) : input.with("id", found.ids.front());
  if (input.has("reason"))
    with_ids = with_ids.with("reason", erasure::without_values(input.text("reason"), lookup));
  return found.not_found.empty() ? with_ids : with_ids.with("not_found", found.not_found);
}

Routes privacy_routes() {
  return {{"POST",
           "/v1/lookup",
           Access::personal,
           {"entity", "tenant", "by", "value"},
           get_found_entity},
          {"POST",
           "/v1/export",
           Access::personal,
           {"entity", "tenant", "id", "by", "value", "format", "reason"},
           export_entity}};
}

}  // namespace sexton::http
