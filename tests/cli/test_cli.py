import json
import subprocess
import sys
from pathlib import Path

import pytest


def test_run(cli):
    assert cli("run", "dyck1", "(())", "( ) )", "").out == "true\t(())\nfalse\t( ) )\ntrue\t\n"
    assert cli("run", "dyck1", "()()", "", "--prefixes").out == "0101\t()()\n\t\n"
    assert cli("run", 'cr:n = #"a" - 2', "aba").out == "0\taba\n"
    assert cli("run", 'cr:n = #"a" - 2', "aba", "--prefixes").out == "-1,-1,0\taba\n"


def test_run_as_json(cli):
    lines = cli("run", "majority", "ab", "", "--json", "--prefixes").out.splitlines()
    assert list(map(json.loads, lines)) == [
        {"result": False, "word": "ab", "prefixes": [1, 0]},
        {"result": False, "word": "", "prefixes": []},
    ]
    assert json.loads(cli("run", 'cr:n = #"a"', 'a"a', "--json").out) == {"result": 2, "word": 'a"a'}


@pytest.mark.parametrize(
    "data",
    [b"a b a\n\n// note\nbb\n", b"\xef\xbb\xbfa b a\r\n\r\n// note\r\nbb", b" a\tb  a \r \r\t// note\rbb\xc2\xa0\r"],
)
def test_words_as_people_save_them(cli, data):
    Path("words.txt").write_bytes(data)
    for outcome in (cli("run", "majority", "--input", "words.txt"), cli("run", "majority", "--input", "-", stdin=data)):
        assert outcome.out == "true\ta b a\nfalse\t\nfalse\tbb\n"


def test_programs_as_people_save_them(cli):
    Path("p.cr").write_bytes('\ufeff\t#alphabet "α", "β" \r\n\r\n x\u00a0= #"α" > 1  // two\r\n'.encode())  # noqa: RUF001
    assert cli("run", "p.cr", "αβα").out == "true\tαβα\n"  # noqa: RUF001


def test_compile_info_run_verify(cli):
    assert "tested" in cli("compile", "dyck1", "-o", "model").out
    facts = json.loads(cli("info", "model", "--json").out)
    assert (facts["layers"], facts["width"]) == (2, len(facts["directions"]))
    assert cli("run", "model", "(())", "--prefixes").out == "0001\t(())\n"
    outcome = cli("verify", "model", "dyck1", "--json")
    assert (outcome.status, json.loads(outcome.out)["verdict"]) == (0, "proved")
    outcome = cli("verify", "model", 'cr:x = #"(" == #")"', "--json")
    assert (outcome.status, json.loads(outcome.out)["counterexample"]) == (1, ")(")


def test_info(cli):
    assert "blocks-K-next" in cli("info").out
    facts = json.loads(cli("info", "dyck1", "--json").out)
    assert (facts["depth"], facts["size"], facts["alphabet"]) == (2, 10, ["(", ")"])
    assert cli("verify", "anbncn", "cr:" + cli("info", "anbncn", "--cr").out).out.startswith("proved")


def test_a_broken_promise_is_pointed_out(cli):
    assert cli("run", "blocks-3-next", "aba").err == ""
    assert "1 word here, starting with word 2" in cli("run", "blocks-3-next", "aba", "ba").err


def test_likely_slips_are_pointed_out(cli):
    assert "'aab' is one token" in cli("run", 'cr:x = #"a" > #"b" + #"end"', "aab").err
    assert cli("run", 'cr:x = #"a" > #"b" + #"end"', "a a b", "the end").err == ""
    Path("majority").mkdir()
    assert "./majority" in cli("run", "majority", "a").err


def test_an_annotated_trace_or_a_link_is_left_alone(cli):
    cli("run", "majority", "a", "--trace", "t.txt")
    Path("link.txt").symlink_to("t.txt")
    assert "not a plain file" in cli("run", "majority", "a", "--trace", "link.txt").err
    Path("t.txt").write_text(Path("t.txt").read_text() + "my remark")
    assert "left alone" in cli("run", "majority", "a", "--trace", "t.txt").err


def test_traces(cli):
    program = 'cr:n = #"<script>"\nn = n + 1\nok = n > 1'
    cli("run", program, "x <script>", "--trace", "t.txt")
    rows = [line.split() for line in Path("t.txt").read_text().splitlines()[-3:]]
    assert rows == [["n", "0", "1"], ["n_2", "1", "2"], ["ok", "F", "T"]]
    for _ in range(2):
        assert cli("run", program, "x <script>", "", "--trace", "t.html").status == 0
    assert "<script" not in Path("t.html").read_text()
    assert "<td>&lt;script&gt;</td>" in Path("t.html").read_text()


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["run", "dyk1", "()"], "Did you mean dyck1"),
        (["run", "x" * 5000, "()"], "not a file"),
        (["run", "dyck1"], "no words"),
        (["run", "blocks-0", "a"], "between 1 and"),
        (["run", "majority", "--input", "words.txt"], "words.txt:3: symbol 2, 'c'"),
        (["run", "majority", "--input", "missing.txt"], "cannot read missing.txt"),
        (["run", "majority", "--input", "utf16.txt"], "not UTF-8"),
        (["run", "words.txt", "a"], "words.txt is in an unknown format"),
        (["run", "majority", "a", "--trace", "words.txt"], "did not write it"),
        (["run", "majority", "a" * 2_000_000, "--trace", "t.txt"], "the limit is 2,000,000"),
        (["run", ".", "a"], "not a model folder"),
        (["run", "majority", "\udcff"], "not UTF-8"),
        (["run", "majority", "a", "--json", "--trace", "-"], "both print"),
        (["run", "cr:x = pos < 3", "a"], "The position is #true - 1"),
        (["run", "cr:# note\nx = true", "a"], "A comment starts with //"),
        (["compile", "last-a", "-o", ""], "the name is empty"),
        (["compile", "last-a", "-o", "words.txt"], "a folder is needed"),
        (["compile", "last-a", "-o", "words.txt/m"], "Not a directory"),
        (["compile", "dyck1", "-o", "m", "--arithmetic", "posit"], "one of rounded"),
        (["compile", "dyck1", "-o", "m", "--thinking", "latent"], "without thinking"),
    ],
)
def test_bad_input_exits_with_2(cli, args, cause):
    Path("words.txt").write_text("// words\nab\nac\n")
    Path("utf16.txt").write_text("ab\n", "utf-16")
    outcome = cli(*args)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_and_a_closed_pipe():
    command = f"{sys.executable} -m abacist run majority"
    full = subprocess.run(f"{command} a > /dev/full", shell=True, capture_output=True, text=True)
    assert (full.returncode, full.stderr) == (2, "error: No space left on device.\n")
    cut = subprocess.run(f"{command} --input - | head -1", shell=True, capture_output=True, input=b"a\n" * 10**5)
    assert (cut.stdout, cut.stderr) == (b"true\ta\n", b"")


def test_running_a_builtin_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "abacist", "run", "dyck1", "()"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "lark", "pydantic", "jinja2", "safetensors", "matplotlib", "rich"}


@pytest.mark.parametrize("source", ["blocks-3", "tm:1RB1LB_1LA1RZ"])
def test_compiling_loads_neither_numba_nor_torch(source, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "abacist", "compile", source, "-o", tmp_path]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "safetensors" in imported
    assert not imported & {"numba", "torch"}
