"""spiky.py MIB FILE: a worker takes that much for a moment, then the job sleeps until the file exists."""

import os
import sys
import time

from pyspark import SparkContext

with SparkContext() as context:
    held = context.parallelize([int(sys.argv[1])], 1).map(lambda mib: len(b"x" * (mib << 20)) >> 20).collect()
    print("asleep", flush=True)
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.2)
    print("held", *held)
