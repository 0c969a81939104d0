#include <nlohmann/json.hpp>
#include <random>

#include "core/analysis/critical_path.h"
#include "core/analysis/host/host_views.h"
#include "core/analysis/host/idle_stacks.h"
#include "core/analysis/host/source_listing.h"
#include "core/analysis/host/stack_walker.h"
#include "core/findings/scope_results.h"
#include "core/findings/what_if.h"
#include "tests/findings/tests/sampled_loop.h"
#include "tests/findings/tests/sketch.h"
#include "tests/support/json_answer.h"
#include "tests/support/paths.h"

namespace gpuline::test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class HostSamples : public testing::Test {
 protected:
  static constexpr int kTurns = 40;
  static constexpr double kPlanted = 10.0 * kMs * kTurns;

  ScopeResults loop(const std::vector<SampledLoop::Work>& works) {
    for (int turn = 0; turn < kTurns; ++turn) loop_.turn(works);
    loop_.addThread({SampledLoop::library("pool_worker"), noteFrame(FrameRole::Blocked)});
    return ScopeResults(loop_.finish());
  }
  ScopeResults boundaryLoop() {
    return loop({{{loop_.own("host_boundary(Grid&)", 42), SampledLoop::library("sin")}, 8 * kMs},
                 {{loop_.own("host_boundary(Grid&)", 43)}, 2 * kMs}});
  }
  static Finding findingOf(const ScopeResults& results, const std::string& code) {
    const auto analysis = results.analysis();
    const auto found = std::ranges::find(analysis->findings, code, &Finding::code);
    return found != analysis->findings.end() ? *found : Finding();
  }
  nlohmann::json jsonOf(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin() + 1, folder_ / "run.gpuline");
    return jsonFromGpuline(arguments);
  }

  TempDir folder_;
  SampledLoop loop_{"/src/solver.cpp", folder_ / "run.gpuline"};
};

TEST_F(HostSamples, NameTheIdleTimeTheFindingAndTheCriticalPath) {
  const ScopeResults results = boundaryLoop();
  const IdleSite site = results.analysis()->devices.at(0).sites.at(0);
  EXPECT_EQ(site.place(), "host_boundary (solver.cpp:42)");
  EXPECT_NEAR(site.time, kPlanted, kPlanted / 50);
  EXPECT_GT(site.longest.length(), 9 * kMs);

  const Finding finding = findingOf(results, "host-gap");
  EXPECT_EQ(finding.title, "The GPU sits idle while the CPU runs host_boundary (solver.cpp:42)");
  EXPECT_THAT(finding.details, Contains("Call path: main (solver.cpp:12) → host_boundary (solver.cpp:42)"));
  EXPECT_NEAR(finding.cost, kPlanted, kPlanted / 10);

  const PathTotal top = criticalPath(*results.session(), {100 * kMs, 300 * kMs}).totals.at(0);
  EXPECT_EQ(std::pair(top.name, top.source.shortText()),
            std::pair(std::string("host_boundary"), std::string("solver.cpp:42")));
}

TEST_F(HostSamples, LetAFunctionOrALineBeScaled) {
  const ScopeResults results = boundaryLoop();
  for (const auto& [pattern, gain] :
       {std::pair("host_boundary=0.5", 5.0), std::pair("solver.cpp:43=0", 2.0), std::pair("solver=0", 0.0)}) {
    const nlohmann::json prediction = jsonOf({"whatif", "--scale", pattern});
    const Time saved = prediction["replayed_ns"].get<Time>() - prediction["predicted_ns"].get<Time>();
    EXPECT_NEAR(saved, gain * kMs, gain * kMs / 10) << pattern;
  }
}

TEST_F(HostSamples, NameTheCallerWhoseTimeIsSpreadOverManyFunctions) {
  std::vector<SampledLoop::Work> works;
  for (const char* side : {"north", "south", "east", "west", "top"})
    works.push_back({{loop_.own("host_boundary", 42), loop_.own(side, 5)}, 2 * kMs});
  EXPECT_THAT(findingOf(loop(works), "host-gap").title, HasSubstr("runs host_boundary (solver.cpp:42)"));
}

