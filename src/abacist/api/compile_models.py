"""A model that exists already, as a stock checkpoint."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np

from abacist.api.compile_options import Options
from abacist.api.compile_programs import TABLE_LENGTH, program_model
from abacist.errors import AbacistError, option, plural
from abacist.model.hf.guarantee import Exactness, Fidelity
from abacist.model.hf.vocabulary import vocabulary_of
from abacist.model.model import Floating, Model
from abacist.model.network import Table
from abacist.sources import Source
from abacist.sources.abilities import HasProgram
from abacist.sources.models.codecs import PromptCodec
from abacist.sources.models.pairing import AnyModelSource, pair
from abacist.words import BOS, Alphabet, Array

CHECKED_LENGTHS = (16, 128, 1_024)
CHECKED_WORDS = 24
"""Of each length."""
_CHECKED_PRODUCTS = 10**11
"""A large model is checked on fewer words, which take about this many multiplications for each length."""
_BATCH_NUMBERS = 1 << 23
_FLOAT32 = Floating("float32")
_FLOAT64 = Floating("float64")


def decompiled_checkpoint(origin: Source, model: Model, options: Options) -> AnyModelSource:
    """Floats do not round as this model does. But its program is exact, and so is that program's checkpoint."""
    cause = f"{origin.name} computes in {model.arithmetic}, which no stock architecture does"
    if not isinstance(origin, HasProgram):
        raise AbacistError(f"{cause}.")
    try:
        program = origin.exact_program()
    except AbacistError as error:
        raise AbacistError(f"{cause}, and it has no program to export instead: {error}") from None
    compiled = program_model(program, origin.domain, origin.name, options)
    assert isinstance(compiled.guarantee, Exactness)
    holds = "the model's decompiled program, which has the same answers, but other weights and logits"
    compiled.guarantee = replace(compiled.guarantee, holds=holds)
    compiled.model = replace(compiled.model, trained=model.trained)
    return compiled


def float_checkpoint(origin: Source, model: Model, options: Options, check: bool) -> AnyModelSource:
    """The same weights, to be saved in a stock architecture."""
    from abacist.model.hf.architectures import architecture_for

    options.allow_only("format", "arithmetic", "max_length", of="the export of a model")
    architecture = architecture_for(model.network)
    model = replace(model, max_length=_max_length(model, options))
    alphabet = origin.domain.alphabet
    float_types = _float_types(model, options)
    saved_as = float_types[0]
    fidelity = Fidelity(architecture, _how_to_make_ids(model, alphabet), logits="not checked")
    if check and find_spec("transformers"):
        saved_as, fidelity = _checked(model, float_types, alphabet, fidelity)
    elif check:
        fidelity = replace(fidelity, logits='not checked, which needs transformers: pip install "abacist[hf]"')
    exported = pair(replace(model, arithmetic=saved_as), origin.name)
    exported.guarantee = fidelity
    return exported


def _float_types(model: Model, options: Options) -> list[Floating]:
    """Those that the checkpoint may be saved in, in order of preference."""
    match options.arithmetic:
        case None | "float" if model.arithmetic == _FLOAT32:
            return [_FLOAT32, _FLOAT64]
        case None | "float" | "float64":
            return [_FLOAT64]
        case "float32":
            return [_FLOAT32]
    raise AbacistError(f"a stock checkpoint computes in floats, so {option('arithmetic')} is float32 or float64.")


def _max_length(model: Model, options: Options) -> int | None:
    """A position encoding that goes on for ever is written out as a table, which has to end."""
    positions = model.network.positions
    is_prompted = isinstance(model.codec, PromptCodec)
    if positions is None or is_prompted:
        if options.max_length is not None:
            reads = "words of one length" if is_prompted else "words without a table of positions"
            raise AbacistError(f"this checkpoint reads {reads}. Drop {option('max_length')}.")
        return model.max_length
    limit = len(positions.rows) - 1 if isinstance(positions, Table) else None
    if model.max_length is not None:
        limit = model.max_length
    if options.max_length is None:
        return TABLE_LENGTH if limit is None else limit
    if options.max_length < 1:
        raise AbacistError(f"{option('max_length')} must be at least 1.")
    if limit is not None and options.max_length > limit:
        raise AbacistError(f"this model has positions for {plural(limit, 'symbol')}. Lower {option('max_length')}.")
    return options.max_length


