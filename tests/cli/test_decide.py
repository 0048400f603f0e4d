"""The command `decide`."""

import json
from pathlib import Path

from abacist.logic import checker


def test_the_command(cli):
    Path("list.tsv").write_bytes(b"\xef\xbb\xbfregex\talphabet\r\n a+ \tab\tmore\r\n\r\n// note\r\n(a|b)*b\r\n")
    rows = map(json.loads, cli("decide", "--input", "list.tsv", "--accept", "eos", "--json").out.splitlines())
    assert [(r["definable"], r["depth_lower"], r["depth_upper"]) for r in rows] == [(True, 1, 1), (False, 0, 0)]
    assert "no under --accept eos" in cli("decide", "(a|b)*b", "-o", "p.cr").out
    assert cli("run", "p.cr", "ab").out == "true\tab\n"
    assert cli("decide", "(aa)*", "-o", "q.cr", "--certificate", "c.json").status == 0
    saved = json.loads(Path("c.json").read_text())
    assert checker.check(saved["moves"], saved["accepting"], saved["certificate"])
    assert not Path("q.cr").exists()
    assert "no counting formula" in cli("compile", "re:(aa)*", "-o", "m").err
