"""The tutorial's commands and its fix work as written."""

import pathlib
import re

import harness


def test_the_tutorial():
    tutorial = (harness.TESTS.parent / "docs/tutorial.md").read_text()
    source = (harness.TESTS.parent / "examples/heat.c").read_text()
    old, new = ("".join(re.findall(rf"^[{sign}]( .*\n)", tutorial, re.M)) for sign in "-+")
    assert old in source
    pathlib.Path("heat.c").write_text(source)
    pathlib.Path("fixed.c").write_text(source.replace(old, new))
    commands = re.findall(r"^    \$ (.*)", tutorial, re.M)
    _, answer, overview, threads, listing, _, fixed_answer, diff = (
        harness.run("sh", "-c", command, timeout=300).stdout for command in commands
    )
    assert answer == fixed_answer and answer in tutorial
    assert re.search(r"total_heat +heat.c:(19|20)\n", overview)
    assert "balance would save" in threads
    assert re.search(r"% +20 +for \(int y", listing)
    assert re.search(r"\d  total_heat\n", diff)
