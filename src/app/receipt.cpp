#include "app/receipt.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "app/deletions.h"
#include "app/wording.h"
#include "graph/embedded_ids.h"

namespace sexton::app {
namespace {

erasure::Database& installed(erasure::Database& database) {
  database.expect_installed();
  return database;
}

Json checked_json(const erasure::Receipt& receipt) {
  Json links = Json::array();
  for (const graph::Link* link : receipt.links) {
    links.push_back(Json{{"from", graph::describe(link->from)},
                         {"to", graph::describe(link->to)},
                         {"on_delete", on_delete_name(*link)}});
  }
  Json archives = Json::array();
  for (const erasure::ArchiveFinding& each : receipt.archives) {
    if (!each.is_searched) continue;
    archives.push_back(Json{{"archive", each.archive},
                            {"table", each.table},
                            {"left", each.left},
                            {"kept", each.kept}});
  }
  const std::vector targets(receipt.target_names.begin(), receipt.target_names.end());
  return Json{{"table", receipt.table},
              {"links", links},
              {"archives", archives},
              {"targets", targets},
              {"lines", checked_lines(receipt)}};
}

}  // namespace

ReceiptCheck::ReceiptCheck(erasure::Database& database, const std::string& entity,
                           const std::string& id)
    : run_(installed(database), {}, true) {
  const erasure::DriftReport drift = erasure::find_drift(database, run_.model());
  if (drift.kind == erasure::DriftReport::Kind::config) throw drift.error();
  drift.expect_not_stopped(entity);
  receipt_ = erasure::make_receipt(run_, entity, id);
}

void expect_nothing_left(const erasure::Receipt& receipt) {
  if (!receipt.left.empty()) {
    throw Error(ErrorKind::refused,
                fmt::format("rows of {} still belong to it", receipt.left.begin()->first),
                "they were written past the guards; erase it, or their own parent, again");
  }
  if (const erasure::ArchiveFinding* found = receipt.left_in_archive()) {
    throw Error(ErrorKind::refused,
                fmt::format("rows of {} in {} still belong to it", found->table, found->archive),
                "erase it again, with --purge");
  }
  if (receipt.archive_failure) {
    throw Error(ErrorKind::refused,
                "its archives could not be searched: " + *receipt.archive_failure,
                "run this where the archives are, as a user who can read them");
  }
  if (const auto target = receipt.unreached()) {
    throw Error(ErrorKind::refused,
                fmt::format("target \"{}\" was not notified of all of it", *target),
                "`sexton audit` shows who discarded the deliveries, and why");
  }
  for (const protocol::Caveat& each : receipt.caveats) {
    if (each.kind != protocol::Caveat::Kind::left) continue;
    throw Error(ErrorKind::refused,
                fmt::format("service {} may still have some of it: {}", each.service, each.text),
                "see to that in the service; erasing it again here asks every service anew");
  }
}

Json receipt_json(const erasure::Receipt& receipt) {
  const erasure::EntityStatus& entity_status = receipt.entity_status;
  Json tables = Json::object();
  for (const auto& [label, entry] : entries_of(receipt)) {
    tables[label] = Json{{"deleted", entry.changed.deleted},
                         {"nullified", entry.changed.nullified},
                         {"redacted", entry.changed.redacted},
                         {"kept", entry.kept},
                         {"left", entry.left}};
  }
  Json services = Json::object();
  for (const auto& [name, counts] : receipt.services) {
    services[name] = Json{{"tables", counts_json(counts)}};
  }
  Json targets = Json::object();
  for (const auto& [name, each] : receipt.targets) {
    targets[name] = Json{{"marked", each.marks},
                         {"purged", each.purges},
                         {"unread", each.unread},
                         {"discarded", each.given_up}};
  }
  for (const auto& [name, files] : receipt.files) {
    targets[name]["files"] =
        Json{{"deleted", files.deleted}, {"not_found", files.not_found}, {"kept", files.kept}};
  }
  return with_tenant(Json{{"entity_type", entity_status.entity_type},
                          {"entity_id", entity_status.entity_id},
                          {"state", entity_status.state},
                          {"verified", receipt.is_verified()},
                          {"verified_at", time_json(receipt.looked_at)},
                          {"deletion", deletion_json(*entity_status.deletion)},
                          {"archives", archives_with_rows(receipt)},
                          {"checked", checked_json(receipt)},
                          {"not_checked", receipt.unchecked},
                          {"kept", kept_lines(receipt)},
                          {"tables", tables},
                          {"services", services},
                          {"targets", targets}});
}

std::map<std::string, ReceiptEntry> entries_of(const erasure::Receipt& receipt) {
  std::map<std::string, ReceiptEntry> entries;
  for (const auto& [label, counts] : receipt.counts) entries[label].changed = counts;
  for (const auto& [label, rows] : receipt.kept) entries[label].kept = rows;
  for (const auto& [label, rows] : receipt.left) entries[label].left = rows;
  return entries;
}

std::vector<std::string> archives_with_rows(const erasure::Receipt& receipt) {
  std::set<std::string> archives;
  for (const erasure::ArchiveFinding& each : receipt.archives) {
    if (each.may_hold_rows()) archives.insert(each.archive);
  }
  return {archives.begin(), archives.end()};
}

std::vector<std::string> checked_lines(const erasure::Receipt& receipt) {
  std::vector<std::string> lines{receipt.table};
  for (const graph::Link* link : receipt.links) {
    lines.push_back(fmt::format("{} -> {}, on_delete: {}",
                                graph::describe(link->from) + graph::describe_embedding(link->from),
                                graph::describe(link->to), on_delete_name(*link)));
  }
  for (const erasure::ArchiveFinding& each : receipt.archives) {
    if (each.is_searched)
      lines.push_back(
          fmt::format("{} in {}: {} left", each.table, each.archive, with_commas(each.left)));
  }
  for (const std::string& name : receipt.target_names) {
    if (const auto found = receipt.files.find(name); found != receipt.files.end()) {
      lines.push_back(fmt::format(
          "its files in target \"{}\", at the purge and not since: {} deleted, {} not found", name,
          with_commas(found->second.deleted), with_commas(found->second.not_found)));
    } else {
      lines.push_back(fmt::format("the deliveries to target \"{}\", but not its content", name));
    }
  }
  return lines;
}

std::vector<std::string> kept_lines(const erasure::Receipt& receipt) {
  std::vector<std::string> lines;
  for (const auto& [label, entry] : entries_of(receipt)) {
    if (entry.kept > 0) {
      lines.push_back(fmt::format("{} of {}, by a `keep` or `restrict` link",
                                  counted(entry.kept, "row", "rows"), label));
    }
    if (entry.changed.redacted > 0) {
      lines.push_back(fmt::format("{} of {}, redacted; {}",
                                  counted(entry.changed.redacted, "row", "rows"), label,
                                  label == receipt.redacted_table
                                      ? "its own row was checked again"
                                      : "only those that still refer to it can be checked again"));
    }
  }
  for (const erasure::ArchiveFinding& each : receipt.archives) {
    if (each.on_erase == config::OnErase::keep) {
      lines.push_back(
          fmt::format("its rows of {} in {} (on_erase: keep)", each.table, each.archive));
    } else if (each.kept > 0) {
      lines.push_back(fmt::format("{} of {} in {}, by a `keep` or `restrict` link",
                                  counted(each.kept, "row", "rows"), each.table, each.archive));
    }
  }
  for (const auto& [name, files] : receipt.files) {
    if (files.kept == 0) continue;
    lines.push_back(fmt::format("{} in target \"{}\", which a row still named at the purge",
                                counted(files.kept, "file", "files"), name));
  }
  for (const auto& [service, counts] : receipt.services) {
    for (const auto& [label, table] : counts) {
      if (table.redacted == 0) continue;
      lines.push_back(fmt::format("service {}: {} of {}, redacted", service,
                                  counted(table.redacted, "row", "rows"), label));
    }
  }
  for (const protocol::Caveat& each : receipt.caveats) {
    if (each.kind == protocol::Caveat::Kind::kept)
      lines.push_back(fmt::format("service {}: {}", each.service, each.text));
  }
  return lines;
}

// In the order of graph::Action.
const char* on_delete_name(const graph::Link& link) {
  constexpr std::array names{"delete", "nullify", "redact", "keep", "restrict"};
  return graph::removes_elements(link) ? "remove" : names.at(std::size_t(link.action));
}

}  // namespace sexton::app
