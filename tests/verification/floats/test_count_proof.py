"""The proof for one-layer models without positions, and its bounds on rounding."""

from dataclasses import replace

import numpy as np
import pytest
from generators import all_words, random_network

import abacist
from abacist.model.engine import Engine
from abacist.model.model import Floating, Model
from abacist.model.network import Affine, Attention, Block, Head, Network, Sinusoids
from abacist.sources.models.codecs import PositionCodec
from abacist.verification.floats.count_proof import provable_length
from abacist.verification.floats.enclosure import Enclosure, Rounding
from abacist.verification.floats.one_layer import OneLayer, depends_only_on_counts

NORMS = ["none", "rms", "layer"]


def one_layer(seed, outputs=1, norm="none", answer="truth"):
    rng = np.random.default_rng(seed)

    def draw(shape):
        return rng.normal(size=shape).astype(np.float32)

    network = random_network(rng, draw, tokens=3, width=4)
    blocks = (replace(network.blocks[0], norm=norm),)
    network = replace(network, blocks=blocks, norm=norm, readout=Affine(draw((outputs, 4)), draw((outputs,))))
    return Model(network, Floating(), PositionCodec(["a", "b"], answer=answer), trained=True)


def as_trained(source):
    model = abacist.compile(source, arithmetic="float32", max_length=200).model
    return replace(model, trained=True, max_length=None)


@pytest.mark.parametrize("norm", NORMS)
def test_float32_stays_within_the_bound_in_any_order(norm):
    rng = np.random.default_rng(0)
    for seed in range(10):
        model = one_layer(seed, norm=norm)
        rows = np.where(rng.random((4, 200)) < rng.random((4, 1)), 1, 2)
        tokens = np.pad(np.vstack((rows, np.sort(rows))), ((0, 0), (1, 0)))
        counts = np.eye(3)[tokens].cumsum(axis=1).reshape(-1, 3)
        computed = Engine(model).outputs(tokens).reshape(-1, 1)
        layer = OneLayer(model)
        for share_errors in (False, True):
            bounds = layer._forward(counts, tokens.ravel(), share_errors)
            assert (np.abs(computed - bounds.centre) <= bounds.error).all()
        assert np.median(bounds.error) < 0.02


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("share_errors", [False, True])
def test_an_enclosure_holds_every_point_that_it_started_with(norm, share_errors):
    """Radii far above any rounding error show whether they are carried through rightly."""
    rng = np.random.default_rng(0)
    up, down = (Affine(rng.normal(size=shape), rng.normal(size=shape[0])) for shape in ((5, 3), (3, 5)))

    def block(centre, radius):
        x = Enclosure.of(centre, radius, Rounding("float64"))
        x = x.with_shared_errors() if share_errors else x
        return x.add(down, x.normalised(norm).linear(up).relu())

    centre = 3 * rng.normal(size=(3_000, 3))
    radius = 0.2 * rng.random(centre.shape)
    bounds = block(centre, radius)
    corners = block(centre + radius * rng.choice((-1, 1), centre.shape), 0 * radius)
    assert np.isfinite(bounds.error).mean() > 0.9
    assert not (np.abs(corners.centre - bounds.centre) > bounds.error + 1e-12).any()


def test_the_bound_covers_a_sum_that_rounds_the_same_way_at_each_step():
    numbers = np.array([1, *[2.0**-24] * 500], np.float32)
    exact = Enclosure.of(numbers[None].astype(float), np.zeros((1, 501)), Rounding("float32"))
    total = exact.linear(Affine(np.ones((1, 501)), np.zeros(1)))
    lost = total.centre.item() - float(np.cumsum(numbers)[-1])
    assert 0.99 * total.error.item() < lost <= total.error.item()


def test_exp_is_as_accurate_as_the_bound_assumes():
    gaps = np.linspace(0, 80, 100_000, dtype=np.float32)
    assert np.abs(np.exp(-gaps) / np.exp(-gaps.astype(float)) - 1).max() < Rounding("float32").gamma(16)


@pytest.mark.parametrize("name", ["majority", 'cr:#"a" < 4 || #"b" < 2', "re:(ab|b)*", "next:re:(a|bb)*"])
def test_it_finds_a_shortest_wrong_word(name):
    source = abacist.load(name, alphabet="ab")
    words = all_words("ab", 7)
    meant = source.domain.keeps_promises(source.encode(words))[source.encode(words).ends]
    for seed in range(6):
        model = one_layer(seed, 3, answer="next") if name.startswith("next") else one_layer(seed)
        wrong = np.flatnonzero((abacist.load(model).results(words) != source.results(words)) & meant)
        found = abacist.verify(model, source, max_length=7)
        assert len(found.counterexample) == len(words[wrong[0]])


def test_it_finds_a_fault_on_one_vector_of_counts():
    found = abacist.verify(as_trained("majority"), 'cr:#"a" > #"b" && !(#"a" == 31 && #"b" == 17)', alphabet="ab")
    assert sorted(found.counterexample) == ["a"] * 31 + ["b"] * 17
    assert (found.covered_length, found.results) == (47, (True, False))


def test_the_order_that_the_specification_sees_is_not_lost():
    model = as_trained('cr:#"(" == #")"')
    assert abacist.verify(model, "dyck1").counterexample == ")("
    assert abacist.verify(model, "dyck1", where='cr:#(#"(" < #")") == 0', max_length=60).verdict == "proved"


def test_it_proves_only_the_domain_that_it_covers():
    model = as_trained("majority")
    length = provable_length(2, 0.01)
    assert abacist.verify(model, "majority", max_length=length, effort=0.01).verdict == "proved"
    for limit in (length + 1, None):
        found = abacist.verify(model, "majority", max_length=limit, effort=0.01)
        assert (found.verdict, found.covered_length) == ("tested", length)
        assert f"max_length={length} gives a proof" in found.evidence


def test_lengths():
    assert [provable_length(symbols, 1) for symbols in (1, 2, 3, 4)] == [1_000, 1_000, 142, 56]


def test_a_thin_margin_is_never_proved():
    def mean_minus(threshold):
        """Its logit is the mean of +1 for a and -1 for b, less the threshold."""
        nothing = Affine(np.zeros((1, 2)), np.zeros(1))
        value = Affine(np.array([[1.0, 0]]), np.zeros(1))
        output = Affine(np.array([[0], [1.0]]), np.zeros(2))
        block = Block(Attention((Head(1, 1),), nothing, nothing, value, output), ())
        readout = Affine(np.array([[0, 1.0]]), np.array([-threshold]))
        network = Network(np.array([[0.0, 0], [1, 0], [-1, 0]]), (block,), readout)
        return Model(network, Floating(), PositionCodec(["a", "b"]))

    assert abacist.verify(mean_minus(0.01), "majority", max_length=6).verdict == "proved"
    found = abacist.verify(mean_minus(1e-9), "majority", max_length=6)
    assert (found.verdict, sorted(found.thin_word)) == ("tested", ["a", "b"])
    assert "too thin to tell" in found.evidence


def test_which_models_depend_only_on_counts():
    model = one_layer(0)
    network = model.network
    block = network.blocks[0]

    def with_attention(**changes):
        return replace(network, blocks=(replace(block, attention=replace(block.attention, **changes)),))

    sloped = tuple(Head(head.key_width, head.value_width, slope=0.5) for head in block.attention.heads)
    others = [replace(network, positions=Sinusoids()), replace(network, schedule=(0, 0)), with_attention(heads=sloped)]
    assert depends_only_on_counts(model)
    assert not any(depends_only_on_counts(replace(model, network=other)) for other in others)
