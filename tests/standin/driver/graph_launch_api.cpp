// Executable graphs. A launch submits each node again, and each branch to a stream of its own.

#include <algorithm>

#include "tests/standin/driver/api.h"
#include "tests/standin/driver/contexts.h"
#include "tests/standin/driver/graph.h"
#include "tests/standin/driver/handles.h"
#include "tests/standin/driver/submission.h"

struct CUgraphExec_st {
  CUgraph graph;   ///< A clone, whose ids the records carry.
  CUgraph shadow;  ///< NVIDIA's driver makes a second graph too, and so uses up an id.
  gpuline::standin::GraphTracing tracing;
  std::vector<CUstream> branches;
};

namespace gpuline::standin {
namespace {

constexpr std::int64_t kLoopTurns = 3;

class GraphLaunch {
 public:
  explicit GraphLaunch(CUgraphExec_st& executable) : executable_(executable) {}

  /// Returns the moment at which all its nodes have ended.
  TimingPtr run(const CUgraph_st& graph, CUstream trunk, const TimingPtr& start, const Operation& context) {
    Walk walk{trunk, start, context};
    walk.tails[trunk] = nullptr;
    for (const auto& node : graph.nodes) place(node.get(), walk);
    Work join;
    for (const auto& [stream, tail] : walk.tails) {
      if (stream != trunk) join.after.push_back(walk.placed.at(tail).end);
    }
    return submit(trunk, std::move(join));
  }

 private:
  struct Placed {
    CUstream stream;
    TimingPtr end;
  };
  struct Walk {
    CUstream trunk;
    TimingPtr start;
    Operation context;  ///< Whether the graph is a body, and which turn of a loop this is.
    std::map<CUgraphNode, Placed> placed;
    std::map<CUstream, CUgraphNode> tails;
  };

  CUstream nextBranch(CUcontext context) {
    if (branchesUsed_ == executable_.branches.size()) {
      executable_.branches.push_back(createStream(context, CU_STREAM_NON_BLOCKING, 0));
      if (Tool* tool = attachedTool())
        tool->resourceChanged(CUPTI_CBID_RESOURCE_STREAM_CREATED, context, executable_.branches.back());
    }
    return executable_.branches[branchesUsed_++];
  }

  const Placed& place(CUgraphNode node, Walk& walk) {
    if (const auto known = walk.placed.find(node); known != walk.placed.end()) return known->second;
    Work work = node->work;
    work.after = {walk.start};
    for (CUgraphNode dependency : node->dependencies) work.after.push_back(place(dependency, walk).end);
    CUstream stream = walk.tails[walk.trunk] == nullptr ? walk.trunk : nullptr;
    for (CUgraphNode dependency : node->dependencies) {
      CUstream theirs = walk.placed.at(dependency).stream;
      if (stream == nullptr && walk.tails[theirs] == dependency) stream = theirs;
    }
    if (stream == nullptr) stream = nextBranch(walk.trunk->context);
    walk.tails[stream] = node;
    work.operation = {work.operation.what, executable_.graph->id,    node->id,
                      executable_.tracing, walk.context.conditional, walk.context.repeats};
    const TimingPtr end = runBodies(*node, stream, submit(stream, std::move(work)), walk.context);
    return walk.placed[node] = {stream, end};
  }

  TimingPtr runBodies(const CUgraphNode_st& node, CUstream stream, TimingPtr end, Operation context) {
    if (node.type == CU_GRAPH_NODE_TYPE_GRAPH) return run(*node.bodies.front(), stream, end, context);
    if (node.type != CU_GRAPH_NODE_TYPE_CONDITIONAL) return end;
    const auto [type, value] = node.condition;
    const std::size_t body = type == CU_GRAPH_COND_TYPE_SWITCH ? value : value != 0 ? 0 : 1;
    const bool outerRepeats = context.repeats;
    context.conditional = true;
    std::int64_t turns = type == CU_GRAPH_COND_TYPE_WHILE ? kLoopTurns : 1;
    while (body < node.bodies.size() && turns-- > 0) {
      context.repeats = outerRepeats || turns > 0;
      end = run(*node.bodies[body], stream, end, context);
    }
    return end;
  }

