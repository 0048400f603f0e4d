"""Pairs a model with the source that its codec calls for."""

from pathlib import Path

from abacist.errors import AbacistError
from abacist.model.model import Model
from abacist.sources.models.codecs import MachineCodec, PositionCodec, PromptCodec, read_codec
from abacist.sources.models.generator import Generator
from abacist.sources.models.recogniser import Recogniser
from abacist.sources.models.solver import Solver

AnyModelSource = Recogniser | Solver | Generator


def pair(model: Model, name: str) -> AnyModelSource:
    match model.codec:
        case PositionCodec() as codec:
            return Recogniser(model, codec, name)
        case PromptCodec() as codec:
            return Solver(model, codec, name)
        case MachineCodec() as codec:
            return Generator(model, codec, name)
    raise AbacistError("this model has no codec, which says how a word becomes tokens and its outputs a result.")


def open_folder(path: Path) -> AnyModelSource:
    from abacist.model import folder

    model = folder.load(path, read_codec)
    try:
        return pair(model, str(path))
    except AbacistError as error:
        raise folder.damaged(path, str(error)) from None
