// An ordinary oneDNN program that prints all that it observes, for compare_libraries.py.
#pragma once

#include <dnnl_debug.h>

#include <dnnl.hpp>
#include <iostream>
#include <random>

namespace client {

using namespace dnnl;
using Desc = memory::desc;
using Dims = memory::dims;
using Tag = memory::format_tag;
using Type = memory::data_type;

extern const engine cpu;
extern std::mt19937 generator;

inline int draw(int low, int high) { return low + static_cast<int>(generator() % (high - low + 1)); }
inline bool one_in(int count) { return draw(1, count) == 1; }

template <class T>
T one_of(std::initializer_list<T> choices) {
  return choices.begin()[draw(0, static_cast<int>(choices.size()) - 1)];
}

Dims draw_dims(int rank, int largest);
Tag draw_tag(int rank);

memory moved(const memory& from, const Desc& desc);
/// Whole numbers from -3 to 3, times `step`.
memory random_memory(const Desc& desc, float step = 1);

void show_convolutions();
void show_elementwise();
void show_pooling();
void show_norms();
void show_products();
void show_recurrent_networks();
void show_reductions();
void show_softmaxes();

}  // namespace client
