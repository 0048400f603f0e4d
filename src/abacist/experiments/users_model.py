"""The part of a study that is about the user's own model."""

from abacist.api.probing import LENGTH, LONGER_FACTOR, probe
from abacist.api.verifying import verify
from abacist.comparison import Comparison
from abacist.errors import AbacistError, plural, shorten
from abacist.experiments import length_accuracy, prediction
from abacist.report.sections import Section, inapplicable
from abacist.results import Kind, show
from abacist.sources import Source
from abacist.sources.abilities import HasActivations, IsProgram
from abacist.sources.next_symbols import next_symbols
from abacist.verification.pair import pair_up

QUICK_WORDS = 200
THOROUGH_WORDS = 2_000
THOROUGH_EFFORT = 5
SHOWN_CHARACTERS = 5_000


class UsersModel:
    """Making one refuses a model that cannot be compared with the source, before any work is done."""

    def __init__(
        self, source: Source, model: Source, where: Source | None, max_length: int | None, thorough: bool
    ) -> None:
        if not isinstance(model, HasActivations):
            raise AbacistError(f"{model.name} is not a model of a language. Give a card, or a model's folder.")
        if model.kind is Kind.NEXT_SYMBOLS and source.kind is Kind.TRUTH:
            source = next_symbols(source, f"next:{source.name}")
        self.specification = source
        self.model: Source = model
        self.where = where
        self.max_length = max_length
        self.thorough = thorough
        self.pair = pair_up(source, model, where=where, max_length=max_length)
        self.outcome: str | None = None
        """For the top of the page, once the sections have been made."""

    def sections(self) -> list[Section]:
        effort = THOROUGH_EFFORT if self.thorough else 1
        comparison = verify(self.model, self.specification, where=self.where, max_length=self.max_length, effort=effort)
        self.outcome = self._outcome(comparison)
        return [self._theory(), self._accuracy(), self._wrong_word(comparison), *self._probes()]

    def _outcome(self, comparison: Comparison) -> str:
        subject = f"Your model, {self.model.name},"
        if comparison.verdict == "proved":
            return f"{subject} is proved right on all {comparison.domain}."
        if comparison.counterexample is None:
            return f"{subject} got no word wrong in a search, which is not a proof."
        if not comparison.counterexample:
            return f"{subject} is wrong on the empty word."
        length = len(self.pair.domain.alphabet.split(comparison.counterexample))
        return f"{subject} is wrong on {shorten(comparison.counterexample, 60)}, which has {plural(length, 'symbol')}."

    def _theory(self) -> Section:
        title = "Your model: what theory predicts"
        layers = self.model.info()["layers"]
        assert isinstance(layers, int)
        try:
            paragraphs = [prediction.predict(self.specification, layers), prediction.SCOPE]
        except AbacistError as error:
            return inapplicable(title, error)
        if self.where:
            paragraphs.append(f"It is also about all words, and those that satisfy {self.where.name} may be easier.")
        return Section(title, paragraphs)

    def _accuracy(self) -> Section:
        title = "Your model: accuracy by length"
        bins = length_accuracy.measure(self.pair, THOROUGH_WORDS if self.thorough else QUICK_WORDS)
        if not bins:
            return Section(title, [f"The sampler found none of the {self.pair.description}."])
        return length_accuracy.section(title, self.pair, bins)

    def _wrong_word(self, comparison: Comparison) -> Section:
        paragraphs = [f"It was compared with {self.specification.name}, on {comparison.domain}.", comparison.summary]
        word = None
        if comparison.counterexample and comparison.results:
            given, expected = map(show, comparison.results)
            paragraphs.append(f"On this word the model gives {given}, and the right answer is {expected}.")
            word = shorten(comparison.counterexample, SHOWN_CHARACTERS)
        return Section("Your model: its shortest wrong word", paragraphs, code=word)

    def _probes(self) -> list[Section]:
        longest = self.pair.domain.max_length
        is_short = longest is not None and longest < LONGER_FACTOR * LENGTH
        try:
            found = probe(
                self.model,
                self.specification,
                length=min(LENGTH, longest or LENGTH),
                longer=longest if is_short else None,
                compared=isinstance(self.specification, IsProgram),
                where=self.where,
                alphabet=self.pair.domain.alphabet.symbols,
            )
        except AbacistError as error:
            return [inapplicable("Your model: probes", error)]
        sections = found.sections()
        sections[0].paragraphs.insert(0, found.summary)
        for section in sections:
            section.title = f"Your model: {section.title.lower()}"
        return sections
