#include "simulation/host.h"

#include <fmt/core.h>

#include <fstream>

#include "config/load.h"
#include "erasure/install/install.h"
#include "sql/connect.h"
#include "sync/hold_feed.h"

namespace sexton::simulation {
namespace {

using sql::Sql;

void copy(const std::string& from, const std::string& to) {
  std::filesystem::copy_file(from, to, std::filesystem::copy_options::overwrite_existing);
}

config::Config configure(const std::string& file, const std::string& name,
                         const std::string& settings) {
  std::ofstream(file + ".yaml") << fmt::format(
      "service: {}\nstream: {{url: 'sqlite:unused'}}\n{}\n", name, settings);
  return config::load(file + ".yaml");
}

}  // namespace

Host::Host(const std::filesystem::path& folder, const std::string& name,
           const std::string& settings, const std::vector<std::string>& schema, Network& network)
    : file_(folder / name),
      backup_file_(file_ + ".backup"),
      config_(configure(file_, name, settings)),
      network_(network),
      env_(make_env()) {
  if (!std::filesystem::exists(file_ + ".installed")) {
    begin(std::hash<std::string>()(name));
    std::ofstream(file_).close();
    application_ = connect();
    for (const std::string& statement : schema) write(Sql::trusted(statement));
    erasure::Database database(config_, env_);
    erasure::Installer(database).run("simulation");
    copy(file_, file_ + ".installed");
  }
  copy(file_ + ".installed", backup_file_);
  restore_backup();
}

Host::Host(const Host& original, const std::string& suffix)
    : file_(original.backup_file_ + suffix),
      config_(original.config_),
      network_(original.network_),
      env_(make_env()) {
  if (file_ == original.file_) file_ += suffix;
  copy(original.file_, file_);
  application_ = connect();
}

cascade::Env Host::make_env() {
  return sync::with_hold_feed(
      {[this] { return with_crashes(connect(), may_crash_); }, system_clock(), stop_, *this},
      [this](const config::Config& /*config*/) {
        return std::make_unique<NetworkStream>(network_);
      });
}

std::unique_ptr<sql::Connection> Host::connect() const {
  std::unique_ptr<sql::Connection> db = sql::connect({"sqlite:" + file_});
  db->execute(Sql("PRAGMA synchronous = off"));
  db->query(Sql("PRAGMA journal_mode = memory"));
  return db;
}

bool Host::survives(bool may_crash, const std::function<void()>& work) {
  may_crash_ = may_crash;
  bool has_ended = true;
  try {
    work();
  } catch (const Crash&) {
    has_ended = false;
  }
  may_crash_ = false;
  return has_ended;
}

bool Host::run_agent(bool may_crash) {
  if (!agent_) agent_.emplace(config_, env_, std::make_unique<NetworkStream>(network_), true);
  if (survives(may_crash, [&] { agent_->run_once(); })) return !agent_->failure();
  agent_.reset();
  return false;
}

bool Host::run_retention(bool may_crash) {
  try {
    return survives(may_crash, [&] { retention::Job(config_, {}, env_).run(); });
  } catch (const Error& error) {
    may_crash_ = false;
    if (std::string_view(error.what()).find("the broker is away") == std::string_view::npos) throw;
    return false;
  }
}

bool Host::run_command(bool may_crash,
                       const std::function<void(erasure::Run&, sync::SyncLoop&)>& work) {
  erasure::Database database(config_, env_);
  erasure::Run run(database, {}, false);
  sync::SyncLoop sync_loop(std::make_unique<NetworkStream>(network_), env_.clock, true);
  try {
    return survives(may_crash, [&] { work(run, sync_loop); });
  } catch (const Error& error) {
    may_crash_ = false;
    if (error.kind() != ErrorKind::refused) throw;
    return false;
  }
}

bool Host::write(const Sql& statement) {
  try {
    sql::Transaction tx(*application_);
    tx.execute(statement);
    tx.commit();
    return true;
  } catch (const sql::Failure& failure) {
    if (std::string_view(failure.what()).find("sexton:") == std::string_view::npos) throw;
    return false;
  }
}

void Host::swap_files(Host& other) {
  agent_.reset();
  other.agent_.reset();
  std::swap(file_, other.file_);
  std::swap(application_, other.application_);
}

void Host::back_up() const {
  copy(file_, backup_file_);
}

void Host::restore_backup() {
  agent_.reset();
  application_.reset();
  copy(backup_file_, file_);
  application_ = connect();
}

}  // namespace sexton::simulation
