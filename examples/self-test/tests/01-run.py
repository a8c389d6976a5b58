#!/usr/bin/env python3
import sys

from pexpect import spawn
from testrunner import run


def testfunc(child: spawn) -> None:
    child.expect_exact("Type `test`")
    child.sendline("test")
    for first in range(0, 150, 15):
        child.expect_exact(" ".join(f"{n:03}" for n in range(first, first + 15)))
    child.expect(r"(PASSED|FAILED): \d+ ok", timeout=60)
    assert child.match.group(1) == "PASSED"


if __name__ == "__main__":
    sys.exit(run(testfunc))
