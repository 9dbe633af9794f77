#include "text.hpp"

#include <array>
#include <cerrno>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <cwctype>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace demo {
namespace {

constexpr int64_t least_bytes = 4096;
constexpr int64_t most_bytes = 64 << 20;

// Every tenth stretch of this many bytes is held back, so that both parts cover the whole file.
constexpr int64_t stretch = 256;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + path + ": " + std::strerror(errno));
  if (std::filesystem::is_directory(path)) throw std::runtime_error(path + " is a folder, not a text file");
  std::string bytes(most_bytes + 1, '\0');
  bytes.resize(file.read(bytes.data(), most_bytes + 1).gcount());
  bytes.shrink_to_fit();

  const auto size = std::ssize(bytes);
  if (size == 0) throw std::runtime_error(path + " is empty");
  if (size > most_bytes) throw std::runtime_error(path + " is too long: the limit is 64 MiB");
  if (size < least_bytes) {
    throw std::runtime_error(path + " is too short: it has " + std::to_string(size) + " bytes, and training needs " +
                             std::to_string(least_bytes));
  }
  return bytes;
}

}  // namespace

Text::Text(const std::string& path, int64_t context) : bytes(read_file(path)) {
  for (auto position = static_cast<std::int32_t>(context); position < std::ssize(bytes); ++position) {
    (position / stretch % 10 == 5 ? held_back : training).push_back(position);
  }
}

double Text::frequency_baseline() const {
  std::array<double, 256> counts;
  counts.fill(1);
  for (const std::int32_t position : training) ++counts[static_cast<unsigned char>(bytes[position])];
  const auto total = static_cast<double>(training.size() + counts.size());
  double bits = 0;
  for (const std::int32_t position : held_back)
    bits -= std::log2(counts[static_cast<unsigned char>(bytes[position])] / total);
  return bits / static_cast<double>(held_back.size());
}

std::string printable(const std::string& bytes) {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::string shown;
  for (std::size_t i = 0; i < bytes.size();) {
    wchar_t character = 0;
    const int length = std::mbtowc(&character, &bytes[i], bytes.size() - i);
    const bool safe = length > 0 && (std::iswprint(character) != 0 || character == '\n' || character == '\t');
    if (character != '\r') shown += safe ? bytes.substr(i, length) : "?";
    i += safe ? length : 1;
  }
  return shown;
}

}  // namespace demo
