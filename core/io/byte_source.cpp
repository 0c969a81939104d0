#include "core/io/byte_source.h"

#include <utf8cpp/utf8.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <cstdint>
#include <optional>

namespace gpuline {
namespace {

/// A decoder, with the part of its input that it has not used yet.
class Decoder : public ByteSource {
 protected:
  Decoder(std::string head, std::unique_ptr<ByteSource> rest)
      : buffer_(std::move(head)), unused_(buffer_), rest_(std::move(rest)) {}

  /// Whether at least `length` bytes are unused.
  bool fill(std::size_t length = 1) {
    constexpr std::size_t kPiece = 128 << 10;
    while (unused_.size() < length) {
      const std::size_t kept = unused_.size();
      buffer_.erase(0, buffer_.size() - kept);
      buffer_.resize(kept + kPiece);
      unused_ = {};
      buffer_.resize(kept + rest_->read(buffer_.data() + kept, kPiece));
      unused_ = buffer_;
      if (unused_.size() == kept) return false;
    }
    return true;
  }

  /// Reports a fault only once the bytes decoded before it have been taken.
  std::size_t deliver(std::size_t produced) const {
    if (produced == 0 && fault_) throw BrokenStream(*fault_);
    return produced;
  }

  std::string buffer_;
  std::string_view unused_;
  std::unique_ptr<ByteSource> rest_;
  std::optional<std::string> fault_;
};

class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(std::string head, std::unique_ptr<ByteSource> rest)
      : Decoder(std::move(head), std::move(rest)) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~GzipDecoder() override { inflateEnd(&stream_); }

  std::size_t read(char* buffer, std::size_t length) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(length, 1 << 30));
    stream_.next_out = reinterpret_cast<Bytef*>(buffer);
    stream_.avail_out = room;
    while (stream_.avail_out == room && !fault_) {
      if (betweenMembers_ && !startNextMember()) break;
      const bool more = fill();
      stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(unused_.data()));
      stream_.avail_in = static_cast<uInt>(unused_.size());
      const int result = inflate(&stream_, Z_NO_FLUSH);
      unused_.remove_prefix(unused_.size() - stream_.avail_in);
      betweenMembers_ = result == Z_STREAM_END;
      if (result == Z_BUF_ERROR && !more) {
        fault_ = "its gzip data is cut short";
      } else if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
        fault_ = "its gzip data is corrupt, and values read shortly before that may be wrong";
        if (stream_.msg != nullptr && std::string_view(stream_.msg).ends_with(" check")) {
          fault_ = "its gzip checksum fails, so values anywhere in it may be wrong";
        }
      }
    }
    return deliver(room - stream_.avail_out);
  }

 private:
  /// Joined gzip files are one stream, and tapes and some copies pad it with zeros.
  bool startNextMember() {
    while (fill() && unused_.front() == '\0') unused_.remove_prefix(1);
    if (unused_.empty()) return false;
    inflateReset(&stream_);
    return true;
  }

  z_stream stream_{};
  bool betweenMembers_ = false;
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(std::string head, std::unique_ptr<ByteSource> rest)
      : Decoder(std::move(head), std::move(rest)) {}

  std::size_t read(char* buffer, std::size_t length) override {
    ZSTD_outBuffer out{buffer, length, 0};
    while (out.pos == 0 && !fault_) {
      const bool more = fill();
      if (!more && frameEnded_) break;
      ZSTD_inBuffer in{unused_.data(), unused_.size(), 0};
      const std::size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
      unused_.remove_prefix(in.pos);
      frameEnded_ = result == 0;
      if (ZSTD_isError(result) != 0) {
        fault_ = std::string("its zstd data cannot be decoded (") + ZSTD_getErrorName(result) + ")";
      } else if (!more && !frameEnded_ && out.pos == 0) {
        fault_ = "its zstd data is cut short";
      }
    }
    return deliver(out.pos);
  }

 private:
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool frameEnded_ = false;
};

class Utf16Decoder final : public Decoder {
 public:
  Utf16Decoder(std::string head, std::unique_ptr<ByteSource> rest)
      : Decoder(std::move(head), std::move(rest)), high_(unused_.starts_with('\xFE') ? 0 : 1) {}

  std::size_t read(char* buffer, std::size_t length) override {
    while (decoded_.empty() && !fault_ && fill()) convert();
    const std::size_t given = decoded_.copy(buffer, length);
    decoded_.remove_prefix(given);
    return deliver(given);
  }

 private:
  void convert() {
    std::u16string units(unused_.size() / 2, 0);
    for (std::size_t i = 0; i < units.size(); ++i)
      units[i] = std::uint8_t(unused_[2 * i + high_]) << 8 | std::uint8_t(unused_[2 * i + 1 - high_]);
    if (!units.empty() && units.back() >> 10 == 0xD800 >> 10)
      units.pop_back();  // It waits for its other half.
    unused_.remove_prefix(2 * units.size());
    output_.clear();
    try {
      utf8::utf16to8(units.begin(), units.end(), std::back_inserter(output_));
    } catch (const utf8::exception&) {
      fault_ = "its text is not in the encoding that its byte order mark names";
    }
    decoded_ = output_;
    if (units.empty() && !fill(unused_.size() + 1)) fault_ = "it ends inside a character";
  }

  std::size_t high_;  ///< Which of a unit's two bytes is the high one.
  std::string output_;
  std::string_view decoded_;
};

}  // namespace

std::unique_ptr<ByteSource> decodeGzip(std::string head, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<GzipDecoder>(std::move(head), std::move(rest));
}

std::unique_ptr<ByteSource> decodeZstd(std::string head, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<ZstdDecoder>(std::move(head), std::move(rest));
}

std::unique_ptr<ByteSource> decodeUtf16(std::string head, std::unique_ptr<ByteSource> rest) {
  return std::make_unique<Utf16Decoder>(std::move(head), std::move(rest));
}

}  // namespace gpuline
