"""The tenon command, as a user runs it. usage: command_test.py TENON CLIENT"""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TENON, CLIENT = sys.argv.pop(1), sys.argv.pop(1)
ROW = re.compile(r" *([\d.]+) +[\d.]+% +(\d+) +(?:([\d.]+) (GFLOP/s|GB/s) +)?(.+)")
# Says when it is ready, and then reports each signal until it is told to end.
LISTENER = """
import signal
heard = {signal.SIGINT, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (number := signal.sigwait(heard)) != signal.SIGTERM:
    print(number.name, flush=True)
exit(7)
"""


def tenon(*words, program=TENON, given=None, **settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TENON_")}
    return subprocess.run([program, *words], env=inherited | settings, input=given, capture_output=True, text=True)


def rows(report):
    """Each label's milliseconds, calls, rate and unit."""
    found = filter(None, map(ROW.fullmatch, report.stderr.splitlines()))
    return {row[5]: (float(row[1]), int(row[2]), float(row[3] or 0), row[4]) for row in found}


def profile(steps, *options):
    return tenon("run", "--profile", *options, "--", CLIENT, *steps.split())


def replacements(program=TENON):
    return Path(re.search(r"^libdnnl.so.2 +(.+)", tenon("info", program=program).stdout, re.M)[1]).parent


class Run(unittest.TestCase):
    def test_the_program_gets_its_words_its_input_and_its_status(self):
        words = ["--threads", "", "[a,b]", "--", "a b", "--help", "info"]
        for start in (["run", "--"], ["run", "--threads", "1"]):
            run = tenon(*start, "sh", "-c", 'printf "%s\\n" "$@"; cat; exit 42', "sh", *words, given="input")
            self.assertEqual((run.returncode, run.stdout.split("\n")), (42, [*words, "input"]))

    def test_the_options_become_settings(self):
        isa = "baseline" if os.uname().machine == "x86_64" else "neon"
        show = ["printenv", "OMP_NUM_THREADS", "TENON_ISA", "TENON_CONV", "LD_LIBRARY_PATH"]
        run = tenon("run", "--threads", "3", "--isa", isa, "--conv", "auto", "--", *show, LD_LIBRARY_PATH="/mine")
        self.assertEqual(run.stdout.splitlines(), ["3", isa, "auto", f"{replacements()}:/mine"])
        self.assertEqual(tenon("run", *show[::4], LD_LIBRARY_PATH="").stdout, f"{replacements()}\n")

    def test_the_program_keeps_every_core_when_threads_are_bound(self):
        run = tenon("run", sys.executable, "-c", "import os; print(os.sched_getaffinity(0))", OMP_PROC_BIND="true")
        self.assertEqual(run.stdout, f"{os.sched_getaffinity(0)}\n")

    def test_it_speaks_only_if_the_program_never_called(self):
        self.assertEqual(tenon("run", CLIENT, "matmul=2").stderr, "")
        self.assertIn("never called Tenon: it loaded the library", tenon("run", CLIENT).stderr)
        self.assertIn("true never called Tenon: it did not load", tenon("run", "--profile", "true").stderr)

    def test_it_dies_as_the_program_did(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL, signal.SIGPIPE):
            self.assertEqual(tenon("run", "sh", "-c", f"kill -{number:d} $$").returncode, -number)

    def listener(self, **how):
        run = subprocess.Popen([TENON, "run", sys.executable, "-c", LISTENER], stdout=subprocess.PIPE, text=True, **how)
        self.addCleanup(run.communicate)
        self.addCleanup(run.kill)
        self.assertEqual(run.stdout.readline(), "ready\n")
        return run

    def test_signals_reach_the_program(self):
        run = self.listener(stderr=subprocess.DEVNULL)
        for number in (signal.SIGUSR1, signal.SIGINT):
            run.send_signal(number)
            self.assertEqual(run.stdout.readline(), f"{number.name}\n")
        run.terminate()
        self.assertEqual(run.wait(), 7)

    def test_a_terminals_interrupt_reaches_the_program_once(self):
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        run = self.listener(stderr=terminal, preexec_fn=lambda: (os.setsid(), os.open(os.ttyname(terminal), os.O_RDWR)))
        # While it is stopped, the program takes the first. A second could otherwise merge with that.
        run.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        os.write(keyboard, b"\x03")
        self.assertEqual(run.stdout.readline(), "SIGINT\n")
        run.terminate()
        run.send_signal(signal.SIGCONT)
        self.assertEqual((run.stdout.read(), run.wait()), ("", 7))

    def test_killing_it_kills_the_program(self):
        run = self.listener()
        run.kill()
        self.assertEqual(run.stdout.read(), "")

    def test_mistakes_get_a_message_and_the_shells_status(self):
        for words, status, message in [
            ([], 2, "run or info is required"),
            (["walk"], 2, "walk"),
            (["info", "--", "more"], 2, "more"),
            (["run"], 2, "a program to run is required"),
            (["run", "--profile", "--"], 2, "a program to run is required"),
            (["run", "--prof", "--", "true"], 2, "--prof: there is no such option"),
            (["run", "--threads", "0", "true"], 2, '--threads: "0" is not a number from 1'),
            (["run", "--threads", "2.5", "true"], 2, '--threads: "2.5" is not a number from 1'),
            (["run", "--threads", "9" * 30, "true"], 2, "is not a number from 1"),
            (["run", "--threads", "--", "true"], 2, "--threads"),
            (["run", "--isa", "amx", "true"], 2, '--isa: "amx" is none of '),
            (["run", "--conv", "fast", "true"], 2, "--conv: fast not in {auto,direct}"),
            (["run", "no-such-program"], 127, "cannot start 'no-such-program': No such file"),
            (["run", "/"], 126, "cannot start '/': Permission denied"),
        ]:
            with self.subTest(words):
                run = tenon(*words, PATH="/usr/bin")
                self.assertEqual((run.returncode, run.stdout), (status, ""))
                self.assertIn(message, run.stderr)


class Profile(unittest.TestCase):
    def test_a_row_has_its_calls_and_its_rate(self):
        found = rows(profile("conv conv matmul=400 relu=4000000 matmul=3"))
        for label, calls, work, unit in [
            ("convolution  f32 2x64x28x28, 64x64x3x3 -> 2x64x28x28", 2, 2 * 2 * 64 * 28 * 28 * 64 * 9, "GFLOP/s"),
            ("matmul  f32 400x400, 400x400 -> 400x400", 1, 2 * 400**3, "GFLOP/s"),
            ("activation  f32 4000000 -> 4000000", 1, 2 * 4 * 4000000, "GB/s"),
        ]:
            milliseconds, counted, rate, counted_unit = found[label]
            self.assertEqual((counted, counted_unit), (calls, unit))
            # Each is rounded as it is printed.
            least, most = ((milliseconds + sign * 0.005) * (rate + sign * 0.05) * 1e6 for sign in (-1, 1))
            self.assertTrue(least <= calls * work <= most, label)
        self.assertEqual(found["matmul"][1], 2)

    def test_it_counts_all_threads_and_processes(self):
        script = f"import subprocess; subprocess.run([{CLIENT!r}, 'matmul=8', 'fork', 'threads=3', '_exit'])"
        self.assertEqual(rows(tenon("run", "--profile", sys.executable, "-c", script))["matmul"][1], 1 + 2 * 3 * 500)

    def test_it_outlives_any_end(self):
        for end, status in {"_exit=3": 3, "raise=9": -9}.items():
            run = profile(f"matmul=8 {end}")
            self.assertEqual((run.returncode, rows(run)["matmul"][1]), (status, 1))

    def test_more_shapes_than_rows_lose_no_call(self):
        found = rows(profile("shapes=6000 matmul=8"))
        self.assertEqual((found["activation"][1], found["matmul"][1]), (6000, 1))
        self.assertEqual(sum(row[1] for row in found.values()), 2 * 6001)
        self.assertLess(len(found), 40)

    def test_it_advises_winograd_only_where_that_would_run(self):
        self.assertIn("--conv auto", profile("conv").stderr)
        self.assertNotIn("--conv auto", profile("conv", "--conv", "auto").stderr)
        self.assertNotIn("--conv auto", profile("matmul=99").stderr)

    def test_the_library_leaves_any_other_file_alone(self):
        with tempfile.NamedTemporaryFile() as file:
            self.assertEqual(tenon("matmul=8", program=CLIENT, TENON_PROFILE_FILE=file.name).returncode, 0)
            self.assertEqual(file.read(), b"")


class Info(unittest.TestCase):
    def test_it_tells_what_a_program_would_get(self):
        found = dict(re.findall(r"^(.+?)  +(.+)", tenon("info", OMP_NUM_THREADS="5").stdout, re.M))
        labels = ["version", "instruction set", "threads", "caches", "GPUs", "libdnnl.so.2", "libMIOpen.so.1"]
        self.assertEqual(list(found), labels)
        self.assertEqual((found["version"], found["threads"]), (tenon("--version").stdout.strip(), "5"))
        self.assertTrue(Path(found["libMIOpen.so.1"]).is_file())

    def test_a_missing_replacement_is_named(self):
        with tempfile.TemporaryDirectory() as folder:
            for library in replacements().parent.glob("libtenon.so.*"):
                shutil.copy(library, folder)
            self.assertIn("missing from", tenon("info", LD_LIBRARY_PATH=folder).stdout)
            run = tenon("run", "true", LD_LIBRARY_PATH=folder)
        self.assertEqual(run.returncode, 125)
        self.assertIn("libdnnl.so.2 is missing from", run.stderr)


unittest.main()
