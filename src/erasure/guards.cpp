#include "erasure/guards.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace sexton::erasure {
namespace {

using graph::Action;
using graph::read_by_when;
using sql::Check;
using sql::Sql;
using Event = sql::Trigger::Event;

constexpr bool before = true;
constexpr bool after = false;

const Sql new_row("NEW.");
const Sql old_row("OLD.");

// `alias` stands before the names of sexton_claim's columns.
Sql claims_at(const Point& point, const Sql& row_key, const Sql& alias = Sql("sexton_c.")) {
  return Sql("{}target = {} AND {}row_key = {}", alias, Sql::number(point.id), alias, row_key);
}

// `when` is written for the table, so the row is made into a table of that name.
Sql when_holds(const graph::Link& link, const Sql& row) {
  if (link.when.empty()) return {};
  std::vector<Sql> values{Sql("1 AS sexton_one")};
  for (const sql::Column* column : read_by_when(link)) {
    values.push_back(Sql("{}{} AS {}", row, sql::column(*column), sql::column(*column)));
  }
  return Sql("EXISTS (SELECT 1 FROM (SELECT {}) AS {} WHERE {})", sql::join(values),
             sql::Identifier{link.from.table().name}, link.when);
}

class Designer {
 public:
  Designer(const Model& model, const state::Store& store)
      : model_(model), store_(store), dialect_(store.dialect()), warden_(store.warden()) {}

  std::vector<sql::Trigger> run() {
    for (const Point& point : model_.points) {
      if (point.end().table().is_remote) continue;
      if (point.entity != nullptr) guard_entity(point);
      if (point.is_claimed()) guard_rows(point);
      if (point.entity != nullptr && point.entity->config->capture) capture(point);
    }
    for (const graph::Link& link : model_.plan.graph->links) {
      const Point* point = model_.point(point_id(link.to));
      if (point != nullptr && link.action != Action::keep) guard_link(link, *point);
    }
    claim_requests();
    for (const Event event : {Event::update, Event::remove}) {
      add(store_.home(), "sexton_audit", before, event, {.complaint = "the audit log only grows"});
    }
    return std::move(triggers_);
  }

 private:
  // A table's refusals share a trigger. A check that writes has its own.
  void add(const std::string& schema, const std::string& table, bool timing, Event event,
           Check check) {
    std::size_t place = triggers_.size();
    if (check.statements.empty()) {
      place = refusing_.try_emplace({schema, table, timing, event}, place).first->second;
    }
    if (place == triggers_.size()) {
      triggers_.push_back({"", schema, table, timing, event});
      for (const Point& point : model_.points) {
        if (point.entity != nullptr) triggers_.back().entity_types.push_back(point.entity->name());
      }
      std::ranges::sort(triggers_.back().entity_types);
    }
    triggers_[place].checks.push_back(std::move(check));
  }

  // Partitions take on their parent's triggers, but tables that inherit do not.
  void add(sql::Relation relation, bool timing, Event event, const Check& check) {
    const bool is_one = relation.only || relation.table->partitioned;
    for (const sql::Table* table :
         is_one ? std::vector{relation.table} : relation.table->members()) {
      add(table->schema, table->name, timing, event, check);
    }
  }

  Sql own_key(const Point& point, const Sql& row) const {
    return graph::key_text(dialect_, point.end(), point.end(), row);
  }

  Sql changed(const sql::Columns& columns) const {
    std::vector<Sql> each;
    for (const sql::Column* column : columns) {
      const Sql name = sql::column(*column);
      each.push_back(warden_.differs(*column, Sql("NEW.{}", name), Sql("OLD.{}", name)));
    }
    return sql::any_of(each);
  }

  // The columns by which a row can leave the parents that would take it along.
  sql::Columns ties_of(const sql::Relation& relation) const {
    sql::Columns columns;
    for (const graph::Link& link : model_.plan.graph->links) {
      if (link.action != Action::remove || !graph::overlaps(link.from.relation, relation)) continue;
      if (model_.point(point_id(link.to)) == nullptr) continue;
      for (const sql::Columns& some : {link.from.columns, read_by_when(link)}) {
        for (const sql::Column* column : some)
          columns.push_back(relation.table->column(column->name));
      }
    }
    std::erase(columns, nullptr);
    std::ranges::sort(columns, {}, &sql::Column::name);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    return columns;
  }

