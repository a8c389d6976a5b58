#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    for end in ("\n", "\r", "\r\n"):
        child.send("Hello, board" + end)
        child.expect_exact("HELLO, BOARD")


if __name__ == "__main__":
    sys.exit(run(testfunc))
