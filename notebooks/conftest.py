"""How `pytest --nbval` checks the notebooks: by the text of their outputs, exactly."""

from nbval.plugin import IPyNbCell, IPyNbFile


def pytest_collectstart(collector):
    if isinstance(collector, IPyNbFile):
        # Each table is compared as text, rounded as shown. Warnings hold this machine's paths.
        collector.skip_compare += ("text/html", "text/csv", "text/latex", "image/svg+xml", "stderr")
        # Another installed kernel named python3 must not take over.
        collector.config.option.nbval_current_env = True


def pytest_itemcollected(item):
    # nbval compares nothing for a cell with no count, so a cleared notebook would pass.
    if isinstance(item, IPyNbCell) and item.cell.execution_count is None:
        item.cell.execution_count = 0
