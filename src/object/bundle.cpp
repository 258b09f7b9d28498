// The layouts are those that clang-offload-bundler 22 writes, and the two older headers of a compressed
// bundle.
#include "object/bundle.h"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "isa/chip.h"
#include "object/bytes.h"
#include "object/elf_file.h"

namespace asmopt::object {
namespace {

constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
constexpr uint64_t kLargestBundleBytes = 1 << 20;
#else
constexpr uint64_t kLargestBundleBytes = 1 << 30;
#endif

struct Cursor {
  std::string_view bytes;
  uint64_t offset = 0;

  std::string_view take(uint64_t size) {
    const std::string_view part = slice(bytes, offset, size, "the header of a bundle");
    offset += size;
    return part;
  }
  uint64_t number(uint64_t size) { return littleEndian(take(size)); }
};

/// Each of these two adds the entries of the bundle at the front, and returns its size.
uint64_t readPlain(std::string_view bytes, std::vector<BundleEntry>& entries) {
  Cursor cursor{bytes};
  if (cursor.take(kMagic.size()) != kMagic) damaged("a bundle does not start as one");
  uint64_t end = 0;
  uint64_t total = 0;
  for (uint64_t count = cursor.number(8); count > 0; --count) {
    const uint64_t offset = cursor.number(8);
    const uint64_t size = cursor.number(8);
    const std::string id(cursor.take(cursor.number(8)));
    entries.push_back({id, std::string(slice(bytes, offset, size, "an entry of a bundle"))});
    end = std::max(end, offset + size);
    total += size;
    if (total > end) damaged("the entries of a bundle overlap");
  }
  return std::max(end, cursor.offset);
}

uint64_t readCompressed(std::string_view bytes, std::vector<BundleEntry>& entries) {
  enum Method : uint8_t { Zlib, Zstd };
  Cursor cursor{bytes, kCompressedMagic.size()};
  const uint64_t version = cursor.number(2);
  const uint64_t method = cursor.number(2);
  if (version < 1 || version > 3 || method > Zstd)
    throw InputError("the bundle is compressed in an unknown way");
  const uint64_t sizeBytes = version == 3 ? 8 : 4;
  const uint64_t total = version == 1 ? bytes.size() : cursor.number(sizeBytes);
  const uint64_t plainSize = cursor.number(sizeBytes);
  cursor.take(8);  // a hash
  if (plainSize > kLargestBundleBytes) throw InputError("a compressed bundle is too large to unpack");
  const std::string_view packed = slice(bytes, cursor.offset, total - cursor.offset, "a compressed bundle");

  std::string plain(plainSize, '\0');
  uLongf made = plainSize;
  uLong used = packed.size();
  if (method == Zstd) {
    used = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
    made = ZSTD_isError(used) != 0 ? 0 : ZSTD_decompress(plain.data(), plain.size(), packed.data(), used);
  } else if (uncompress2(reinterpret_cast<Bytef*>(plain.data()), &made,
                         reinterpret_cast<const Bytef*>(packed.data()), &used) != Z_OK) {
    made = 0;
  }
  if (made != plainSize) damaged("a compressed bundle does not unpack");
  readPlain(plain, entries);
  return cursor.offset + used;
}

bool isCompressedBundle(std::string_view bytes) {
  // The version's high byte tells it from a label that starts with the same letters.
  return bytes.starts_with(kCompressedMagic) && bytes.size() > 5 && bytes[5] == '\0';
}

bool isBundle(std::string_view bytes) { return bytes.starts_with(kMagic) || isCompressedBundle(bytes); }

/// Several may follow one another.
void readBundles(std::string_view bytes, std::vector<BundleEntry>& entries) {
  while (!bytes.empty()) {
    bytes.remove_prefix((isCompressedBundle(bytes) ? readCompressed : readPlain)(bytes, entries));
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
  }
}

}  // namespace

std::string BundleEntry::target() const {
  // The triple's last part is empty or `unknown`.
  if (const std::string_view targetId = findTargetId(id); !targetId.empty()) return std::string(targetId);
  const size_t dashes = id.find("--");
  return dashes == std::string::npos ? id : id.substr(dashes + 2);
}

bool isContainer(std::string_view bytes) {
  return isBundle(bytes) || (isElf(bytes) && !readElf(bytes).forGpu);
}

std::vector<BundleEntry> deviceCodeIn(std::string_view bytes) {
  std::vector<BundleEntry> entries;
  if (isBundle(bytes)) {
    readBundles(bytes, entries);
  } else {
    for (const ElfSection& section : readElf(bytes).sections)
      if (section.name == ".hip_fatbin") readBundles(section.bytes, entries);
  }
  std::erase_if(entries, [](const BundleEntry& entry) { return entry.id.starts_with("host-"); });
  if (entries.empty())
    throw InputError("this file holds no code object; under -fgpu-rdc, only the linked program does");
  return entries;
}

}  // namespace asmopt::object
