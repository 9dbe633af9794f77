#include "dnnl/support.hpp"

namespace tenon::test {
namespace {

Tag draw_tag(Draw& draw, int rank) {
  const auto first = draw.integer(dnnl_a, dnnl_format_tag_last - 1);
  for (int64_t step = 0;; ++step) {
    const auto tag = static_cast<Tag>(dnnl_a + (first + step) % (dnnl_format_tag_last - dnnl_a));
    if (Desc(dnnl::memory::dims(rank, 1), DataType::f32, tag, true)) return tag;
  }
}

void check_reorder(const Desc& from, const Desc& to, int64_t seed) {
  const Array values = random_integers(Dims(from.data.dims, from.data.dims + from.data.ndims), -100, 100, seed);
  const TestMemory src(from, values);
  const TestMemory dst(to);
  execute(dnnl::reorder(src, dst), {{DNNL_ARG_FROM, src}, {DNNL_ARG_TO, dst}});
  require_close("dst", dst.read(), values);
  if (!dst.padding_is_zero()) throw std::runtime_error("the padding is not zero");
}

TEST(Reorder, MovesBetweenAnyTagsAndZeroesThePadding) {
  check_property(150, [](Draw& draw) {
    const Dims shape = draw.shape(1, 6, 200);
    const auto types = {DataType::f32, DataType::bf16, DataType::f16, DataType::s32, DataType::s8};
    const Desc from = describe(shape, draw_tag(draw, shape.size()), draw.one_of(types));
    const Desc to = describe(shape, draw_tag(draw, shape.size()), draw.one_of(types));
    check_reorder(from, to, draw.seed());
  });
}

TEST(Reorder, MovesBetweenBlocksThatDoNotDivideEachOther) {
  EXPECT_NO_THROW(check_reorder(describe({100, 3, 5}, Tag::Acb48a), describe({100, 3, 5}, Tag::Acb32a), 1));
}

TEST(Reorder, MovesLayoutsWithMoreDigitsThanAViewHasAxes) {
  const Dims shape = {2, 64, 64, 2, 2, 2};
  Desc fine = describe(shape, Tag::aBCdef4b8c8b4c);
  dnnl_blocking_desc_t& blocking = fine.data.format_desc.blocking;
  blocking.inner_nblks = 10;
  for (int i = 0; i < 10; ++i) blocking.inner_idxs[i] = 1 + i % 2;
  std::fill_n(blocking.inner_blks, 10, 2);
  EXPECT_NO_THROW(check_reorder(describe(shape, Tag::abcdef), fine, 1));
}

TEST(Reorder, WritesOnlyItsPartOfAParent) {
  const Desc whole = describe({3, 20, 4}, Tag::aBc8b);
  const TestMemory parent(whole, Array({3, 20, 4}, 1.0));
  const dnnl::memory part(whole.submemory_desc({1, 12, 2}, {1, 8, 2}), cpu_engine(),
                          static_cast<const dnnl::memory&>(parent).get_data_handle());
  const TestMemory src(describe({1, 12, 2}, Tag::abc), Array({1, 12, 2}, 7.0));
  execute(dnnl::reorder(src, part), {{DNNL_ARG_FROM, src}, {DNNL_ARG_TO, part}});
  const Array result = parent.read();
  for_each_index(result.shape,
                 [&](const Dims& i) { EXPECT_EQ(result[i], i[0] == 1 && i[1] >= 8 && i[2] >= 2 ? 7 : 1); });
}

TEST(MemoryDesc, AnEmptyPartIgnoresAStrideThatIsNeverTaken) {
  Desc whole = describe({2, 1}, Tag::ab);
  whole.data.format_desc.blocking.strides[1] = INT64_MAX;
  EXPECT_EQ(whole.submemory_desc({1, 0}, {1, 1}).data.offset0, 1);
}

TEST(MemoryDesc, AnEmptyTensorsNegativeStridesKeepToTheLimit) {
  Desc empty = describe({0, 2, 2}, Tag::abc);
  std::fill_n(empty.data.format_desc.blocking.strides, 3, -INT64_MAX);
  EXPECT_TRUE(fails([&] { empty.submemory_desc({0, 1, 1}, {0, 1, 1}); }, dnnl_invalid_arguments, "2^57 elements"));
}

TEST(Reorder, RefusesBlockedTensorsWhosePiecesOverlap) {
  std::vector<float> shared(256, 1);
  const dnnl::memory src(describe({1, 20, 2, 2}, Tag::nchw), cpu_engine(), shared.data());
  const dnnl::memory dst(describe({1, 20, 2, 2}, Tag::nChw16c), cpu_engine(), &shared[64]);
  const auto run = [&] { execute(dnnl::reorder(src, dst), {{DNNL_ARG_FROM, src}, {DNNL_ARG_TO, dst}}); };
  EXPECT_TRUE(fails(run, dnnl_invalid_arguments, "dst: it overlaps src"));
  EXPECT_EQ(shared, std::vector<float>(256, 1));
}

TEST(Reorder, AcceptsEmptyTensorsWithNoData) {
  const dnnl::memory src(describe({0, 3, 2}, Tag::abc), cpu_engine());
  const dnnl::memory dst(describe({0, 3, 2}, Tag::aBc8b), cpu_engine());
  EXPECT_NO_THROW(execute(dnnl::reorder(src, dst), {}));
}

TEST(Memory, HandsBackReservedBytesAndIgnoresThemInComparisons) {
  const Desc plain = describe({1, 5}, Tag::ab);
  Desc marked = plain;
  marked.data.extra.reserved[59] = 7;
  marked.data.dims[7] = 9;
  marked.data.format_desc.blocking.strides[0] = 1000;
  EXPECT_TRUE(marked == plain);
  EXPECT_EQ(dnnl::memory(marked, cpu_engine()).get_desc().data.extra.reserved[59], 7);
}

TEST(Memory, ZeroesThePaddingOfWhatItAllocates) {
  const dnnl::memory memory(describe({1, 3, 1}, Tag::aBc8b), cpu_engine());
  const float* values = memory.map_data<float>();
  EXPECT_EQ(std::count(values + 3, values + 8, 0.0F), 5);
}

TEST(Memory, RefusesWhatCannotBeAllocated) {
  const auto allocate = [](const Desc& desc) { return [=] { return dnnl::memory(desc, cpu_engine()); }; };
  EXPECT_TRUE(fails(allocate(describe({2, 2}, Tag::any)), dnnl_invalid_arguments, "any"));
  EXPECT_TRUE(fails(allocate(describe({DNNL_RUNTIME_DIM_VAL}, Tag::a)), dnnl_invalid_arguments, "actual sizes"));
  EXPECT_TRUE(fails(allocate(describe({int64_t{1} << 55}, Tag::a)), dnnl_out_of_memory, "no room"));
  Desc corrupt = describe({2, 2}, Tag::ab);
  corrupt.data.format_desc.blocking.inner_nblks = 1;
  EXPECT_TRUE(fails(allocate(corrupt), dnnl_invalid_arguments, "a block of size 0"));
}

TEST(MemoryDesc, RefusesImpossibleShapes) {
  EXPECT_TRUE(fails([] { describe({2, -3}, Tag::ab); }, dnnl_invalid_arguments, "negative size -3"));
  EXPECT_TRUE(fails([] { describe({1LL << 40, 1LL << 40}, Tag::ab); }, dnnl_invalid_arguments, "2^57"));
  EXPECT_TRUE(fails([] { return Desc({3, 3}, DataType::f32, {INT64_MAX, 1}); }, dnnl_invalid_arguments, "2^57"));
  EXPECT_TRUE(fails(
      [] {
        describe({2, 3}, Tag::nchw);
      },
      dnnl_invalid_arguments, "abcd has 4 axes but the tensor has 2"));
  const int64_t dims[13] = {};
  dnnl_memory_desc_t desc{.ndims = 5};
  EXPECT_EQ(dnnl_memory_desc_init_by_strides(&desc, 13, dims, dnnl_f32, nullptr), dnnl_invalid_arguments);
  EXPECT_EQ(dnnl_memory_desc_init_by_strides(&desc, 2, nullptr, dnnl_f32, nullptr), dnnl_invalid_arguments);
  EXPECT_EQ(dnnl_memory_desc_init_by_tag(nullptr, 2, dims, dnnl_f32, dnnl_ab), dnnl_invalid_arguments);
  EXPECT_EQ(desc.ndims, 5);
}

}  // namespace
}  // namespace tenon::test
