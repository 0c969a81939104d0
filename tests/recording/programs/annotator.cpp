// Uses every feature of NVTX, and no CUDA.
//
//   annotator                      each feature once
//   annotator pushes               pushes with only a message, and with one other attribute each
//   annotator threads THREADS N    N nested pairs of ranges on each thread, and N ranges that end on another

#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

namespace {

nvtxEventAttributes_t named(const char* message) {
  nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_ASCII;
  attributes.message.ascii = message;
  return attributes;
}

void useDefaultDomain() {
  nvtxNameOsThreadA(gettid(), "conductor");
  const int outer = nvtxRangePushA("outer");
  const int inner = nvtxRangePushW(L"wide π 🙂");
  const int innerPopped = nvtxRangePop();
  nvtxMarkA("mark");
  nvtxMarkW(L"wide mark");
  const int outerPopped = nvtxRangePop();
  std::printf("depths %d %d %d %d\n", outer, inner, innerPopped, outerPopped);

  nvtxNameCategoryA(7, "loading");
  nvtxEventAttributes_t styled = named("styled");
  styled.category = 7;
  styled.colorType = NVTX_COLOR_ARGB;
  styled.color = 0xFF336699;
  styled.payloadType = NVTX_PAYLOAD_TYPE_INT32;
  styled.payload.iValue = -5;
  nvtxRangePushEx(&styled);
  nvtxRangePop();

  nvtxEventAttributes_t loss = named("loss");
  loss.payloadType = NVTX_PAYLOAD_TYPE_FLOAT;
  loss.payload.fValue = 0.25F;
  nvtxMarkEx(&loss);

  const nvtxRangeId_t first = nvtxRangeStartA("first span");
  const nvtxRangeId_t second = nvtxRangeStartW(L"second span");
  nvtxRangeEnd(first);
  std::thread([second] { nvtxRangeEnd(second); }).join();

  nvtxMarkA(nullptr);
  nvtxMarkA(std::string(200000, 'x').c_str());
  nvtxMarkA("not \xFF UTF-8");
}

void useOwnDomain(nvtxDomainHandle_t domain) {
  nvtxRangePushA("default, across");
  nvtxDomainNameCategoryA(domain, 7, "solving");
  nvtxEventAttributes_t registered = named(nullptr);
  registered.category = 7;
  registered.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  registered.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &registered);
  nvtxRangePop();
  nvtxDomainRangePop(nvtxDomainCreateW(L"solver"));

  const nvtxEventAttributes_t span = named("domain span");
  nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &span));
  const nvtxEventAttributes_t mark = named("domain mark");
  nvtxDomainMarkEx(domain, &mark);

  std::thread([domain] {
    nvtxResourceAttributes_t thread{NVTX_VERSION, NVTX_RESOURCE_ATTRIB_STRUCT_SIZE,
                                    NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE};
    thread.identifier.ullValue = gettid();
    thread.messageType = NVTX_MESSAGE_TYPE_ASCII;
    thread.message.ascii = "named resource";
    nvtxDomainResourceDestroy(nvtxDomainResourceCreate(domain, &thread));
    nvtxMarkA("on the resource");
  }).join();
}

void useExtendedPayloads(nvtxDomainHandle_t domain) {
  const std::array<nvtxPayloadEnum_t, 2> methods = {{{"jacobi", 0}, {"multigrid", 1}}};
  const nvtxPayloadEnumAttr_t method{NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES |
                                         NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES |
                                         NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE,
                                     nullptr, methods.data(), methods.size(), sizeof(int)};
  struct Step {
    short level;
    double residual;
    int method;
    std::array<char, 12> title;
  };
  const std::array<nvtxPayloadSchemaEntry_t, 4> fields = {
      {{0, NVTX_PAYLOAD_ENTRY_TYPE_SHORT, "level"},
       {0, NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE, "residual"},
       {0, nvtxPayloadEnumRegister(domain, &method), "method"},
       {NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE, NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, "title", nullptr, 12}}};
  const nvtxPayloadSchemaAttr_t schema{NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                           NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                           NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                       nullptr,
                                       NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                       0,
                                       fields.data(),
                                       fields.size()};
  const Step step{-3, 0.5, 1, {"smoothing"}};
  const nvtxPayloadData_t data{nvtxPayloadSchemaRegister(domain, &schema), sizeof step, &step};
  if (nvtxDomainIsEnabled(domain) == 0) return;
  nvtxRangePushPayload(domain, &data, 1);
  nvtxDomainRangePop(domain);

  const nvtxEventAttributes_t late = named("payload at the end");
  nvtxDomainRangePushEx(domain, &late);
  nvtxRangePopPayload(domain, &data, 1);
}

