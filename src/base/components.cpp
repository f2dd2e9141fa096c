#include "base/components.h"

#include <algorithm>

namespace sexton {
namespace {

// Tarjan's strongly connected components, with a stack of its own since chains can be long.
class Components {
 public:
  Components(const Adjacency& edges, const VisitComponent& visit)
      : edges_(edges), visit_(visit), low_(edges.size(), unseen) {}

  void search(std::uint32_t start) {
    if (low_[start] == unseen) enter(start);
    while (!path_.empty()) {
      Frame& frame = path_.back();
      if (frame.edge == edges_[frame.vertex].size()) {
        leave();
      } else if (const std::uint32_t next = edges_[frame.vertex][frame.edge];
                 low_[next] == unseen) {
        enter(next);
      } else {
        low_[frame.vertex] = std::min(low_[frame.vertex], low_[next]);
        ++frame.edge;
      }
    }
  }

 private:
  static constexpr std::size_t unseen = SIZE_MAX;
  static constexpr std::size_t visited = SIZE_MAX - 1;

  struct Frame {
    std::uint32_t vertex = 0;
    std::size_t place = 0;  // among the open vertices
    std::size_t edge = 0;
  };

  void enter(std::uint32_t vertex) {
    low_[vertex] = open_.size();
    path_.push_back({vertex, open_.size()});
    open_.push_back(vertex);
  }

  void leave() {
    const Frame frame = path_.back();
    path_.pop_back();
    if (low_[frame.vertex] != frame.place) return;
    const auto component = std::span(open_).subspan(frame.place);
    for (const std::uint32_t vertex : component) low_[vertex] = visited;
    std::ranges::sort(component);
    visit_(component);
    open_.resize(frame.place);
  }

  const Adjacency& edges_;
  const VisitComponent& visit_;
  std::vector<std::size_t> low_;  // the earliest open vertex that each can reach
  std::vector<std::uint32_t> open_;
  std::vector<Frame> path_;
};

}  // namespace

void for_each_component(const Adjacency& edges, std::span<const std::uint32_t> starts,
                        const VisitComponent& visit) {
  Components components(edges, visit);
  for (const std::uint32_t start : starts) components.search(start);
}

}  // namespace sexton
