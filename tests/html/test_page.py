"""The HTML report, in a browser, on made-up runs whose right figures are known."""

import os
import pathlib
import random
import re
import shutil

import pytest

import harness
from runs import Linked, hybrid_run, unbalanced_run
from traces import Library, Process, library

# WebDriver's codes for keys.
TAB, ENTER, SHIFT, ESCAPE, LEFT, UP, RIGHT, DOWN = "\ue004\ue007\ue008\ue00c\ue012\ue013\ue014\ue015"
MARKUP = "</script><img src=x onerror=alert(1)><!--"


def functions(page):
    """{name: (self, total)}"""
    page.press("2")
    return {row[0]: (row[2], row[4]) for row in page.table()}


def percent(text):
    return float(text.rstrip("%"))


def two_phases():
    for rank in range(2):
        thread = Process(pid=10 + rank, rank=rank, ranks=2).thread()
        thread.sample("start solve", 100).sample("start exchange" if rank else "start multiply", 100).save()


def thread_in(source):
    harness.run("gcc", "-g", "-shared", "-fPIC", "-Wl,--build-id", source, "-o", "code.so")
    return Process(module=Library(pathlib.Path("code.so").resolve())).thread()


def test_functions_of_like_named_files_have_a_row_each(show):
    for folder in "ab":
        os.mkdir(folder)
        pathlib.Path(folder, "util.h").write_text("static void relax(void) {}\n")
        pathlib.Path(f"{folder}.c").write_text(f'#include "{folder}/util.h"\n')
    harness.run("gcc", "-g", "-shared", "-fPIC", "-Wl,--build-id", "a.c", "b.c", "-o", "code.so")
    process = Process(module=Library(pathlib.Path("code.so").resolve()))
    found = re.findall(r"(\w+) t relax", harness.run("nm", "code.so").stdout)
    first, second = (process.bias + int(address, 16) + 1 for address in found)
    process.thread().sample([first], 30).sample([second], 10).save()
    page = show()
    page.press("2")
    assert [(row[0], row[2]) for row in page.table()] == [("relax", "30.0 ms"), ("relax", "10.0 ms")]


def test_summary_of_an_unbalanced_run(show):
    unbalanced_run()
    page = show()
    assert page.texts("#duration p") == ["100 ms", "3 ranks · 3 threads"]
    assert page.texts("#categories .legend") == ["Work50.0%", "MPI50.0%"]
    assert page.texts("#balance p") == ["30.0 ms30.0%", "rank 2 does 1.60× the mean work"]
    assert page.texts("#inspector .entry") == ["solve40.0%", "multiply10.0%", "MPI_Wait50.0%"]
    assert page.texts("#lane-names div") == ["All threads", "rank 0", "rank 1", "rank 2"]
    assert not page.texts(".warnings")
    page.press("3")
    assert [row[3:] for row in page.table()] == [
        ["20.0 ms", "80.0 ms", "0.40×"], ["50.0 ms", "50.0 ms", "1.00×"], ["80.0 ms", "20.0 ms", "1.60×"]]
    page.find("#categories .legend:last-child").click()
    assert functions(page)["start"] == ("", "150 ms")
    assert "solve" not in functions(page)


def test_timeline_shows_when_each_rank_waited(show):
    unbalanced_run()
    is_blue = """const canvas = document.getElementById("lanes");
        const [red, , blue] = canvas.getContext("2d").getImageData(
            arguments[0] * canvas.width, (arguments[1] + 0.5) / 3 * canvas.height, 1, 1).data;
        return blue > red"""
    page = show()
    assert [page.run(is_blue, 0.35, rank) for rank in range(3)] == [False, True, True]
    assert [page.run(is_blue, 0.65, rank) for rank in range(3)] == [False, False, True]
    page.messages()  # a hint about reading pixels back