  void guard_entity(const Point& point) {
    const sql::Column& id = point.entity->column();
    const Sql given("NEW.{}", sql::column(id));
    const Sql coming = id.auto_assigned ? warden_.coming_id(point.end().table(), id) : given;
    Check revival{.probe = claims_at(point, warden_.key_text({{coming, &id, &id}})),
                  .complaint = " is deleted"};
    if (coming.show('"') != given.show('"')) {
      // The engine may hand out an ID again, but not while rows still refer to its last owner.
      revival.then =
          Sql("NOT ({} AND (sexton_c.is_root = 0 OR coalesce(sexton_t.status, '') = 'purged'))",
              warden_.differs(id, coming, given));
      retire_claims(point);
    }
    add(point.end().relation, before, Event::insert, revival);
    add(point.end().relation, before, Event::update,
        {changed({&id}), claims_at(point, own_key(point, new_row)), {}, {}, " is deleted"});
  }

  // Until the purge starts, a dependent can be moved to another parent. The agent is then told.
  void guard_rows(const Point& point) {
    const sql::Relation relation = point.end().relation;
    const Sql moved = changed(ties_of(relation));
    Sql revives = point.entity != nullptr ? Sql("1 = 1") : Sql();
    if (revives.empty() && point.mark) {
      revives =
          Sql("{} AND NOT ({})", point.mark->is_clear(new_row), point.mark->is_clear(old_row));
    }
    const Sql probe = claims_at(point, own_key(point, old_row));
    Sql is_frozen = sql::any_of({Sql("sexton_c.is_root = 1"), Sql("sexton_t.status = 'confirmed'"),
                                 revives.empty() ? Sql() : Sql("{} AND NOT {}", revives, moved)});
    if (const Sql lets_go = is_set_null(point.end().table()); !lets_go.empty()) {
      is_frozen += Sql(" AND NOT ({}{})", lets_go,
                       point.mark ? Sql(" AND NOT {}", changed({&point.mark->column()})) : Sql());
    }
    add(relation, before, Event::update,
        {.probe = probe,
         .then = sql::any_of({is_frozen, changed(point.end().columns)}),
         .complaint = fmt::format(" is deleted, so this row of {} cannot change",
                                  point.end().table().label)});
    if (!ties_of(relation).empty()) {
      add(relation, after, Event::update,
          {moved,
           probe,
           Sql("sexton_c.is_root = 0"),
           {Sql("INSERT INTO {} (deletion) SELECT sexton_c.deletion FROM {} AS sexton_c WHERE {}",
                store_.table("move"), store_.table("claim"), probe)}});
    }
    if (point.entity == nullptr) retire_claims(point);
  }

  // A new row that has passed the guards owes nothing to the last row that had its key. But REPLACE
  // and a move between partitions carry a mark over, which only the agent can clear.
  void retire_claims(const Point& point) {
    const Sql claim = store_.table("claim");
    const Sql tombstone = store_.table("tombstone");
    const Sql these = claims_at(point, own_key(point, new_row), {});
    Check check{.probe = claims_at(point, own_key(point, new_row)),
                .then = Sql("(sexton_c.is_root = 0 OR sexton_t.status = 'purged')")};
    if (point.entity != nullptr) {
      check.statements.push_back(Sql(
          "UPDATE {} SET expire_at = changed_at, note = 'its ID was handed to a new row'"
          " WHERE status = 'purged' AND id IN (SELECT deletion FROM {} WHERE {} AND is_root = 1)",
          tombstone, claim, these));
    }
    check.statements.push_back(
        Sql("DELETE FROM {} WHERE {} AND (is_root = 0 AND mark IS NULL OR EXISTS"
            " (SELECT 1 FROM {} AS sexton_t WHERE sexton_t.id = deletion AND (sexton_t.status = "
            "'purged'"
            " OR sexton_t.status = 'confirmed' AND is_root = 0)))",
            claim, these, tombstone));
    check.statements.push_back(
        Sql("INSERT INTO {} (deletion) SELECT deletion FROM {} WHERE {} AND is_root = 0",
            store_.table("move"), claim, these));
    add(point.end().relation, after, Event::insert, check);
    // Such as an e-mail address. It comes before the cascades that the update starts.
    if (point.entity != nullptr ||
        sql::names_of(point.end().columns) == point.end().table().primary_key)
      return;
    check.first = changed(point.end().columns);
    add(point.end().relation, before, Event::update, check);
  }

