#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"Logging to \S+, with \d+ readings waiting")


if __name__ == "__main__":
    sys.exit(run(testfunc))
