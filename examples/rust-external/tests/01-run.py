#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect_exact("mean 98.00, from 97 to 99")
    child.expect_exact("no bytes")


if __name__ == "__main__":
    sys.exit(run(testfunc))
