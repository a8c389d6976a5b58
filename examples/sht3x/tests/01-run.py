#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"-?\d+\.\d\d C, \d+\.\d\d %")


if __name__ == "__main__":
    sys.exit(run(testfunc))
