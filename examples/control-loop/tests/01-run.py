#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"\d+ ticks, error \d+, lost \d+, worst \d+ us")


if __name__ == "__main__":
    sys.exit(run(testfunc))