def test_recursion_counts_once(show):
    Process().thread().sample("start solve multiply solve multiply solve", 3).sample("start", 1).save()
    page = show()
    assert functions(page) == {
        "solve": ("3.00 ms", "3.00 ms"), "start": ("1.00 ms", "4.00 ms"), "multiply": ("", "3.00 ms")}
    page.press(ENTER)
    assert page.texts("#inspector section:nth-last-child(2) .entry") == ["start75.0%", "multiply75.0%"]


def test_a_selection_filters_every_view(show):
    two_phases()
    page = show()
    page.drag((0.6, 0.25), (0.9, 0.25))
    assert page.labels(".frame") == ["All, 100.0%", "start, 100.0%", "multiply, 50.0%", "exchange, 50.0%"]
    assert float(page.texts("#duration .figure")[0].split()[0]) == pytest.approx(60, abs=1)
    assert not page.texts(".estimate")
    page.find("#lane-names div:last-child").click()
    assert set(functions(page)) == {"start", "exchange"}
    assert page.texts("#hottest .link") == ["exchange"]
    page.press(ESCAPE)
    assert functions(page)["solve"] == ("200 ms", "200 ms")


def test_flame_graph_zooms_searches_and_inverts(show):
    unbalanced_run()
    page = show()
    assert not page.labels("[aria-label^=progress]")
    page.find("[aria-label^=MPI_Wait]").click()
    assert page.labels("[aria-label^=progress]") == ["progress, 40.0%"]
    assert page.find("[aria-label^=MPI_Wait]").rect["width"] == page.find(".flame").rect["width"]
    page.press(ESCAPE, "/", "^(SOL|mul)")
    assert page.labels(".frame.found") == ["solve, 40.0%", "multiply, 10.0%"]
    assert page.texts("#matches") == ["50.0%"]
    page.press(ESCAPE, "[blocked]")
    assert page.texts("#matches") == ["10.0%"]
    page.find("[data-key='option Bottom up']").click()
    assert sorted(page.labels("[aria-level='2']")) == [
        "[blocked], 10.0%", "multiply, 10.0%", "progress, 40.0%", "solve, 40.0%"]


def test_keyboard_alone(show):
    two_phases()
    page = show()
    page.press("1", DOWN, DOWN, RIGHT, ENTER)
    assert page.texts("#inspector h2") == ["multiply"]
    assert page.labels(".frame:not(.caller)") == page.labels(":focus") == ["multiply, 25.0%"]
    page.press(ESCAPE, "t", LEFT, UP)
    assert page.labels(".frame")[2:] == ["exchange, 100.0%"]
    page.press(LEFT * 19)
    page.press(RIGHT * 4, holding=SHIFT)
    assert page.labels(".frame")[2:] == ["solve, 100.0%"]
    assert float(page.texts("#duration .figure")[0].split()[0]) == pytest.approx(50, abs=1)
    page.press(ENTER)
    assert page.texts("#lane-names div") == ["rank 1"]

    page.press(ESCAPE, ESCAPE, "2")
    page.press(TAB * 7, holding=SHIFT)
    page.press(ENTER)
    assert [row[0] for row in page.table()] == ["exchange", "multiply", "solve", "start"]
    page.press(ENTER)
    assert [row[0] for row in page.table()] == ["start", "solve", "multiply", "exchange"]
    page.press(TAB, holding=SHIFT)
    page.press(RIGHT)
    assert page.texts(":focus") == page.texts(".tab[aria-selected=true]") == ["Ranks"]
    page.press("?")
    assert page.find("#help").is_displayed()


def test_light_and_dark(show):
    two_phases()
    page = show()

    def is_dark():
        return int(re.findall(r"\d+", page.find("body").value_of_css_property("background-color"))[0]) < 128

    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        assert is_dark() == (scheme == "dark")
        assert page.find(".frame").value_of_css_property("background-color") != "rgba(0, 0, 0, 0)"
    page.press("d")
    assert is_dark()


