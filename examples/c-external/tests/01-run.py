#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect_exact("channel 1 reads 1.65 V")
    child.expect_exact("channel 7: no such channel")
    child.expect_exact("Fletcher-16 of abcde is c8f0")


if __name__ == "__main__":
    sys.exit(run(testfunc))
