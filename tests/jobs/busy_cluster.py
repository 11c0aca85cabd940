"""Runs a task on a local Ray whose CPUs are taken, and whose workers lack the driver's settings."""

import logging
import os
import secrets
from functools import partial
from pathlib import Path

from groundnli import Example, Judge, Verdict
from groundnli.jobs import actors
from groundnli.jobs.cluster import Sizes, connected, import_ray
from groundnli.jobs.tasks import Task


class KeyReader(Judge):
    def check_many(self, examples):
        return (Verdict(e, error=os.environ.get("GROUNDNLI_API_KEY", "none")) for e in examples)


class Tenant:
    def is_up(self):
        return True


def main():
    ray, actors._SECONDS_BEFORE_NOTICE = import_ray(), 0.5
    with connected(ray) as (node,):
        key = os.environ["GROUNDNLI_API_KEY"] = secrets.token_hex()
        tenant = ray.remote(Tenant).options(num_cpus=node["CPU"]).remote()
        ray.get(tenant.is_up.remote())
        # The CPUs come free only once the wait has been reported.
        actors.log.addFilter(lambda _: ray.kill(tenant) or True)
        actors.log.addHandler(logging.StreamHandler())
        task = Task(0, partial(list, [[(1, Example("A dog."))]]))
        (result,) = actors._Pool(ray, KeyReader, Sizes(1, 1, 0), iter([task])).run()
    assert result.record["error"] == key
    files = [file for file in Path(os.environ["RAY_TMPDIR"]).rglob("*") if file.is_file()]
    assert files
    assert [file for file in files if key.encode() in file.read_bytes()] == []


if __name__ == "__main__":
    main()
