#include "cli/run.h"

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "cli/context.h"
#include "cli/render/counts_view.h"

namespace sexton::cli {
namespace {

constexpr const char* run_footer = R"(Examples:
  sexton demo
  sexton init --db postgres://app@db/shop -o draft.yaml
  sexton retain --db postgres://app@db/shop --table events --time created_at --older-than 90d
  sexton retain -c sexton.yaml --dry-run
  sexton erase user 42 --dry-run
  sexton retain --help

Exit codes: 0 done or stopped cleanly, 1 failed, 2 wrong usage or config, 3 refused by a rule.)";

std::vector<Option> common_options() {
  const std::string group = "Common options";
  return {
      {"-c,--config", "FILE", "the config; default sexton.yaml", group},
      {"--db", "URL", "postgres://..., mysql://... or sqlite:PATH; overrides the config", group},
      {"--json", "", "print the result, or the error, as one JSON object", group},
      {"--yes", "", "do not ask before changing anything", group},
      {"--quiet", "", "show neither the plan nor progress", group},
      {"--verbose", "", "log each batch and each retry", group},
      {"--log-json", "", "write each line of the log as a JSON object", group},
  };
}

int exit_code_of(const Error& error) {
  if (error.kind() == ErrorKind::usage) return 2;
  return error.kind() == ErrorKind::refused ? 3 : 1;
}

Page page_of(const std::string& text) {
  Page page;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    page.push_back({text.substr(start, end - start)});
  }
  return page;
}

// One run of the program. It ends with an exit code, whatever is thrown.
class Invocation {
 public:
  Invocation(const Command& root, std::vector<std::string> words, const Environment& environment)
      : root_(root),
        words_(std::move(words)),
        environment_(environment),
        json_(std::ranges::count(words_, "--json") > 0) {}

  int run() {
    attempt([this] { dispatch(); });
    if (json_ && !result_.is_null())
      attempt(
          [this] { console_.print(page_of(app::json_text(result_, app::JsonLayout::indented))); });
    return exit_code_;
  }

 private:
  void dispatch() {
    const Arguments arguments = parse_arguments(root_, words_);
    if (arguments.command == nullptr) {
      json_ = false;
      console_.print(page_of(arguments.reply));
      return;
    }
    json_ = arguments.has("--json");
    Context context(arguments, environment_, console_, result_);
    arguments.command->run(context);
  }

  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      fail(error);
    } catch (const cascade::Halted& halted) {
      console_.log({{app::why_incomplete(halted.why) + ".", Style::warning}});
      result_["complete"] = false;
      result_["ending"] = app::ending_name(halted.why);
      const bool was_asked =
          halted.why == cascade::Halt::max_time || halted.why == cascade::Halt::interrupted;
      if (!was_asked) exit_code_ = 1;
    } catch (const std::exception& error) {
      fail(Error(ErrorKind::failed, error.what()));
    }
  }

  void fail(const Error& error) {
    exit_code_ = exit_code_of(error);
    Page page;
    append_message(page, "error: ", error.what(), Style::error);
    append_message(page, "  ", error.hint(), Style::plain);
    console_.log(page);
    result_.update(app::error_json(error));
  }

  const Command& root_;
  std::vector<std::string> words_;
  const Environment& environment_;
  bool json_;
  Console console_;
  Json result_ = Json::object();
  int exit_code_ = 0;
};

}  // namespace

Command root_command(Command agent, Command demo) {
  return {.name = "sexton",
          .summary = "Sexton deletes data properly, on PostgreSQL, MySQL, MariaDB and SQLite.",
          .options = common_options(),
          .footer = run_footer,
          .subcommands = {
              init_command(),       check_command(),     graph_command(),   retain_command(),
              install_command(),    uninstall_command(), guards_command(),  reset_command(),
              erase_command(),      restore_command(),   purge_command(),   status_command(),
              receipt_command(),    export_command(),    hold_command(),    pause_command(),
              resume_command(),     audit_command(),     std::move(agent),  dead_letters_command(),
              deliveries_command(), stream_command(),    orphans_command(), archive_command(),
              std::move(demo),      generate_command()}};
}

int run(const Command& root, int argc, const char* const* argv, const Environment& environment) {
  // A log reader that goes away must not end a run.
  std::signal(SIGPIPE, SIG_IGN);
  // Exceeding a limit on file size then gives an error with a message, as a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  return Invocation(root, {argv + std::min(argc, 1), argv + argc}, environment).run();
}

}  // namespace sexton::cli
