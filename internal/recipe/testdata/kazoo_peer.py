"""Carries out lines of "VERB PATH [KIND]" with kazoo, and answers each with a line."""

import sys

from kazoo.client import KazooClient

client = KazooClient(sys.argv[1], timeout=30)
client.start(timeout=90)
kinds = {"mutex": client.Lock, "read": client.ReadLock, "write": client.WriteLock}
# What kazoo must be told in order to wait for gozk's and Curator's nodes.
rivals = {"mutex": ["-lock-"], "read": ["__WRIT__"], "write": ["__WRIT__", "__READ__"]}
held = {}

for line in sys.stdin:
    verb, path, *kind = line.split()
    if verb == "release":
        answer = held.pop(path).release()
    else:
        held[path] = kinds[kind[0]](path, "python", extra_lock_patterns=rivals[kind[0]])
        answer = held[path].acquire(blocking=verb == "lock")
    print(str(answer).lower(), flush=True)
