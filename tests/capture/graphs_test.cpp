// What is inside a CUDA graph: where each node was made, and graphs in recording windows.

#include "core/model/codec/keys.h"
#include "core/model/graph_node.h"
#include "tests/recording/harness/recording.h"

namespace gpuline::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Graphs : public StandinTest {
 protected:
  /// For each launch of the kernel: "outer > inner", with a range from before the graph in brackets.
  static Words originsOf(const Recording& run, std::string_view name, EventKind kind = EventKind::Kernel) {
    Words origins;
    for (const NamedEvent& work : run.events(kind)) {
      if (work.name != name) continue;
      std::string& origin = origins.emplace_back();
      for (const CapturedRange& range : graphNodeOf(work.detail).ranges)
        origin += (origin.empty() ? "" : " > ") + (range.firstNode ? range.name : "(" + range.name + ")");
    }
    return origins;
  }

  static Words layers(const std::string& afterwards) {
    Words words = puppet(
        "cuda stream:s load:gemm load:relu load:grad allocate:64 push:warm-up begin-capture push:layer");
    words.emplace_back("push:aten::mm, seq = 1, op_id = 2, sizes = [[2, 3], [3, 4]], input_op_ids = [(0,0)]");
    const Words rest = puppet(
        "run:gemm pop memset pop push:layer run:relu pop push:backward backward:grad pop "
        "end-capture pop instantiate destroy-graph " +
        afterwards);
    words.insert(words.end(), rest.begin() + 1, rest.end());
    return words;
  }

  static void expectLayers(const Recording& run, std::size_t replays) {
    EXPECT_EQ(originsOf(run, "gemm"), Words(replays, "(warm-up) > layer > aten::mm"));
    EXPECT_EQ(originsOf(run, "Memset", EventKind::Memset), Words(replays, "(warm-up) > layer"));
    EXPECT_EQ(originsOf(run, "relu"), Words(replays, "(warm-up) > layer"));
    EXPECT_EQ(originsOf(run, "grad"), Words(replays, "backward > MmBackward0"));
  }
};

TEST_F(Graphs, EveryReplayHasTheRangesAndOperatorsOfTheCapture) {
  const Recording run = record(layers("replay:3 sync"));
  EXPECT_CODES(run);
  expectLayers(run, 3);
  const std::vector<NamedEvent> kernels = run.events(EventKind::Kernel);
  EXPECT_EQ(textAttribute(kernels.at(0).detail, attr::kCapturedOperator), "aten::mm");
  EXPECT_EQ(textAttribute(kernels.at(0).detail, attr::kInputShapes), "[[2, 3], [3, 4]]");
  EXPECT_EQ(graphNodeOf(kernels.at(0).detail).ranges.at(1).firstNode, 0);
  EXPECT_EQ(graphNodeOf(kernels.at(1).detail).ranges.at(1).firstNode, 2);
}

TEST_F(Graphs, ACaptureBeforeTheWindowIsRemembered) {
  const Recording run =
      record(layers("replay:5 sync push:step replay:2 sync pop replay:5 sync"), {"--range", "step"});
  EXPECT_CODES(run);
  expectLayers(run, 2);
  EXPECT_EQ(run.total("ranges"), 1);
}

TEST_F(Graphs, OriginsSurviveAKill) {
  const Recording run = record(layers("replay:3 sync sleep:400 raise:9"));
  EXPECT_CODES(run, "killed");
  expectLayers(run, 3);
}

TEST_F(Graphs, TheNodesOfALaunchThatAKillCutShortAreCounted) {
  // More nodes than a buffer holds, and a kernel on another stream that keeps the last buffer back.
  std::string nodes;
  for (int i = 0; i < 500; ++i) nodes += " node:n";
  const Recording run = record(puppet("cuda stream:a load:stuck new-graph" + nodes +
                                      " instantiate replay:1 stream:b hang:stuck sleep:400 raise:9"));
  ASSERT_GT(run.counter("graph_nodes_missing"), 0);
  EXPECT_EQ(run.total("kernels") + run.counter("graph_nodes_missing"), 500);
}

