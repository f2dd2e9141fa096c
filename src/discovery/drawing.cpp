#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "discovery/graph_view.h"
#include "discovery/yaml_writer.h"

namespace sexton::discovery {
namespace {

using Lines = std::vector<std::string>;

// The nodes and edges that the Graphviz and Mermaid outputs share. Nodes are numbered, so a name is
// only ever used as a label.
struct Diagram {
  struct Node {
    Lines label;
    bool is_round = false;  // it is not a table of this database
  };
  struct Edge {
    std::size_t from = 0;
    std::size_t to = 0;
    Lines label;
    bool is_dashed = false;
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

std::string deletions_text(const Flow& flow) {
  std::string text = fmt::format("{} deleted", flow.deletions);
  for (const auto& [cause, count] : flow.causes)
    text += fmt::format(", {} with a {}", count, cause);
  return text;
}

std::string purges_text(const Flow::Subscriber& subscriber) {
  std::string text = fmt::format("{} purged", subscriber.purges);
  for (const auto& [table, rows] : subscriber.rows)
    text += fmt::format(", {} of {}", RowCount{rows, true}.text(), table);
  return text;
}

// An entity is drawn between its owners and its subscribers. It already has a box if this database
// uses it.
void add_lineage(const GraphView& view, Diagram& diagram) {
  std::map<std::string, std::size_t> nodes;
  for (std::size_t box = 0; box < view.boxes.size(); ++box) {
    if (!view.boxes[box].entity.empty()) nodes["entity " + view.boxes[box].entity] = box;
  }
  const auto node = [&](const std::string& name) {
    const auto [entry, is_new] = nodes.try_emplace(name, diagram.nodes.size());
    if (is_new) diagram.nodes.push_back({{name}, true});
    return entry->second;
  };
  for (const auto& [type, flow] : view.lineage.flows) {
    const std::size_t entity = node("entity " + type);
    for (const std::string& owner : flow.owners)
      diagram.edges.push_back(
          {node("service " + owner), entity, {"owns", deletions_text(flow)}, true});
    for (const auto& [name, subscriber] : flow.subscribers)
      diagram.edges.push_back({entity, node("service " + name), {purges_text(subscriber)}, true});
  }
}

// Arrows point the way that a deletion goes.
Diagram diagram_of(const GraphView& view) {
  Diagram diagram;
  for (const GraphView::Box& box : view.boxes) {
    Lines label = box.details();
    label.insert(label.begin(), box.name);
    diagram.nodes.push_back({label, box.is_remote});
  }
  for (const GraphView::Arrow& arrow : view.arrows) {
    diagram.edges.push_back({arrow.to,
                             arrow.from,
                             {fmt::format("{}{}", fmt::join(arrow.columns, ", "),
                                          arrow.is_foreign_key ? " (foreign key)" : ""),
                              arrow.effect()}});
  }
  add_lineage(view, diagram);
  return diagram;
}

// Graphviz reads HTML entities even in a quoted label.
std::string dot_label(Lines lines) {
  for (std::string& line : lines)
    line = absl::StrReplaceAll(one_line(line), {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
  return fmt::format("\"{}\"", fmt::join(lines, "\\n"));
}

// Mermaid reads HTML and Markdown in a label, and `#35;` as a character.
std::string mermaid_label(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += "<br>";
    for (const char each : one_line(line)) {
      const bool is_plain = absl::ascii_isalnum(each) || !absl::ascii_isascii(each) ||
                            std::string_view(" _.,()='-").find(each) != std::string_view::npos;
      text += is_plain ? std::string(1, each) : fmt::format("#{};", int(each));
    }
  }
  return '"' + text + '"';
}

void outline_lineage(const Lineage& lineage, Lines& lines) {
  if (!lineage.flows.empty()) lines.insert(lines.end(), {"", "Between services:"});
  for (const auto& [type, flow] : lineage.flows) {
    const std::string owners = fmt::format("{}", fmt::join(flow.owners, ", "));
    lines.push_back(fmt::format("{} of {}: {}", type,
                                owners.empty() ? "a service not yet announced" : owners,
                                deletions_text(flow)));
    for (const auto& [name, subscriber] : flow.subscribers)
      lines.push_back(fmt::format("  -> {}: {}", name, purges_text(subscriber)));
  }
}

}  // namespace

Lines as_outline(const GraphView& view) {
  std::vector<Lines> referrers(view.boxes.size());
  for (const GraphView::Arrow& arrow : view.arrows) {
    referrers[arrow.to].push_back(fmt::format("  -> {}({}): {}{}", view.boxes[arrow.from].name,
                                              fmt::join(arrow.columns, ", "), arrow.effect(),
                                              arrow.is_foreign_key ? ", by foreign key" : ""));
  }
  Lines lines;
  if (view.boxes.empty()) lines.emplace_back("There are no tables.");
  for (const bool is_referred : {true, false}) {
    for (std::size_t i = 0; i < view.boxes.size(); ++i) {
      if (referrers[i].empty() == is_referred) continue;
      const GraphView::Box& box = view.boxes[i];
      lines.push_back(fmt::format("{}: {}", box.name, fmt::join(box.details(), ", ")));
      lines.insert(lines.end(), referrers[i].begin(), referrers[i].end());
    }
  }
  outline_lineage(view.lineage, lines);
  return lines;
}

Lines as_dot(const GraphView& view) {
  const Diagram diagram = diagram_of(view);
  Lines lines{"digraph sexton {", "  rankdir=LR;"};
  for (std::size_t i = 0; i < diagram.nodes.size(); ++i) {
    lines.push_back(fmt::format("  n{} [label={}, shape={}];", i, dot_label(diagram.nodes[i].label),
                                diagram.nodes[i].is_round ? "ellipse" : "box"));
  }
  for (const Diagram::Edge& edge : diagram.edges) {
    lines.push_back(fmt::format("  n{} -> n{} [label={}{}];", edge.from, edge.to,
                                dot_label(edge.label), edge.is_dashed ? ", style=dashed" : ""));
  }
  lines.emplace_back("}");
  return lines;
}

Lines as_mermaid(const GraphView& view) {
  const Diagram diagram = diagram_of(view);
  Lines lines{"flowchart LR"};
  for (std::size_t i = 0; i < diagram.nodes.size(); ++i) {
    const std::string box = '[' + mermaid_label(diagram.nodes[i].label) + ']';
    lines.push_back(fmt::format("  n{}{}", i, diagram.nodes[i].is_round ? '(' + box + ')' : box));
  }
  for (const Diagram::Edge& edge : diagram.edges) {
    lines.push_back(fmt::format("  n{} {}|{}| n{}", edge.from, edge.is_dashed ? "-.->" : "-->",
                                mermaid_label(edge.label), edge.to));
  }
  return lines;
}

}  // namespace sexton::discovery
