"""Store the reference outputs that nbval compares: `python -m joulie_repro.publish.refresh`."""

import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_output

from joulie_repro.errors import InputError
from joulie_repro.files import replacing
from joulie_repro.publish.kernels import execute
from joulie_repro.publish.notebook import BuildError, Notebook, Outputs

COMPARED = ("text/plain", "text/markdown")


def refresh(paths: list[Path]) -> None:
    """Run notebooks with their defaults, and save each with just the text of its outputs."""
    execute([Notebook.read(path) for path in paths], _store)


def _store(notebook: Notebook, outputs: Outputs) -> None:
    texts = [[text for text in map(_text_of, shown) if text] for shown in outputs]
    with replacing(notebook.path) as scratch:
        nbformat.write(notebook.with_outputs(texts), scratch)


def _text_of(output: NotebookNode) -> NotebookNode | None:
    if output.output_type == "stream":
        return output
    text = {kind: content for kind, content in output.data.items() if kind in COMPARED}
    return new_output("display_data", data=text) if text else None


def main(names: list[str]) -> None:
    """Refresh the notebooks of these names or paths, or all in notebooks/."""
    paths = [Path(name if name.endswith(".ipynb") else f"notebooks/{name}.ipynb") for name in names]
    try:
        refresh(paths or sorted(Path("notebooks").glob("*.ipynb")))
    except (InputError, BuildError, KeyboardInterrupt) as error:
        print(error, file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)


if __name__ == "__main__":
    main(sys.argv[1:])