def test_names_stay_text_and_nothing_is_fetched(show, chromium):
    module = library().changed("odd.so", "--strip-debug", f"--redefine-sym=solve={MARKUP.replace(' ', '/')}",
                               "--redefine-sym=multiply=line\nbreak\udcff")
    process = Process(module=module, host=MARKUP, note=MARKUP, executable="/<b>&amp;")
    process.thread().sample("start solve", 2).sample("start multiply").save()
    chromium.requests()
    page = show()
    assert list(functions(page)) == [MARKUP.replace(" ", "/"), r"line\x0abreak\xff", "start"]
    assert page.texts("h1, title") == ["<b>&amp; · ebs", "<b>&amp;"]
    assert page.texts(".warnings") == [f"Note: {MARKUP}"]
    for view in "12345":
        page.press(view, ENTER)
        assert not page.texts("img")
    fetched = [url for url in page.requests() if not url.startswith(("data:", "chrome"))]
    assert fetched == [pathlib.Path("report.html").resolve().as_uri()]
    assert not re.search("https?:", pathlib.Path("report.html").read_text())


def test_source_has_heat_and_only_nearby_text(show):
    source = pathlib.Path("code.c").resolve()
    lines = [f"// {MARKUP}", "int solve(void) { return 1; }", "// far away", "int start(void) { return 2; }"]
    source.write_text(lines[0] + "\n" + ("\n" * 31).join(lines[1:]) + "\n")
    os.utime(source, (0, 0))
    thread_in(source).sample("start solve", 3).sample("start").save()
    page = show()
    page.press("4")
    rows = {row[3]: row for row in page.table()}
    assert rows["1"][4] == f"// {MARKUP}"
    assert rows["2"] == ["", "3.00 ms", "75.0%", "2", "int solve(void) { return 1; }"]
    assert rows["64"][:3] == ["100.0%", "1.00 ms", "25.0%"]
    assert "33" not in rows and not page.texts(".estimate")
    os.utime(source, (20, 20))
    [modules] = pathlib.Path().glob("ebstrace.map.*")
    modules.write_text(modules.read_text().replace(" 0 0 /", f" 0 {10 * 10**9} /"))
    show().press("4")
    assert page.texts(".estimate") == ["Newer than its binary"]
    source.touch()
    show().press("4")
    assert page.texts(".estimate") == ["Changed since the run"]
    source.unlink()
    show().press("4")
    assert [row[3:] for row in page.table()] == [["2", "// in solve"], ["64", "// in start"]]


def test_blocked_time_is_the_self_of_the_function_that_waited(show):
    Process().thread().sample("start solve", 10).blocked("start solve", 30_000).save()
    found = functions(show())
    assert found["solve"] == ("40.0 ms", "40.0 ms") and found["[blocked]"][0] == ""


def test_waiting_workers_do_not_divide_a_serial_saving(show):
    hybrid_run()
    assert "30.0 ms" in show().find("#balance").text


def test_a_line_that_functions_share_counts_each_stack_once(show):
    source = pathlib.Path("code.c").resolve()
    source.write_text("int a(void) { return 1; } int b(void) { return 2; }\nint c(void) { return 3; }\n")
    thread_in(source).sample("a c").sample("b c").sample("a b c").sample("c").save()
    page = show()
    page.press("4")
    assert [row[:4] for row in page.table()] == [["75.0%", "", "", "1"], ["", "4.00 ms", "100.0%", "2"]]


def test_gpu_streams_kernels_and_stalls(show):
    shutil.copytree(harness.TESTS / "gpu" / "recorded", "traces", copy_function=shutil.copyfile)
    page = show("traces")
    assert page.texts("#lane-names div")[-2:] == ["GPU 0 stream 7", "GPU 0 stream 13"]
    page.press("5", ENTER)
    assert page.table()[0] == ["add", "11.7 ms", "56.3%", "40", "293 µs", "", "long_scoreboard"]
    assert page.texts(".reason")[0].startswith("long_scoreboard88.9%waiting on memory")
    page.press("4")
    assert [row[3] for row in page.table() if row[4] == "21"] == ["long_scoreboard"]
    page.find("#lane-names div:last-child").click()
    page.press("5")
    assert "add" not in [row[0] for row in page.table()]
    show("traces", "--name=add(").press("5")
    assert [row[0] for row in page.table()] == ["add"]


