#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "app/agent/agent.h"
#include "simulation/network.h"

namespace sexton::simulation {

inline void expect(bool is_true, const std::string& otherwise) {
  if (!is_true) throw std::runtime_error(otherwise);
}

// One service: its database, its agent, and its commands.
class Host final : cascade::Observer {
 public:
  // The first host of a name in a folder runs `schema` and installs. Later ones copy the result.
  Host(const std::filesystem::path& folder, const std::string& name, const std::string& settings,
       const std::vector<std::string>& schema, Network& network);

  // A copy of the original's database in another file, with the same config.
  Host(const Host& original, const std::string& suffix);

  // With `may_crash`, each may crash. They return whether they ran to completion.
  bool run_retention(bool may_crash);
  bool run_agent(bool may_crash);
  bool run_command(bool may_crash, const std::function<void(erasure::Run&, sync::SyncLoop&)>& work);

  // Writes as the application would. Returns false if a guard refuses the write.
  bool write(const sql::Sql& statement);
  sql::Rows read(const sql::Sql& query) { return sql::read(*application_, query); }

  // Goes on in the other host's file, and leaves it this one.
  void swap_files(Host& other);

  void back_up() const;
  void restore_backup();

 private:
  void progress(const cascade::Progress& /*progress*/) override {}
  void notice(const std::string& /*message*/) override {}
  void detail(const std::string& /*message*/) override {}

  cascade::Env make_env();
  std::unique_ptr<sql::Connection> connect() const;
  bool survives(bool may_crash, const std::function<void()>& work);

  std::string file_;
  std::string backup_file_;
  config::Config config_;
  Network& network_;
  bool may_crash_ = false;
  StopFlag stop_ = false;
  cascade::Env env_;
  std::unique_ptr<sql::Connection> application_;
  std::optional<agent::Agent> agent_;
};

}  // namespace sexton::simulation
