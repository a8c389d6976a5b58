#!/usr/bin/env python3
import sys

from testrunner import run


def testfunc(child):
    child.expect(r"\{\"board\":\"[^\"]+\",\"uptime_ms\":\d+,\"celsius\":[^}]+\}")


if __name__ == "__main__":
    sys.exit(run(testfunc))
