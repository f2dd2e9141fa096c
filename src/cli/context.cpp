#include "cli/context.h"

#include <nlohmann/json.hpp>

#include "cli/signals.h"
#include "config/load.h"
#include "sync/hold_feed.h"

namespace sexton::cli {

Context::Context(Arguments arguments, const Environment& environment, Console& console,
                 Json& result)
    : arguments_(std::move(arguments)),
      environment_(environment),

      console_(console),
      result_(result),
      progress_(console, environment.clock,
                {.progress = !arguments_.has("--quiet"), .details = arguments_.has("--verbose")}) {
  if (!arguments_.has("--log-json")) return;
  console.log_as_json();
  stop_silently();
}

config::Config Context::load_config() const {
  const auto file = arguments_["--config"];
  return config::load(file ? file->text() : "sexton.yaml", arguments_.has("--db")
                                                               ? config::Database::overridden
                                                               : config::Database::read);
}

config::Config Context::load_any_config() const {
  const bool has_file = arguments_.has("--config") || std::filesystem::exists("sexton.yaml");
  if (has_file || !arguments_.has("--db")) return load_config();
  return {.folder = std::filesystem::current_path()};
}

sql::Url Context::database(const config::Config& config) const {
  if (const auto url = arguments_["--db"]) {
    return {.text = url->text(), .base = std::filesystem::current_path(), .place = {"--db"}};
  }
  if (!config.database) {
    throw config.database_place.error(
        "no database is named",
        "give --db URL, or `database: URL` in the config: postgres://..., mysql://... or "
        "sqlite:PATH");
  }
  return {.text = *config.database, .base = config.folder, .place = config.database_place};
}

sql::Connector Context::connector(const sql::Url& url, bool read_only) const {
  return [connect = environment_.connect, url, read_only] { return connect(url, read_only); };
}

cascade::Env Context::env(const sql::Url& url, bool read_only) {
  return sync::with_hold_feed({.connect = connector(url, read_only),
                               .clock = environment_.clock,
                               .stop = stop_flag(),
                               .observer = progress_});
}

void Context::confirm(const Page& plan, const std::string& question) {
  const bool agreed = arguments_.has("--yes");
  if (!agreed || !arguments_.has("--quiet")) console_.log(plan);
  if (agreed) return;
  if (!console_.can_ask()) {
    throw Error(ErrorKind::usage, "there is no terminal to ask on, so nothing was changed",
                "add --yes to go ahead");
  }
  if (!console_.ask(question)) throw Error(ErrorKind::usage, "not confirmed; nothing was changed");
}

void Context::report(const Page& page) {
  if (!arguments_.has("--json")) console_.print(page);
}

void Context::report(const Json& members) {
  result_.update(members);
}

void Context::log(const std::string& line) {
  progress_.notice(line);
}

void Context::print_verbatim(const std::string& text) {
  if (!arguments_.has("--json")) console_.print_verbatim(text);
}

void Context::print_as_result(std::string_view text) {
  result_ = nullptr;
  console_.print_verbatim(std::string(text));
}

void Context::warn(const std::vector<std::string>& warnings) {
  progress_.warn(warnings);
}

}  // namespace sexton::cli
