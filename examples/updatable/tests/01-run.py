#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"Program \d+, started by: ")
    child.expect(r"Address: fe80::")


if __name__ == "__main__":
    sys.exit(run(testfunc))