def test_openacc_is_in_the_timeline_and_counts_nowhere_else(show):
    shutil.copytree(harness.TESTS / "openacc" / "recorded", "traces", copy_function=shutil.copyfile)
    page = show("traces")
    assert page.texts("#lane-names div")[-1] == "thread 0 OpenACC"
    assert {"OpenACC", "Transfers"} <= set(page.texts(".legend"))
    page.press("5")
    assert len(page.table()) == 5 and not any("OpenACC" in row[0] for row in page.table())


def test_filters_counters_and_losses(show):
    for rank in (0, 2):
        process = Process(pid=10 + rank, rank=rank, ranks=3, source="PAPI_TOT_INS", unit="events")
        process.thread(weight=5000).sample("solve", 100).sample("multiply", 100).save(killed=rank == 2)
    page = show("--time=0.15-0.17")
    assert functions(page) == {"multiply": ("200 k", "200 k")}
    assert page.texts("#duration .figure") == ["20.0 ms"]
    assert page.texts("#axis span")[0] == "0.150 s"
    assert page.texts(".warnings b") == ["Selected: ", "Missing: ", "Cut short: "]


def test_a_run_without_samples(show):
    Linked().thread().save()
    page = show()
    page.press("t", RIGHT, DOWN, ENTER, "2", "3", "4")
    assert page.texts("#view") == ["Nothing was sampled in this selection."]


def test_a_report_that_was_cut_says_so(show):
    two_phases()
    page = show()
    pathlib.Path("cut.html").write_bytes(pathlib.Path("report.html").read_bytes()[:-300])
    page.open("cut.html")
    assert "the file is cut short" in page.find("#failure").text
    assert page.messages()


def test_very_many_stacks_are_bounded_and_still_add_up(show):
    """Each of 30,000 samples has a path of its own, 30 deep. They end 1:3 in two functions."""
    choices = random.Random(1)
    thread = Process().thread()
    for i in range(30_000):
        path = choices.choices(("solve", "host"), k=28)
        thread.sample(["start", *path, "multiply" if i % 4 else "exchange"])
    thread.save()
    page = show("-j1")
    totals = functions(page)
    assert (totals["exchange"][0], totals["multiply"][0]) == ("7.50 s", "22.5 s")
    assert totals["start"][1] == "30.0 s"
    assert "[omitted]" in totals and page.texts(".warnings b") == ["Omitted: "]
    harness.run("ebs_report", "-j3", "-o", "again.html")
    assert pathlib.Path("again.html").read_bytes() == pathlib.Path("report.html").read_bytes()


def test_many_ranks_are_thinned_and_say_so(show):
    """300 ranks, with more distinct stacks in each slice of time than there is room for."""
    choices = random.Random(1)
    first = Process(pid=1000, rank=0, ranks=1)
    thread = first.thread()
    for i in range(6000):
        thread.sample([*choices.choices(("solve", "host"), k=9), "multiply" if i % 4 else "exchange"])
    thread.save()
    for rank in range(1, 300):
        os.link(thread.path, Process(pid=1000 + rank, rank=rank).path("raw"))
    page = show()
    assert pathlib.Path("report.html").stat().st_size < 10_000_000
    assert functions(page)["exchange"][0] == "450 s" and not page.texts(".estimate")
    page.drag((0.2, 0.1), (0.7, 0.6))
    assert page.texts(".estimate") == ["≈ estimated"]
    assert {row[0]: percent(row[3]) for row in page.table() if row[3]} == {
        "exchange": pytest.approx(25, abs=0.5), "multiply": pytest.approx(75, abs=0.5)}


def test_it_takes_no_view_or_gpu_metric():
    two_phases()
    for option in ("--view=tree", "--metric=gpu-time"):
        assert "--format=html" in harness.run("ebs_report", "-o", "x.html", option, status=2).stderr
    assert not pathlib.Path("x.html").exists()
