#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"CRC 427d in \d+ us")
    child.expect(r"CRC 8019 in \d+ us")


if __name__ == "__main__":
    sys.exit(run(testfunc))
