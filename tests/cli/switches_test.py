"""oneDNN's process-wide switches, each in a new process. usage: switches_test.py CLIENT"""

import os
import platform
import re
import subprocess
import sys
import time
import unittest

CLIENT = sys.argv.pop(1)
PREFIXES = ("ONEDNN_", "DNNL_")
SUCCESS, INVALID_ARGUMENTS, RUNTIME_ERROR = 0, 2, 5
SSE41, AVX, AVX2, XEON_PHI, AMX = 0x1, 0x3, 0x7, 0xF, 0x3E7


def lines(steps, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith((*PREFIXES, "TENON_"))}
    return subprocess.check_output([CLIENT, *steps.split()], env=inherited | settings, text=True).splitlines()


def numbers(steps, **settings):
    return list(map(int, lines(steps, **settings)))


def events(steps, **settings):
    return [line.split(",")[1] for line in lines(steps, **settings) if "," in line and ",info," not in line]


class Verbose(unittest.TestCase):
    def test_each_level_adds_an_event(self):
        for prefix in PREFIXES:
            for level, shown in {"0": [], "all": [], "1": ["exec"], "2": ["create:cache_miss", "exec"]}.items():
                self.assertEqual(events("relu=3", **{prefix + "VERBOSE": level}), shown)

    def test_the_function_overrides_the_environment(self):
        self.assertEqual(events("set_verbose=0 relu=3 set_verbose=1 relu=3", ONEDNN_VERBOSE="2"), ["exec"])
        self.assertEqual(numbers("set_verbose=3 set_verbose=-1 relu=3"), [INVALID_ARGUMENTS] * 2)

    def test_one_header_names_tenon(self):
        found = lines("matmul=2 matmul=2", DNNL_VERBOSE="1", OMP_NUM_THREADS="3")
        self.assertRegex(found[0], r"^onednn_verbose,info,oneDNN v2\.6\.3 \(Tenon \d")
        self.assertEqual(found[1], "onednn_verbose,info,cpu,runtime:OpenMP,nthr:3")
        self.assertEqual(len(found), 7)

    def test_a_timestamp_is_in_milliseconds_since_the_epoch(self):
        before = time.time()
        *_, template, line = lines("relu=3", ONEDNN_VERBOSE="1", DNNL_VERBOSE_TIMESTAMP="1")
        fields = dict(zip(template.partition(":")[2].split(","), line.split(",")[1:], strict=True))
        self.assertTrue(before <= float(fields["timestamp"]) / 1000 <= time.time())
        self.assertEqual((fields["primitive"], fields["problem_desc"]), ("eltwise", "3"))

    def test_the_lines_of_several_threads_stay_whole(self):
        found = lines("threads=3", ONEDNN_VERBOSE="1")[5:]
        whole = re.compile(r"onednn_verbose,exec,cpu,matmul,tenon,undef,[^,]+,,,8x8:8x8:8x8,[\d.e-]+")
        self.assertEqual(sum(map(bool, map(whole.fullmatch, found))), 1500)


@unittest.skipUnless(platform.machine() == "x86_64", "oneDNN names only x86's instruction sets")
class InstructionSet(unittest.TestCase):
    def test_the_environment_caps_the_kernels(self):
        for prefix in PREFIXES:
            for name in ("SSE41", "avx"):
                self.assertEqual(numbers("matmul=9 isa", **{prefix + "MAX_CPU_ISA": name}), [SSE41])
        self.assertEqual(numbers("isa", ONEDNN_MAX_CPU_ISA="AVX2"), numbers("isa", TENON_ISA="avx2"))

    def test_the_newer_prefix_wins_unless_it_is_empty(self):
        self.assertEqual(numbers("isa", ONEDNN_MAX_CPU_ISA="junk", DNNL_MAX_CPU_ISA="SSE41"), numbers("isa"))
        self.assertEqual(numbers("isa", ONEDNN_MAX_CPU_ISA="", DNNL_MAX_CPU_ISA="SSE41"), [SSE41])

    def test_the_function_overrides_the_environment_but_not_tenons_own_cap(self):
        self.assertEqual(numbers(f"set_isa={AMX} isa", ONEDNN_MAX_CPU_ISA="SSE41"), [SUCCESS, *numbers("isa")])
        self.assertEqual(numbers(f"set_isa={AVX2} isa", TENON_ISA="baseline"), [SUCCESS, SSE41])

    def test_the_cap_is_set_once_before_any_work(self):
        steps = f"set_isa=5 set_isa={XEON_PHI} set_isa={AVX} set_isa={AVX2} isa"
        self.assertEqual(numbers(steps), [INVALID_ARGUMENTS, INVALID_ARGUMENTS, SUCCESS, INVALID_ARGUMENTS, SSE41])
        self.assertEqual(numbers(f"relu=3 set_isa={SSE41}"), [INVALID_ARGUMENTS])


class OtherSwitches(unittest.TestCase):
    def test_hints_are_set_once_before_they_are_read(self):
        self.assertEqual(numbers("set_hints=1 set_hints=0 hints"), [SUCCESS, RUNTIME_ERROR, 1])
        self.assertEqual(numbers("hints set_hints=1"), [0, RUNTIME_ERROR])
        self.assertEqual(numbers("hints", DNNL_CPU_ISA_HINTS="PREFER_YMM"), [1])

    def test_new_attributes_take_the_default_fpmath_mode(self):
        for prefix in PREFIXES:
            for name, mode in {"STRICT": 0, "bf16": 1, "F16": 2, "ANY": 3, "junk": 0}.items():
                found = numbers("fpmath set_fpmath=2 fpmath", **{prefix + "DEFAULT_FPMATH_MODE": name})
                self.assertEqual(found, [mode, SUCCESS, 2])

    def test_cache_and_jit_controls_are_accepted(self):
        self.assertEqual(numbers("capacity"), [1024])
        self.assertEqual(numbers("capacity set_capacity=7 capacity", ONEDNN_PRIMITIVE_CACHE_CAPACITY="0"), [0, 7])
        self.assertEqual(
            numbers("jit_dump=1 jit_folder jit_flags=15 jit_flags=16"), [SUCCESS] * 3 + [INVALID_ARGUMENTS]
        )

    def test_the_version_is_that_of_the_api(self):
        self.assertEqual(numbers("version"), [263])


class Surroundings(unittest.TestCase):
    """The client checks each result, and prints the version once it has got to its end."""

    def test_it_needs_no_executable_memory(self):
        self.assertEqual(numbers("deny_exec conv matmul=200 relu=99999 version _exit", OMP_NUM_THREADS="3"), [263])

    def test_a_child_computes_after_its_parent_has(self):
        self.assertEqual(numbers("conv fork conv matmul=200 version _exit", OMP_NUM_THREADS="3"), [263, 263])


unittest.main()
