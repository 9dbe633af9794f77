"""The benchmark's cases, its record and its chart. Nothing is timed."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "bench"))

import chart  # noqa: E402
import method  # noqa: E402

CONVOLUTION = "conv fwd f32 any 8x1x64x64x56x3x1x1"


def options(*words):
    return method.parser("").parse_args(["--library", ".", *words])


class Bench(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        method.RESULTS = self.folder / "results.json"

    def test_every_list_is_well_formed(self):
        for file in method.CASES.glob("*.txt"):
            self.assertTrue(method.read_cases(file.stem, ""))

    def test_a_single_case_is_a_list(self):
        self.assertEqual(method.read_cases(f" {CONVOLUTION}  auto", ""), [f"{CONVOLUTION} auto"])

    def test_a_mistyped_case_is_shown_with_what_was_expected(self):
        for case, words in {
            "conv fwd f33 any 8x1x64x64x56x3x1x1": "'f33' should be f32|bf16",
            "conv fwd f32 any 8x64x64x56x3x1x1": "should be MBxGROUPSxIC",
            "conv fwd f32 any 8x0x64x64x56x3x1x1": "should be MBxGROUPSxIC",
            f"{CONVOLUTION} fast": "'fast' is no option",
            "ip forward f32 any 1x2x3": "Expected:\n  ip fwd|bwd_d|bwd_w TYPE",
            "prelu fwd f32 nchw 2x3": "ALPHA_DIMS (up to 5 sizes, as in 8x64x56x56) is missing",
            "conv fwd f32 any 8x3x64x64x56x3x1x1": "GROUPS should divide IC and OC",
            "gru infer f32 any 1x5x2x8x8 projection": "only an LSTM has a projection",
            "maxpool fwd f32 nchw 4": "should be NxCxSPATIAL_DIMS",
            "matmul f32 2x3 3x4 / matmul f32 2x3 3": "'3' should be B",
            "convolve fwd": "starts with one of: add",
            "convolutions": "The lists are: ",
        }.items():
            with self.assertRaises(SystemExit) as end:
                method.read_cases(case, "")
            self.assertIn(words, end.exception.code)

    def test_a_mistake_in_a_file_has_its_line(self):
        (self.folder / "mine").write_text(f"{CONVOLUTION}\n# Next:\nisa avx3\n")
        run = subprocess.run([sys.executable, "-B", method.__file__, "mine"], cwd=self.folder, capture_output=True)
        self.assertEqual(run.returncode, 1)
        self.assertIn(b"mine:3: 'isa avx3' names none of baseline", run.stderr)

    def test_the_latest_summary_of_each_whole_list_is_kept(self):
        method.record("prelu", 1, [9], options())
        method.record("prelu", 2, [1, 16], options())
        method.record("prelu", 1, [0.5, 2], options())
        method.record("prelu", 1, [3], options("--isa", "avx2"))
        method.record("prelu", 1, [7], options("--only", "bwd"))
        method.record(CONVOLUTION, 1, [7], options())
        found = [(name, threads, round(mean, 6), lowest) for name, threads, mean, lowest in method.recorded()]
        self.assertEqual(found, [("prelu", 1, 1, 0.5), ("prelu", 2, 2, 1), ("prelu, avx2", 1, 3, 3)])

    def test_the_chart_is_to_scale_and_holds_any_name(self):
        name = '<b> & "c"'
        results = [
            method.Result(name + "\x01", 1, 2, 0.5),
            method.Result("d", 1, 4, 1),
            method.Result("e", 1, 0.5, 0.5),
        ]
        svg = ElementTree.fromstring(chart.draw(results))
        self.assertLessEqual({name, "2.00× (0.50)"}, {text.text for text in svg.findall("{*}text")})
        _, two, four, half = ((float(bar.get("x")), float(bar.get("width"))) for bar in svg.findall("{*}rect"))
        self.assertAlmostEqual(four[1], 2 * two[1], delta=0.2)
        self.assertAlmostEqual(half[0] + half[1], two[0], delta=0.2)

    def test_there_is_no_chart_without_results(self):
        with self.assertRaisesRegex(SystemExit, "nothing to draw"):
            chart.main(self.folder / "chart.svg")


unittest.main()
