#include "collector/host/receive/graph_nodes.h"

#include <utility>

#include "collector/wire/clock.h"

namespace gpuline::host {
namespace {

// Some programs capture, update and destroy a graph for every token. These bound what that costs.
constexpr Time kDestroyedGraphsKept = 60 * wire::kSecond;
constexpr std::size_t kMostNodesWithDestroyed = 1 << 17;
constexpr std::size_t kMostVersions = 256;

}  // namespace

GraphNodes::Node& GraphNodes::place(const wire::GraphChange& change) {
  Node& node = nodes_[change.node];
  if (node.graph) return node;
  node.graph = change.graph;
  graphs_[change.graph].nodes.push_back(change.node);
  return node;
}

void GraphNodes::addNode(const wire::GraphChange& node, std::vector<OpenRange> ranges, const CallStack& stack,
                         const Name* kernel) {
  Origin& origin = *place(node).versions.front().origin;
  Graph& graph = graphs_[node.graph];
  std::vector<CapturedRange> captured;
  for (auto& [range, start] : ranges) {
    if (start >= graph.createdAt)
      range.firstNode = graph.firstNodes.try_emplace(start, graph.nodes.size() - 1).first->second;
    captured.push_back(std::move(range));
  }
  origin = {attributesOf(GraphNode{.ranges = std::move(captured)}, stack), kernel, node.isWork != 0};
}

void GraphNodes::add(const wire::GraphChange& change, std::uint64_t correlation) {
  using Change = wire::GraphChange::Change;
  if (change.change == Change::Created) graphs_[change.graph].createdAt = change.time;
  if (change.change == Change::NodeCloned)
    place(change).versions = {{0, nodes_[change.source].versions.back().origin}};
  if (change.change == Change::Destroyed) destroyed_.emplace_back(change.time, change.graph);
  if (change.change == Change::Updated) updates_.emplace_back(change, correlation);
}

void GraphNodes::update(const Graph& executable, const Graph& source, std::uint64_t from) {
  const bool paired = executable.nodes.size() == source.nodes.size();
  for (std::size_t i = 0; i < executable.nodes.size(); ++i) {
    Version next{from};
    if (paired) next.origin = nodes_[source.nodes[i]].versions.back().origin;
    std::vector<Version>& versions = nodes_[executable.nodes[i]].versions;
    if (*next.origin == *versions.back().origin) continue;
    if (versions.size() == kMostVersions) versions.erase(versions.begin());
    versions.push_back(std::move(next));
  }
}

void GraphNodes::applyUpdates() {
  for (const auto& [change, from] : std::exchange(updates_, {}))
    update(graphs_[change.graph], graphs_[static_cast<std::uint32_t>(change.source)], from);
}

DetailId GraphNodes::detail(std::uint64_t node, std::uint64_t correlation, const Name& name, DetailId plain,
                            const std::function<Attributes()>& describe) {
  const auto known = nodes_.find(node);
  if (known == nodes_.end()) return plain;
  std::vector<Version>& versions = known->second.versions;
  const auto version = std::find_if(versions.rbegin(), versions.rend(),
                                    [&](const Version& one) { return one.from <= correlation; });
  if (version == versions.rend()) return plain;
  const Origin& origin = *version->origin;
  // The program has given the node another kernel since, or the driver has numbered the nodes anew.
  if (origin.attributes.empty() || (origin.kernel != nullptr && origin.kernel != &name)) return plain;
  if (std::exchange(version->plain, plain) != plain || version->detail == 0) {
    Attributes attributes = describe();
    attributes.insert(attributes.end(), origin.attributes.begin(), origin.attributes.end());
    version->detail = sink_.internDetail(attributes);
  }
  return version->detail;
}

void GraphNodes::noteRun(const wire::Execution& execution, std::uint64_t correlation) {
  const auto node = nodes_.find(execution.graphNode);
  if (node == nodes_.end() || !node->second.graph) return;
  LastLaunch& last = graphs_[*node->second.graph].last;
  if (correlation < last.correlation) return;
  if (correlation > last.correlation) {
    const auto fewest = last.nodes == 0
                            ? std::nullopt
                            : std::optional(std::min(last.nodes, last.fewestBefore.value_or(INT64_MAX)));
    last = {.correlation = correlation, .fewestBefore = fewest};
  }
  last.end = std::max(last.end, execution.end);
  ++last.nodes;
}

std::int64_t GraphNodes::unreportedNodes(Time reportedThrough) const {
  const auto isWork = [&](std::uint64_t id) {
    const auto node = nodes_.find(id);
    return node != nodes_.end() && node->second.versions.back().origin->isWork;
  };
  std::int64_t missing = 0;
  for (const auto& [id, graph] : graphs_) {
    if (graph.last.end <= reportedThrough) continue;
    const std::int64_t made = std::count_if(graph.nodes.begin(), graph.nodes.end(), isWork);
    missing += std::max<std::int64_t>(0, graph.last.fewestBefore.value_or(made) - graph.last.nodes);
  }
  return missing;
}

void GraphNodes::review(Time now) {
  for (; !destroyed_.empty(); destroyed_.pop_front()) {
    const auto [time, graph] = destroyed_.front();
    const Time kept = nodes_.size() < kMostNodesWithDestroyed ? kDestroyedGraphsKept : 2 * wire::kSecond;
    if (now - time < kept) return;
    for (const std::uint64_t node : graphs_[graph].nodes) nodes_.erase(node);
    graphs_.erase(graph);
  }
}

}  // namespace gpuline::host
