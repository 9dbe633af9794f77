// A saved solution is a run of little-endian 64-bit words. Loading makes it anew from them, through every check that
// finding it passed.

#include <bit>
#include <cstring>

#include "solution.hpp"

namespace tenon::miopen {
namespace {

static_assert(std::endian::native == std::endian::little);

using Word = std::int64_t;

constexpr std::string_view magic = "TenonSol";
constexpr Word format_version = 1;

/// FNV-1a
Word checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return static_cast<Word>(hash);
}

class Writer {
 public:
  template <class T>
  void operator()(const T& value, Word /*most*/ = 0) {
    const auto word = static_cast<std::conditional_t<std::is_floating_point_v<T>, double, Word>>(value);
    bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
  }

  std::string bytes{magic};
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }

  Word next(Word least = INT64_MIN, Word most = INT64_MAX) {
    Word word = 0;
    require(rest_.size() >= sizeof word, "data", "it ends early");
    std::memcpy(&word, rest_.data(), sizeof word);
    rest_.remove_prefix(sizeof word);
    require(least <= word && word <= most, "data", "it holds ", word, " in place of a number from ", least, " to ",
            most);
    return word;
  }

  /// `most` bounds an enum or a flag, which starts at 0.
  template <class T>
  void operator()(T& value, Word most = INT32_MAX) {
    if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(std::bit_cast<double>(next()));
    } else {
      value = static_cast<T>(next(std::is_same_v<T, int> ? INT32_MIN : 0, most));
    }
  }

 private:
  std::string_view rest_;
};

/// Writes or reads the settings of a part.
template <class Archive, class Part>
void transcribe(Archive& word, Part& part) {
  word(part.kind, ProblemPart::batch_norm);
  word(part.direction, miopenProblemDirectionInference);
  if (part.kind == ProblemPart::convolution) {
    auto& convolver = part.convolver;
    word(convolver.axes);
    word(convolver.transposed, 1);
    word(convolver.groups);
    for (auto* list : {&convolver.padding, &convolver.stride, &convolver.dilation, &convolver.output_padding}) {
      for (auto& value : *list) word(value);
    }
    for (auto& value : convolver.attributes) word(value);
  } else if (part.kind == ProblemPart::softmax) {
    word(part.normalizer.algorithm, MIOPEN_SOFTMAX_LOG);
    word(part.normalizer.mode, MIOPEN_SOFTMAX_MODE_CHANNEL);
    for (auto* value : {&part.normalizer.alpha, &part.normalizer.beta}) word(*value);
  } else if (part.kind == ProblemPart::activation) {
    word(part.function.mode, miopenActivationCLAMP);
    for (auto* value : {&part.function.alpha, &part.function.beta, &part.function.gamma}) word(*value);
  } else if (part.kind == ProblemPart::batch_norm) {
    word(part.norm_mode, miopenBNSpatial);
    word(part.keeps_running_statistics, 1);
  }
}

ProblemPart read_part(Reader& reader) {
  ProblemPart part = {};
  transcribe(reader, part);
  check_direction(part);
  check_descriptor(part.convolver);
  checked_activation(part.function.mode, part.function.alpha, part.function.beta, part.function.gamma);
  for (Word left = reader.next(0); left > 0; --left) {
    const auto id = checked_id(static_cast<miopenTensorArgumentId_t>(reader.next(0, UINT32_MAX)));
    const auto type = static_cast<miopenDataType_t>(reader.next(0, miopenInt64));
    const auto rank = static_cast<int>(reader.next(1, max_rank));
    Word lengths[max_rank];
    Word strides[max_rank];
    for (Word* list : {lengths, strides}) std::generate_n(list, rank, [&] { return reader.next(); });
    part.tensors[id] = checked_descriptor(type, rank, lengths, strides);
  }
  return part;
}

miopenSolution read_solution(std::string_view bytes) {
  require(bytes.starts_with(magic), "data", "it is not a solution that Tenon saved");
  Reader reader(bytes.substr(magic.size()));
  const Word version = reader.next();
  require_else(miopenStatusVersionMismatch, version == format_version, "data", "its format has version ", version,
               ", but this release reads version ", format_version);
  const std::size_t end = bytes.size() - sizeof(Word);
  require(Reader(bytes.substr(end)).next() == checksum(bytes.substr(0, end)), "data", "it is truncated or corrupt");

  const Word solver = reader.next();
  miopenProblem problem;
  for (Word left = reader.next(1, most_problem_parts); left > 0; --left) problem.parts.push_back(read_part(reader));
  reader.next();
  require(reader.done(), "data", "it goes on past its end");
  return miopenSolution(std::move(problem), solver);
}

}  // namespace

std::string saved(const miopenSolution& solution) {
  Writer word;
  word(format_version);
  word(solution.solver());
  word(solution.problem().parts.size());
  for (const ProblemPart& part : solution.problem().parts) {
    transcribe(word, part);
    word(part.tensors.size());
    for (const auto& [id, tensor] : part.tensors) {
      word(id);
      word(tensor.type);
      word(tensor.lengths.size());
      for (const Word length : tensor.lengths) word(length);
      for (const Word stride : tensor.strides) word(stride);
    }
  }
  word(checksum(word.bytes));
  return word.bytes;
}

miopenSolution loaded(std::string_view bytes) {
  try {
    return read_solution(bytes);
  } catch (const Error& error) {
    const auto* const refusal = dynamic_cast<const Refusal*>(&error);
    if (refusal != nullptr && refusal->status == miopenStatusVersionMismatch) throw;
    throw Refusal(miopenStatusInvalidValue, error.what());
  }
}

}  // namespace tenon::miopen
