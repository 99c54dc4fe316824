"""Reads what ebs_report says of GPU work."""

import collections
import json
import re

import harness

Row = collections.namedtuple("Row", "seconds count samples bytes")


def folded(metric, directory="."):
    return harness.Profile(directory, f"--metric=gpu-{metric}")


def view(*options):
    return harness.run("ebs_report", "--view=gpu", *options).stdout


def table(*options):
    """The kernels, copies and memsets, by name."""
    rows = json.loads(view("--format=json", *options))["tables"][0]["rows"]
    return {
        row["operation"]: Row(row["microseconds"] / 1e6, row["count"], row["samples"] or 0, row["bytes"] or 0)
        for row in rows
    }


def counters(*options):
    """The rows of --view=gpu-metrics: by kernel, and by kernel and metric."""
    report = harness.run("ebs_report", "--view=gpu-metrics", "--format=json", *options).stdout
    bounds, *others = json.loads(report)["tables"]
    values = {(row["kernel"], row["metric"]): row for table in others for row in table["rows"]}
    return {row["kernel"]: row for row in bounds["rows"]}, values


def lost(text):
    return re.findall(r"^GPU lost: +(.*)", text, re.M)
