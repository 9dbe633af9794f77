"""Times what a call through MIOpen's API costs beyond the native one. LIST is a name in bench/cases, or a file."""

import os
import subprocess

import method


def main() -> None:
    parser = method.parser(__doc__)
    parser.add_argument("list", metavar="LIST")
    options = parser.parse_args()
    os.environ |= method.isa_settings(options.isa)
    program = options.library.parents[1] / "bin/miopen_calls"
    print(f"\n{options.list}, call in us")
    method.print_row("", ["native", "MIOpen's API", "more"])
    extras = []
    for case in method.progress(method.read_cases(options.list, options.only)):
        command = [program, case.split()[1], str(options.rounds), str(options.seconds)]
        native, adapted = map(float, subprocess.check_output(command).split())
        extras.append(adapted - native)
        method.print_row(case, [*map(method.microseconds, [native, adapted, extras[-1]])])
    if extras:
        mean, most = (method.microseconds(time) for time in (sum(extras) / len(extras), max(extras)))
        print(f"{options.list}: {mean} us more on average, and at most {most}")


if __name__ == "__main__":
    main()