  // Holds for the update by which a foreign key lets go of a row that the application deletes.
  static Sql is_set_null(const sql::Table& table) {
    std::vector<Sql> keys;
    for (const sql::ForeignKey& key : table.foreign_keys) {
      if (key.on_delete != sql::KeyAction::set_null) continue;
      const sql::Identifier name{key.set_columns.empty() ? key.columns[0] : key.set_columns[0]};
      keys.push_back(Sql("NEW.{} IS NULL AND OLD.{} IS NOT NULL", name, name));
    }
    return keys.empty() ? Sql() : sql::any_of(keys);
  }

  // Holds unless an insert is the upsert of a row that refers to the same already.
  Sql is_new_reference(const graph::Link& link) const {
    sql::Columns columns = link.from.table().declared_key();
    if (columns.empty() || link.action == Action::remove) return {};
    columns.insert(columns.end(), link.from.columns.begin(), link.from.columns.end());
    std::vector<Sql> same;
    for (const sql::Column* each : columns) {
      same.push_back(Sql("sexton_r.{} = NEW.{}", sql::column(*each), sql::column(*each)));
    }
    const sql::Table& table = link.from.table();
    return Sql("NOT EXISTS (SELECT 1 FROM {} AS sexton_r WHERE {})",
               warden_.name(store_.home(), table.schema, table.name), sql::all_of(same));
  }

  // A row that stays may be updated in any way that does not make it refer anew.
  void guard_link(const graph::Link& link, const Point& point) {
    sql::Columns inputs = link.from.columns;
    const bool when_counts = !link.when.empty() && link.action != Action::restrict;
    if (when_counts) std::ranges::copy(read_by_when(link), std::back_inserter(inputs));
    // Generated values are not there before the write.
    const bool timing = std::ranges::none_of(link.from.columns, &sql::Column::generated) &&
                        std::ranges::none_of(read_by_when(link), &sql::Column::generated);
    Check check{.probe = claims_at(point, graph::key_text(dialect_, link.from, link.to, new_row)),
                .then = when_holds(link, new_row),
                .complaint = fmt::format(
                    " is deleted, so {} cannot refer to {}", graph::describe(link.from),
                    point.entity != nullptr ? "that" : "its row of " + link.to.table().label)};
    Check insert = check;
    if (timing == before) insert.then = sql::join({check.then, is_new_reference(link)}, " AND ");
    add(link.from.relation, timing, Event::insert, insert);
    check.first = changed(inputs);
    if (when_counts) {
      check.then +=
          Sql(" AND ({} OR NOT {})", changed(link.from.columns), when_holds(link, old_row));
    }
    add(link.from.relation, timing, Event::update, check);
  }

  void capture(const Point& point) {
    const sql::Table& table = point.end().table();
    const Sql id = sql::column(point.entity->column());
    const Sql session = warden_.replacing_session();
    const Sql request = store_.table("request");
    Check check{.statements = {Sql("INSERT INTO {} (entity_type, entity_id, source, session_id) "
                                   "VALUES ({}, {}, 'capture', {})",
                                   request, sql::Value::text(point.entity->name()),
                                   warden_.text_of(point.entity->column(), Sql("OLD.{}", id)),
                                   session.empty() ? Sql("NULL") : session)}};
    check.first = Sql("OLD.{} IS NOT NULL", id);
    // An UPDATE that moves a row to another partition fires delete triggers.
    if (!table.children.empty()) {
      check.first +=
          Sql(" AND NOT EXISTS (SELECT 1 FROM {} AS sexton_r WHERE sexton_r.{} = OLD.{})",
              dialect_.relation(point.end().relation), id, id);
    }
    add(point.end().relation, after, Event::remove, check);
    if (session.empty()) return;

    // So does REPLACE. Any other insert of that ID by this session was refused before it got here.
    const Sql claim = store_.table("claim");
    const Sql these = claims_at(point, own_key(point, new_row), {});
    add(point.end().relation, after, Event::insert,
        {.probe = claims_at(point, own_key(point, new_row)),
         .then = Sql("sexton_c.deletion < 0"),
         .statements = {Sql("DELETE FROM {} WHERE session_id = {} AND id IN (SELECT -deletion FROM "
                            "{} WHERE {})",
                            request, session, claim, these),
                        Sql("DELETE FROM {} WHERE {} AND deletion < 0 AND NOT EXISTS"
                            " (SELECT 1 FROM {} AS sexton_r WHERE sexton_r.id = -deletion)",
                            claim, these, request)}});
  }