  CUgraphExec_st& executable_;
  std::size_t branchesUsed_ = 0;
};

CUgraphExec instantiate(CUgraph graph) {
  currentContext();
  CUgraph clone = cloneGraph(graph);
  auto* executable = Handles<CUgraphExec_st>::adopt(new CUgraphExec_st{clone, createGraph()});
  if (Tool* tool = attachedTool()) executable->tracing = tool->graphTracing();
  announceGraph(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATE_STARTING, {.graph = graph, .graphExec = executable});
  announceGraph(CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED, {.graph = graph, .graphExec = executable});
  return executable;
}

}  // namespace

DRIVER_API(cuGraphInstantiateWithFlags, (CUgraphExec * executable, CUgraph graph, unsigned long long flags),
           executable, graph, flags) {
  out(executable) = instantiate(graph);
}

DRIVER_API(cuGraphInstantiate_v2,
           (CUgraphExec * executable, CUgraph graph, CUgraphNode* bad, char* log, size_t size), executable,
           graph, bad, log, size) {
  out(executable) = instantiate(graph);
}

DRIVER_API_TWINS(cuGraphInstantiateWithParams, _ptsz,
                 (CUgraphExec * executable, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* given), executable,
                 graph, given) {
  out(executable) = instantiate(graph);
  out(given).result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
}

DRIVER_API(cuGraphExecUpdate_v2, (CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo* result),
           executable, graph, result) {
  auto& nodes = Handles<CUgraphExec_st>::get(executable).graph->nodes;
  const auto& given = checkedGraph(graph).nodes;
  const bool alike = std::equal(nodes.begin(), nodes.end(), given.begin(), given.end(), [](auto& a, auto& b) {
    return a->type == b->type && a->dependencies.size() == b->dependencies.size();
  });
  out(result) = {alike ? CU_GRAPH_EXEC_UPDATE_SUCCESS : CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  require(alike, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  for (std::size_t i = 0; i < nodes.size(); ++i) nodes[i]->work = given[i]->work;
}

DRIVER_API(cuGraphExecKernelNodeSetParams_v2,
           (CUgraphExec executable, CUgraphNode original, const CUDA_KERNEL_NODE_PARAMS* given), executable,
           original, given) {
  auto& nodes = Handles<CUgraphExec_st>::get(executable).graph->nodes;
  const auto node = std::find_if(nodes.begin(), nodes.end(),
                                 [&](const auto& clone) { return clone->originalId == out(original).id; });
  require(node != nodes.end() && (*node)->type == CU_GRAPH_NODE_TYPE_KERNEL);
  (*node)->work = kernelWork(out(given));
}

DRIVER_API_TWINS(cuGraphUpload, _ptsz, (CUgraphExec executable, CUstream handle), executable, handle) {
  streamFor(handle);
}

DRIVER_API_TWINS(cuGraphLaunch, _ptsz, (CUgraphExec executable, CUstream handle), executable, handle) {
  CUstream stream = streamFor(handle);
  Handles<CUgraphExec_st>::get(executable);
  require(stream->capture == nullptr, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  failIfError(switches().launchError);
  const TimingPtr first = submit(stream, {});
  const TimingPtr last = GraphLaunch(*executable).run(*executable->graph, stream, first, {});
  if (Tool* tool = attachedTool(); tool != nullptr && executable->tracing.whole)
    tool->graphLaunched(executable->graph->id, stream, first, last);
}

DRIVER_API(cuGraphExecDestroy, (CUgraphExec executable), executable) {
  Handles<CUgraphExec_st>::get(executable);
  announceGraph(CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING, {.graphExec = executable});
  destroyGraph(executable->graph);
  destroyGraph(executable->shadow);
  Handles<CUgraphExec_st>::destroy(executable);
}

}  // namespace gpuline::standin
