"""The book's page that reruns an experiment in the reader's browser.

`choices.py`, `rerun.py` and `display.py` run there, under Pyodide, so they import neither pandas
nor SciPy. `extension.py` and `runtime.py` put the page into the book, and `server.py` serves it.
The scripts in `static/` read the form and draw the result. They compute nothing about a cluster.
"""
