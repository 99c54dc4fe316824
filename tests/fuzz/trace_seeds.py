"""Writes a first input for each trace parser's fuzz target, into DIR/KIND-corpus."""

import pathlib
import struct
import sys


def block(checksum, records):
    header = struct.pack("<IIIIQQQ", 0x4B4C42EB, len(records), checksum, 0, 5000, 1_000_000, 1000)
    return header + records + bytes(-len(records) % 8)


RECORDS = bytes.fromhex("01000107 c2ff02ffc00100 c800 81ff04 0402026401 05020164 0302050908070605 060000")
SEEDS = {
    "raw": b"EBSRAW\r\n" + struct.pack("<IIQ", 1, 24, 0) + block(1, RECORDS) + block(0, b"\xc0\0\2\0\1\1"),
    "def": b"ebs-def 1\nrun a\nrun-reused 1\nrank 1\nranks 4\nleader b\nrole helper\nclock 5 9\n"
    b"executable /a\\\\b\\n\nsource itimer\nunit us\nperiod 10\nsetting TAU_EBS_EXE /x\nnote c\n",
    "map": b"ebs-map 1\nmodule 0 5 10 40 10 ab12 0 0 /a b\nunload 1 10\nmodule 1 6 10 30 0 - 7 8 [vdso]\n"
    b"module 2 6 20 50 0 - 0 0 [anon]\n",
}

for kind, seed in SEEDS.items():
    corpus = pathlib.Path(sys.argv[1], f"{kind}-corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "seed").write_bytes(seed)
