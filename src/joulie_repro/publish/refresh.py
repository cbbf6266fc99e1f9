"""Store the reference outputs that nbval compares: `python -m joulie_repro.publish.refresh`."""

import argparse
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_output

from joulie_repro.errors import InputError
from joulie_repro.files import replacing
from joulie_repro.publish.kernels import BuildError, execute
from joulie_repro.publish.notebook import Notebook, Outputs, document, tags
from joulie_repro.publish.progress import progress_bar

COMPARED = ("text/plain", "text/markdown")


def refresh(paths: list[Path]) -> None:
    """Run notebooks with their defaults, and save each with just the text of its outputs."""
    notebooks = [Notebook.read(path) for path in paths]
    with progress_bar() as progress:
        task = progress.add_task("Running the notebooks", total=len(notebooks))

        def store(notebook: Notebook, outputs: Outputs) -> None:
            with replacing(notebook.path) as scratch:
                nbformat.write(_reference(notebook, outputs), scratch)
            progress.advance(task)

        execute(notebooks, store)


def _reference(notebook: Notebook, outputs: Outputs) -> NotebookNode:
    node = document(notebook.cells)
    for cell in node.cells:
        cell.metadata = {"tags": tags(cell)} if tags(cell) else {}
    code_cells = (cell for cell in node.cells if cell.cell_type == "code")
    for count, (cell, shown) in enumerate(zip(code_cells, outputs, strict=True), start=1):
        cell.execution_count = count
        cell.outputs = [_text_of(output) for output in shown if _is_compared(output)]
    return node


def _is_compared(output: NotebookNode) -> bool:
    return output.get("name") == "stdout" or any(map(output.get("data", {}).get, COMPARED))


def _text_of(output: NotebookNode) -> NotebookNode:
    if output.output_type == "stream":
        return output
    text = {kind: content for kind, content in output.data.items() if kind in COMPARED}
    stored: NotebookNode = new_output("display_data", data=text)
    return stored


def main() -> None:
    parser = argparse.ArgumentParser(description=refresh.__doc__)
    parser.add_argument(
        "notebooks", nargs="*", help="names or paths; by default, all in notebooks/"
    )
    folder = Path("notebooks")
    paths = [
        Path(name) if name.endswith(".ipynb") else folder / f"{name}.ipynb"
        for name in parser.parse_args().notebooks
    ] or sorted(folder.glob("*.ipynb"))
    if not paths:
        parser.error("there is no notebook in notebooks/; name one")
    try:
        refresh(paths)
    except (InputError, BuildError) as error:
        parser.exit(2 if isinstance(error, InputError) else 1, f"{error}\n")
    except KeyboardInterrupt as interrupt:
        parser.exit(130, f"{interrupt}\n")


if __name__ == "__main__":
    main()
