"""One HTML document that holds its data, its modules and the plotting library.

The modules in `modules/` are the same in every page. Another folder of them is the data source.
"""

import json
from html import escape
from importlib.resources import files
from importlib.resources.abc import Traversable
from string import Template
from urllib.parse import quote

from rfr_sweep.atlas.page.content import LOOK, Json


def document(title: str, content: Json, source: Traversable, has_server: bool = False) -> bytes:
    """Without a server, the browser is told to allow the page no connection at all."""
    own = files("rfr_sweep.atlas.page")
    modules = _imports("page", own / "modules") | _imports("source", source)
    parts = {
        "title": escape(title),
        "connects": "'self'" if has_server else "'none'",
        "style": (own / "style.css").read_text("utf-8"),
        "plotly": (files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
        "modules": json.dumps({"imports": modules}),
    }
    halves = (own / "index.html").read_text("utf-8").split("$content")
    head, tail = (Template(half).substitute(parts).encode() for half in halves)
    # The data stay ASCII, at a byte a character. Without a "<" no text can close their element.
    data = json.dumps(content | {"look": LOOK}, allow_nan=False).replace("<", r"\u003c")
    return data.encode().join([head, tail])


def _imports(prefix: str, folder: Traversable) -> dict[str, str]:
    """Each module as a data URL, since a page that is opened as a file may load no other file."""
    texts = {
        f"{prefix}/{module.name}": module.read_text("utf-8")
        for module in folder.iterdir()
        if module.name.endswith(".js")
    }
    return {
        name: "data:text/javascript;charset=utf-8,"
        + quote(f"{text}//# sourceURL={name}", safe=" (){}[],;:=.")
        for name, text in sorted(texts.items())
    }
