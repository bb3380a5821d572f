"""A job whose tasks need more memory beside the heap than Spark leaves: hungry.py TASKS HUNGRY MIB"""

import sys
import time

from pyspark import SparkContext

TASKS, HUNGRY, MIB = (int(argument) for argument in sys.argv[1:])


def work(index: int) -> int:
    if index < HUNGRY:
        # A real task reads some input before it swells.
        time.sleep(1)
        held = b"x" * (MIB << 20)
        # Long enough for the stand-in node to notice.
        time.sleep(1)
        return len(held) >> 20
    return 0


with SparkContext() as context:
    print("held", context.parallelize(range(TASKS), TASKS).map(work).sum())
