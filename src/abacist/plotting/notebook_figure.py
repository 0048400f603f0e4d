"""The class of all our figures. It has a file to itself because importing matplotlib is slow."""

import io

from matplotlib.figure import Figure


class NotebookFigure(Figure):
    """A notebook shows a plain Figure only after pyplot has been used. It shows this one in any case."""

    def _repr_png_(self) -> bytes:
        data = io.BytesIO()
        self.savefig(data, format="png")
        return data.getvalue()
