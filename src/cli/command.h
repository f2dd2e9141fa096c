#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/serving.h"

namespace sexton::cli {

// A command-line option, as the help shows it.
struct Option {
  std::string name;   // `--max-rows`
  std::string value;  // what the help calls its value; empty for a flag
  std::string help;
  std::string group = "Options";
};

// The positional arguments of a command.
struct Operands {
  std::string name;  // `POLICY`
  std::string help;
  std::size_t least = 0;
  std::optional<std::size_t> most;
};

// A command, as its help shows it. It has either `run` or `subcommands`.
struct Command {
  std::string name;
  std::string summary;
  std::optional<Operands> operands;
  std::vector<Option> options;
  std::string footer;  // examples

  // Throws an Error to fail; its kind decides the exit code.
  std::function<void(Context&)> run;
  std::vector<Command> subcommands;
};

// Each is defined in commands/, in the file of its name or of its opposite's. run.cpp lists them.
Command init_command();
Command check_command();
Command graph_command();
Command retain_command();
Command install_command();
Command uninstall_command();
Command guards_command();
Command reset_command();
Command erase_command();
Command restore_command();
Command purge_command();
Command status_command();
Command receipt_command();
Command export_command();
Command hold_command();
Command pause_command();
Command resume_command();
Command audit_command();
Command agent_command(const MakeServing& make_serving);
Command dead_letters_command();
Command deliveries_command();
Command stream_command();
Command orphans_command();
Command archive_command();

Command generate_command();

// `sexton` itself, whose options every command takes.
Command root_command(Command agent, Command demo);

}  // namespace sexton::cli
