#pragma once

#include <set>
#include <string>
#include <vector>

#include "erasure/install/changed_marks.h"
#include "erasure/install/former_points.h"
#include "erasure/run.h"

namespace sexton::erasure {

struct InstallOptions {
  bool may_publish = false;
  bool turns_guards_on = false;  // without this, guards that are off stay off
  bool is_mend = false;  // the config is the installed one, and what is recorded of it stays
};

// Brings a database in line with the config. Each step is a short transaction that gives way to the
// application, and can be run again.
class Installer {
 public:
  // Writes nothing. Throws a refusal if an unfinished deletion depends on what would change, or
  // if a publication would take in the new tables and `may_publish` is not set.
  explicit Installer(Database& database, InstallOptions options = {});

  // What `run` will do, for people. Empty if nothing is to be done.
  std::vector<std::string> changes() const;
  const std::vector<std::string>& warnings() const { return desired_schema_.warnings; }

  // Returns a script that does the whole install on any copy of this schema, whatever is installed.
  std::string script() const;

  // Returns a script that creates only the empty tables, which a logical replica needs before they
  // are published.
  std::string tables_script() const;

  void run(const std::string& operator_id);

 private:
  using Step = std::vector<sql::Sql>;

  void choose_definer();
  bool has_broken_views() const;
  Step own_views() const;
  bool needs_late_search() const;
  void check_names() const;
  void check_publications();
  void check_reuse() const;
  void check_unfinished_deletions();
  void check_holds();
  bool gives_up_dropped_keys() const;
  std::string snapshot() const;
  std::string script_of(const std::vector<Step>& all) const;
  std::vector<Step> steps(bool whole) const;
  Step new_objects() const;  // of an upgrade
  Step last_step(bool whole) const;
  std::vector<graph::Entity> unguarded_entities() const;
  void expect_no_other_install(sql::Transaction& tx) const;
  void finish(const std::string& operator_id, const std::vector<graph::Entity>& unguarded);

  Database& database_;
  ResolvedConfig resolved_config_;
  DesiredSchema desired_schema_;
  Drift drift_;
  bool may_publish_;
  bool turns_guards_on_;
  bool is_mend_;
  sql::Definer definer_;
  std::vector<graph::Link> dropped_keys_;  // the foreign keys that this install gives up
  std::vector<ChangedMark> changed_marks_;
  std::set<std::string> rekeyed_entities_;
  std::vector<RenamedPoint> renamed_points_;
  std::vector<std::int64_t> dropped_marks_;  // by their points' IDs
  std::vector<std::string> default_grantees_;
};

// Removes everything that `install` has created.
class Uninstaller {
 public:
  // Writes nothing. Throws a refusal while a deletion is unfinished or a hold stands.
  explicit Uninstaller(Database& database);

  std::vector<std::string> changes() const;
  void run();

 private:
  void check_idle(sql::Transaction& tx) const;

  Database& database_;
  std::vector<sql::InstalledTrigger> triggers_;
  store::Objects objects_;
  std::int64_t audit_entries_ = 0;
};

}  // namespace sexton::erasure
