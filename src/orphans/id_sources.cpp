#include "orphans/id_sources.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/entity_id.h"
#include "config/id_list.h"
#include "erasure/mark.h"
#include "erasure/mark_ambiguity.h"
#include "graph/names.h"
#include "orphans/spellings.h"
#include "protocol/events.h"
#include "sql/connect.h"
#include "sql/inspector.h"

namespace sexton::orphans {
namespace {

using store::ParentState;

class DatabaseIdSource final : public IdSource {
 public:
  DatabaseIdSource(const config::IdSource& owner, bool has_tenant,
                   const std::filesystem::path& folder)
      : db_(sql::connect({*owner.database, folder, owner.place}, true)) {
    sql::Transaction tx(*db_, {.read_only = true});
    catalog_ = tx.inspector().catalog();
    const sql::Table& table = graph::find_table(catalog_, owner.table, owner.place);
    if (table.hides_rows)
      throw owner.place.error("row security may hide rows of " + table.label + " from its role");
    parent_.end = {{&table},
                   owner.table.columns.empty()
                       ? table.declared_key()
                       : graph::find_columns(table, owner.table.columns, owner.place)};
    if (has_tenant && owner.table.columns.size() == 2) {
      parent_.tenant = parent_.end.columns.front();
    } else if (parent_.end.columns.size() != 1) {
      throw owner.place.error(
          table.label + " has no key of one column",
          has_tenant ? "name the tenant's column and then the ID's: `table: users(tenant_id, id)`"
                     : "name the column with the IDs: `table: users(id)`");
    }
    for (const sql::Column* key : parent_.end.columns) {
      if (has_known_spellings(*key) || key->type_class == sql::TypeClass::binary) continue;
      throw owner.place.error(graph::describe(parent_.end) + " cannot hold IDs: it is " +
                              key->type);
    }
    if (!owner.mark) return;
    if (store::find_store(catalog_, db_->dialect(), {table.schema})) {
      throw owner.place.error(
          "Sexton is installed there, so a mark may be that of a deletion which can be undone",
          "leave `mark` out, or ask over the stream");
    }
    parent_.marked = parent_.end;
    erasure::expect_unambiguous(table, *owner.mark, owner.place, &tx);
    parent_.is_marked = erasure::Mark(table, *owner.mark, owner.place, db_->dialect())
                            .is_surely_set(tx.inspector().now());
  }

  void judge(store::Findings& findings) override {
    store::Names ids;
    for (const store::Finding& finding : findings) ids.push_back(finding.key);
    sql::Transaction tx(*db_, {.read_only = true});
    const std::vector<ParentState> parent_states = look_for_ids(tx, nullptr, parent_, ids);
    for (std::size_t i = 0; i < findings.size(); ++i) {
      if (findings[i].parent_state == ParentState::unknown)
        findings[i].parent_state = parent_states[i];
    }
  }

 private:
  std::unique_ptr<sql::Connection> db_;
  sql::Catalog catalog_;
  Parent parent_;
};

// An export may have changed an ID's case, its punctuation or its leading zeros. To take two IDs
// for one only ever keeps a row.
std::string loosely(const std::string& id) {
  std::string text = absl::AsciiStrToLower(absl::StripAsciiWhitespace(id));
  std::erase_if(
      text, [](char each) { return std::string_view("-{},.'").find(each) != std::string::npos; });
  if (text.starts_with("0x") || text.starts_with("\\x")) text.erase(0, 2);
  return text.erase(0, text.find_first_not_of('0'));
}

// A list that is misread makes living parents look missing.
std::optional<std::string> doubt_about(const std::string& id, const ScannedLink& scanned_link) {
  const auto is_digit = [](char each) { return absl::ascii_isdigit(each); };
  if (id.empty()) return "is empty";
  if (!protocol::fits_event(id)) return "has a control character, is not UTF-8, or is too long";
  if (!scanned_link.owner->column && id.find_first_of(",;| ") != std::string::npos)
    return "looks like several columns";
  if (is_digit(id.front()) && is_digit(id.back()) && id.find("E+") != std::string::npos)
    return "has lost digits";
  const sql::TypeClass type = scanned_link.from().columns.back()->type_class;
  if (type == sql::TypeClass::integer && !std::ranges::all_of(loosely(id), is_digit))
    return "is not a whole number, as " + graph::describe(scanned_link.from()) + " needs";
  const std::string hex = loosely(id);
  if (type == sql::TypeClass::uuid && !std::ranges::all_of(hex, absl::ascii_isxdigit))
    return "is not a UUID, as " + graph::describe(scanned_link.from()) + " needs";
  return std::nullopt;
}

// A list has no tenants, so an ID in it counts as alive in every tenant.
class FileIdSource final : public IdSource {
 public:
  // The time is read first, so that it is never later than the contents.
  explicit FileIdSource(const ScannedLink& scanned_link) {
    const std::filesystem::path& file = *scanned_link.owner->ids;
    std::error_code unread;  // reading the file then names the cause
    const auto written = std::filesystem::last_write_time(file, unread);
    if (!unread)
      written_ = std::chrono::time_point_cast<Duration>(std::chrono::file_clock::to_sys(written));
    const auto check = [&](const std::string& id) { return doubt_about(id, scanned_link); };
    const auto take = [&](const std::string& id, std::size_t /*line*/) {
      ids_.insert(digest_of(id));
      // `12.000` may be twelve thousand, or twelve.
      const std::size_t last = id.find_last_not_of('0');
      if (last != std::string::npos && (id[last] == '.' || id[last] == ','))
        ids_.insert(digest_of(id.substr(0, last)));
    };
    config::read_ids(file.string(), scanned_link.owner->column, check, "`column: NAME`", take);
  }

  void judge(store::Findings& findings) override {
    for (store::Finding& finding : findings) {
      if (finding.parent_state != ParentState::unknown) continue;
      finding.parent_state = ids_.contains(digest_of(split_id(finding.key).id))
                                 ? ParentState::alive
                                 : ParentState::missing;
    }
  }

  std::optional<Instant> as_of() const override { return written_; }

 private:
  // Millions of these fit in memory, and two IDs with one digest only keep a row.
  static std::size_t digest_of(const std::string& id) {
    return std::hash<std::string>()(loosely(id));
  }

  Instant written_;
  absl::flat_hash_set<std::size_t> ids_;
};

}  // namespace

std::unique_ptr<IdSource> open_id_source(const ScannedLink& scanned_link,
                                         const config::Config& config) {
  if (scanned_link.owner == nullptr) return nullptr;
  if (scanned_link.owner->ids) return std::make_unique<FileIdSource>(scanned_link);
  return std::make_unique<DatabaseIdSource>(*scanned_link.owner,
                                            scanned_link.entity->tenant != nullptr, config.folder);
}

}  // namespace sexton::orphans