TEST_F(HostSamples, CountAWaitOnlyWhereItKeptTheGpuIdle) {
  const ScopeResults results = loop(
      {{{loop_.own("fetch", 20), SampledLoop::library("read"), noteFrame(FrameRole::Blocked)}, 10 * kMs}});
  EXPECT_EQ(findingOf(results, "host-gap").title,
            "The GPU sits idle while the CPU thread is blocked in fetch (solver.cpp:20)");
  const nlohmann::json functions = jsonOf({"host"})["functions"];
  EXPECT_EQ(functions[0]["name"], "read");
  EXPECT_NEAR(functions[0]["self_ns"], kPlanted, kPlanted / 10);
  const auto row = [&](const char* name) {
    return *std::ranges::find_if(functions, [&](const nlohmann::json& any) { return any["name"] == name; });
  };
  EXPECT_EQ(row("fetch")["line"], 20);
  EXPECT_EQ(row("fetch")["file"], "/src/solver.cpp");
  EXPECT_NEAR(row("fetch")["gpu_idle_ns"], kPlanted, kPlanted / 10);
  EXPECT_EQ(row("pool_worker")["self_ns"], 0);
  EXPECT_GT(row("pool_worker")["total_ns"], kPlanted);
  EXPECT_EQ(jsonOf({"sql",
                    "SELECT stack, state FROM samples WHERE thread = 1 GROUP BY 1 ORDER BY sum(duration_ns) "
                    "DESC LIMIT 1"}),
            nlohmann::json::parse(R"([{"stack": "main;fetch;read", "state": "blocked"}])"));
}

TEST_F(HostSamples, AGarbageCollectionIsAFindingOfItsOwn) {
  const SampledFrame python = {
      .role = FrameRole::Python, .function = "collate", .source = {"/src/train.py", 7}};
  const ScopeResults results = loop({{{python, noteFrame(FrameRole::Collection)}, 10 * kMs}});
  const Finding finding = findingOf(results, "gc-pause");
  EXPECT_THAT(finding.title, HasSubstr("collects garbage, mostly in collate (train.py:7)"));
  EXPECT_NEAR(finding.cost, kPlanted, kPlanted / 10);
  EXPECT_THAT(codesOf(*results.analysis()), testing::Not(Contains("host-gap")));
}

TEST_F(HostSamples, CollectionsAreNoPartOfTheGainFromMovingWork) {
  const SampledFrame python = {
      .role = FrameRole::Python, .function = "collate", .source = {"/src/train.py", 7}};
  const ScopeResults results = loop(
      {{{python}, 2 * kMs}, {{python, noteFrame(FrameRole::Collection)}, 10 * kMs}, {{python}, 3 * kMs}});
  EXPECT_EQ(results.analysis()->findings.at(0).code, "gc-pause");
  for (const auto& [code, gain] : {std::pair("gc-pause", 10.0), std::pair("host-gap", 5.0)}) {
    const nlohmann::json prediction = jsonOf({"whatif", "--fix", code});
    const Time saved = prediction["replayed_ns"].get<Time>() - prediction["predicted_ns"].get<Time>();
    EXPECT_NEAR(saved, gain * kMs, kMs) << code;
  }
}

TEST_F(HostSamples, NameTheLineThatCallsALibraryInstalledAnywhere) {
  const SampledFrame installed = {.function = "inflate", .module = "/home/u/envs/ml/lib/libz.so.1.3"};
  const ScopeResults results = loop({{{loop_.own("unpack", 20), installed}, 10 * kMs}});
  EXPECT_THAT(findingOf(results, "host-gap").title, HasSubstr("unpack (solver.cpp:20)"));
}

TEST_F(HostSamples, NameAFunctionOfAProjectThatHasNoLines) {
  const SampledFrame caller = {.function = "step", .module = "/src/build/bin/solver"};
  const SampledFrame callee = {.function = "remesh", .module = "/src/build/lib/libmesh.so"};
  const ScopeResults results = loop({{{caller, callee}, 10 * kMs}});
  EXPECT_THAT(findingOf(results, "host-gap").title, HasSubstr("remesh"));
}

