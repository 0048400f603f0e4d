"""Parity and pointer chasing as weights."""

import json

import numpy as np
import pytest
from fractions_reference import Numbers
from safetensors.numpy import load_file, save_file

import abacist
from abacist.construct.parity_thinkers import latent_hidden, latent_parity
from abacist.construct.pointer_thinkers import binary_pointers
from abacist.model.thinking import read_and_think
from abacist.tasks import Pointers


def agrees(model, name, rows):
    return (model.answers(np.array(rows)) == abacist.load(name).answers(np.array(rows))).all()


@pytest.mark.parametrize("precision", [2, 3, 8, 27])
@pytest.mark.parametrize(("n", "d"), [(1, 1), (2, 2), (5, 1), (4, 9), (7, 3), (8, 8), (10, 5)])
def test_latent_parity_on_every_word(n, d, precision):
    model = abacist.compile(f"parity:{n}", width=d, precision=precision)
    assert (model.check.verdict, model.steps) == ("proved", np.ceil(n / d) + np.ceil(np.log2(d)))


@pytest.mark.parametrize(("n", "d"), [(1, 1), (5, 1), (4, 9), (7, 3), (256, 16)])
def test_the_hidden_units_of_latent_parity_are_counted_right(n, d):
    first_map = latent_parity(n, d, precision=None).network.blocks[0].feedforward[0]
    assert latent_hidden(n, d) == first_map.bias.size


@pytest.mark.parametrize("n", [1, 2, 10])
@pytest.mark.parametrize(("hidden", "precision", "bits"), [(2, 2, 1), (9, 2, 3), (5, 4, 4), (200, 3, 7), (50, 28, 49)])
def test_token_parity_on_every_word(n, hidden, precision, bits):
    model = abacist.compile(f"parity:{n}", thinking="token", hidden=hidden, precision=precision)
    assert (model.check.verdict, model.steps + 1) == ("proved", max(1, np.ceil((n - 1) / bits)))
    assert model.info()["hidden"] <= hidden


@pytest.mark.parametrize(
    "options", [{"width": 64}, {"thinking": "token", "hidden": 256}, {"thinking": "token", "precision": 7}], ids=str
)
def test_parity_of_4096_bits(options):
    rng, one = np.random.default_rng(0), np.arange(4096) == 4095
    rows = [rng.random(4096) < share for share in (0, 0.001, 0.5, 0.5, 0.999, 1)] + [one, ~one]
    assert agrees(abacist.compile("parity:4096", check=False, **options), "parity:4096", np.array(rows, int))


POINTERS = [{}, {"code": "binary"}, {"thinking": "token"}]


def compile_pointers(name, heads, options):
    """Token thought always has one head."""
    return abacist.compile(name, heads=None if "thinking" in options else heads, check=False, **options)


@pytest.mark.parametrize("options", POINTERS, ids=str)
@pytest.mark.parametrize(("name", "heads", "steps"), [("3x2", 2, 8), ("1x3", 1, 4), ("2x2x3", 2, 6), ("1x3x1", 4, 2)])
def test_pointers_on_every_word(name, heads, steps, options):
    model = compile_pointers(f"pointers:{name}", heads, options)
    task = abacist.load(f"pointers:{name}")
    assert abacist.verify(model, task, effort=3).verdict == "proved"
    assert model.steps == (2 * task.task.rounds * task.task.instances if "thinking" in options else steps)


@pytest.mark.parametrize("options", POINTERS, ids=str)
@pytest.mark.parametrize(("chases", "size", "heads"), [(32, 16, 16), (7, 5, 3), (15, 2, 7)])
def test_pointers_on_random_and_worst_words(chases, size, heads, options):
    name, rng = f"pointers:{chases}x{size}", np.random.default_rng(0)
    rows = Pointers(chases, size).sample(rng, 16)
    rows[:8] -= rows[:8] % 2  # all end points odd
    rows[0], rows[8] = 0, size - 1
    rows[1:4, chases * size : (chases + 1) * size] = 1  # but for one, so that the parity so far is odd
    assert agrees(compile_pointers(name, heads, options), name, rows)


@pytest.mark.parametrize("heads", [1, 3, 16])
def test_scalar_pointers_take_four_directions_for_each_head(heads):
    assert abacist.compile("pointers:7x5", heads=heads, check=False).model.width == 4 * heads + 11


def test_a_token_cannot_hold_the_pointers_of_several_heads():
    with pytest.raises(abacist.AbacistError, match="needs heads=1, not 2"):
        binary_pointers(Pointers(4, 2), heads=2, precision=None, tokens=True)


@pytest.mark.parametrize(
    ("name", "options"),
    [("parity:6", {"width": 3}), ("parity:6", {"thinking": "token", "hidden": 4}), ("pointers:1x2", {})],
    ids=str,
)
def test_the_cached_loop_matches_the_papers_algorithms(name, options):
    model = abacist.compile(name, check=False, **options)
    prompt = model.codec.tokens(np.random.default_rng(1).integers(2, size=(1, model.codec.length)))
    expected = Numbers(0, model.model.arithmetic.s).think(model.model.network, prompt[0].tolist())[-1]
    assert (
        model.engine.ops.numbers(read_and_think(model.engine.ops, model.model.network, prompt)[1]).ravel().tolist()
        == expected
    )


@pytest.mark.parametrize("name", ["parity:8", "pointers:2x2"])
@pytest.mark.parametrize("thinking", ["latent", "token"])
def test_damaged_weights_change_the_answers(name, thinking, tmp_path):
    abacist.compile(name, tmp_path, thinking=thinking, check=False)
    assert abacist.verify(name, tmp_path).verdict == "proved"
    tensors = load_file(tmp_path / "model.safetensors")
    tensors["blocks.0.attention.value.weight"][:] = 0
    save_file(tensors, tmp_path / "model.safetensors")
    assert abacist.verify(name, tmp_path).verdict == "differ"


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ("parity:8 --precision 1", "needs --precision 2 to 29"),
        ("pointers:32x16 --precision 6", "needs --precision 27"),
        ("pointers:8x4 --code binary --precision 4", "needs --precision 5"),
        ("pointers:500x500", "Use --code binary"),
        ("parity:1000000 --width 2", "the limit is"),
        ("parity:1000 --thinking token --hidden 1000000000", "the limit is"),
        ("parity:8 --width 0", "--width must be between"),
        ("parity:8 --hidden 3", "needs --hidden 27 or more"),
        ("parity:8 --heads 2", "--heads does not apply"),
        ("life:4", "no construction"),
    ],
)
def test_refusals_say_what_would_do(cli, args, cause):
    outcome = cli("compile", *args.split(), "-o", "m")
    assert (outcome.status, cause in outcome.err) == (2, True), outcome.err


def test_a_trace_shows_each_thought_by_slot(cli):
    cli("compile", "parity:4", "--width", 2, "-o", "m")
    lines = cli("run", "m", "1110", "--trace", "-").out.splitlines()[-5:]
    assert [line.split()[-2:] for line in lines] == [["group", "1"], ["0", "0"], ["1", "1"], ["0", "1"], ["1", "0"]]
    assert json.loads(cli("run", "m", "1110", "--json", "--trace", "t.html").out)["steps"] == 3
