"""Writes a first input for each fuzz target, into DIR/KIND-corpus."""

import pathlib
import platform
import struct
import sys


def block(checksum, records):
    header = struct.pack("<IIIIQQQ", 0x4B4C42EB, len(records), checksum, 0, 5000, 1_000_000, 1000)
    return header + records + bytes(-len(records) % 8)


def unwind_tables():
    """An index, a CIE and an FDE for the 255 bytes from the index on, with a realigned frame in it."""
    sp, fp, link = (31, 29, 30) if platform.machine() == "aarch64" else (7, 6, 16)
    cie = b"\0\0\0\0\1zR\0" + bytes([1, 0x78, link, 1, 0x1B, 0x0C, sp, 8, 0x80 | link, 1, 0, 0])
    rows = bytes([0x41, 0x0E, 16, 0x80 | fp, 2, 0x43, 0x0A, 0x0D, fp, 0x44, 0x0B, 0x42])
    rows += bytes([0x10, fp, 2, 0x70 + fp, 0, 0x0F, 3, 0x70 + fp, 0x78, 6])
    rows += bytes([0x48, 0x0F, 7, 0x70 + sp, 8, 0x3F, 0x33, 0x1A, 0x22, 0x96])
    fde = struct.pack("<IiIB", 28, -52, 255, 0) + rows
    index = b"\1\x1b\3\x3b" + struct.pack("<iIii", 16, 1, 0, 44)
    return index + b"".join(struct.pack("<I", len(entry)) + entry for entry in (cie, fde))


def elf_file():
    """One loaded segment, with a build-id and unwind tables."""
    note, tables = struct.pack("<III4s8s", 4, 8, 3, b"GNU", b"build-id"), unwind_tables()
    segments = [(1, 0, 256 + len(tables)), (4, 232, len(note)), (0x6474E550, 256, 20)]
    header = struct.pack("<32sQ14xHH6x", b"\x7fELF\2\1\1", 64, 56, len(segments))
    table = b"".join(struct.pack("<II6Q", kind, 5, at, at, at, size, size, 4) for kind, at, size in segments)
    return header + table + note + tables


SETTINGS = b"""TAU_SAMPLING=1
TAU_EBS_SOURCE=cputime
TAU_EBS_PERIOD=250
TAU_EBS_UNWINDS=0
PROFILEDIR=a/b
PMI_RANK=x
PMI_SIZE=4
PMIX_RANK=x
PMIX_NAMESPACE=n
SLURM_PROCID=1
SLURM_NTASKS=2
SLURM_JOB_ID=7
SLURM_STEP_ID=0
SLURM_RESTART_COUNT=1
EBS_RUN=1:1:2:4:ab:cd:0:ef:run:/a
\f# a comment
export tau_ebs_unwind_depth = "12" # another
TAU_EBS_RESOLUTION=file
"""
RECORDS = bytes.fromhex("01000107 c2ff02ffc00100 c800 81ff04 0402026401 05020164 0302050908070605 060000")
SEEDS = {
    "cfi": unwind_tables() + b"\x0c",
    "elf": elf_file(),
    "settings": SETTINGS,
    "trace_raw": b"EBSRAW\r\n" + struct.pack("<IIQ", 1, 24, 0)
    + block(1, RECORDS) + block(0, b"\xc0\0\2\0\1\1"),
    "trace_def": b"ebs-def 1\nrun a\nrun-reused 1\nrank 1\nranks 4\nleader b\nrole helper\nclock 5 9\n"
    b"executable /a\\\\b\\n\nsource itimer\nunit us\nperiod 10\nsetting TAU_EBS_EXE /x\nnote c\n",
    "trace_map": b"ebs-map 1\nmodule 0 5 10 40 10 ab12 0 0 /a b\nunload 1 10\n"
    b"module 1 6 10 30 0 - 7 8 [vdso]\nmodule 2 6 20 50 0 - 0 0 [anon]\n",
}

for kind, seed in SEEDS.items():
    corpus = pathlib.Path(sys.argv[1], f"{kind}-corpus")
    corpus.mkdir(parents=True, exist_ok=True)
    (corpus / "seed").write_bytes(seed)
