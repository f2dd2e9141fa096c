#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace sexton {

// For each vertex of a directed graph, the vertices that its edges lead to.
using Adjacency = std::vector<std::vector<std::uint32_t>>;

// Is given the vertices of one component, in ascending order.
using VisitComponent = std::function<void(std::span<const std::uint32_t>)>;

// Visits each strongly connected component (a lone vertex, or the vertices of a cycle) that can be
// reached from `starts`, after all the components that it leads to. The search is depth first, in
// the order of `starts` and of each vertex's edges.
void for_each_component(const Adjacency& edges, std::span<const std::uint32_t> starts,
                        const VisitComponent& visit);

}  // namespace sexton
