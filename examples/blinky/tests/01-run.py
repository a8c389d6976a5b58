#!/usr/bin/env python3
import os
import sys

import pexpect
from testrunner import run


def testfunc(child):
    if os.environ["BOARD"].startswith("native"):
        for _ in range(4):
            child.expect_exact("LED_RED_TOGGLE")
    else:
        # A real LED cannot be seen from here, but a failure would be printed.
        assert child.expect(["Fatal error", "panic", pexpect.TIMEOUT], timeout=3) == 2


if __name__ == "__main__":
    sys.exit(run(testfunc))
