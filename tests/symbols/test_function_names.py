"""The names that users see, with DWARF and without."""

import ctypes
import json
import os
import pathlib
import platform
import re
import shutil

import pytest

from harness import require, run, sample
from symbolizer import (CROSS, identity, marks, names, program, resolve, resolve_recorded, symbols)


def one_each(**expected):
    return {label: {name} for label, name in expected.items()}


def mapping(pattern):
    """The bounds and path of a mapping of this process."""
    maps = pathlib.Path("/proc/self/maps").read_text()
    found = re.search(rf"^(\w+)-(\w+) .* (\S*{pattern})$", maps, re.MULTILINE)
    if not found:
        pytest.skip(f"nothing like {pattern} is mapped")
    return int(found[1], 16), int(found[2], 16), found[3]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_c(debug):
    binary = program("names.c", debug)
    assert any(name.startswith("cloned.") for name in symbols(binary))
    assert names(binary) == one_each(
        a="a", f="f", i="i", cloned="cloned", split="split", alias="public_name"
    )


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("flags", ["-g", "-gsplit-dwarf"])
def test_cxx(compiler, flags):
    binary = program("names.cpp", flags, compiler=compiler)
    found = names(binary)
    [first], [second] = found.pop("first_lambda"), found.pop("second_lambda")
    assert first != second
    for name in first, second:
        assert re.fullmatch(r"physics::solve\(int\)::.+::operator\(\).*", name)

    parameters = "()" if compiler == "clang++" else ""  # gcc gives these no linkage name
    assert found == one_each(
        constructor="physics::Grid::Grid()",
        operator="physics::Grid::operator|(int) const",
        member="physics::Grid::step(int)",
        template="physics::twice<long>(long)",
        string="physics::title(std::string const&)",
        static=f"physics::helper{parameters}",
        anonymous=f"physics::(anonymous namespace)::Hidden::run{parameters}",
    )

    sites = [mark.address for mark in marks(binary) if mark.label == "member"]
    frames = [stack[-1] for stack in resolve(binary, sites)]
    assert [frame.inlined for frame in frames] == [True] * 20 + [False]
    assert len({(frame.function_file, frame.function_line) for frame in frames}) == 1


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-gsplit-dwarf"])
def test_static_overloads_are_apart(flags):
    assert names(program("overloads.cpp", flags)) == one_each(
        int="step(int)",
        double="step(double)",
        inlined="step(line 5)",
        both="step(long)",
        member="(anonymous namespace)::Grid::at()",
        const="(anonymous namespace)::Grid::at() const",
    )


