"""Writes made-up traces, from docs/trace-format.md alone, whose right profile is known exactly."""

import functools
import pathlib
import re
import struct

import harness

CUT, LIMITED = 1, 2
BEGIN, END, CLOCKS, TICK, BLOCKED, DROPPED = range(1, 7)
MASK = 2**64 - 1
EPOCH_US = 1_700_000_000_000_000
START_US = 5_000_000
ODD_NAMES = {"solve": 'a|b;c"d"', "multiply": "x<=>y</script>&]]>", "exchange": "line\nbreak é"}


class Library:
    def __init__(self, path):
        self.path = path
        symbols = [line.split() for line in harness.run("nm", "--defined-only", path).stdout.splitlines()]
        self.addresses = {words[2]: int(words[0], 16) for words in symbols}
        self.build_id = re.search(r"Build ID: (\w+)", harness.run("readelf", "-n", path).stdout)[1]

    def changed(self, path, *objcopy_flags):
        harness.run("objcopy", *objcopy_flags, self.path, path)
        copy = Library(self.path)
        copy.path = pathlib.Path(path).resolve()
        return copy

    def with_odd_names(self):
        renames = [f"--redefine-sym={old}={new}" for old, new in ODD_NAMES.items()]
        return self.changed("odd: @|.so", "--strip-debug", *renames)


@functools.lru_cache(maxsize=None)
def library(name="libfunctions.so", *flags):
    flags = ("-shared", "-fPIC", "-fvisibility=hidden", "-Wl,--build-id", *flags)
    return Library(harness.build("postproc/functions.c", *flags, name=name))


def varint(value):
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes(out + bytes([value]))


def signed(value):
    return varint((value << 1 ^ value >> 63) & MASK)


def block(records, time_us, weight=1_000_000, epoch=0, sealed=True):
    body = struct.pack("<QQQ", time_us, weight, 1000) + records + bytes(-len(records) % 8)
    total = epoch << 32 | len(records)
    for (word,) in struct.iter_unpack("<Q", body):
        total = (total ^ word) * 0x9E3779B97F4A7C15 & MASK
        total ^= total >> 32
    checksum = (total & 0xFFFFFFFF or 1) if sealed else 0
    return struct.pack("<IIII", 0x4B4C42EB, len(records), checksum, epoch) + body


class Thread:
    """Each call moves the clock on by the time that it records. Stacks read "outer inner"."""

    def __init__(self, process, tid, weight, lost):
        self.process, self.weight = process, weight
        self.path = process.path("raw", tid)
        self.data = bytearray(b"EBSRAW\r\n" + struct.pack("<IIQ", 1, 24, lost))
        self.now, self.epoch, self.offsets = START_US, 0, []
        self.open_block()
        self.record(BEGIN, process.pid + tid)

    def open_block(self):
        self.records, self.stack, self.miss = bytearray(), [], 0
        self.block_us = self.written_us = self.now

    def close_block(self, sealed=True):
        self.offsets.append(len(self.data))
        self.data += block(bytes(self.records), self.block_us, self.weight, self.epoch, sealed)
        self.open_block()
        return self

    def move_to(self, tag, stack):
        if len(self.records) > 50_000:
            self.close_block()
        frames = [self.process.address(frame) for frame in (stack.split() if type(stack) is str else stack)]
        kept = 0
        while kept < min(len(frames), len(self.stack)) and frames[kept] == self.stack[kept]:
            kept += 1
        counts = (len(self.stack) - kept, len(frames) - kept)
        self.records.append(tag | min(counts[0], 7) << 3 | min(counts[1], 7))
        self.records += b"".join(varint(count) for count in counts if count >= 7)
        for address in frames[kept:]:
            self.records += b"\xff" + signed(address - self.miss)
            self.miss = address
        self.stack = frames

    def record(self, kind, *fields, after=0, stack=None):
        if stack is not None:
            self.move_to(0x80, stack)
        self.now += after
        body = b"".join(map(varint, fields))
        self.records += bytes([kind]) + signed(self.now - self.written_us) + varint(len(body)) + body
        self.written_us = self.now
        return self

    def sample(self, stack, count=1):
        for _ in range(count):
            self.move_to(0xC0, stack)
            self.now += 1000
            self.records += signed(self.now - self.written_us - 1000)
            self.written_us = self.now
        return self

    def tick(self, stack, count=1, kernel=1):
        for _ in range(count):
            self.record(TICK, 4000, kernel, after=4000, stack=stack)
        return self

    def blocked(self, stack, us):
        return self.record(BLOCKED, us, after=us, stack=stack)

    def clocks(self, cpu=0, covered=0, preempted=0, blocked=0, unsampled=0):
        fields = (cpu, covered, preempted, blocked, unsampled)
        return self.record(CLOCKS, *fields, after=preempted + blocked + unsampled)

    def save(self, killed=False):
        if not killed:
            self.record(END, 1)
        self.close_block(sealed=not killed)
        self.path.write_bytes(self.data + bytes(4096 * killed))
        return self


class Process:
    """Keywords become lines of the def file."""

    def __init__(self, directory=".", pid=100, cid=0, start=0, module=None, bias=0x7F0000000000, **keys):
        self.directory, self.pid, self.bias = pathlib.Path(directory), pid, bias
        self.module = module or library()
        self.name = f"{pid}.{keys.get('rank', 0)}.{cid}"
        self.directory.mkdir(exist_ok=True)
        keys = {
            **dict(run="run1", leader=f"L{pid}", role="leader", pid=pid, host="node1", source="itimer"),
            **dict(unit="us", period=1000, executable=self.module.path),
            "clock": f"{START_US} {EPOCH_US + start}",
            **{key.replace("_", "-"): value for key, value in keys.items()},
        }
        self.path("def").write_text("ebs-def 1\n" + "".join(f"{k} {v}\n" for k, v in keys.items()))
        self.path("map").write_text("ebs-map 1\n")
        self.load(self.module)

    def path(self, kind, tid=0):
        return self.directory / f"ebstrace.{kind}.{self.name}.{tid}"

    def append(self, kind, line):
        with self.path(kind).open("a") as file:
            file.write(line + "\n")

    def load(self, module, epoch=0):
        place = f"{self.bias:x} {self.bias + 0x100000:x} {self.bias:x}"
        self.append("map", f"module {epoch} 0 {place} {module.build_id} 0 0 {module.path}")

    def address(self, frame):
        return self.bias + self.module.addresses[frame] if type(frame) is str else frame

    def thread(self, tid=0, weight=1_000_000, lost=0):
        for kind in ("def", "map") if tid else ():
            self.path(kind, tid).symlink_to(self.path(kind).name)
        return Thread(self, tid, weight, lost)


def folded(*arguments, env=None):
    """The stacks, as {"outer inner": weight}, and the messages."""
    profile = harness.Profile(*arguments, env=env)
    return {" ".join(stack): weight for stack, weight in profile.stacks.items()}, profile.messages


def crowded_run():
    """Ranks 1 and 3 of 4. Rank 1 called exec, has a helper, and lacks the file of a thread."""
    Process(pid=10, rank=1, ranks=4).thread().sample("start").save()
    last = Process(pid=10, cid=1, start=5, rank=1, ranks=4)
    last.thread().sample("solve", 2).save()
    last.thread(2).sample("solve", 3).save()
    Process(pid=11, start=9, rank=1, role="helper").thread().sample("multiply", 4).save()
    Process(pid=12, rank=3, ranks=4).thread().sample("exchange", 5).save()
