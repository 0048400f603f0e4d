"""How much a latent thought can carry from one step to the next."""

from abacist.model.network import Latent
from abacist.words import Array


def channel_width(channel: Latent[Array], model_width: int) -> int:
    """The number of bits of a binary channel. For any other, the narrowest layer that a thought passes through."""
    if channel.binary and channel.bottleneck:
        return int(channel.bottleneck[0].bias.size)
    maps = (*channel.encoder, *channel.decoder, *channel.bottleneck)
    return min([model_width, *(int(affine.bias.size) for affine in maps)])