TEST_F(Graphs, ANodeHasTheCallStackOfItsCapture) {
  const Recording run = record(layers("replay:1 sync"), {"--stacks"});
  EXPECT_THAT(textAttribute(run.only(EventKind::Kernel, "grad").detail, attr::kCallStack).value_or(""),
              HasSubstr("launchFromAnotherThread"));
}

TEST_F(Graphs, OriginsFollowNodesIntoClonesAndOtherGraphs) {
  const Recording run =
      record(puppet("cuda new-graph push:a node:one pop push:b node:two pop clone nest "
                    "push:c node:three pop instantiate replay:2 sync"));
  EXPECT_THAT(originsOf(run, "one"), ElementsAre("a", "a"));
  EXPECT_THAT(originsOf(run, "two"), ElementsAre("b", "b"));
  EXPECT_THAT(originsOf(run, "three"), ElementsAre("c", "c"));
}

TEST_F(Graphs, AnUpdateChangesTheOriginOfLaterLaunchesOnly) {
  const auto capture = [](const std::string& range) {
    return " begin-capture push:" + range + " run:k pop end-capture ";
  };
  const Recording run = record(puppet("cuda stream:s load:k" + capture("old") + "instantiate replay:2" +
                                      capture("new") + "update destroy-graph replay:1 sync"));
  EXPECT_THAT(originsOf(run, "k"), ElementsAre("old", "old", "new"));
}

TEST_F(Graphs, AKernelThatReplacedTheCapturedOneGetsNoOrigin) {
  const Recording run =
      record(puppet("cuda stream:s load:k begin-capture push:r run:k pop end-capture instantiate "
                    "replay:1 swap-kernel:other replay:1 sync"));
  EXPECT_THAT(originsOf(run, "k"), ElementsAre("r"));
  EXPECT_THAT(originsOf(run, "other"), ElementsAre(""));
}

TEST_F(Graphs, WithoutCuptisCallbacksTheKernelsAreStillCounted) {
  setSwitches("graph_callbacks=0");
  const Recording run = record(layers("replay:3 sync"));
  EXPECT_CODES(run);
  EXPECT_EQ(originsOf(run, "gemm"), Words(3, ""));
}

TEST_F(Graphs, WholeGraphsFromBeforeAWindowAreTimedInItAndNotOutside) {
  const Recording run = record(layers("replay:5 sync push:step replay:200 sync pop replay:7 sync"),
                               {"--graphs", "graph", "--range", "step"});
  EXPECT_EQ(run.state(), "complete");
  EXPECT_EQ(run.events(EventKind::Graph).size(), 200);
  EXPECT_EQ(run.total("untimed_launches"), 0);
}

TEST_F(Graphs, ALaunchThatCuptiPassesOverIsCountedUnlessTheGraphIsEmpty) {
  const Recording empty = record(puppet("cuda new-graph instantiate replay:4 launch:1 sync"));
  EXPECT_EQ(empty.state(), "complete");
  setSwitches("cupti=12.6");
  const Recording untraced = record(puppet("cuda new-graph while:body instantiate replay:4 launch:1 sync"));
  EXPECT_EQ(untraced.total("untimed_launches"), 4);
  EXPECT_EQ(untraced.state(), "partial");
  EXPECT_THAT(untraced.diagnosis("gpu-records-missing").message, HasSubstr("conditional node"));
}

TEST_F(Graphs, EveryTurnOfALoopIsRecordedThoughItWasInstantiatedInAPause) {
  const Recording run = record(puppet("cuda new-graph push:r while:body pop instantiate replay:1 sync "
                                      "push:step replay:2 sync pop replay:1 sync"),
                               {"--range", "step"});
  EXPECT_CODES(run);
  EXPECT_EQ(run.total("kernels"), 6);
}

TEST_F(Graphs, ThatKernelsCanLaunchAreSaidToBeUntraced) {
  const Recording run = record(puppet("cuda new-graph node:k instantiate:device replay:1 sync"));
  EXPECT_CODES(run, "gpu-records-missing");
}

}  // namespace
}  // namespace gpuline::test
