# `jupyter-book build .` builds the whole book. `joulie-repro build` does too, and takes parameters.
title: Does power capping save energy?
author: joulie-repro contributors
exclude_patterns: [".*", src, tests]

execute:
  execute_notebooks: "off" # joulie_repro.publish.extension runs them, through papermill

latex:
  use_jupyterbook_latex: false

sphinx:
  config:
    # Jupyter Book's own list, less Thebe, whose script fails on each page, plus ours.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx-mathjax-offline
      - sphinxcontrib.bibtex
      - joulie_repro.publish.extension
      - joulie_repro.browser.extension
    add_module_names: false
    toc_object_entries: false
    autodoc_member_order: bysource
    autodoc_typehints: none
    default_role: literal # `name` in a docstring
    bibtex_bibfiles: [book/references.bib]
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [[book.js, {defer: defer}]]
    html_context: {default_mode: auto}
    html_copy_source: false
    html_domain_indices: false
    html_use_index: false # the glossary and the search serve instead
    html_show_copyright: false
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: [] # or the header has a second search bar
      search_bar_text: Search this book
      use_download_button: false
    # Without `linkify`, a file name such as notes.md stays text and does not become a web address.
    myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide code
    nb_code_prompt_show: Show code
    numfig: true
    numfig_format: {figure: "Figure %s", table: "Table %s"}
    smartquotes: false # they would turn --seeds, and users' names, into something else