TEST_F(HostSamples, KeepTheirLinesAndWaitsThroughAnExport) {
  const SampledFrame python = {.role = FrameRole::Python, .function = "<module>", .source = {"/src/a.py", 7}};
  loop({{{python, noteFrame(FrameRole::Collection)}, 5 * kMs},
        {{loop_.own("fetch", 20), noteFrame(FrameRole::Blocked)}, 5 * kMs}});
  const nlohmann::json expected = jsonOf({"host"})["functions"];
  for (const char* format : {"chrome", "perfetto", "sqlite"}) {
    const std::string file = folder_ / format;
    ASSERT_EQ(runGpuline({"export", folder_ / "run.gpuline", "--format", format, "-o", file}).status, 0);
    EXPECT_EQ(jsonFromGpuline({"host", file})["functions"], expected) << format;
  }
}

TEST_F(HostSamples, TheFlameGraphKeepsNamesAsText) {
  loop({{{{.role = FrameRole::Python, .function = "<script>&", .source = {"/src/a.py", 1}}}, 10 * kMs}});
  const std::string picture = folder_ / "flames.svg";
  ASSERT_EQ(runGpuline({"host", folder_ / "run.gpuline", "--idle", "--flame-graph", picture}).status, 0);
  EXPECT_THAT(readFile(picture), HasSubstr(">&#60;script&#62;&#38;</text>"));
  EXPECT_EQ(runGpuline({"host", folder_ / "run.gpuline", "--flame-graph", picture}).status, 1);
}

TEST(CallSites, AreNotTakenFromTheNextCallsSampleThatReachesIntoTheCall) {
  const auto writer = SessionWriter::createTemporary();
  writer->addProcess({.pid = 100});
  const Track thread{.kind = TrackKind::Stacks, .thread = 1};
  const TrackId track = writer->addTrack(thread);
  StackTrack samples([&](const Event& event) { writer->addEvent(track, event); });
  const SampledLoop frames;
  for (const auto& [line, span] :
       {std::pair(30, TimeSpan{0, 4 * kMs}), std::pair(50, TimeSpan{4 * kMs, 9 * kMs})}) {
    const std::vector stack = {internFrame(*writer, frames.own("main", line)),
                               internFrame(*writer, SampledLoop::library("cuMemcpy", "libcuda.so.1"))};
    samples.add(span, stack);
  }
  samples.finish();
  writer->finish();
  const SessionPtr session = writer->session();

  CallTree tree;
  IdleStacks stacks(*session, thread, TimeSpan::all(), {tree});
  const auto placeOf = [&](TimeSpan call) {
    const CallSite* site = stacks.siteOfCall(call, call.end);
    return site != nullptr ? site->named->frame->place() : "";
  };
  EXPECT_EQ(placeOf({0, 4 * kMs + 4 * kUs}), "main (solver.cpp:30)");
  EXPECT_EQ(placeOf({5 * kMs, 9 * kMs}), "main (solver.cpp:50)");
}

TEST(HostViews, AddUpForRandomStacksWithRecursion) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const auto writer = SessionWriter::createTemporary();
    writer->addProcess({});
    writer->addTrack({.kind = TrackKind::Stacks, .thread = 1});
    StackTrack track([&](const Event& event) { writer->addEvent(0, event); });
    std::map<std::string, Time> self, total;
    std::vector<std::string> stack;
    Time all = 0;
    for (Time now = 0; now < 400; now += 1 + static_cast<Time>(random() % 20 == 0)) {
      stack.resize(random() % (stack.size() + 1));
      do stack.push_back("f" + std::to_string(random() % 6));
      while (random() % 4 != 0);
      std::vector<FrameId> ids;
      ids.reserve(stack.size());
      for (const std::string& name : stack)
        ids.push_back(internFrame(*writer, {.function = name, .source = {"a.c", random() % 2}}));
      track.add({now, now + 1}, ids);
      ++all, ++self[stack.back()];
      for (const std::string& name : std::set(stack.begin(), stack.end())) ++total[name];
    }
    track.finish();
    writer->finish();
    const HostProfile profile = profileHost(*writer->session(), {}, {});
    std::map<std::string, Time> foundSelf, foundTotal, bottomUp;
    for (const HostRow& row : hostFunctions(profile, &HostTimes::active)) {
      foundSelf[row.frame->label] = row.self.active;
      foundTotal[row.frame->label] = row.total.onStack;
    }
    for (const HostTree::Node& node :
         hostTree(profile, &HostTimes::active, TreeDirection::BottomUp, 0).nodes) {
      if (node.depth == 0) bottomUp[node.frame->label] = node.time;
    }
    Time topDown = 0;
    for (const HostTree::Node& node : hostTree(profile, &HostTimes::active, TreeDirection::TopDown, 0).nodes)
      topDown += node.self;
    EXPECT_EQ(foundSelf, self) << seed;
    EXPECT_EQ(foundTotal, total) << seed;
    EXPECT_EQ(bottomUp, self) << seed;
    EXPECT_EQ(topDown, all) << seed;
  }
}

