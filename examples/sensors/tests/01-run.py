#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"(\d+) SAUL devices")
    for _ in range(int(child.match.group(1))):
        child.expect(r"  [^\n]+: [^\n]+\n")


if __name__ == "__main__":
    sys.exit(run(testfunc))