void pushInEveryForm() {
  const auto pushChanged = [](const char* message, auto change) {
    nvtxEventAttributes_t attributes = named(message);
    change(attributes);
    nvtxRangePushEx(&attributes);
    nvtxRangePop();
  };
  nvtxRangePushA("around");
  pushChanged("plain", [](auto&) {});
  pushChanged("category", [](auto& push) { push.category = 3; });
  pushChanged("black", [](auto& push) { push.colorType = NVTX_COLOR_ARGB; });
  pushChanged("integer", [](auto& push) { push.payloadType = NVTX_PAYLOAD_TYPE_INT64; });
  pushChanged("real", [](auto& push) {
    push.payloadType = NVTX_PAYLOAD_TYPE_DOUBLE;
    push.payload.dValue = 0.5;
  });
  pushChanged("values without types", [](auto& push) {
    push.color = 0xFF336699;
    push.payload.llValue = 5;
  });
  pushChanged(nullptr, [](auto& push) {
    push.messageType = NVTX_MESSAGE_TYPE_UNICODE;
    push.message.unicode = L"wide";
  });
  pushChanged(nullptr, [](auto& push) {
    push.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    push.message.registered = nvtxDomainRegisterStringA(nullptr, "registered");
  });

  const nvtxPayloadSchemaEntry_t field{0, NVTX_PAYLOAD_ENTRY_TYPE_INT, "level"};
  const nvtxPayloadSchemaAttr_t schema{NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                           NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                           NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                       nullptr,
                                       NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                       0,
                                       &field,
                                       1};
  const int level = 4;
  const nvtxPayloadData_t data{nvtxPayloadSchemaRegister(nullptr, &schema), sizeof level, &level};
  pushChanged("extended", [&](auto& push) {
    push.payloadType = NVTX_PAYLOAD_TYPE_EXT;
    push.reserved0 = 1;
    push.payload.ullValue = reinterpret_cast<std::uintptr_t>(&data);
  });

  pushChanged("", [](auto&) {});
  pushChanged(nullptr, [](auto&) {});
  pushChanged("beyond its size", [](auto& push) { push.size = 4; });
  const std::string tooLong(200000, 'x');
  pushChanged(tooLong.c_str(), [](auto&) {});
  pushChanged(tooLong.c_str(), [](auto& push) { push.category = 3; });

  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  const nvtxEventAttributes_t inDomain = named("plain in a domain");
  nvtxDomainRangePushEx(domain, &inDomain);
  nvtxDomainRangePop(domain);
  nvtxRangePop();
}

void annotateInThreads(int threadCount, int rounds) {
  std::atomic<nvtxRangeId_t> handedOver = nvtxRangeStartA("handed over");
  std::vector<std::thread> threads;
  threads.reserve(threadCount);
  for (int number = 0; number < threadCount; ++number) {
    threads.emplace_back([&, number] {
      nvtxNameOsThreadA(gettid(), ("worker " + std::to_string(number)).c_str());
      for (int round = 0; round < rounds; ++round) {
        nvtxRangePushA("step");
        nvtxRangePushA("part");
        nvtxRangeEnd(handedOver.exchange(nvtxRangeStartA("handed over")));
        nvtxRangePop();
        nvtxRangePop();
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  nvtxRangeEnd(handedOver);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 4) {
    annotateInThreads(std::stoi(argv[2]), std::stoi(argv[3]));
    return 0;
  }
  if (argc == 2 && std::string(argv[1]) == "pushes") {
    pushInEveryForm();
    return 0;
  }
  useDefaultDomain();
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  useOwnDomain(domain);
  useExtendedPayloads(domain);
  nvtxDomainDestroy(domain);
}