TEST(HostViews, PyTorchsThreadsThatOnlyWaitDoNotLead) {
  Sketch sketch;
  const auto frame = [&](int thread, const std::string& name, TimeSpan span) {
    sketch.add({.kind = TrackKind::Python, .thread = thread}, name,
               {.start = span.start, .duration = span.length(), .kind = EventKind::PythonFrame});
  };
  frame(1, "train.py(3): main", {0, 10 * kMs});
  frame(1, "model.py(9): forward", {kMs, 7 * kMs});
  frame(2, "threading.py(324): wait", {0, 50 * kMs});
  frame(3, "<built-in method acquire of _thread.lock object at 0x7f01>", {0, 50 * kMs});
  const HostProfile profile = profileHost(*sketch.finish(), {}, {});
  const std::vector<HostRow> rows = hostFunctions(profile, &HostTimes::active);
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(std::pair(rows[0].frame->place(), rows[0].self.active),
            std::pair(std::string("forward (model.py:9)"), 6 * kMs));
  EXPECT_EQ(std::pair(rows[1].self.active, rows[1].total.onStack), std::pair(4 * kMs, 10 * kMs));
}

TEST(HostViews, LabelsLoseParametersAndKeepOperators) {
  for (const auto& [name, label] : std::map<std::string, std::string>{
           {"void ns::Grid<float>::fill<3>(int, std::vector<int>&) const", "ns::Grid::fill"},
           {"(anonymous namespace)::step(int)", "step"},
           {"Field::operator()(int, int)", "Field::operator()"},
           {"operator<<(std::ostream&, Grid const&)", "operator<<"},
           {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda}"},
           {"operator new(unsigned long)", "operator new"},
           {"solver::advance", "solver::advance"}})
    EXPECT_EQ(codeFrameOf({.function = name}, false).label, label);
}

TEST(Sources, AreFoundInTextOnlyWithALine) {
  for (const auto& [text, found] :
       std::map<std::string, std::string>{{"runs step (solver.f90:42)", "solver.f90 42"},
                                          {"torch/nn/linear.py(114): forward", "torch/nn/linear.py 114"},
                                          {"at /home/a b/my code/main.cu:7", "/home/a b/my code/main.cu 7"},
                                          {"example.com:443 libfoo.so+0x12 main.cu a.py:x 1.5:3 .", ""}}) {
    const auto source = sourceLineIn(text);
    EXPECT_EQ(source ? source->file + " " + std::to_string(source->line.value_or(0)) : "", found);
  }
}

TEST(Sources, AreSaidToBeChangedOrMissingAndAreFoundInAnotherFolder) {
  using enum SourceListing::State;
  const TempDir folder;
  SampledLoop loop("/gone/src/solver.cpp");
  loop.checksum = sourceChecksum("int main() {}\n");
  loop.turn({{{loop.own("host_boundary", 42)}, 10 * kMs}});
  const ScopeResults results(loop.finish());
  const auto list = [&] {
    return listSource(*results.session(), results.host().get(), {"solver.cpp", 42}, {folder.path()});
  };
  EXPECT_EQ(list().state, Missing);
  EXPECT_THAT(list().caution(), HasSubstr("/gone/src/solver.cpp"));
  writeFile(folder / "solver.cpp", "int main() {}\n");
  EXPECT_EQ(list().state, Same);
  EXPECT_NEAR(list().lines.at(42).gpuIdle, 10 * kMs, kMs);
  writeFile(folder / "solver.cpp", "\nint main() {}\n");
  EXPECT_EQ(list().state, Changed);
  writeFile(folder / "solver.cpp", std::string(4, '\0'));
  EXPECT_EQ(list().state, Unreadable);
}

}  // namespace
}  // namespace gpuline::test