  // So that the guards hold from the commit of a request, before any run has read it.
  void claim_requests() {
    const sql::Column text{.type_class = sql::TypeClass::text};
    std::map<std::string, Sql> inserts;
    for (const Point& point : model_.points) {
      if (point.entity == nullptr || !point.entity->is_owned()) continue;
      const sql::Column& id = point.entity->column();
      const bool is_hex =
          id.type_class == sql::TypeClass::uuid || id.type_class == sql::TypeClass::binary;
      inserts[point.entity->name()] = Sql(
          "INSERT INTO {} (deletion, target, row_key, is_root, entity_type, entity_id, revision)"
          " SELECT -NEW.id, {}, {}, 1, NEW.entity_type, NEW.entity_id, 0"
          " FROM (SELECT 1 AS one) AS sexton_one WHERE NEW.entity_type = {}",
          store_.table("claim"), Sql::number(point.id),
          warden_.key_text(
              {{is_hex ? Sql("lower(NEW.entity_id)") : Sql("NEW.entity_id"), &text, &id}}),
          sql::Value::text(point.entity->name()));
    }
    Check check;
    for (const auto& [name, insert] : inserts) check.statements.push_back(insert);
    if (!inserts.empty()) add(store_.home(), "sexton_request", after, Event::insert, check);
  }

  const Model& model_;
  const state::Store& store_;
  const sql::Dialect& dialect_;
  const sql::Warden& warden_;
  std::vector<sql::Trigger> triggers_;
  std::map<std::tuple<std::string, std::string, bool, Event>, std::size_t> refusing_;
};

}  // namespace

// The order of a config's entries must not show in the triggers' text.
std::vector<sql::Trigger> make_triggers(const Model& model, const state::Store& store) {
  std::vector<sql::Trigger> triggers = Designer(model, store).run();
  for (sql::Trigger& trigger : triggers) {
    std::ranges::sort(trigger.checks, {}, [](const Check& check) {
      return sql::join({check.probe, check.then, check.first}).show('"');
    });
  }
  return triggers;
}

// A row is hidden by its links and not by its own claim, so one that moves shows again at once.
Sql live_rows(const Model& model, const state::Store& store, const sql::Table& table) {
  const Sql row("{}.", sql::Identifier{table.name});
  std::map<std::string, Sql> conditions;
  const auto unless = [&](const Sql& claims, const Sql& when) {
    Sql condition("NOT EXISTS (SELECT 1 FROM {} AS sexton_c WHERE {})", store.table("claim"),
                  claims);
    if (!when.empty()) condition = Sql("(({}) IS NOT TRUE OR {})", when, condition);
    conditions[condition.show('"')] = condition;
  };
  for (const Point& point : model.points) {
    if (point.entity == nullptr || !graph::covers(point.end().relation, {&table})) continue;
    const Sql key = graph::key_text(store.dialect(), point.end(), point.end(), row);
    unless(Sql("{} AND sexton_c.is_root = 1", claims_at(point, key)), {});
  }
  for (const graph::Link& link : model.plan.graph->links) {
    const Point* point = model.point(point_id(link.to));
    if (point == nullptr || link.action != Action::remove) continue;
    if (!graph::covers(link.from.relation, {&table, !table.partitioned})) continue;
    unless(claims_at(*point, graph::key_text(store.dialect(), link.from, link.to, row)), link.when);
  }
  std::vector<Sql> all;
  for (const auto& [text, condition] : conditions) all.push_back(condition);
  return Sql("SELECT {}* FROM {}\nWHERE {}", row,
             store.warden().name(store.home(), table.schema, table.name), sql::all_of(all));
}

}  // namespace sexton::erasure