def _how_to_make_ids(model: Model, alphabet: Alphabet) -> str:
    if vocabulary_of(model, alphabet).template:
        return "from AutoTokenizer, and not from TransformerLens's to_tokens, which can drop tokens"
    return "no tokenizer can make this prompt: use abacist.load(MODEL).prompt(word), or abacist_codec in config.json"


def _checked(
    model: Model, float_types: list[Floating], alphabet: Alphabet, fidelity: Fidelity
) -> tuple[Floating, Fidelity]:
    """The first float type that is well within the tolerance, or else the last, and what was measured in it."""
    from abacist.model.hf.fidelity import TOLERANCE, measure

    batches = _trial_tokens(model, alphabet)
    for saved_as in float_types:
        errors = measure(model, saved_as, alphabet, fidelity, batches)
        if errors.from_engine <= TOLERANCE / 2:  # other words will do worse than these
            break
    # Steep weights can amplify rounding that only the checkpoint has. A wrong conversion stays wrong in float64.
    if not errors.only_rounding and not measure(model, _FLOAT64, alphabet, fidelity, batches).only_rounding:
        raise AbacistError(
            f"nothing was saved, since the checkpoint's logits differ from the model's by {errors.from_engine:.1e}, "
            "which is more than rounding explains. This is a fault in Abacist; please report it."
        )
    words = plural(sum(len(batch) for batch in batches), "word")
    tokens = plural(max(batch.shape[1] for batch in batches), "token")
    found = [f"differ from the engine's by at most {errors.from_engine:.1e} on {words} of up to {tokens}"]
    if saved_as == _FLOAT64 and model.arithmetic == _FLOAT32:
        found[0] += f", and by {errors.from_float64:.1e} from the engine's in float64"
    if saved_as != float_types[0]:
        found.append(
            f"The checkpoint is in {saved_as}, since {float_types[0]} was off by more than {TOLERANCE / 2:.0e}"
        )
    if errors.from_engine > TOLERANCE:
        found.append(f"It is not within {TOLERANCE:g}, and float32 alone moves the engine's by {errors.rounding:.1e}")
    error = float(f"{errors.from_engine:.2g}")
    return saved_as, replace(fidelity, logits=". ".join(found) + ".", largest_logit_error=error)


def _trial_tokens(model: Model, alphabet: Alphabet) -> list[Array]:
    """Random words as the model reads them, in batches whose logits and attention fit in memory."""
    rng = np.random.default_rng(0)
    if isinstance(codec := model.codec, PromptCodec):
        prompts = codec.tokens(_random_rows(rng, len(codec.symbols), codec.length))
        answers = rng.choice(codec.spellings, CHECKED_WORDS)
        groups = [np.hstack((prompts, answers[:, :-1]))]
    else:
        longest = max(CHECKED_LENGTHS) if model.max_length is None else model.max_length
        lengths = sorted({min(length, longest) for length in CHECKED_LENGTHS})
        words = [1 + _random_rows(rng, len(alphabet.tokens) - 1, length) for length in lengths]
        groups = [np.insert(rows, 0, BOS, axis=1) for rows in words]
    batches = []
    for group in groups:
        tokens = group.shape[1]
        affordable = group[: max(1, _CHECKED_PRODUCTS // (tokens * model.parameters))]
        size = max(1, _BATCH_NUMBERS // (tokens * max(tokens, len(model.network.embedding))))
        batches += np.split(affordable, range(size, len(affordable), size))
    return batches


def _random_rows(rng: np.random.Generator, symbols: int, length: int) -> Array:
    """Each word has frequencies of its own, so that counts vary as widely as they can."""
    frequencies = rng.dirichlet(np.ones(symbols), CHECKED_WORDS)
    return np.array([rng.choice(symbols, length, p=row) for row in frequencies])
