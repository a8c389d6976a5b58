#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect_exact("started on")
    child.sendline("hold 19.5")
    child.expect_exact("mode hold 19.5")
    child.sendline("at 25:00 20")
    child.expect_exact("is not a time")


if __name__ == "__main__":
    sys.exit(run(testfunc))
