#include "app/export.h"

#include <absl/strings/ascii.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "base/entity_id.h"
#include "cli/render/erasure_view.h"
#include "cli/signals.h"

namespace sexton::cli {
namespace {

constexpr const char* export_footer =
    R"(It changes none of your rows, and needs no install. Without -o, it prints one JSON object.

Examples:
  sexton export user 42 --json
  sexton export user --by email ada@example.com -o ada.zip --reason "ticket 1234")";

// A new file that only its owner can read. It is removed again unless it is finished.
class ExportFile {
 public:
  explicit ExportFile(std::string path) : path_(std::move(path)) {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) throw error(ErrorKind::usage);
    file_ = fdopen(descriptor, "wb");
    ensure(file_ != nullptr, "an open file has a stream");
  }
  ~ExportFile() {
    if (file_ == nullptr) return;
    std::fclose(file_);
    std::remove(path_.c_str());
  }
  ExportFile(const ExportFile&) = delete;
  ExportFile& operator=(const ExportFile&) = delete;

  void write(const exports::Export& exported, const Json& summary) {
    if (exported.command().format == exports::Format::zip) {
      app::write_export_zip(exported, summary, fileno(file_));
    } else {
      app::write_export_json(exported, summary, [&](std::string_view text) {
        if (std::fwrite(text.data(), 1, text.size(), file_) != text.size())
          throw error(ErrorKind::failed);
      });
    }
    if (std::fflush(file_) != 0) throw error(ErrorKind::failed);
    std::fclose(std::exchange(file_, nullptr));
  }

 private:
  Error error(ErrorKind kind) const {
    const std::string why = errno == EEXIST ? "it exists, and export never overwrites"
                                            : std::generic_category().message(errno);
    return {kind, fmt::format("cannot write {}: {}", config::quote_path(path_), why)};
  }

  std::string path_;
  std::FILE* file_ = nullptr;
};

exports::Format format_of(const std::optional<config::Value>& output) {
  const std::string name = output ? absl::AsciiStrToLower(output->text()) : ".json";
  if (name.ends_with(".zip")) return exports::Format::zip;
  if (name.ends_with(".json")) return exports::Format::json;
  throw Error(ErrorKind::usage, "the name after -o must end in .zip or .json");
}

Page export_page(const exports::Export& exported, const std::string& file) {
  std::vector<std::vector<std::string>> rows{{"table", "rows"}};
  std::int64_t total = 0;
  for (const auto* tables : {&exported.tables, &exported.archived}) {
    for (const auto& [label, text] : *tables) {
      if (text.rows() == 0) continue;
      rows.push_back(
          {label + (tables == &exported.archived ? " (archived)" : ""), with_commas(text.rows())});
      total += text.rows();
    }
  }
  Page page = tabulate(rows, "lr");
  page.emplace_back();
  if (!exported.secret_columns.empty())
    page.push_back(
        {fmt::format("Left out as secret: {}", fmt::join(exported.secret_columns, ", "))});
  if (!exported.targets.empty())
    page.push_back(
        {fmt::format("Not read from these targets: {}", fmt::join(exported.targets, ", "))});
  for (const auto& [service, entities] : exported.services) {
    page.push_back({fmt::format("Service {} has data too: run `sexton export` there for {}",
                                service, fmt::join(entities, ", ")),
                    Style::warning});
  }
  page.push_back({fmt::format("Exported {} of {} {} to {}.", counted(total, "row", "rows"),
                              exported.command().entity, describe_id(exported.entity_id), file),
                  Style::good});
  return page;
}

void export_entity(Context& context) {
  const Arguments& arguments = context.arguments();
  const auto output = arguments["--output"];
  exports::ExportCommand command{.entity = arguments.operands[0],
                                 .intent = read_intent(arguments),
                                 .format = format_of(output)};
  Session session(context, Session::Needs::config, false);
  command.id = split_id(find_id(session, arguments, app::EntitiesOf::config)).id;
  std::optional<ExportFile> file;
  if (output) {
    stop_cleanly_on_signals();
    file.emplace(output->text());
  }
  const exports::Export exported(session.database, command);
  const Json summary = app::export_summary(exported, session.config);
  context.warn(app::export_warnings(exported));
  if (!file || !output) {
    app::write_export_json(exported, summary,
                           [&](std::string_view text) { context.print_as_result(text); });
    return;
  }
  file->write(exported, summary);
  context.report(summary);
  context.report(export_page(exported, output->text()));
}

}  // namespace

Command export_command() {
  std::vector<Option> options{
      tenant_option(),
      by_option(),
      {"-o,--output", "FILE", "a new .zip with JSON and CSV for each table, or a new .json"}};
  std::ranges::copy(intent_options(), std::back_inserter(options));
  return {
      .name = "export",
      .summary = "Copy all the rows that are an entity's own, as JSON or a zip",
      .operands =
          Operands{.name = "ENTITY", .help = "an entity, and then its ID", .least = 2, .most = 2},
      .options = options,
      .footer = export_footer,
      .run = export_entity};
}

}  // namespace sexton::cli
