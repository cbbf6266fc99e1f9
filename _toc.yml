format: jb-book
root: notebooks/findings
