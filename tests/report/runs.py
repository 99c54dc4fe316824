"""Made-up runs for the tests of ebs_report."""

import json

from harness import require, run
from traces import Process, library


def view(*options):
    """The facts, by label, and the rows of the tables, by name."""
    report = json.loads(run("ebs_report", "--format=json", *options).stdout)
    found = {fact["label"]: fact["text"] for fact in report["summary"]}
    for table in report["tables"]:
        found.setdefault(table["name"], []).extend(table["rows"])
    return found


def pprof(*options, source=()):
    require("go")
    run("ebs_report", "-o", "out.pb.gz", *source)
    result = run("go", "tool", "pprof", *options, "out.pb.gz", env={"PPROF_TMPDIR": "."}, timeout=300)
    assert result.stderr == ""
    return result.stdout


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def renamed(**names):
    flags = [f"--redefine-sym={old}={new}" for old, new in names.items()]
    return library().changed("librenamed.so", "--strip-debug", *flags)


class Linked(Process):
    """Has libraries too. "mpi:solve" is that library's copy of the function."""

    LIBRARIES = {
        "libc": ("libc.so.6", "-Dstart=start_thread", "-Dexchange=poll"),
        "mpi": ("libmpi.so.40", "-Dexchange=MPI_Wait", "-Dsolve=progress"),
        "omp": ("libgomp.so.1", "-Dstart=GOMP_parallel", "-Dsolve=spin"),
    }

    def __init__(self, *arguments, **keys):
        super().__init__(*arguments, **keys)
        self.addresses, own = {}, self.bias
        for name, flags in self.LIBRARIES.items():
            self.bias += 0x200000
            module = library(*flags)
            self.load(module)
            self.addresses.update({f"{name}:{k}": self.bias + v for k, v in module.addresses.items()})
        self.bias = own

    def address(self, frame):
        return self.addresses.get(frame) or super().address(frame)


def unbalanced_run():
    """Three ranks of 100 ms, which work for 20, 50 and 80 of them. Each has a thread of MPI's."""
    for rank, work in enumerate((20, 50, 80)):
        process = Linked(pid=10 + rank, rank=rank, ranks=3)
        thread = process.thread().sample("libc:start_thread start solve", work - 10)
        thread.sample("libc:start_thread start multiply", 10)
        thread.sample("libc:start_thread start mpi:MPI_Wait mpi:progress", 90 - work)
        thread.blocked("libc:start_thread start mpi:MPI_Wait libc:poll", 10_000).save()
        process.thread(1).blocked("libc:start_thread mpi:progress libc:poll", 100_000).save()


def hybrid_run():
    """Two ranks of four threads, which each work for 40 ms. Rank 1 then works alone for 60 ms."""
    for rank in range(2):
        process = Linked(pid=10 + rank, rank=rank, ranks=2)
        thread = process.thread().sample("start multiply", 40)
        thread.sample("start solve" if rank else "start mpi:MPI_Wait", 60).save()
        for tid in (1, 2, 3):
            process.thread(tid).sample("start multiply", 40).sample("start omp:spin", 60).save()
