"""What probing needs besides the model and the program: words that exercise the values, and an untrained model."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from abacist.errors import AbacistError, option
from abacist.logic import Formula, Program
from abacist.logic.regular.characters import other_classes
from abacist.model.model import Floating, Model
from abacist.model.network import Network, map_tensors
from abacist.results import Kind
from abacist.sources import Domain, Source, load
from abacist.sources.abilities import HasModel, IsProgram, guide_of
from abacist.sources.models.codecs import PositionCodec
from abacist.sources.source import Facts
from abacist.training.config import ModelSettings
from abacist.training.data.sampler import members_and_misses
from abacist.training.initial import POSITION_SCALE, Initialiser
from abacist.verification.pair import can_read, check_all_read
from abacist.words import Alphabet, Array, Words

_MOST_LANGUAGES = 6


def shared_alphabet(model: Source, source: Source, declared: Alphabet | None) -> Alphabet:
    """The symbols that either spells and both read. If both read any other token too, one stands for those."""
    if declared:
        check_all_read([model, source], declared)
        return declared
    symbols = list(dict.fromkeys(source.domain.alphabet.symbols + model.domain.alphabet.symbols))
    if isinstance(model, HasModel):  # a checkpoint that reads any text has no one token for all other symbols
        symbols += other_classes([], symbols)
    shared = tuple(symbol for symbol in symbols if can_read(model, symbol) and can_read(source, symbol))
    needed = [symbol for symbol in source.domain.alphabet.symbols if symbol not in shared]
    if needed or not shared:
        raise AbacistError(
            f"{model.name} reads {model.domain.alphabet}, and {source.name} reads {source.domain.alphabet}. "
            f"If they share some symbols, choose those with {option('alphabet')}."
        )
    return Alphabet(shared)


def draw_words(source: Source, domain: Domain, lengths: range, count: int, rng: np.random.Generator) -> Words:
    """Two thirds are members and near misses, if the sampler finds any. The rest are random, or have long runs."""
    batches = []
    languages = _languages(source, domain)
    for language in languages:
        with suppress(AbacistError):  # it has no member of these lengths, or no other word
            pairs = max(1, count // (3 * len(languages)))
            batches.append(Words.from_padded(members_and_misses(language, lengths, pairs, rng)))
    rest = max(2, count - sum(map(len, batches)))
    batches.append(_random_words(domain.alphabet, lengths[-1], rest, rng))
    return Words.from_flat(np.concatenate([batch.ids for batch in batches]))


def _random_words(alphabet: Alphabet, length: int, count: int, rng: np.random.Generator) -> Words:
    """Each word has letter frequencies of its own, so that counts vary apart from the position.

    It also has its own chance of drawing a new symbol and not repeating the last, so that some words are a few runs.
    """
    size = len(alphabet.symbols)
    drawn = np.array([rng.choice(size, length, p=own) for own in rng.dirichlet(np.full(size, 2.0), count)]) + 1
    chances = np.minimum(1, length ** rng.uniform(-1, 0.5, (count, 1)))
    is_new = rng.random((count, length)) < chances
    last_new = np.maximum.accumulate(np.where(is_new, np.arange(length), 0), axis=1)
    return Words.from_rows(np.take_along_axis(drawn, last_new, axis=1))


def _languages(source: Source, domain: Domain) -> list[Source]:
    """The source's own language, those of its program's last few Booleans, and that of its promises.

    The members of `balanced` are the hard cases for `dyck1`: without them, a probe need not know of any underflow.
    """
    guide = guide_of(source)
    languages: list[Source] = []
    if source.kind is Kind.TRUTH and not isinstance(source, IsProgram):
        languages.append(_Language(domain, _over(source, domain.alphabet), guide))
    elif guide is not None:
        formulas = [(name, value) for name, value in guide.definitions if isinstance(value, Formula)]
        for definition in formulas[-_MOST_LANGUAGES:]:
            part = Program((definition,), guide.declared)
            languages.append(_Language(domain, _over(load(part), domain.alphabet), part))
    if domain.promises:
        languages.append(_Language(Domain(domain.alphabet), domain.keeps_promises, guide_of(domain.promises[0])))
    return languages


def _over(source: Source, alphabet: Alphabet) -> Callable[[Words], Array]:
    return lambda words: source.values_by_position(alphabet.translate(words, source.domain.alphabet))


class _Language(Source):
    """A test of each prefix, as the source that the sampler needs."""

    name = "the language"
    causal = True

    def __init__(self, domain: Domain, test: Callable[[Words], Array], guide: Program | None) -> None:
        self.domain = domain
        self._test = test
        self._guide = guide

    def values(self, words: Words) -> Array:
        return self._test(words)

    def final_values(self, words: Words) -> Array:
        return self._test(words)[words.ends]

    def guide(self) -> Program | None:
        return self._guide

    def info(self) -> Facts:
        return self.domain_facts()

    @property
    def cost(self) -> int:
        return 1


def untrained_like(model: Source, alphabet: Alphabet, layers: int, width: int, rng: np.random.Generator) -> Source:
    """One of our own networks is drawn again. Any other model gets one of ours, with as many layers and as wide."""
    if isinstance(model, HasModel):
        network = _redrawn(model.model.network, rng)
        return load(replace(model.model, network=network, arithmetic=Floating(), directions=()))
    settings = ModelSettings(layers=layers, width=width, heads=1, hidden=width, norm="layer")
    network = Initialiser(settings, rng).network(len(alphabet.tokens), 1, 0, "none")
    return load(Model(network, Floating(), PositionCodec(list(alphabet.symbols))))


def _redrawn(network: Network[Array], rng: np.random.Generator) -> Network[Array]:
    """With the deviations that training starts from."""

    def draw(name: str, tensor: Array) -> Array:
        if name.endswith(".bias") or not tensor.size:
            return np.zeros(tensor.shape, np.float32)
        deviation = 1.0 if name == "embedding" else POSITION_SCALE
        if name.endswith(".weight"):
            deviation = (3 * tensor.shape[1]) ** -0.5
        if name.endswith(".query.weight"):
            deviation *= len(tensor) ** -0.5
        drawn = rng.standard_normal(tensor.shape, np.float32) * deviation
        if name.endswith((".query.weight", ".key.weight")):
            drawn[~tensor.any(axis=1)] = 0  # a head with an offset must have no scores
        return drawn

    return map_tensors(network, draw)
