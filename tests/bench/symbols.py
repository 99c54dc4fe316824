#!/usr/bin/env python3
"""Times the symbolizer beside llvm-symbolizer on random addresses, and compares their answers."""

import argparse
import collections
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from typing import Dict, List, NamedTuple, Optional, Set, Tuple

LONG_STRING = "__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"


class Frame(NamedTuple):
    function: str
    file: str
    line: int


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def random_addresses(binary: str, count: int, seed: int) -> List[int]:
    text = re.search(r"\.text +\w+ +(\w+) +\w+ +(\w+)", output_of("readelf", "-SW", binary))
    if not text:
        sys.exit(f"{binary} has no .text section")
    start, size = int(text[1], 16), int(text[2], 16)
    return sorted(random.Random(seed).sample(range(start, start + size), min(count, size)))


def measure(command: List[str], listing: str) -> Tuple[float, float]:
    """Returns the CPU seconds and the peak resident megabytes."""
    with open(listing) as addresses:
        process = subprocess.Popen(command, stdin=addresses, stdout=subprocess.DEVNULL,
                                   stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def our_stacks(output: str) -> List[List[Frame]]:
    blocks = ([line.split("\t") for line in block.split("\n")] for block in output.split("\n\n")[:-1])
    return [[Frame(row[0], row[1], int(row[2])) for row in block] for block in blocks]


def peer_stacks(output: str) -> List[List[Frame]]:
    stacks = []
    for block in output.split("\n\n")[:-1]:
        lines = block.split("\n")
        places = (place.rsplit(":", 2) for place in lines[1::2])
        stacks.append([Frame(name, file, int(line))
                       for name, (file, line, _) in zip(lines[::2], places)][::-1])
    return stacks


def readable_names(stacks: List[List[Frame]]) -> Dict[str, str]:
    """Demangles with c++filt, since LLVM's demangler spells many names differently."""
    symbols = sorted({frame.function for stack in stacks for frame in stack})
    stems = "".join(re.sub(r"^(_Z\w+)\..*", r"\1", symbol) + "\n" for symbol in symbols)
    text = output_of("c++filt", "--no-verbose", "--no-recurse-limit", text=stems)
    text = re.sub(r"\[abi:\w+\]", "", text)
    text = text.replace(LONG_STRING + " >", "string>").replace(LONG_STRING, "string")
    return dict(zip(symbols, text.splitlines()))


def same_function(ours: str, theirs: str) -> bool:
    """We drop return types, and add scopes. Without a linkage name, only overloads have parameters."""
    if "(" not in theirs:
        ours = re.sub(r"(?<=\w)\(.*\)$", "", ours)
    ours = re.sub(r"\(line \d+\)$", "", ours)
    if ours in theirs or ours.endswith(theirs.split(".")[0]):
        return True
    last = re.search(r"(operator\W+?|[~\w]+)(<.*>)?$", ours)
    return bool(last and last[1] in theirs)


def aliased_symbols(binary: str) -> Set[str]:
    """Those that share their address with another."""
    by_address = collections.defaultdict(set)
    for line in output_of("nm", "--defined-only", binary).splitlines():
        address, _, name = line.split(maxsplit=2)
        by_address[address].add(name)
    return {name for names in by_address.values() if len(names) > 1 for name in names}


def difference(ours: List[Frame], theirs: List[Frame], names: Dict[str, str],
               aliased: Set[str]) -> Optional[str]:
    if len(ours) != len(theirs):
        return "number of frames"
    for our, their in zip(ours, theirs):
        if our.line != their.line:
            return "line"
        if our.line and not os.path.normpath(their.file).endswith(os.path.normpath(our.file)):
            return "file"
    for our, their in zip(ours[::-1], theirs[::-1]):
        if their.function != "??" and not same_function(our.function, names[their.function]):
            is_alias = their is theirs[0] and their.function in aliased
            return "name for code that has several" if is_alias else "function"
    return None


def compare(binary: str, addresses: List[int], our_output: str, peer_output: str) -> None:
    theirs = peer_stacks(peer_output)
    names, aliased = readable_names(theirs), aliased_symbols(binary)
    differences = collections.defaultdict(list)
    for address, our, their in zip(addresses, our_stacks(our_output), theirs):
        differences[difference(our, their, names, aliased)].append(address)
    print(f"same answers: {len(differences.pop(None, []))} of {len(addresses)}")
    for kind, where in differences.items():
        examples = " ".join(map(hex, where[:: max(1, len(where) // 4)]))
        print(f"different {kind}: {len(where)}, such as {examples}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", help="tests/symbols/symbolize, in the build directory")
    parser.add_argument("binary", help="a binary with DWARF, or a debug file")
    parser.add_argument("--addresses", type=int, default=100_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peer", default="llvm-symbolizer")
    options = parser.parse_args()

    status = os.stat(options.binary)
    ours = [options.driver, options.binary, "-", str(status.st_size), str(status.st_mtime_ns)]
    peer = [options.peer, "--inlines", f"--obj={options.binary}"]
    addresses = random_addresses(options.binary, options.addresses, options.seed)
    text = "".join(f"{address:#x}\n" for address in addresses)
    with tempfile.NamedTemporaryFile("w") as listing:
        print(text, end="", file=listing, flush=True)
        pairs = [(measure(ours, listing.name), measure(peer, listing.name))
                 for _ in range(options.runs)]
    for name, runs in zip(("ebs", options.peer), zip(*pairs)):
        seconds, megabytes = map(statistics.median, zip(*runs))
        print(f"{name}: {seconds:.3f} s of CPU time, {megabytes:.0f} MB")
    print(f"speed-up: {statistics.median(their[0] / our[0] for our, their in pairs):.1f}x")
    compare(options.binary, addresses, output_of(*ours, text=text),
            output_of(*peer, "--no-demangle", text=text))


if __name__ == "__main__":
    main()
