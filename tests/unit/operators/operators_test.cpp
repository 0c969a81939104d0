#include <gmock/gmock.h>

#include <random>

#include "core/model/device_properties.h"
#include "core/operators/cost.h"
#include "core/operators/peaks.h"
#include "tests/unit/operators/torch_trace.h"

namespace gpuline::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

json operatorsOf(const TorchTrace& trace, const std::string& by = "name") {
  return jsonFromGpuline({"operators", trace.file(), "--by", by});
}

constexpr std::int64_t kLayerFlops = 2LL * 4096 * 4096 * 4096;

/// Two layers in each of three steps; the backward pass is on a thread of its own.
void trainTwoLayers(TorchTrace& trace) {
  const json square = TorchTrace::inputs({{4096, 4096}, {4096, 4096}});
  for (int step = 0; step < 3; ++step) {
    trace.step(step, [&] {
      trace.frame("nn.Module: Net_0", [&] {
        trace.frame("model/net.py(12): forward", [&] {
          for (int layer = 0; layer < 2; ++layer) {
            json numbered = square;
            numbered["Sequence number"] = 2 * step + layer;
            trace.frame("nn.Module: Linear_" + std::to_string(layer), [&] {
              trace.frame("torch/nn/modules/linear.py(124): forward", [&] {
                trace.op("aten::linear", numbered, [&] { trace.op("aten::mm", numbered, "nvjet_tst", 200); });
              });
            });
          }
          trace.op("aten::relu", TorchTrace::inputs({{4096, 4096}}), "elementwise_kernel", 40);
        });
      });
      trace.thread = 2;
      for (int layer = 1; layer >= 0; --layer) {
        const json node = {{"Sequence number", 2 * step + layer}, {"Fwd thread id", 1}};
        trace.op("autograd::engine::evaluate_function: MmBackward0", layer == 0 ? node : json(), [&] {
          trace.op("MmBackward0", node, [&] { trace.op("aten::mm", square, "nvjet_tst", 300); });
        });
      }
      trace.thread = 1;
      trace.launch("bare", 10);
    });
  }
}

