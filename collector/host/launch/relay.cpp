#include "collector/host/launch/relay.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "collector/host/launch/destination.h"
#include "collector/host/launch/pseudo_terminal.h"
#include "collector/wire/clock.h"

namespace gpuline::host {
namespace {

/// Precedes the bytes in each packet to the collector. One with no bytes says that the relay has caught up.
struct PacketHeader {
  Time time;
  std::int64_t missedBytes;  ///< Before this packet, which is then only the lead-in to the next.
  std::int64_t stream;
  Relay::Failure failure;
};

constexpr std::size_t kPacketBytes = SecretStream::kLeadIn;

/// The relay's own side.
class RelayLoop {
 public:
  RelayLoop(const Relay::Route& route, int link)
      : source_(route.source), target_(route.target), stream_(route.stream), link_(link) {
    fcntl(route.source, F_SETFL, O_NONBLOCK);
    if (route.typing >= 0) keyboard_.emplace(route.source, route.typing);
  }

  void run() {
    while (source_) {
      pollfd watched[] = {{link_.get(), POLLIN, 0},
                          {source_.get(), POLLIN, 0},
                          {failure_.error == 0 && !keyboard_ ? target_.get() : -1, 0, 0},
                          keyboard_ ? keyboard_->interest() : pollfd{-1, 0, 0}};
      poll(watched, std::size(watched), keyboard_ ? keyboard_->patience() : -1);
      if (watched[2].revents != 0) failure_.error = EPIPE;
      pass();
      if (watched[0].revents != 0) answerCollector();
      // The program then fails to write, as it would without us. A terminal's reader is the viewer.
      if (failure_.error != 0 && !keyboard_) closeSource();
      if (keyboard_ && source_) keyboard_->pump();
    }
    target_.reset();
    sayCaughtUp();
  }

 private:
  /// Returns whether there was anything.
  bool pass() {
    if (!source_) return false;
    std::array<char, kPacketBytes> buffer;
    const ssize_t length = read(source_.get(), buffer.data(), buffer.size());
    if (length == 0 || (length < 0 && errno != EAGAIN && errno != EINTR)) source_.reset();
    if (length <= 0) return false;
    std::string_view bytes(buffer.data(), static_cast<std::size_t>(length));
    const std::size_t echo = keyboard_ ? keyboard_->takeEcho(bytes) : 0;
    copy(ConsoleStream::Input, bytes.substr(0, echo));
    bytes.remove_prefix(echo);
    copy(stream_, bytes);
    deliver(bytes);
    return true;
  }

  void copy(ConsoleStream stream, std::string_view bytes) {
    if (bytes.empty()) return;
    // A stalled collector costs the program one wait, and after that only its copy of the output.
    if (sendBacklog(0) && sendPacket(stream, bytes, 1000)) return;
    backlog_ += bytes;
    const std::size_t excess = backlog_.size() - std::min(backlog_.size(), kPacketBytes);
    backlog_.erase(0, excess);
    missedBytes_ += static_cast<std::int64_t>(excess);
  }

  bool sendBacklog(int patienceMilliseconds) {
    if (!backlog_.empty() && !sendPacket(stream_, backlog_, patienceMilliseconds)) return false;
    backlog_.clear();
    missedBytes_ = 0;
    return true;
  }

  void sayCaughtUp() {
    if (sendBacklog(-1)) sendPacket(stream_, {}, -1);
  }

  void deliver(std::string_view bytes) {
    if (!target_) return;
    if (failure_.error == 0 && !writeAll(target_.get(), bytes, &bytes)) failure_.error = errno;
    if (failure_.error == 0 || bytes.empty()) return;
    failure_.undeliveredBytes += std::ssize(bytes);
    failure_.hiddenFromProgram =
        failure_.error != EPIPE || overflowsPipe(target_.get(), failure_.undeliveredBytes) ? 1 : 0;
  }

  void closeSource() {
    // What a pipe holds. Reading on would let the program write on.
    for (int left = fcntl(source_.get(), F_GETPIPE_SZ); left > 0 && pass();) left -= kPacketBytes;
    source_.reset();
  }

  bool sendPacket(ConsoleStream stream, std::string_view bytes, int patienceMilliseconds) {
    if (!link_) return false;
    PacketHeader header{wire::now(), missedBytes_, static_cast<std::int64_t>(stream), failure_};
    iovec parts[] = {{&header, sizeof header}, {const_cast<char*>(bytes.data()), bytes.size()}};
    const msghdr packet{.msg_iov = parts, .msg_iovlen = std::size(parts)};
    const auto sent = [&] { return sendmsg(link_.get(), &packet, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0; };
    pollfd writable{link_.get(), POLLOUT, 0};
    return sent() || (poll(&writable, 1, patienceMilliseconds) == 1 && sent());
  }

  void answerCollector() {
    // More than any pipe holds, and yet an end if a child that was left behind writes for ever.
    constexpr int kMostPackets = 128;
    char request = 0;
    if (read(link_.get(), &request, 1) != 1) return link_.reset();
    for (int i = 0; i < kMostPackets && pass();) ++i;
    sayCaughtUp();
  }

  wire::UniqueFd source_;
  wire::UniqueFd target_;
  ConsoleStream stream_;
  wire::UniqueFd link_;
  std::optional<Keyboard> keyboard_;
  Relay::Failure failure_;
  std::string backlog_;  // The end of what the collector has not taken.
  std::int64_t missedBytes_ = 0;
};

}  // namespace

Relay::Relay(const Route& route) {
  FdPair link = makePacketPair();
  forkHelper("console-relay", {link.theirs.get(), route.source, route.target, route.typing}, [&] {
    setsid();
    RelayLoop(route, link.theirs.get()).run();
  });
  link_ = std::move(link.ours);
}

bool Relay::copyTo(ConsoleLog& console) {
  constexpr int kMostPacketsAtOnce = 256;
  std::array<char, sizeof(PacketHeader) + kPacketBytes> packet;
  bool any = false;
  for (int i = 0; link_ && i < kMostPacketsAtOnce; ++i) {
    const ssize_t length = recv(link_.get(), packet.data(), packet.size(), MSG_DONTWAIT);
    // A relay that ended with our request unread gives this error first, and its last packets afterwards.
    if (length < 0 && errno == ECONNRESET) continue;
    if (length < 0 && errno == EAGAIN) break;
    if (length < static_cast<ssize_t>(sizeof(PacketHeader))) {
      link_.reset();
      break;
    }
    PacketHeader header{};
    std::memcpy(&header, packet.data(), sizeof header);
    std::string bytes(packet.data() + sizeof header, static_cast<std::size_t>(length) - sizeof header);
    (bytes.empty() ? caughtUp_ : any) = true;
    failure_ = header.failure;
    console.add({header.time, static_cast<ConsoleStream>(header.stream), std::move(bytes)},
                header.missedBytes);
  }
  return any;
}

void Relay::askToCatchUp() {
  caughtUp_ = false;
  if (link_) send(link_.get(), "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace gpuline::host
