"""A notebook that wants 30 executors: notebook.py scale|profiles MARKER"""

import os
import sys
import time
from pathlib import Path

from pyspark import SparkContext
from pyspark.resource import (
    ExecutorResourceRequests,
    ResourceProfileBuilder,
    TaskResourceRequests,
)

SCENARIO, MARKER = sys.argv[1], Path(sys.argv[2])


def work(index: int) -> int:
    time.sleep(0.7)
    return index


def lose_an_executor(index: int) -> int:
    if index == 9 and not MARKER.exists():
        MARKER.touch()
        # The stand-in node makes each executor the leader of its own session.
        os.kill(os.getsid(0), 9)
    return work(index)


with SparkContext() as context:
    tasks = context.parallelize(range(30), 30)
    total = tasks.map(work).sum()
    if SCENARIO == "scale":
        # The driver is listed too.
        while len(context._jsc.sc().statusTracker().getExecutorInfos()) > 1:
            time.sleep(0.5)
        total += tasks.map(lose_an_executor).sum()
    else:
        builder = ResourceProfileBuilder().require(TaskResourceRequests().cpus(1))
        larger = builder.require(ExecutorResourceRequests().cores(1).memory("600m")).build
        total += tasks.map(work).withResources(larger).sum()
    print("total", total)