@pytest.mark.parametrize("compiler, debug", [("g++", "-g0"), ("clang++", "-gline-tables-only")])
def test_cxx_from_symbols(compiler, debug):
    found = names(program("names.cpp", debug, compiler=compiler))
    assert found["operator"] == {"physics::Grid::operator|(int) const"}
    assert found["template"] == {"physics::twice<long>(long)"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_fortran(level):
    binary = program("names.F90", level, "-fopenmp", compiler="gfortran")
    assert names(binary) == one_each(
        program="weather",
        module="solver::relax",
        contained="solver::relax::sweep",
        openmp="solver::relax [OpenMP]",
        external="legacy",
    )
    marked = marks(binary)
    stacks = resolve(binary, [mark.address for mark in marked])
    assert [stack[-1].line for stack in stacks] == [mark.line for mark in marked]


@pytest.mark.parametrize("flags", ["-O0 -g0", "-O0 -g", "-O2 -g"])
def test_fortran_submodules(flags):
    assert names(program("submodules.F90", *flags.split(), "-fopenmp", compiler="gfortran")) == one_each(
        declared="solver::relax",
        openmp="solver::relax [OpenMP]",
        own="solver.impl::helper",
        nested="solver::smooth",
    )


@pytest.mark.parametrize("compiler, debug", [("g++", "-g"), ("g++", "-g0"), ("clang++", "-g")])
def test_openmp(compiler, debug):
    if compiler == "clang++":
        require(compiler)
        pathlib.Path("empty.c").write_text("int main() {}")
        if run("clang", "-fopenmp", "empty.c", status=None).returncode != 0:
            pytest.skip("LLVM's OpenMP is not installed")
    on_host = ["-foffload=disable"] if compiler == "g++" else []
    binary = program("openmp.cpp", debug, "-fopenmp", *on_host, compiler=compiler)
    # Older clang does not record which instance of a template a body is from.
    unknown = "physics::kernel<...> [OpenMP]" if ".omp_outlined." in symbols(binary) else None
    assert names(binary) == one_each(
        loop="compute [OpenMP]",
        task="compute [OpenMP]",
        in_target="offload [OpenMP]",
        after_target="offload [OpenMP]",
        int=unknown or "physics::kernel<int>(char const*) [OpenMP]",
        long=unknown or "physics::kernel<long>(char const*) [OpenMP]",
    )


def test_like_named_headers_are_apart_unless_they_are_one_file():
    for directory in "ab":
        os.mkdir(directory)
        pathlib.Path(directory, "util.h").write_text(
            "static void relax(void) { for (volatile int i = 0; i < 30000000; i++); }\n"
        )
    os.symlink("a", "link")
    for unit in "a", "b", "link":
        pathlib.Path(f"{unit}.c").write_text(f'#include "{unit}/util.h"\nvoid in_{unit}() {{ relax(); }}\n')
    main = "void in_a(), in_b(), in_link(); int main() { in_a(), in_b(), in_link(); }"
    pathlib.Path("main.c").write_text(main)
    run("gcc", "-g", "a.c", "b.c", "link.c", "main.c")
    sample("./a.out")

    def rows(view):
        [table] = json.loads(run("ebs_report", f"--view={view}", "--format=json").stdout)["tables"]
        return [row for row in table["rows"] if row["function"] == "relax"]

    functions = rows("functions")
    assert len(functions) == 2
    assert {row["file"] for row in rows("lines")} == {os.path.abspath(f"{name}/util.h") for name in "ab"}
    run("ebs_pack", "--no-sources", ".")
    os.remove("link")
    assert rows("functions") == functions


def test_a_header_is_one_file_though_its_paths_are_relative():
    for directory in "inc", "sub":
        os.mkdir(directory)
    pathlib.Path("inc/util.h").write_text("static void relax() { for (volatile int i = 0; i < 3e7; i++); }\n")
    pathlib.Path("sub/a.c").write_text('#include "util.h"\nvoid a() { relax(); }\n')
    pathlib.Path("main.c").write_text('#include "util.h"\nvoid a(); int main() { a(), relax(); }\n')
    run("gcc", "-g", "-c", "-I../inc", f"-ffile-prefix-map={os.path.abspath('sub')}=.", "a.c", cwd="sub")
    run("gcc", "-g", "-Iinc", f"-ffile-prefix-map={os.getcwd()}=.", "main.c", "sub/a.o")
    sample("./a.out")
    [table] = json.loads(run("ebs_report", "--view=functions", "--format=json").stdout)["tables"]
    assert [row["function"] for row in table["rows"]].count("relax") == 1


def test_symbols_of_other_compilers():
    long_name = "k" * 3000
    expected = {
        "__solver_MOD_relax": "solver::relax",
        "__solver.part_MOD_relax.constprop.0": "solver.part::relax",
        "solver_mp_relax_": "solver::relax",
        "solver_mp_relax_.DIR.OMP.PARALLEL.2": "solver::relax [OpenMP]",
        "work.omp_outlined": "work [OpenMP]",
        "work.isra.0.cold": "work",
        "_Z4worki.part.0": "work(int)",
        "work.llvm.1234": "work",
        "gmp_mp_add": "gmp_mp_add",
        "main.main": "main.main",
        "_Znot_mangled": "_Znot_mangled",
        f"_Z3000{long_name}v": f"{long_name}()",
    }
    code = (f".type {name}, %function\n{name}: nop\n.size {name}, .-{name}\n" for name in expected)
    pathlib.Path("code.s").write_text("".join(code))
    run("gcc", "-shared", "-nostdlib", "code.s")
    addresses = symbols("a.out")
    stacks = resolve("a.out", [addresses[name] for name in expected])
    assert [stack[0].function for stack in stacks] == list(expected.values())


def test_fortran_modules_known_only_from_linkage_names():
    pathlib.Path("code.c").write_text(
        'void relax(void) __asm__("solver_relax_"); void relax(void) {}\n'
        'void sweep(void) __asm__("solver_mp_sweep_"); void sweep(void) {}\n'
    )
    run("gcc", "-g", "-dA", "-S", "code.c")
    code = pathlib.Path("code.s")
    fortran, count = re.subn(r"0x\w+(\s+\S+ DW_AT_language)", r"0x0e\1", code.read_text())
    assert count == 1
    code.write_text(fortran)
    run("gcc", "-shared", "-nostdlib", code)
    stacks = resolve("a.out", sorted(symbols("a.out").values()))
    assert [stack[0].function for stack in stacks] == ["solver::relax", "solver::sweep"]


@pytest.mark.parametrize("with_debug_package", [True, False])
def test_public_names_in_libc(with_debug_package):
    libc = mapping(r"/libc[.-][^/\n]*")[2]
    if not with_debug_package:
        run("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", libc, "libc")
    wanted = ["nanosleep", "malloc", "free", "read", "puts", "fopen", "pthread_mutex_lock", "qsort"]
    addresses = {name.split("@")[0]: at for name, at in symbols(libc, "-D").items() if "@@" in name}
    stacks = resolve(libc if with_debug_package else "libc", [addresses[name] for name in wanted])
    assert [stack[0].function for stack in stacks] == wanted
    if with_debug_package and not stacks[0][0].file:
        pytest.skip("libc's debug package is not installed")


@pytest.mark.parametrize("prefix, flags", [
    ("", "-Wl,-z,lazy"),
    ("", "-Wl,-z,now"),
    ("", "-fuse-ld=lld"),
    ("", "-Wl,-z,ibtplt"),
    (CROSS, "-no-pie"),
    (CROSS, "-no-pie -Wl,-z,force-bti,-z,pac-plt"),
])
def test_plt_stubs(prefix, flags):
    require(f"{prefix}objdump", *(["ld.lld"] if "lld" in flags else []))
    binary = program("lines.c", *flags.split(), compiler=f"{prefix}gcc")
    listing = run(f"{prefix}objdump", "-d", binary).stdout
    stubs = {name: int(at, 16) for at, name in re.findall(r"(\w+) <(\w+@plt)>:", listing)}
    assert "printf@plt" in stubs
    for offset in 0, 5:
        stacks = resolve(binary, [address + offset for address in stubs.values()])
        assert [stack[0].function for stack in stacks] == list(stubs)


def test_plt_stubs_of_a_static_program():
    binary = program("lines.c", "-static")
    listing = run("objdump", "-h", binary).stdout
    size, start = (int(x, 16) for x in re.search(r" \.i?plt +(\w+) +(\w+)", listing).groups())
    found = {stack[0].function for stack in resolve(binary, range(start, start + size, 8))}
    assert {"strlen@plt", "strchr@plt" if platform.machine() == "x86_64" else "memchr@plt"} <= found


@pytest.mark.parametrize("flags", ["-Wl,--export-dynamic", "-static"])
def test_stripped_function_is_not_named_after_its_neighbour(flags):
    binary = program("lines.c", flags)
    shutil.copy(binary, "app")
    run("strip", "app")
    address = next(mark.address for mark in marks(binary) if mark.label == "inner")
    [frame], [nowhere] = resolve("app", [address, 1 << 40])
    assert (frame.function, frame.named) == (f"app+{symbols(binary)['outer']:#x}", False)
    assert (nowhere.function, nowhere.named) == ("app", False)


def test_vdso():
    start, end, _ = mapping(r"\[vdso\]")
    pathlib.Path("vdso").write_bytes(ctypes.string_at(start, end - start))
    address = next(at for name, at in symbols("vdso", "-D").items() if "clock_gettime" in name)
    [[frame]], problem = resolve_recorded(["[vdso]", identity("vdso")[1], 0, 0], [address])
    assert frame.function.endswith("clock_gettime") and problem == ""

    [[frame]], problem = resolve_recorded(["[vdso]", "0123456789", 0, 0], [address])
    assert frame.function == "[vdso]" and "another kernel" in problem


def test_anonymous_code():
    [[frame]], problem = resolve_recorded(["[anon]", "-", 0, 0], [64])
    assert (frame.function, frame.named, problem) == ("[anon]", False, "")
