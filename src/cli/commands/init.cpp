#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "cli/context.h"
#include "discovery/draft.h"
#include "discovery/score.h"
#include "discovery/yaml_writer.h"
#include "graph/names.h"
#include "sql/embedding_dialect.h"
#include "sql/inspector.h"

namespace sexton::cli {
namespace {

constexpr const char* init_footer =
    R"(It only reads. No password is written. Without --entity, every proposal is commented out.

Examples:
  sexton init --db postgres://app@db/shop -o draft.yaml
  sexton init --db postgres://app@db/shop --entity users -o users.yaml
  sexton init --db sqlite:app.db --score)";

Error cannot_write(const std::string& file, int code) {
  const std::string name = config::quote_path(file);
  if (code == EEXIST) {
    return {ErrorKind::usage, name + " exists, and init never overwrites",
            "name another file, or leave out -o to print the draft"};
  }
  return {code == ENOSPC || code == EFBIG || code == EIO ? ErrorKind::failed : ErrorKind::usage,
          fmt::format("cannot write {}: {}", name, std::generic_category().message(code))};
}

void write_new(const std::string& file, const std::string& text) {
  std::FILE* out = std::fopen(file.c_str(), "wx");
  if (out == nullptr) throw cannot_write(file, errno);
  const bool is_whole = std::fwrite(text.data(), 1, text.size(), out) == text.size();
  if (std::fclose(out) == 0 && is_whole) return;
  const int code = errno;
  std::filesystem::remove(file);
  throw cannot_write(file, code);
}

Json draft_json(const discovery::Draft& draft) {
  Json guesses = Json::array();
  for (const discovery::Guess& each : draft.guesses.links) {
    guesses.push_back(Json{{"from", graph::describe(each.from)},
                           {"to", graph::describe(each.to)},
                           {"when", each.when.empty() ? Json() : Json(each.when)},
                           {"on_delete", discovery::action_text(each.action, each.from)},
                           {"confidence", each.is_likely ? "likely" : "possible"},
                           {"evidence", each.evidence}});
    if (!each.from.embedded_id) continue;
    const sql::Embedding& embedding = *each.from.embedded_id->embedding;
    if (embedding.path) guesses.back()["path"] = embedding.path->text();
    if (!embedding.prefix.empty()) guesses.back()["prefix"] = embedding.prefix;
    if (embedding.is_uuid) guesses.back()["match"] = "uuid";
  }
  return {{"complete", true},   {"table_count", draft.tables}, {"foreign_keys", draft.foreign_keys},
          {"guesses", guesses}, {"warnings", draft.warnings},  {"config", draft.text}};
}

Page summary(const discovery::Draft& draft, const std::string& file) {
  const auto& links = draft.guesses.links;
  const auto likely = std::ranges::count_if(links, &discovery::Guess::is_likely);
  const discovery::Proposals& proposals = draft.proposals;
  Page page{{fmt::format("Read {} with {}.", counted(std::int64_t(draft.tables), "table", "tables"),
                         counted(std::int64_t(draft.foreign_keys), "foreign key", "foreign keys"))},
            {fmt::format("Proposed {} ({} likely), {}, {} and {}.",
                         counted(std::ssize(links), "link", "links"), with_commas(likely),
                         counted(std::ssize(proposals.entities), "entity", "entities"),
                         counted(std::ssize(proposals.marks), "mark", "marks"),
                         counted(std::ssize(proposals.policies), "policy", "policies"))},
            {fmt::format("Wrote {}. {}, then run `sexton check`.", file,
                         draft.is_for_entity ? "Read each link" : "Uncomment what you accept"),
             Style::good}};
  if (!draft.names_database)
    page.push_back({"The URL may hold a secret, so it reads DATABASE_URL."});
  return page;
}

void report_score(Context& context, const discovery::Score& score) {
  const std::size_t found = score.found.size();
  const std::size_t declared = found + score.missed.size();
  const std::size_t guessed = found + score.extra.size();
  if (declared == 0)
    throw Error(ErrorKind::usage, "this database has no foreign key to score against");
  const double precision = guessed == 0 ? 0 : double(found) / double(guessed);
  const double recall = double(found) / double(declared);
  Page page;
  for (const std::string& each : score.missed) page.push_back({"missed: " + each});
  for (const std::string& each : score.extra) page.push_back({"extra:  " + each});
  page.push_back(
      {fmt::format("Precision {:.1f}% ({} of {} guesses), recall {:.1f}% ({} of {} foreign keys).",
                   100 * precision, found, guessed, 100 * recall, found, declared),
       Style::heading});
  context.report(page);
  context.report(Json{{"complete", true},
                      {"precision", precision},
                      {"recall", recall},
                      {"found", score.found},
                      {"missed", score.missed},
                      {"extra", score.extra}});
}

void init(Context& context) {
  const Arguments& arguments = context.arguments();
  const auto output = arguments["--output"];
  if (output && arguments.has("--score")) throw Error(ErrorKind::usage, "--score writes no file");
  const auto entity = arguments["--entity"];
  if (entity && arguments.has("--score"))
    throw Error(ErrorKind::usage, "--score covers every table, so it takes no --entity");
  if (output && std::filesystem::exists(std::filesystem::symlink_status(output->text())))
    throw cannot_write(output->text(), EEXIST);
  if (!arguments.has("--db") && !arguments.has("--config") &&
      !std::filesystem::exists("sexton.yaml")) {
    throw Error(ErrorKind::usage, "no database is named", "give --db URL");
  }
  const sql::Url url =
      context.database(arguments.has("--db") ? config::Config() : context.load_config());
  const std::unique_ptr<sql::Connection> db = context.connector(url, true)();
  const sql::Catalog catalog = sql::Transaction(*db, {.read_only = true}).inspector().catalog();
  if (arguments.has("--score")) return report_score(context, discovery::score(*db, catalog));

  const discovery::Draft draft(
      *db, catalog, url,
      entity ? &graph::find_table(catalog, entity->table(), entity->place()) : nullptr);
  if (output) write_new(output->text(), draft.text);
  context.warn(draft.warnings);
  context.report(draft_json(draft));
  output ? context.report(summary(draft, output->text())) : context.print_verbatim(draft.text);
}

}  // namespace

Command init_command() {
  return {.name = "init",
          .summary = "Draft a config from a database's keys, names and values",
          .options = {{"-o,--output", "FILE", "write the draft to this new file; default stdout"},
                      {"--entity", "TABLE",
                       "draft the erasure of this table's rows, with their whole tree"},
                      {"--score", "", "hide the foreign keys, and say how many are guessed"}},
          .footer = init_footer,
          .run = init};
}

}  // namespace sexton::cli