TEST(Operators, HaveOwnAndInclusiveTimeAndCountFlopsOnce) {
  TorchTrace trace;
  trainTwoLayers(trace);
  const json report = operatorsOf(trace);
  const json product = report["rows"][0];
  EXPECT_EQ(product["name"], "aten::mm");
  EXPECT_EQ(product["shapes"], "bf16[4096,4096] × bf16[4096,4096]");
  EXPECT_EQ(product["calls"], 12);
  EXPECT_EQ(product["self_gpu_ns"], 3'000'000);
  EXPECT_EQ(product["flops"], 12 * kLayerFlops);
  EXPECT_EQ(product["bytes"], 12LL * 3 * 4096 * 4096 * 2);
  EXPECT_NEAR(product["peak_share"], 12 * kLayerFlops / 989.4e12 / 3e-3, 1e-9);
  EXPECT_EQ(product["bound"], "compute");
  const json linear = rowNamed(report["rows"], "aten::linear");
  EXPECT_EQ(linear["self_gpu_ns"], 0);
  EXPECT_EQ(linear["gpu_ns"], 1'200'000);
  EXPECT_EQ(linear["backward_gpu_ns"], 1'800'000);
  EXPECT_EQ(linear["host_ns"], 6 * 6000);
  EXPECT_EQ(linear["flops"], nullptr);
  EXPECT_EQ(rowNamed(report["rows"], "MmBackward0")["forward"], "aten::mm");
  EXPECT_NEAR(rowNamed(report["rows"], "aten::relu")["peak_share"], 4.0 * 4096 * 4096 / 3350e9 / 40e-6, 1e-9);
  EXPECT_EQ(report["unattributed_ns"], 30'000);
  EXPECT_EQ(report["flop_utilisation"]["flops"], 4 * kLayerFlops);
  EXPECT_NEAR(report["flop_utilisation"]["share"], 4 * kLayerFlops / 989.4e12 / 1060e-6, 0.005);
}

TEST(Operators, OfTheBackwardPassBelongToTheirForwardModuleAndLine) {
  TorchTrace trace;
  trainTwoLayers(trace);
  const json modules = operatorsOf(trace, "module")["rows"];
  ASSERT_EQ(modules.size(), 2);
  EXPECT_EQ(rowNamed(modules, "Net/Linear")["self_gpu_ns"], 3'000'000);
  EXPECT_EQ(rowNamed(modules, "Net/Linear")["backward_gpu_ns"], 1'800'000);
  EXPECT_EQ(rowNamed(modules, "Net")["self_gpu_ns"], 120'000);
  EXPECT_EQ(rowNamed(modules, "Net")["gpu_ns"], 3'120'000);
  EXPECT_EQ(rowNamed(operatorsOf(trace, "line")["rows"], "model/net.py(12): forward")["self_gpu_ns"],
            3'120'000);
  const json category = rowNamed(operatorsOf(trace, "category")["rows"], "matrix_product");
  EXPECT_EQ(category["self_gpu_ns"], 3'000'000);
  EXPECT_EQ(category["flops"], 12 * kLayerFlops);
  EXPECT_THAT(runGpuline({"operators", trace.file(), "--by", "category"}).out, HasSubstr("Matrix product"));
}

TEST(Operators, ThatACheckpointRunsAgainKeepTheirOwnModule) {
  TorchTrace trace;
  const auto block = [&](int number) {
    trace.frame("nn.Module: Block_0", [&] {
      trace.frame("nn.Module: Linear_0",
                  [&] { trace.op("aten::mm", {{"Sequence number", number}}, "gemm", 100); });
      trace.frame("nn.Module: ReLU_0",
                  [&] { trace.op("aten::relu", {{"Sequence number", number + 1}}, "relu", 10); });
    });
  };
  trace.frame("nn.Module: Net_0", [&] { block(0); });
  trace.thread = 2;
  trace.op("ReluBackward0", {{"Sequence number", 1}}, [&] {
    block(0);
    trace.op("aten::threshold_backward", {}, "relu", 20);
  });
  trace.op("MmBackward0", {{"Sequence number", 0}}, "gemm", 300);
  const json modules = operatorsOf(trace, "module")["rows"];
  EXPECT_EQ(rowNamed(modules, "Net/Block/Linear")["self_gpu_ns"], 500'000);
  EXPECT_EQ(rowNamed(modules, "Net/Block/ReLU")["self_gpu_ns"], 40'000);
  EXPECT_EQ(rowNamed(modules, "Net/Block/ReLU")["backward_gpu_ns"], 20'000);
}

TEST(Operators, KeepToTheirScope) {
  TorchTrace trace;
  trainTwoLayers(trace);
  const json product = jsonFromGpuline({"operators", trace.file(), "--step", "2"})["rows"][0];
  EXPECT_EQ(product["calls"], 4);
  EXPECT_EQ(product["self_gpu_ns"], 1'000'000);
  EXPECT_EQ(product["flops"], 4 * kLayerFlops);
  EXPECT_EQ(runGpuline({"operators", trace.file(), "--by", "colour"}).status, 2);
}

TEST(Operators, AreInSql) {
  TorchTrace trace;
  trainTwoLayers(trace);
  const auto query = [&](const char* sql) { return jsonFromGpuline({"sql", trace.file(), sql}).dump(); };
  EXPECT_EQ(query("SELECT operator o, sum(duration_ns) t FROM kernels GROUP BY 1"),
            R"([{"o":null,"t":30000},{"o":"aten::mm","t":3000000},{"o":"aten::relu","t":120000}])");
  EXPECT_EQ(query("SELECT module m, sum(flops) n, sum(self_gpu_ns) t FROM operators WHERE forward = "
                  "'aten::mm' GROUP BY 1"),
            R"([{"m":"Net/Linear","n":824633720832,"t":1800000}])");
}

TEST(Operators, CompareTwoGpusThatShareNoKernel) {
  const auto write = [](TorchTrace& trace, int steps, const char* product, int duration, const char* other) {
    for (int step = 0; step < steps; ++step) {
      trace.step(step, [&] {
        trace.op("aten::mm", {}, product, duration);
        trace.op("aten::relu", {}, other, 100);
      });
    }
  };
  TorchTrace before;
  TorchTrace after("AMD Instinct MI300X");
  write(before, 6, "nvjet_tst", 400, "vectorized_elementwise_kernel");
  write(after, 9, "Cijk_Alik_Bljk", 700, "unrolled_elementwise_kernel");
  const json report = jsonFromGpuline({"diff", before.file(), after.file()});
  EXPECT_EQ(report["operators"][0]["name"], "aten::mm");
  EXPECT_EQ(report["operators"][0]["before_ns"], 400'000);
  EXPECT_EQ(report["operators"][0]["after_ns"], 700'000);
  EXPECT_EQ(rowNamed(report["categories"], "matrix_product")["change_ns"], 300'000);
  EXPECT_EQ(rowNamed(report["categories"], "elementwise")["change_ns"], 0);
  EXPECT_THAT(runGpuline({"diff", before.file(), after.file()}).out, HasSubstr("Matrix product"));
}

TEST(Operators, SayWhatTheTraceLacksAndGuessNothing) {
  TorchTrace bare;
  bare.op("aten::mm", {}, "sgemm", 50);
  const json report = operatorsOf(bare, "module");
  EXPECT_EQ(report["unattributed_ns"], 50'000);
  EXPECT_THAT(report["notes"].dump(),
              testing::AllOf(HasSubstr("record_shapes=True"), HasSubstr("with_stack=True")));
  EXPECT_EQ(operatorsOf(bare)["rows"][0]["flops"], nullptr);

  const auto shareOn = [](const char* gpu, const char* kernel) {
    TorchTrace trace(gpu);
    trace.op("aten::mm", TorchTrace::inputs({{4096, 4096}, {4096, 4096}}, "float"), kernel, 10'000);
    return operatorsOf(trace)["rows"][0]["flops_peak_share"];
  };
  EXPECT_NEAR(shareOn("NVIDIA A100-SXM4-40GB", "ampere_sgemm_128x64_nn"), kLayerFlops / 19.5e10, 1e-9);
  EXPECT_NEAR(shareOn("NVIDIA A100-SXM4-40GB", "sm80_xmma_gemm_f32f32_tf32f32_f32"), kLayerFlops / 156e10,
              1e-9);
  EXPECT_EQ(shareOn("NVIDIA A100-SXM4-40GB", "some_gemm"), nullptr);
  EXPECT_EQ(shareOn("NVIDIA A100", "ampere_sgemm_128x64_nn"), nullptr);
}

TEST(Operators, HaveAUtilisationBesideABacklogAndRocmsNumberingButNotBesideUnknownProducts) {
  TorchTrace trace("AMD Instinct MI300X");
  trace.device = 2;
  trace.backlog("gemm", 5000);
  trace.op("aten::mm", TorchTrace::inputs({{4096, 4096}, {4096, 4096}}), "gemm", 200);
  EXPECT_NEAR(operatorsOf(trace)["flop_utilisation"]["share"], kLayerFlops / 1307.4e12 / 200e-6, 1e-9);
  trace.op("mylib::product", {}, "gemm", 200);
  EXPECT_EQ(operatorsOf(trace)["flop_utilisation"], nullptr);
}

TEST(Operators, HaveNoUtilisationBesideMuchWorkOfUnknownKind) {
  const auto isKnownBeside = [](const char* name, const char* kernel, std::int64_t duration) {
    TorchTrace trace;
    const json square = TorchTrace::inputs({{4096, 4096}, {4096, 4096}});
    trace.op("aten::mm", square, "gemm", 1000);
    trace.op(name, square, kernel, duration);
    return !operatorsOf(trace)["flop_utilisation"].is_null();
  };
  EXPECT_FALSE(isKnownBeside("vllm::inplace_fused_experts", "fused_moe_kernel", 80));
  EXPECT_FALSE(isKnownBeside("mylib::layer", "mystery", 500));
  EXPECT_TRUE(isKnownBeside("mylib::layer", "mystery", 80));
  EXPECT_TRUE(isKnownBeside("aten::add", "mystery", 500));
}

TEST(Operators, HaveNoFlopsWhereShapesMisstateTheWork) {
  const auto flopsOf = [](const char* name, const json& inputs, const char* kernel, std::int64_t duration) {
    TorchTrace trace;
    trace.op(name, inputs, kernel, duration);
    return operatorsOf(trace)["rows"][0]["flops"];
  };
  const Shapes shapes = {{4096, 4096}, {4096, 4096}};
  const json dense = TorchTrace::inputs(shapes);
  json sparse = dense;
  sparse["Input Strides"][0] = json::array();
  EXPECT_EQ(flopsOf("aten::mm", dense, "gemm", 200), kLayerFlops);
  EXPECT_EQ(flopsOf("aten::mm", sparse, "gemm", 200), nullptr);
  EXPECT_EQ(flopsOf("aten::mm", dense, "void cusparse::csrmm_alg2_kernel<float>", 200), nullptr);
  EXPECT_EQ(flopsOf("aten::mm", dense, "gemm", 40), nullptr) << "far above the peak";
  EXPECT_EQ(flopsOf("aten::_scaled_mm", TorchTrace::inputs(shapes, "c10::Float8_e4m3fn"), "gemm", 200),
            kLayerFlops);
  EXPECT_EQ(flopsOf("aten::_scaled_mm", TorchTrace::inputs(shapes, "c10::Float4_e2m1fn_x2"), "gemm", 200),
            nullptr);
}

TEST(Operators, WithoutKernelsAreTheModelsOnlyIfNoneHasAny) {
  TorchTrace trace;
  const json square = TorchTrace::inputs({{4096, 4096}, {4096, 4096}});
  trace.op("aten::mm", square);
  trace.op("aten::mm", square);
  EXPECT_EQ(operatorsOf(trace)["model_flops"], 2 * kLayerFlops);
  trace.op("aten::mm", square, "gemm", 200);
  trace.op("aten::mm", square);
  EXPECT_EQ(operatorsOf(trace)["model_flops"], kLayerFlops);
}

TEST(Operators, CompareKernelsOfOneTemplateInTheirOwnCategories) {
  TorchTrace before;
  TorchTrace after;
  before.launch("elementwise_kernel<MulFunctor>", 400);
  after.launch("elementwise_kernel<direct_copy_kernel>", 700);
  const json report = jsonFromGpuline({"diff", before.file(), after.file()});
  EXPECT_EQ(rowNamed(report["categories"], "elementwise")["change_ns"], -400'000);
  EXPECT_EQ(rowNamed(report["categories"], "copy")["change_ns"], 700'000);
  EXPECT_EQ(report["kernels"].size(), 2);
}

TEST(Operators, AreTheOnesThatXlasAndTensorFlowsKernelsName) {
  TorchTrace trace;
  trace.launch("fusion_3", 5, {{"hlo_op", "fusion.3"}, {"hlo_module", "jit_step"}});
  trace.launch("sgemm", 7, {{"tf_op", "model/dense/MatMul_1:MatMul"}});
  const json rows = operatorsOf(trace)["rows"];
  EXPECT_EQ(rowNamed(rows, "fusion.3")["self_gpu_ns"], 5000);
  EXPECT_EQ(rowNamed(rows, "fusion.3")["module"], "jit_step");
  EXPECT_EQ(rowNamed(rows, "MatMul")["module"], "model/dense");
  EXPECT_THAT(operatorsOf(trace)["notes"].dump(),
              testing::AllOf(HasSubstr("JAX"), testing::Not(HasSubstr("=True"))));
}

TEST(Operators, AddUpToTheGpusTimeHoweverTheyNest) {
  std::mt19937 random(16);
  TorchTrace trace;
  std::int64_t total = 0;
  const std::function<void(int)> fill = [&](int depth) {
    for (unsigned count = depth == 0 ? 40 : random() % 3; count > 0 && depth < 6; --count) {
      const std::string letter(1, static_cast<char>('a' + random() % 3));
      const auto duration = static_cast<std::int64_t>(1 + random() % 50);
      const auto inner = [&] { fill(depth + 1); };
      trace.launch("kernel", duration);
      total += 1000 * duration;
      if (random() % 2 == 0) {
        trace.op("aten::" + letter, TorchTrace::inputs({{duration % 3}}), inner);
      } else {
        trace.frame(random() % 2 == 0 ? "nn.Module: " + letter : letter + ".py(1): f", inner);
      }
    }
  };
  fill(0);
  for (const char* by : {"name", "shape", "module", "line", "category"}) {
    const json report = operatorsOf(trace, by);
    std::int64_t sum = report["unattributed_ns"];
    for (const json& row : report["rows"]) {
      sum += row["self_gpu_ns"].get<std::int64_t>();
      EXPECT_GE(row["gpu_ns"], row["self_gpu_ns"]) << by;
      EXPECT_LE(row["gpu_ns"], total) << by;
    }
    EXPECT_GT(report["rows"].size(), 0) << by;
    EXPECT_EQ(sum, total) << by;
  }
}

TEST(Operators, AgreeWithThePublicTraces) {
  if (!exists(corpusDir() / "more.json"))
    GTEST_SKIP() << "the public traces are not at " << corpusDir() << "; set GPULINE_CORPUS";
  int compared = 0;
  for (const json& entry : json::parse(readFile(corpusDir() / "more.json"))) {
    if (!entry["facts"].contains("operators")) continue;
    const json rows =
        jsonFromGpuline({"operators", (corpusDir() / entry["file"].get<std::string>()).string()})["rows"];
    for (const auto& [name, facts] : entry["facts"]["operators"].items()) {
      for (const auto& [key, value] : facts.items())
        EXPECT_EQ(rowNamed(rows, name)[key], value) << entry["file"] << name << ' ' << key;
      ++compared;
    }
  }
  EXPECT_GE(compared, 20);
}

TEST(Peaks, AreOnlyThoseOfAWholeGpuThatIsNamedExactly) {
  const auto peakOf = [](const char* name, std::optional<std::int64_t> multiprocessors = {}) {
    const GpuPeaks* gpu = peaksOf(
        {.name = name, .attributes = attributesOf(DeviceProperties{.multiprocessors = multiprocessors})});
    return gpu != nullptr ? gpu->flopsPerSecond(Precision::Bf16) : std::nullopt;
  };
  EXPECT_EQ(peakOf("NVIDIA H100 PCIe"), 756e12);
  EXPECT_EQ(peakOf("NVIDIA H100 80GB HBM3", 132), 989.4 * 1e12);
  EXPECT_EQ(peakOf("AMD Instinct MI300X VF", 304), 1307.4 * 1e12);
  EXPECT_EQ(peakOf("AMD Instinct MI250X/MI250", 104), 181e12);
  EXPECT_EQ(peakOf("AMD Instinct MI250X/MI250", 110), 191.5e12);
  EXPECT_EQ(peakOf("NVIDIA H100 80GB HBM3", 16), std::nullopt) << "a slice";
  for (const char* name : {"", "NVIDIA H100", "AMD Instinct MI250X/MI250",
                           "NVIDIA GeForce RTX 4090 Laptop GPU", "Tesla V100-SXM2-16GB"})
    EXPECT_EQ(peakOf(name), std::nullopt) << name;
}

std::optional<OperatorCost> costWith(const char* name, const Shapes& shapes,
                                     const ConcreteInputs& values = {}) {
  std::vector<Tensor> tensors;
  for (const auto& sizes : shapes) tensors.push_back({tensors.size(), ElementType::Float16, sizes});
  return costOf(name, tensors, values);
}

TEST(Costs, OfGpuOnlyOperatorsFollowTheirArguments) {
  // Queries, keys and values are batch, length, heads and depth; two heads of keys serve eight of queries.
  const Shapes attention = {{2, 100, 8, 64}, {2, 100, 2, 64}, {2, 100, 2, 64}};
  ConcreteInputs causal(9);
  causal[8] = {{1}};
  EXPECT_EQ(costWith("aten::_flash_attention_forward", attention, causal)->flops,
            4.0 * 2 * 8 * 100 * 100 * 64);
  EXPECT_EQ(costWith("aten::_flash_attention_forward", attention, causal)->neededShare, 0.505);
  EXPECT_EQ(
      costWith("aten::_flash_attention_forward", {{200, 8, 64}, {200, 8, 64}, {200, 8, 64}, {3}})->flops,
      std::nullopt);

  // cuDNN takes the padding before the stride.
  const Shapes convolution = {{1, 3, 224, 224}, {64, 3, 7, 7}};
  const ConcreteInputs values = {{}, {}, {{3, 3}}, {{2, 2}}, {{1, 1}}, {{1}}};
  EXPECT_EQ(costWith("aten::cudnn_convolution", convolution, values)->flops, 2.0 * 112 * 112 * 64 * 3 * 49);
  EXPECT_EQ(costWith("aten::cudnn_convolution", convolution)->flops, std::nullopt);

  EXPECT_EQ(costWith("aten::add_", {{8, 4}, {4}})->bytes, 2 * (32 + 4 + 32));
  EXPECT_EQ(costWith("aten::mm", {{8, 4}, {5, 8}})->flops, std::nullopt);
  EXPECT_FALSE(costWith("mylib::mm", {{8, 4}, {4, 8}}));
}

TEST(Costs, OfAnyArgumentsAreUnknownOrFinite) {
  std::mt19937 random(7);
  const auto number = [&] {
    return std::to_array<std::int64_t>({0, 1, 1, 2, 3, 3, -1, INT64_MAX})
        .at(random() % (random() % 20 == 0 ? 8 : 6));
  };
  int known = 0;
  for (int round = 0; round < 2000; ++round) {
    Shapes shapes(random() % 5, std::vector<std::int64_t>(random() % 5));
    for (auto& sizes : shapes) std::ranges::generate(sizes, number);
    ConcreteInputs values(random() % 12);
    for (auto& value : values) value = std::vector<std::int64_t>(random() % 4, number());
    for (const char* name : {"mm", "addbmm", "mv", "convolution", "convolution_backward",
                             "miopen_convolution_transpose", "_flash_attention_backward", "where", "copy_"}) {
      const OperatorCost cost = *costWith(name, shapes, values);
      known += cost.flops ? 1 : 0;
      for (const double figure : {cost.flops.value_or(0), cost.bytes.value_or(0)})
        ASSERT_TRUE(figure >= 0 && figure < 1e300) << name << ' ' << json(shapes);
    }
  }
  EXPECT_GT(known, 1000);
}

}  // namespace
}  // namespace gpuline::test
