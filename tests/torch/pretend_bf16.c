// PyTorch keeps bfloat16 away from libdnnl unless cpuinfo reports these extensions. Tenon needs none of them.

#include <cpuinfo.h>

__attribute__((constructor)) static void pretend(void) {
  cpuinfo_initialize();
#if CPUINFO_ARCH_X86_64
  cpuinfo_isa.avx512bw = cpuinfo_isa.avx512dq = cpuinfo_isa.avx512vl = true;
#endif
}
