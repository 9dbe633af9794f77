#include <algorithm>

#include "dnnl/piecewise.hpp"
#include "dnnl/reusable.hpp"
#include "tenon/detail/elementwise.hpp"

namespace tenon::onednn {
namespace {

class Sum final : public Operation {
 public:
  /// `dst` may be null.
  Sum(std::span<const Desc> sources, const float* scales, const Desc* dst, const Request& request)
      : Operation(dnnl_sum, request),
        sources_(sources.begin(), sources.end()),
        scales_(scales, scales + sources.size()) {
    const Layout y = dst != nullptr ? outline_of(*dst, "dst") : outline_of(sources[0], "a source");
    for (int i = 0; i < std::ssize(sources_); ++i) {
      const Layout x = outline_of(sources_[i], "a source");
      require(x.shape() == y.shape(), "sum", "source ", i, " is ", x.shape(), " but dst is ", y.shape(),
              "; their shapes must match");
      require(!is_any(sources_[i]), "sum", "the format of source ", i, " is any");
      detail::check_term(i, x, y, engine()->device);
      declare(role::source(i), sources_[i]);
    }
    require_neutral(attr(), "sum");
    dst_ = dst != nullptr ? *dst : describe(sources[0].ndims, sources[0].dims, sources[0].data_type);
    const auto blocked = std::find_if_not(sources.begin(), sources.end(), is_plain);
    if (is_any(dst_)) lay_out_like(dst_, blocked != sources.end() ? *blocked : sources[0]);
    declare(role::dst, dst_);
  }

  void execute(Execution& run) const override {
    lists_.lend([&](Lists& lists) {
      Piecewise pieces(run, role::dst);
      lists.sources.clear();
      for (int i = 0; i < std::ssize(sources_); ++i) lists.sources.push_back(pieces.input(role::source(i)));
      Epilogue none;
      pieces.for_each(none, [&](auto view_of) {
        lists.terms.clear();
        for (std::size_t i = 0; i < scales_.size(); ++i) lists.terms.push_back({view_of(lists.sources[i]), scales_[i]});
        weighted_sum(lists.terms, view_of(pieces.output()), {run.context()});
      });
    });
  }

 private:
  struct Lists {
    std::vector<Buffer> sources;
    std::vector<Term> terms;
  };

  std::vector<Desc> sources_;
  std::vector<float> scales_;
  Desc dst_;
  Reusable<Lists> lists_;
};

}  // namespace

extern "C" dnnl_status_t dnnl_sum_primitive_desc_create(dnnl_primitive_desc_t* pd, const Desc* dst, int count,
                                                        const float* scales, const Desc* sources,
                                                        const_dnnl_primitive_attr_t attr, dnnl_engine_t engine) {
  return guarded([&] {
    require(count > 0, "sum", "there are ", count, " sources; it needs at least one");
    give_new(pd, std::make_shared<Sum>(std::span(&required(sources, "sources"), count), &required(scales, "scales"),
                                       dst, Request{required(engine, "engine"), attr}));
  });
}

}  // namespace tenon::onednn
