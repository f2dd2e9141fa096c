#include "cascade/plan/rehearsal.h"

#include <fmt/core.h>

#include <algorithm>

#include "cascade/plan/statements.h"
#include "cascade/walk/locking.h"
#include "graph/embedded_ids.h"
#include "sql/inspector.h"

namespace sexton::cascade {
namespace {

using graph::Action;
using sql::Sql;

enum class Access { read, lock, update, remove };

struct Statement {
  Sql sql;
  Access need = Access::read;
  const sql::Table* table = nullptr;
  std::size_t family = 0;
  const Place* place = nullptr;
  bool optional = false;  // run only to get past other transactions' locks
};

// Writes the statements that a batch would run, with no keys.
class Writer {
 public:
  Writer(const sql::Dialect& dialect, const Plan& plan, const Roots& roots)
      : dialect_(dialect), plan_(plan), roots_(roots), nodes_(reach(plan, roots.node)) {}

  std::vector<Statement> run() {
    if (!roots_.relation.table->is_remote) take_roots();
    for (const std::size_t node : nodes_) read(plan_.nodes[node]);
    for (const std::size_t node : nodes_) change_by_links(plan_.nodes[node]);
    for (const Group& group : plan_.order) {
      for (const std::size_t node : group.nodes) {
        if (!roots_.at_once && std::ranges::count(nodes_, node) > 0) remove(plan_.nodes[node]);
      }
    }
    return std::move(statements_);
  }

  // The statements of a quick batch, where Roots::engine_cascades is set.
  std::vector<Statement> cascade() {
    remove_at_once();
    for (const Step* step : steps_after_roots(plan_, roots_)) remove_leaves(*step);
    return std::move(statements_);
  }

 private:
  void add(const Step& step, Sql sql, Access need, bool optional = false) {
    statements_.push_back(
        {std::move(sql), need, &step.far().table(), step.family, &step.link->place, optional});
  }

  void add(const Node& node, Sql sql, Access need, bool optional = false) {
    statements_.push_back(
        {std::move(sql), need, node.relation.table, node.family, &roots_.place, optional});
  }

  void take_roots() {
    const Node& node = plan_.nodes[roots_.node];
    const sql::Columns& by = plan_.family_of(node).handle;
    const sql::Rows none(by.size());
    add(node, select_roots(dialect_, plan_, roots_, by, none, sql::Lock::none), Access::read, true);
    add(node, select_roots(dialect_, plan_, roots_, by, none, sql::Lock::skip), Access::lock,
        roots_.at_once);
    if (roots_.at_once) remove_at_once();
  }

  void remove_at_once() {
    const Node& node = plan_.nodes[roots_.node];
    const sql::Columns& by = plan_.family_of(node).handle;
    if (node.redaction != nullptr) return redact(node, roots_.condition);
    add(node, remove_roots(dialect_, plan_, roots_, by, sql::Rows(by.size())), Access::remove);
  }

  void redact(const Node& node, const Sql& condition = {}) {
    const sql::Columns& by = plan_.family_of(node).handle;
    const Sql update = statements::update(dialect_, {node.redaction}, by, sql::Rows(by.size()));
    add(node, sql::join({update, condition}, " AND "), Access::update);
  }

  void remove_leaves(const Step& step) {
    const Sql filter = statements::linked(dialect_, step, sql::Rows(step.key.size()));
    add(step, dialect_.remove(step.far().relation, filter, 0), Access::remove);
  }

  void read(const Node& node) {
    for (const auto* steps : {&node.steps, &node.collects}) {
      for (const Step& step : *steps) {
        const bool restricts = !step.upward && step.link->action == Action::restrict;
        follow(step, sql::Lock::none, !restricts);
        if (!restricts) follow(step, sql::Lock::wait, plan_.families[step.family].leaf);
      }
    }
    for (const Step& step : node.holders) follow(step, sql::Lock::none, false);
  }

  void follow(const Step& step, sql::Lock lock, bool optional) {
    const sql::Columns columns =
        step.node ? plan_.nodes[*step.node].columns : plan_.families[step.family].reference();
    add(step, statements::follow(dialect_, step, sql::Rows(step.key.size()), columns, 0, lock),
        lock == sql::Lock::none ? Access::read : Access::lock, optional);
  }

  void change_by_links(const Node& node) {
    for (const Step& step : node.steps) {
      const Family& family = plan_.families[step.family];
      if (!step.link->set.empty()) {
        const sql::Rows none(family.handle.size());
        add(step, statements::update(dialect_, {step.link}, family.handle, none), Access::update);
      } else if (family.leaf) {
        remove_leaves(step);
      }
    }
  }

