#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"Hello from OCaml on \S+, (\d+) s after the start")
    seconds = int(child.match.group(1))
    child.expect_exact(f", {seconds + 1} s after the start")


if __name__ == "__main__":
    sys.exit(run(testfunc))
