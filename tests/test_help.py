"""What a newcomer asks the command itself."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import cpsparql
from cpsparql.cli import main
from tests.support import EXAMPLES, ROOT, cli

ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONPATH": str(ROOT),
}


def shell(script, folder=None):
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", script], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )


def test_every_command_has_examples_that_run(tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    for name in sorted(main.commands, key=lambda name: name != "train"):
        examples = re.findall(r"^ +(cpsparql .*)", cli(name, "--help").stdout.partition("Example")[2], re.MULTILINE)
        assert examples, name
        for example in examples * (name != "serve"):
            assert (done := shell(example, tmp_path)).returncode == 0, f"{example}\n{done.stderr}"


def test_the_version():
    assert cli("--version").stdout == f"cpsparql, version {cpsparql.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("le", "plain,learn"),
        ("query exa", "file,exa"),
        ("compile a --emit fu", "plain,full"),
        ("train r --model centr", "plain,centroid-mf"),
        ("evaluate r --metric nd", "plain,ndcg"),
        ("evaluate r --split co", "plain,cold-start"),
        ("evaluate r --protocol r", "plain,rated-test-items"),
        ("learn r --features fa", "plain,factual"),
    ],
)
def test_completion(typed, expected):
    words = {"COMP_WORDS": f"cpsparql {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = CliRunner().invoke(main, prog_name="cpsparql", env=words | {"_CPSPARQL_COMPLETE": "bash_complete"})
    assert done.stdout.split() == [expected]


def test_bash_takes_the_completion_script():
    script = 'eval "$(_CPSPARQL_COMPLETE=bash_source cpsparql)"; COMP_WORDS=(cpsparql que); COMP_CWORD=1'
    assert shell(f'{script}; _cpsparql_completion cpsparql; echo "${{COMPREPLY[@]}}"').stdout == "query\n"


@pytest.mark.parametrize(
    "command",
    [
        "--help",
        "query --help",
        "compile examples/giorgio.prefs --emit full",
        "query examples/giorgio.prefs --data examples/books.ttl --limit 0",
        "link examples/titles.csv --data examples/books.ttl",
    ],
)
def test_a_closed_pipe_is_quiet(command):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as output:
        arguments = ["cpsparql", *command.split()]
        done = subprocess.run(arguments, cwd=ROOT, env=ENVIRONMENT, stdout=output, stderr=subprocess.PIPE)
    assert done.stderr == b""