  void remove(const Node& node) {
    const Family& family = plan_.family_of(node);
    if (node.redaction != nullptr) return redact(node);
    if (family.leaf || family.table->is_remote) return;
    const sql::Rows none(family.handle.size());
    const Sql filter = statements::among(dialect_, node.relation, family.handle, none);
    add(node, dialect_.remove(node.relation, filter, 0), Access::remove);
  }

  const sql::Dialect& dialect_;
  const Plan& plan_;
  const Roots& roots_;
  std::vector<std::size_t> nodes_;
  std::vector<Statement> statements_;
};

Error refusal(const sql::Dialect& dialect, const Plan& plan, const Statement& statement,
              const sql::Failure& failure, bool dry_run) {
  const sql::Table& table = *statement.table;
  if (failure.cause() != sql::Cause::denied) {
    return statement.place->error(
        fmt::format("the database refuses a statement on {}: {}", table.label, failure.what()),
        "the statement: " + statement.sql.show(dialect.traits().quote));
  }
  const Family& family = plan.families[statement.family];
  std::string grant = dialect.grant("SELECT", table);
  if (!dry_run && family.updated) grant = dialect.grant("SELECT, UPDATE", table);
  if (!dry_run && family.deleted) grant = dialect.grant("SELECT, UPDATE, DELETE", table);
  return statement.place->error(fmt::format("{}: {}", table.label, failure.what()),
                                "if the database is not read-only, this is missing: " + grant);
}

}  // namespace

std::string action_name(const graph::Link& link) {
  switch (link.action) {
    case Action::remove:
      return "delete";
    case Action::nullify:
      if (graph::removes_elements(link)) return "remove";
      return link.sets_only_nulls ? "nullify" : "set default";
    case Action::redact:
      return "redact";
    case Action::keep:
      return "keep";
    case Action::restrict:
      return "restrict";
  }
  return {};
}

std::vector<std::string> show_statements(const sql::Dialect& dialect, const Plan& plan,
                                         const Roots& roots) {
  std::vector<std::string> lines;
  const auto show = [&](const Sql& sql) {
    if (!sql.empty()) lines.push_back(sql.show(dialect.traits().quote));
  };
  Writer writer(dialect, plan, roots);
  for (const Statement& statement : roots.engine_cascades ? writer.cascade() : writer.run()) {
    if (statement.optional) continue;
    const bool is_unchecked = statement.need == Access::remove &&
                              plan.families[statement.family].key_checks == sql::KeyChecks::skipped;
    if (is_unchecked) show(dialect.set_key_checks(false));
    show(statement.sql);
    if (is_unchecked) show(dialect.set_key_checks(true));
  }
  return lines;
}

std::vector<std::string> show_effects(const sql::Dialect& dialect, const Plan& plan,
                                      const Roots& roots) {
  std::vector<std::string> lines;
  for (const std::size_t index : reach(plan, roots.node)) {
    if (const graph::Link* redaction = plan.nodes[index].redaction) {
      graph::End written{redaction->from.relation};
      for (const graph::Assignment& each : redaction->set) written.columns.push_back(each.column);
      lines.push_back(fmt::format("redact {}, and keep the row", graph::describe(written)));
    }
    for (const Step& step : plan.nodes[index].steps) {
      const graph::Link& link = *step.link;
      if (step.finds_duplicates) {
        lines.push_back(fmt::format("keep a row while another with its value of {} stays",
                                    graph::describe(link.to)));
        continue;
      }
      const std::string when = link.when.show(dialect.traits().quote);
      lines.push_back(fmt::format("{} {} -> {}{}{}", action_name(link),
                                  graph::describe(link.from) + graph::describe_embedding(link.from),
                                  link.to.table().label, when.empty() ? "" : " when " + when,
                                  link.at_request ? ", at once and for good (at: request)" : ""));
    }
    for (const Step& step : plan.nodes[index].collects) {
      lines.push_back(fmt::format("collect {} when its last referrer in {} goes",
                                  step.far().table().label, graph::describe(step.near())));
    }
  }
  return lines;
}

std::vector<std::size_t> rehearse_statements(sql::Connection& db, const Plan& plan, bool dry_run) {
  std::vector<std::size_t> unlockable;
  const sql::TransactionOptions options{.read_only = dry_run};
  std::optional<sql::Transaction> tx(std::in_place, db, options);
  for (const Roots& roots : plan.roots) {
    for (const Statement& statement : Writer(db.dialect(), plan, roots).run()) {
      if (dry_run && statement.need != Access::read) continue;
      try {
        tx->inspector().rehearse(statement.sql);
      } catch (const sql::Failure& failure) {
        if (failure.kind() == ErrorKind::transient) throw;
        if (!statement.optional || statement.need != Access::lock) {
          throw refusal(db.dialect(), plan, statement, failure, dry_run);
        }
        unlockable.push_back(statement.family);
        tx.emplace(db, options);
      }
    }
  }
  return unlockable;
}

}  // namespace sexton::cascade
