#include "collector/remote/windows/pipe_viewer.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "collector/host/viewer_words.h"
#include "collector/remote/windows/pipes.h"
#include "core/io/invocation_store.h"
#include "core/model/error.h"
#include "core/model/text.h"

// It needs windows.h first.
#include <sddl.h>

namespace gpuline::remote {
namespace {

constexpr const char* kUnwatchedFolder = "unwatched";

std::string pipeNamed(const std::string& id) { return R"(\\.\pipe\gpuline-)" + id; }

/// Access for this user alone. By default everyone may read a pipe, and a viewer reads the program's output.
std::shared_ptr<void> accessForUser() {
  HANDLE opened = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
  const SharedHandle token = ownHandle(opened);
  struct {
    TOKEN_USER user;
    std::array<char, SECURITY_MAX_SID_SIZE> room;
  } owner{};
  DWORD size = 0;
  wchar_t* name = nullptr;
  if (!GetTokenInformation(token.get(), TokenUser, &owner, sizeof owner, &size) ||
      !ConvertSidToStringSidW(owner.user.User.Sid, &name))
    throwLastError("tell who the user is");
  const std::wstring rule = std::wstring(L"D:P(A;;GA;;;") + name + L")";
  LocalFree(name);
  PSECURITY_DESCRIPTOR access = nullptr;
  if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(rule.c_str(), SDDL_REVISION_1, &access, nullptr))
    throwLastError("close a pipe to other users");
  return {access, LocalFree};
}

/// Where a window can connect. It finds the pipe by a private file of the same id, which names the session
/// and goes with this process, however that ends.
class AttachPipe {
 public:
  explicit AttachPipe(const std::filesystem::path& session) {
    const std::string id = newInvocationId();
    const std::shared_ptr<void> access = accessForUser();
    SECURITY_ATTRIBUTES attributes{sizeof attributes, access.get(), FALSE};
    pipe_ =
        ownHandle(CreateNamedPipeW(windows::widen(pipeNamed(id)).c_str(),
                                   PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                                   PIPE_REJECT_REMOTE_CLIENTS, 1, 64 << 10, 64 << 10, 0, &attributes));
    const auto folder = privateFolder();
    if (!pipe_ || !folder) throwLastError("listen for a viewer");
    std::error_code ignored;
    std::filesystem::create_directory(*folder / kUnwatchedFolder, ignored);
    note_ = ownHandle(CreateFileW((*folder / kUnwatchedFolder / id).c_str(), GENERIC_WRITE,
                                  FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, CREATE_NEW,
                                  FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    std::string name = session.string();
    std::ranges::replace(name, '\\', '/');  // generic_string() would spoil the name of a share.
    DWORD written = 0;
    if (!WriteFile(note_.get(), name.data(), static_cast<DWORD>(name.size()), &written, nullptr))
      throwLastError("listen for a viewer");
    pending_ = !ConnectNamedPipe(pipe_.get(), &request_) && GetLastError() == ERROR_IO_PENDING;
  }

  ~AttachPipe() {
    DWORD unused = 0;
    if (pipe_ && pending_ && CancelIoEx(pipe_.get(), &request_))
      GetOverlappedResult(pipe_.get(), &request_, &unused, TRUE);
  }
  AttachPipe(const AttachPipe&) = delete;
  AttachPipe& operator=(const AttachPipe&) = delete;

  /// The pipe, once a viewer has connected.
  SharedHandle accept() {
    return pending_ && !HasOverlappedIoCompleted(&request_) ? nullptr : std::move(pipe_);
  }

 private:
  SharedHandle pipe_;
  SharedHandle note_;
  OVERLAPPED request_{};
  bool pending_ = false;
};

class PipeViewer final : public Viewer {
 public:
  void connect(const std::string& socket) override {
    // Whoever listens may learn who we are, but not act as us.
    const SharedHandle pipe = ownHandle(
        CreateFileW(windows::widen(socket).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                    FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
    if (!pipe) throwLastError("reach the viewer at " + socket);
    if (GetFileType(pipe.get()) != FILE_TYPE_PIPE)
      throw Error("Cannot reach the viewer at " + socket + ": it is no named pipe.");
    follow(pipe);
    ownsProgram_ = true;
  }

  bool connected() const override { return ownsProgram_ && (writer_ || awaited_); }

  void allowAttaching(const std::filesystem::path& session) override {
    session_ = session;
    awaitViewer();
  }

  void send(FeedMessage message, std::string_view payload) override {
    if (writer_ && writer_->waitingBytes() > host::kLongestViewerQueue) {
      awaited_ = true;
      disconnect();
    }
    if (writer_) writer_->add(encodeFrame(message, payload));
  }

  std::vector<FeedFrame> exchange() override {
    if (const SharedHandle pipe = attachPipe_ ? attachPipe_->accept() : nullptr) {
      attachPipe_.reset();
      follow(pipe);
      awaited_ = true;  // Whichever way this one goes, another may come.
    }
    if (!reader_) return {};
    const std::optional<std::string> bytes = reader_->take();
    if (!bytes) disconnect();
    host::ViewerWords words = host::decodeViewerWords(decoder_, bytes.value_or(""));
    awaited_ = awaited_ || words.detaches;
    if (words.garbled) disconnect();
    return std::move(words.frames);
  }

  void finish(int status) override {
    using Clock = std::chrono::steady_clock;
    session_.clear();
    attachPipe_.reset();
    send(FeedMessage::Finished, std::to_string(status));
    std::size_t left = 0;
    for (auto lastRead = Clock::now();
         writer_ && writer_->waitingBytes() > 0 && Clock::now() - lastRead < std::chrono::seconds(3);) {
      awaitNews(100);
      if (const std::size_t now = writer_->waitingBytes(); std::exchange(left, now) != now)
        lastRead = Clock::now();
    }
    disconnect();
  }

 private:
  void follow(const SharedHandle& pipe) {
    reader_.emplace(pipe, Channel::Overlapped);
    writer_.emplace(pipe, Channel::Overlapped);
  }

  void disconnect() {
    reader_.reset();
    writer_.reset();
    decoder_ = {};
    awaitViewer();
  }

  void awaitViewer() {
    try {
      if (!writer_ && !session_.empty()) attachPipe_.emplace(session_);
    } catch (const Error&) {
      session_.clear();  // The recording goes on without a window.
    }
  }

  std::optional<PipeReader> reader_;
  std::optional<PipeWriter> writer_;
  FeedDecoder decoder_;
  bool ownsProgram_ = false;
  bool awaited_ = false;
  std::filesystem::path session_;  // Empty while no window may attach.
  std::optional<AttachPipe> attachPipe_;
};

}  // namespace

std::unique_ptr<Viewer> makePipeViewer() { return std::make_unique<PipeViewer>(); }

std::vector<UnwatchedRecording> findUnwatchedRecordings() {
  std::vector<UnwatchedRecording> found;
  std::error_code ignored;
  for (const auto& entry :
       std::filesystem::directory_iterator(privateFolderPath() / kUnwatchedFolder, ignored)) {
    const windows::Handle note = windows::openShared(entry.path(), GENERIC_READ);
    const std::string pipe = pipeNamed(entry.path().filename().string());
    std::string session(3 * UNICODE_STRING_MAX_CHARS, '\0');
    DWORD length = 0;
    // A loss of power leaves the file behind.
    if (note && ReadFile(note.get(), session.data(), static_cast<DWORD>(session.size()), &length, nullptr) &&
        length > 0 && WaitNamedPipeW(windows::widen(pipe).c_str(), 1))
      found.push_back({session.substr(0, length), pipe});
  }
  std::sort(found.begin(), found.end());
  return found;
}

}  // namespace gpuline::remote
